"""Scores each judge on the eyes that the default pipeline places, and whole pipelines from end to end."""

from collections.abc import Callable
from dataclasses import replace
from statistics import fmean

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.config import Config, VisionSettings
from lidwatch.monitor import Report, Seen, judge
from lidwatch.sources.frame import Frame
from lidwatch.vision.choices import chosen
from lidwatch.vision.defaults import Defaults, eye_judge
from lidwatch.vision.factory import build_pipeline
from lidwatch.vision.papers.pupil import PupilJudge
from lidwatch.vision.parts import Judge, Verdict
from lidwatch.vision.pipeline import Pipeline
from lidwatch.vision.seat import Seat
from lidwatch.workbench import measures
from lidwatch.workbench.comparison.table import CpuClock, Row, Table
from lidwatch.workbench.corpus import Clip, Corpus
from lidwatch.workbench.evaluation import SURELY_OPEN
from lidwatch.workbench.measures import Replay, Score, share

PIPELINES = (
    VisionSettings(),
    VisionSettings(finder="haar", tracker="projection", judge="pupil"),
    VisionSettings(finder="words", tracker="template", judge="pupil"),
    VisionSettings(finder="blink", tracker="fused", judge="pupil"),
)


class Panel:
    """The mean of some judges' verdicts, timed."""

    def __init__(self, judges: list[Judge], clock: CpuClock) -> None:
        self._judges, self._clock = judges, clock

    def judge(self, picture: Array, eyes: tuple[complex, complex], axis: complex) -> Verdict:
        with self._clock:
            verdicts = [one.judge(picture, eyes, axis) for one in self._judges]
        seen = [verdict.openness for verdict in verdicts if verdict.openness is not None]
        return Verdict(verdicts[0].eyes, None if verdicts[0].openness is None else fmean(seen))


def _watch(frames: list[Frame], pipeline: Pipeline, clock: CpuClock) -> list[Report]:
    def observe(frame: Frame) -> Seen:
        with clock:
            return Seen(pipeline.observe(frame))

    return [replace(report, frame=None) for report in judge(frames, Config(), observe)]


def balanced_accuracy(replays: list[Replay]) -> Score:
    """The mean of the shares right on open and on closed frames. Unknown is wrong."""
    pairs = [pair for one in replays for pair in one.labelled()]
    right = [
        share(report.status.state == state for report, label in pairs if label.state == state)
        for state in ("open", "closed")
    ]
    return Score(fmean(score.value for score in right), sum(score.basis for score in right))


def judge_table(corpus: Corpus, bundle: Bundle) -> Table:
    net = eye_judge("camera", bundle)
    pictures = corpus.stills("fairface")
    open_faces = [
        Frame(pictures[row["file"]], 0, "camera")
        for row in corpus.still_labels("fairface", trained_on=False)
        if max(float(row["blink1"]), float(row["blink2"])) < SURELY_OPEN
    ]

    defaults = Defaults("camera", bundle).parts()

    def row(name: str, judges: Callable[[], list[Judge]], paper: str = "") -> Row:
        def watch(frames: list[Frame], clock: CpuClock) -> list[Report]:
            parts = replace(defaults, judge=Panel(judges(), clock))  # new judges, as they learn the driver
            return _watch(frames, Pipeline(parts, Seat(VisionSettings(), 0)), CpuClock())

        clock = CpuClock()
        zju = [
            Replay(clip, watch(list(clip.frames()), clock)) for clip in corpus.clips("zju", trained_on=False)
        ]
        shut = share(watch([face], CpuClock())[0].status.state == "closed" for face in open_faces)
        return Row(name, [balanced_accuracy(zju), measures.closed_f1(zju), shut, clock.ms], paper)

    rows = [
        row("Default", lambda: [net]),
        row("`pupil`", lambda: [PupilJudge(as_published=False)]),
        row("`pupil --as-published`", lambda: [PupilJudge(as_published=True)], "0.97 of 64 pictures"),
        row("Default and `pupil`, averaged", lambda: [net, PupilJudge(as_published=False)]),
    ]
    return Table("Judge", ("ZJU right", "ZJU closed F1", "Open FairFace eyes called closed", "CPU, ms"), rows)


def pipeline_table(corpus: Corpus, bundle: Bundle) -> Table:
    clocks = [CpuClock() for _ in PIPELINES]

    def replays(clip: Clip) -> list[Replay]:
        frames = list(clip.frames())
        pipelines = (build_pipeline(frames[0], bundle, Config(vision=settings)) for settings in PIPELINES)
        return [Replay(clip, _watch(frames, *one)) for one in zip(pipelines, clocks, strict=True)]

    def row(settings: VisionSettings, clock: CpuClock, *replayed: Replay) -> Row:
        zju, cabin = (
            [one for one in replayed if one.clip.name.startswith(name)] for name in ("zju", "cabin")
        )
        alarms = measures.false_alarms(replayed)
        caught = share(one.woken_in_time() for one in replayed if one.clip.start_s is not None)
        scores = [
            measures.closed_f1(zju),
            measures.on_the_driver(cabin),
            Score(alarms.value / alarms.basis, alarms.basis),
            caught,
            clock.ms,
        ]
        return Row(f"`{' '.join(chosen(settings))}`" if chosen(settings) else "Default", scores)

    by_clip = [replays(clip) for clip in corpus.clips(trained_on=False) if clip.sensor == "camera"]
    columns = (
        "ZJU closed F1",
        "Cabins: on the driver",
        "Clips with a false alarm",
        "Closures caught",
        "CPU, ms",
    )
    return Table(
        "Camera pipeline", columns, [row(*one) for one in zip(PIPELINES, clocks, *by_clip, strict=True)]
    )
