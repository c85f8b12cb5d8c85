"""An owner's recordings as training data: the bundle places the eyes, and the guide gives the states."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.disguise import refusing_disguise
from lidwatch.errors import InputError
from lidwatch.monitor import reports
from lidwatch.sources.files import within_memory
from lidwatch.sources.folder import picture_names
from lidwatch.sources.frame import Sensor
from lidwatch.sources.npz import asked_states
from lidwatch.sources.recording import read_recording
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.workbench.training.thermal_data import PORTRAIT

RECORDING_SUFFIXES = {
    ".avi",
    ".h264",
    ".m4v",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpg",
    ".npz",
    ".ts",
    ".vospi",
    ".webm",
}
HELD_BACK = 0.25  # the end of each recording: neighbouring frames are too alike to split at random
MOST_FRAMES = 2000  # of one recording
SURROUNDINGS: dict[Sensor, Window] = {
    "thermal": PORTRAIT,
    "camera": Window(160, 160, span=3.2),
}


@dataclass(frozen=True)
class OwnFrame:
    """The face and its surroundings, upright."""

    sensor: Sensor
    picture: Array
    eyes: tuple[complex, complex]
    axis: complex
    state: str


def list_recordings(paths: Sequence[Path]) -> list[list[Path]]:
    """Each entry is one recording, or the stills of one folder."""
    groups, loose_stills = [], []
    for path in paths:
        if path.is_dir():
            groups += [
                [inner]
                for inner in sorted(path.iterdir())
                if inner.suffix.lower() in RECORDING_SUFFIXES and not inner.name.startswith(".")
            ]
            groups.append([path / name for name in picture_names(path)])
        elif path.suffix.lower() in RECORDING_SUFFIXES:
            groups.append([path])
        else:
            loose_stills.append(path)
    return [group for group in (*groups, loose_stills) if group]


def own_frames(
    group: Sequence[Path], config: Config, bundle: Bundle, tell: Callable[[InputError], None]
) -> tuple[list[OwnFrame], list[OwnFrame]]:
    """Those to learn from, and those held back. `tell` hears of each bad file."""
    frames: list[OwnFrame] = []
    stride = 1
    for index, frame in enumerate(_readable(group, config, bundle, tell)):
        if index % stride == 0:
            frames.append(frame)
        if len(frames) > MOST_FRAMES:
            frames, stride = frames[::2], 2 * stride
    kept = round(len(frames) * (1 - HELD_BACK))
    return frames[:kept], frames[kept:]


def _readable(
    group: Sequence[Path], config: Config, bundle: Bundle, tell: Callable[[InputError], None]
) -> Iterator[OwnFrame]:
    for path in group:
        try:
            with within_memory(path):
                yield from _placed(path, config, bundle)
        except InputError as error:
            tell(error)


def _placed(path: Path, config: Config, bundle: Bundle) -> Iterator[OwnFrame]:
    states: list[str] | None = None
    frames = read_recording(path, config.source.sensor, config.source.fps)
    for report in reports(refusing_disguise(frames, path, config.source), config, bundle):
        states = asked_states(path) if states is None else states
        frame, face = report.frame, report.observation.face
        if frame and face and None not in report.observation.eyes:
            window = SURROUNDINGS[frame.sensor]
            place = Place(sum(face.eyes) / 2, face.place.axis)
            picture = cut(
                frame.pixels.astype(np.float32) if frame.sensor == "thermal" else frame.pixels, place, window
            )
            left, right = (window.middle + place.to_local(eye) * window.pixels_per_axis for eye in face.eyes)
            state = states[report.index] if states else ""
            yield OwnFrame(frame.sensor, picture, (left, right), window.pixels_per_axis, state)
