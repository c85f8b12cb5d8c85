"""`.npz` recordings: `frames` and their times `t`, read one frame at a time."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lidwatch.arrays import Array
from lidwatch.errors import InputError
from lidwatch.sources.frame import Frame, Sensor
from lidwatch.sources.pixels import as_frame

MAX_PIXELS = 8192 * 8192


def read_npz(path: Path, sensor: Sensor | None) -> Iterator[Frame]:
    try:
        with zipfile.ZipFile(path) as archive:
            for pixels, t in _timed_pixels(archive):
                yield as_frame(pixels, t, sensor or ("thermal" if pixels.ndim == 2 else "camera"), path)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path}: not a usable .npz recording: {error}") from error


def _timed_pixels(archive: zipfile.ZipFile) -> Iterator[tuple[Array, float]]:
    for name in ("frames", "t"):
        if f"{name}.npy" not in archive.namelist():
            raise ValueError(f"it has no array named '{name}'")
    with archive.open("t.npy") as member:
        times = np.lib.format.read_array(member)
    with archive.open("frames.npy") as member:
        np.lib.format.read_magic(member)
        shape, column_major, dtype = np.lib.format.read_array_header_1_0(member)
        _check_frames(shape, dtype)
        _check_times(times, shape[0])
        size = math.prod(shape[1:]) * dtype.itemsize
        # A transposed array is stored with its frames interleaved, so it cannot stream.
        whole = np.frombuffer(member.read(), dtype).reshape(shape, order="F") if column_major else None
        for index, t in enumerate(times):
            pixels = np.frombuffer(member.read(size), dtype) if whole is None else whole[index]
            yield np.ascontiguousarray(pixels.reshape(shape[1:]), dtype.newbyteorder("=")), float(t)


def _check_frames(shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> None:
    if len(shape) < 3 or shape[3:] not in ((), (3,)):
        raise ValueError(f"'frames' has shape {shape}; it must be N x H x W or N x H x W x 3")
    if shape[0] == 0:
        raise ValueError("it holds no frames")
    if shape[1] * shape[2] > MAX_PIXELS:
        raise ValueError(f"frames of {shape[2]}x{shape[1]} are over the limit of {MAX_PIXELS:,} pixels")
    if dtype.kind != "u":
        raise ValueError(f"'frames' is {dtype}; it must be uint8 or uint16")


def _check_times(times: Array, count: int) -> None:
    if times.shape != (count,):
        raise ValueError(f"'t' has shape {times.shape}, for {count} frames")
    if times.dtype.kind not in "fiu" or not np.isfinite(times).all():
        raise ValueError("'t' must hold finite numbers of seconds")
    backwards = np.flatnonzero(times[1:] < times[:-1])
    if backwards.size:
        raise ValueError(f"'t' runs backwards at frame {backwards[0] + 1}")
