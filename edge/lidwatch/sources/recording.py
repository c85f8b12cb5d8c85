"""Opens any stored recording."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from lidwatch.errors import InputError
from lidwatch.sources.frame import FROZEN, Frame, Gap, Sensor
from lidwatch.sources.images import IMAGE_SUFFIXES, read_folder, read_image
from lidwatch.sources.lepton.capture import read_vospi
from lidwatch.sources.npz import read_npz
from lidwatch.sources.repeats import Repeats
from lidwatch.sources.video import read_video

# A codec may repeat a still camera picture for a while. A thermal one repeats only when it is frozen.
TOLERATED_REPEAT_S: dict[Sensor, float] = {"thermal": 0.1, "camera": 3.0}


def read_recording(
    path: Path, sensor: Sensor | None = None, fps: float | None = None
) -> Iterator[Frame | Gap]:
    """Yields every readable frame, then raises InputError if the rest cannot be read."""
    repeats = Repeats()
    try:
        for frame in _reader(path, sensor, fps):
            if (
                isinstance(frame, Frame)
                and (repeats.frozen_for(frame) or 0) > TOLERATED_REPEAT_S[frame.sensor]
            ):
                yield Gap(frame.t, "frozen", FROZEN)
            else:
                yield frame
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from error


def _reader(path: Path, sensor: Sensor | None, fps: float | None) -> Iterable[Frame | Gap]:
    suffix = path.suffix.lower()
    if path.is_dir():
        return read_folder(path, sensor, fps)
    if path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty")
    if suffix == ".npz":
        return read_npz(path, sensor)
    if suffix == ".vospi":
        return read_vospi(path)
    return [read_image(path, sensor)] if suffix in IMAGE_SUFFIXES else read_video(path, sensor)


def paced(frames: Iterable[Frame | Gap], speed: float = 1.0) -> Iterator[Frame | Gap]:
    """Holds each frame back until its own time has come."""
    origin = None
    for frame in frames:
        now = time.monotonic()
        if origin is None:
            origin = now - frame.t / speed
        time.sleep(max(0.0, origin + frame.t / speed - now))
        yield frame
