"""Scores a bundle. Unless a line says "all", only people who were kept out of training count."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from statistics import fmean
from typing import get_args

import numpy as np

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.driver.status import Chirp
from lidwatch.monitor import Report, reports
from lidwatch.sources.frame import Frame
from lidwatch.sources.images import read_image
from lidwatch.vision.defaults import eye_judge
from lidwatch.vision.observation import SHUT_OPENNESS
from lidwatch.workbench import measures, splices
from lidwatch.workbench.corpus import Corpus, close_up_place, point
from lidwatch.workbench.measures import Line, Replay, Score, share
from lidwatch.workbench.trials import Trials

EMPTY_SEAT = ("cabin/night_man_104_40_7", 2.2, 6.0)
AWAKE_DRIVES = (
    "cabin/unnamed_mouth_open",
    "cabin/night_woman_094",
    "grid/bbaf2n",
    "agh/2_Man_No",
    "agh/3_Woman_No",
)
AWAKE_DRIVE_S = 1800
FEWEST_CLOSED_FRAMES = 5  # for a clip to be spliced
HELD_S, HELD_FRAMES = 10, 23
SURELY_OPEN, DOUBTFUL = 0.3, 0.6  # FairFace's blink scores


class Evaluation:
    def __init__(self, corpus: Corpus, bundle: Bundle, config: Config | None = None) -> None:
        self._corpus, self._bundle, self._config = corpus, bundle, config or Config()
        self.trials = Trials(corpus, self._watch)

    @cached_property
    def replays(self) -> list[Replay]:
        return [measures.replay(clip, self._bundle, self._config) for clip in self._corpus.clips()]

    def unseen(self, prefix: str | tuple[str, ...] = "") -> list[Replay]:
        return [one for one in self.replays if one.clip.name.startswith(prefix) and not one.clip.trained_on]

    def lines(self) -> Iterator[Line]:
        for part in (
            self.zju,
            self.cabin,
            self.thermal,
            self.nobody,
            self.alerts,
            self.stills,
            self.trials.hardships,
            self.trials.arrivals,
            self.trials.habits,
            self.spliced,
            self.long_drives,
        ):
            yield from ((name, score) for name, score in part() if score.basis)  # a set may be absent

    def zju(self) -> Iterator[Line]:
        for group, clips in _groups(self.unseen("zju"), "glasses").items():
            yield f"zju{group}: closed F1", measures.closed_f1(clips)
            yield f"zju{group}: seen", measures.seen(report for one in clips for report in one.reports)
            yield f"zju{group}: blink F1", measures.blink_f1(clips)
            yield f"zju{group}: eyes at e <= 0.10", measures.eyes_within(clips, 0.10)

    def cabin(self) -> Iterator[Line]:
        unseen = self.unseen("cabin")
        groups = _groups(unseen, "glasses", "night") | {
            ", mirrored": [
                measures.replay(replace(one.clip, mirrored=True), self._bundle, self._config)
                for one in unseen
            ],
            ", all": [one for one in self.replays if one.clip.name.startswith("cabin")],
        }
        for group, clips in groups.items():
            yield f"cabin{group}: on the driver", measures.on_the_driver(clips)
            yield f"cabin{group}: elsewhere", measures.elsewhere(clips)

    def thermal(self) -> Iterator[Line]:
        for folder in ("agh", "lepton"):
            yield f"{folder}: thermal eye F1", measures.thermal_eye_f1(self.unseen(folder))
        unseen = self.unseen(("agh", "lepton"))
        yield "thermal: closed F1", measures.closed_f1(unseen)
        yield "thermal: seen", measures.seen(_reports(unseen, "awake", "yawn"))
        yield (
            "thermal, glasses: unknown",
            share(r.status.state == "unknown" for r in _reports(unseen, "no_eyes")),
        )
        for width, height in ((160, 120), (80, 60)):
            alerts = [
                Replay(
                    one.clip, self._watch(splices.head_drop(one.clip, (width, height)))
                ).first_sleep_alert()
                for one in self.unseen("agh")
                if one.clip.labels()
            ]
            caught = share(t is not None and 0 < t - splices.DROP_AT_S <= 2.5 for t in alerts)
            yield f"thermal, {width}x{height}, a warped head drop: caught", caught

    def nobody(self) -> Iterator[Line]:
        name, start_s, end_s = EMPTY_SEAT
        empty_seat = [
            report for one in self.unseen(name) for report in one.reports if start_s <= report.t <= end_s
        ]
        yield "nobody there: seen", measures.seen(_reports(self.unseen(), "no_face") + empty_seat)

    def alerts(self) -> Iterator[Line]:
        for group, clips in (("", self.unseen()), (", all", self.replays)):
            for sensor in ("camera", "thermal"):
                own = [one for one in clips if one.clip.sensor == sensor]
                yield f"{sensor}{group}: clips with a false alarm", measures.false_alarms(own)
            for expect in ("yawn", "awake"):
                own = [one for one in clips if one.clip.expect == expect]
                yawned = share(any(report.status.yawning for report in one.reports) for one in own)
                yield f"{expect} clips{group}: with a yawn reported", yawned
        for one in self.replays:
            if one.clip.start_s is not None:
                alert_s = one.first_sleep_alert()
                delay = math.nan if alert_s is None else alert_s - one.clip.start_s
                yield f"{one.clip.name}{', trained on' * one.clip.trained_on}: delay in s", Score(delay, 1)

    def stills(self) -> Iterator[Line]:
        for name, part in (("bioid", self._bioid), ("fairface", self._fairface), ("mrl", self._mrl)):
            if self._corpus.has_stills(name):
                yield from part()

    def _bioid(self) -> Iterator[Line]:
        corpus = self._corpus
        located = [
            (self._locate(read_image(corpus.root / "stills/bioid" / row["file"], "camera").pixels), row)
            for row in corpus.still_labels("bioid")
        ]
        for limit in (0.10, 0.05):
            yield (
                f"bioid: eyes at e <= {limit:.2f}",
                share(
                    measures.both_eyes_within(report, (point(row, "x1", "y1"), point(row, "x2", "y2")), limit)
                    for report, row in located
                ),
            )

    def _fairface(self) -> Iterator[Line]:
        corpus = self._corpus
        pictures = corpus.stills("fairface")
        states: dict[str, list[str]] = {}
        for row in corpus.still_labels("fairface", trained_on=False):
            blink = max(float(row["blink1"]), float(row["blink2"]))
            if blink < DOUBTFUL:
                group = f"open, {row['race']}" if blink < SURELY_OPEN else "doubtful"
                states.setdefault(group, []).append(self._locate(pictures[row["file"]]).status.state)
        for group in sorted(states):
            for state in ("closed", "unknown"):
                yield f"fairface, {group}: {state}", share(found == state for found in states[group])

    def _mrl(self) -> Iterator[Line]:
        judge = eye_judge("camera", self._bundle)
        eyes, is_open, glasses = self._corpus.infrared_eyes(trained_on=False)
        centre, axis = close_up_place(eyes[0])
        openness = [judge.judge(eye, (centre, centre), axis).openness for eye in eyes]
        right = np.array(
            [
                seen is not None and (seen > SHUT_OPENNESS) == truth
                for seen, truth in zip(openness, is_open, strict=True)
            ]
        )
        yield "mrl, no glasses: right", share(right[glasses == 0].tolist())
        yield "mrl, glasses: right", share(right[glasses != 0].tolist())

    def spliced(self) -> Iterator[Line]:
        random = np.random.default_rng(0)
        for sensor in ("camera", "thermal"):
            clips = [
                one.clip
                for one in self.unseen()
                if one.clip.sensor == sensor
                and sum(label.state == "closed" for label in one.clip.labels().values())
                >= FEWEST_CLOSED_FRAMES
                and any(label.state == "open" for label in one.clip.labels().values())
            ]
            if not clips:
                continue
            drives = [self._watch(splices.drowsy_splice(clip)) for clip in clips]
            perclos = [drive[-1].status.perclos or 0.0 for drive in drives]
            name = f"{sensor}, spliced drowsy drive"
            yield (
                f"{name}: silent while awake",
                share(not _sounds(r for r in drive if r.t < splices.AWAKE_S) for drive in drives),
            )
            yield f"{name}: drowsy sounds", share("drowsy" in _sounds(drive) for drive in drives)
            for word, pick in (("lowest", min), ("mean", fmean), ("highest", max)):
                yield f"{name}: {word} PERCLOS", Score(pick(perclos), len(drives))

            closed = [frame for clip in clips for frame in splices.frames_in_state(clip, "closed")]
            chosen = closed[:: max(len(closed) // HELD_FRAMES, 1)]
            holds = [self._watch(splices.held(frame, HELD_S, random)) for frame in chosen]
            yield (
                f"{sensor}, a closed frame held for {HELD_S} s: closed",
                share(r.status.state == "closed" for hold in holds for r in hold),
            )
            yield (
                f"{sensor}, a closed frame held for {HELD_S} s: unresponsive",
                share(hold[-1].status.alert == "unresponsive" for hold in holds),
            )

    def long_drives(self) -> Iterator[Line]:
        for one in self.unseen(AWAKE_DRIVES):
            sounds = _sounds(reports(splices.looped(one.clip, AWAKE_DRIVE_S), self._config, self._bundle))
            heard = f" ({', '.join(sorted(set(sounds)))})" if sounds else ""
            yield (
                f"{one.clip.name}, looped for {AWAKE_DRIVE_S // 60} min: sounds{heard}",
                Score(len(sounds), 1),
            )

    def _watch(self, frames: Iterator[Frame]) -> list[Report]:
        return [replace(report, frame=None) for report in reports(frames, self._config, self._bundle)]

    def _locate(self, picture: Array) -> Report:
        return self._watch(iter([Frame(picture, 0, "camera")]))[0]


def _groups(replays: list[Replay], *words: str) -> dict[str, list[Replay]]:
    groups = {"": replays}
    for word in words:
        groups[f", {word}"] = [one for one in replays if word in one.clip.name + one.clip.note]
        groups[f", no {word}"] = [one for one in replays if word not in one.clip.name + one.clip.note]
    return groups


def _reports(replays: Sequence[Replay], *expected: str) -> list[Report]:
    return [report for one in replays if one.clip.expect in expected for report in one.reports]


def _sounds(drive: Iterable[Report]) -> list[str]:
    """Each alert that was heard, leaving out the chirps of starting up."""
    return [
        sound
        for sound, _ in groupby(report.status.sound for report in drive)
        if sound not in ("none", *get_args(Chirp))
    ]
