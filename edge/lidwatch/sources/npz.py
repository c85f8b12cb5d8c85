"""`.npz` recordings: `frames` and their times `t`, read one frame at a time."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from lidwatch.arrays import Array
from lidwatch.errors import InputError
from lidwatch.sources.files import Expect, expect_nothing
from lidwatch.sources.frame import Frame, Sensor
from lidwatch.sources.limits import MOST_NPZ_FRAMES
from lidwatch.sources.npz_archive import UNREADABLE, Archive, StoredArray, open_archive
from lidwatch.sources.pixels import Framer, check_size, rate_of

LONGEST_USUAL_STEP_S = 4.0  # at up to 240 frames a second, a step in milliseconds is longer


def read_npz(
    path: Path, sensor: Sensor | None, fps: float | None = None, expect: Expect = expect_nothing
) -> Iterator[Frame]:
    """`fps` is for a file that has lost its times with its end."""
    with open_archive(path) as archive:
        times = _times(archive)
        frames = archive.array("frames")
        if frames is None:
            raise ValueError(
                "cut short before its frames" if archive.cut_short else "it has no array named 'frames'"
            )
        _check_frames(frames, path)
        if times is not None:
            _check_times(times, frames.shape[0])
        elif not archive.cut_short:
            raise ValueError("it has no array named 't'")
        expect(frames.shape[0])
        framer = Framer(path, sensor or ("thermal" if len(frames.shape) == 3 else "camera"))
        given = 0
        with suppress(*[EOFError] * archive.cut_short):
            for pixels in frames.rows():
                if times is None:
                    fps = fps or rate_of(framer(pixels, 0), path, "cut short before its times")
                yield framer(pixels, given / (fps or 1) if times is None else float(times[given]))
                given += 1
        if archive.cut_short:
            raise InputError(f"{path}: cut short, after {given} of {frames.shape[0]} frames")


def asked_states(path: Path) -> list[str]:
    """What `record --guided` asked for at each frame. Other recordings have none."""
    if path.suffix.lower() != ".npz":
        return []
    with open_archive(path) as archive:
        frames = archive.array("frames")
        if not frames or not (states := archive.array("state")):
            return []
        if states.shape != frames.shape[:1]:
            raise ValueError("'state' must have one entry for each frame")
        asked = [str(state) for state in states.whole().astype(str)]
        if unknown := set(asked) - {"open", "closed", ""}:
            raise ValueError(f"'state' holds {min(unknown)!r}; it must be 'open', 'closed' or empty")
        return asked


def _times(archive: Archive) -> Array | None:
    with suppress(*UNREADABLE * archive.cut_short):
        if stored := archive.array("t"):
            if max(stored.shape, default=0) > MOST_NPZ_FRAMES:
                raise ValueError(f"it is over the limit of {MOST_NPZ_FRAMES:,} frames")
            return stored.whole()
    return None


def _check_frames(frames: StoredArray, path: Path) -> None:
    shape = frames.shape
    if len(shape) < 3 or shape[3:] not in ((), (3,)):
        raise ValueError(f"'frames' has shape {shape}; it must be N x H x W or N x H x W x 3")
    if shape[0] < 1:
        raise ValueError("it holds no frames")
    if frames.dtype.kind != "u" or frames.dtype.itemsize > 2:
        raise ValueError(f"'frames' is {frames.dtype}; it must be uint8 or uint16")
    check_size(shape[2], shape[1], path)


def _check_times(times: Array, count: int) -> None:
    if times.shape != (count,):
        raise ValueError(f"'t' has shape {times.shape}, for {count} frames")
    if times.dtype.kind not in "fiu":
        raise ValueError(f"'t' is {times.dtype}; it must hold numbers of seconds")
    if not (finite := np.isfinite(times)).all():
        raise ValueError(f"'t' is {times[finite.argmin()]} at frame {finite.argmin()}; it must be finite")
    if (backwards := times[1:] < times[:-1]).any():
        raise ValueError(f"'t' runs backwards at frame {backwards.argmax() + 1}")
    if count > 1 and not 0 < (step := np.median(np.diff(times))) <= LONGEST_USUAL_STEP_S:
        cause = (
            "it looks like milliseconds or less" if step else "whole numbers or float32 may have rounded it"
        )
        raise ValueError(f"'t' must be in seconds, but most of its steps are {step:g}; {cause}")
