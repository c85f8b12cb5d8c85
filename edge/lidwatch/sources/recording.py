"""Opens any stored recording."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from lidwatch.errors import InputError
from lidwatch.sources.files import Expect, blaming, expect_nothing, first_bytes
from lidwatch.sources.folder import read_folder
from lidwatch.sources.frame import FROZEN, Frame, Gap, Sensor
from lidwatch.sources.images import HEIF_BRANDS, IMAGE_SUFFIXES, JPEG, count_pictures, read_image
from lidwatch.sources.lepton.capture import read_vospi
from lidwatch.sources.npz import read_npz
from lidwatch.sources.npz_archive import ZIP
from lidwatch.sources.repeats import Repeats
from lidwatch.sources.video import has_second_frame, read_video

# A codec may repeat a still camera picture for a while. A thermal one repeats only when it is frozen.
TOLERATED_REPEAT_S: dict[Sensor, float] = {"thermal": 0.1, "camera": 3.0}


def read_recording(
    path: Path, sensor: Sensor | None = None, fps: float | None = None, expect: Expect = expect_nothing
) -> Iterator[Frame | Gap]:
    """Yields every readable frame, then raises InputError if the rest cannot be read."""
    repeats = Repeats()
    with blaming(path):
        for frame in _reader(path, sensor, fps, expect):
            if (
                isinstance(frame, Frame)
                and (repeats.frozen_for(frame) or 0) > TOLERATED_REPEAT_S[frame.sensor]
            ):
                yield Gap(frame.t, "frozen", FROZEN)
            else:
                yield frame


def _reader(path: Path, sensor: Sensor | None, fps: float | None, expect: Expect) -> Iterable[Frame | Gap]:
    """Goes by the content, as a name can mislead. For a file that nothing reads, the name picks the words."""
    if path.is_dir():
        return read_folder(path, sensor, fps, expect)
    head, suffix = first_bytes(path), path.suffix.lower()
    if suffix == ".vospi":
        return read_vospi(path)
    if suffix == ".npz" or head.startswith(ZIP):
        return read_npz(path, sensor, fps, expect)
    if _is_still(path, head):
        return [read_image(path, sensor)]
    return read_video(path, sensor, fps, expect)


def _is_still(path: Path, head: bytes) -> bool:
    named_so = path.suffix.lower() in IMAGE_SUFFIXES
    if head.startswith(JPEG):  # as does an MJPEG stream
        return named_so or not has_second_frame(path)
    if head[4:12] in HEIF_BRANDS:  # FFmpeg would give one tile of it
        return True
    if head.startswith(b"GIF"):
        return False
    pictures = count_pictures(path)
    if pictures > 1 and not head.startswith(b"\x89PNG"):  # FFmpeg plays an animated PNG
        raise InputError(f"{path}: holds {pictures} pictures; save them as a folder or as a video")
    return pictures == 1 or (not pictures and named_so and not has_second_frame(path))


def paced(frames: Iterable[Frame | Gap], speed: float = 1.0) -> Iterator[Frame | Gap]:
    """Holds each frame back until its own time has come."""
    origin = None
    for frame in frames:
        now = time.monotonic()
        if origin is None:
            origin = now - frame.t / speed
        time.sleep(max(0.0, origin + frame.t / speed - now))
        yield frame
