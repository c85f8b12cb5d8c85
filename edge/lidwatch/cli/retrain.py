"""`train`: a new bundle from an owner's recordings, scored against the old one."""

import importlib.util
import logging
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console
from rich.progress import Progress

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.cli.setup import Setup
from lidwatch.errors import InputError, LidwatchError
from lidwatch.sources.frame import Sensor
from lidwatch.vision.defaults import eye_judge, word_finder
from lidwatch.vision.observation import SHUT_OPENNESS
from lidwatch.vision.thermal.clusters import pair_up
from lidwatch.vision.thermal.vhdr import stretch
from lidwatch.vision.thermal.words import Dictionary
from lidwatch.workbench.bundling import write_bundle
from lidwatch.workbench.measures import Score, share
from lidwatch.workbench.own_frames import OwnFrame, list_recordings, own_frames
from lidwatch.workbench.training.augment import Augmenter
from lidwatch.workbench.training.dictionary import Rule, build_dictionary
from lidwatch.workbench.training.thermal_data import ThermalFace, unit_heat

SENSORS: tuple[Sensor, ...] = ("thermal", "camera")
FEWEST_FACES = 8  # to learn a dictionary from
FEWEST_IN_EACH_STATE = 10
PICTURES = 1200
NEAR_ENOUGH = 0.4  # eye distances; the face net mends a guess that is this close

log = logging.getLogger(__name__)


def run_train(setup: Setup, paths: Sequence[Path], out: Path, rule: Rule) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: already there; name a new folder")
    old, random = setup.bundle, Augmenter(0)
    learn: list[OwnFrame] = []
    held: list[OwnFrame] = []
    bad_files: list[InputError] = []

    def tell(error: InputError) -> None:
        log.error("%s", error)
        bad_files.append(error)

    with Progress(
        console=Console(stderr=True), disable=not sys.stderr.isatty(), redirect_stdout=False
    ) as progress:
        for group in progress.track(list_recordings(paths), description="Finding the eyes"):
            more, more_held = own_frames(group, setup.config, old, tell)
            learn += more
            held += more_held
        if bad_files and not learn:
            sys.exit(InputError.exit_status)
        thermal = [frame for frame in learn if frame.sensor == "thermal"]
        dictionary = (
            _new_dictionary(thermal, rule, random, progress) if len(thermal) >= FEWEST_FACES else None
        )
        guided = [sensor for sensor in SENSORS if _has_both_states(learn, sensor)]
        if not dictionary and not guided:
            raise InputError(
                f"nothing to learn from: both eyes show in {len(learn) + len(held)} frames. "
                "A dictionary needs about 16 thermal pictures, and an eye net a clip from `record --guided`"
            )
        nets = {f"{sensor}_eye": _tuned_net(old, sensor, learn, random, progress) for sensor in guided}
    new = _write(old, out, dictionary, nets)

    if dictionary:
        _compare("thermal dictionary: faces found", partial(_words_find, held), old, new)
    for sensor in guided:
        _compare(f"{sensor} eye net: states right", partial(_states_right, sensor, held), old, new)
    print(f"Wrote {out}. Try it with --bundle {out}")
    if bad_files:
        sys.exit(InputError.exit_status)


def _has_both_states(frames: Sequence[OwnFrame], sensor: Sensor) -> bool:
    states = [frame.state for frame in frames if frame.sensor == sensor]
    return min(states.count("open"), states.count("closed")) >= FEWEST_IN_EACH_STATE


def _new_dictionary(
    frames: Sequence[OwnFrame], rule: Rule, random: Augmenter, progress: Progress
) -> Dictionary:
    faces = [ThermalFace(unit_heat(frame.picture), frame.eyes, abs(frame.axis)) for frame in frames]
    task = progress.add_task("Building the dictionary", total=PICTURES)

    def any_face() -> ThermalFace:
        progress.advance(task)
        return random.choice(faces)

    return build_dictionary(any_face, random, PICTURES, rule)


def _tuned_net(
    old: Bundle, sensor: Sensor, frames: Sequence[OwnFrame], random: Augmenter, progress: Progress
) -> bytes:
    if not importlib.util.find_spec("torch"):
        raise LidwatchError('fine-tuning needs PyTorch; in the checkout, run: pip install ".[train]"')
    from lidwatch.workbench.training.export import export_lesson
    from lidwatch.workbench.training.network import fit
    from lidwatch.workbench.training.own_eye_lesson import OwnEyeLesson

    lesson = OwnEyeLesson(old.net(f"{sensor}_eye"), sensor, [f for f in frames if f.sensor == sensor], random)
    steps = fit(lesson, lesson.steps, fine_tuning=True)
    for _ in progress.track(steps, lesson.steps, description=f"Fine-tuning the {sensor} eye net"):
        pass
    return export_lesson(lesson)


def _write(old: Bundle, out: Path, dictionary: Dictionary | None, nets: dict[str, bytes]) -> Bundle:
    manifest = replace(old.manifest, version=old.manifest.version + 1)
    names = [Path(name) for name in old.manifest.sha256]
    tables: dict[str, Array] = {name.stem: old.table(name.stem) for name in names if name.suffix == ".npy"}
    if dictionary:
        manifest = replace(manifest, word_threshold=dictionary.threshold)
        tables |= dictionary.tables
    try:
        write_bundle(
            out,
            manifest,
            {name.stem: old.net(name.stem) for name in names if name.suffix == ".tflite"} | nets,
            tables,
        )
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from error
    return Bundle(out)


def _words_find(frames: Sequence[OwnFrame], bundle: Bundle) -> Score:
    finder = word_finder(bundle)
    return share(
        any(
            abs(guess.centre - sum(frame.eyes) / 2) < NEAR_ENOUGH * abs(frame.axis)
            for guess in pair_up(finder.find(stretch(frame.picture)))
        )
        for frame in frames
        if frame.sensor == "thermal"
    )


def _states_right(sensor: Sensor, frames: Sequence[OwnFrame], bundle: Bundle) -> Score:
    judge = eye_judge(sensor, bundle)
    return share(
        (openness := judge.judge(frame.picture, frame.eyes, frame.axis).openness) is not None
        and (openness <= SHUT_OPENNESS) == (frame.state == "closed")
        for frame in frames
        if frame.sensor == sensor and frame.state
    )


def _compare(name: str, measure: Callable[[Bundle], Score], old: Bundle, new: Bundle) -> None:
    before, after = measure(old), measure(new)
    if not before.basis:
        print(f"{name}: not scored, as no such frame was held back. Record for longer.")
        return
    verdict = "; the old one is better" if after.value < before.value else ""
    print(
        f"{name}: old {before.value:.1%}, new {after.value:.1%}, on {before.basis} held-back frames{verdict}"
    )
