"""Opens any stored recording."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from lidwatch.errors import InputError
from lidwatch.sources.frame import Frame, Sensor
from lidwatch.sources.images import IMAGE_SUFFIXES, read_folder, read_image
from lidwatch.sources.npz import read_npz
from lidwatch.sources.video import read_video


def read_recording(path: Path, sensor: Sensor | None = None, fps: float | None = None) -> Iterator[Frame]:
    """Yields every readable frame, then raises InputError if the rest cannot be read."""
    try:
        if path.is_dir():
            yield from read_folder(path, sensor, fps)
        elif path.stat().st_size == 0:
            raise InputError(f"{path}: the file is empty")
        elif path.suffix.lower() == ".npz":
            yield from read_npz(path, sensor)
        elif path.suffix.lower() in IMAGE_SUFFIXES:
            yield read_image(path, sensor)
        else:
            yield from read_video(path, sensor)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from error


def paced(frames: Iterable[Frame], speed: float = 1.0) -> Iterator[Frame]:
    """Holds each frame back until its own time has come."""
    origin = None
    for frame in frames:
        now = time.monotonic()
        if origin is None:
            origin = now - frame.t / speed
        time.sleep(max(0.0, origin + frame.t / speed - now))
        yield frame
