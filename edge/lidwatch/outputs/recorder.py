"""Saves frames as an `.npz` recording. The monitor never does: only `lidwatch record` uses it."""

import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from lidwatch.errors import InputError, LidwatchError
from lidwatch.sources.frame import Frame


class Recorder:
    """Frames wait in a nameless file beside the recording, so that memory stays flat."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".npz":
            raise InputError(f"{path}: a recording's name must end in .npz")
        try:
            path.touch(mode=0o600, exist_ok=False)
            self._spool = tempfile.TemporaryFile(dir=path.parent, buffering=0)  # noqa: SIM115
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        self._path = path
        self._first: Frame | None = None
        self._times: list[float] = []
        self._states: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Keeps what has been recorded, however the recording ends."""
        with self._spool:
            if self._first is None:
                self._path.unlink()
                return
            try:
                self._write(self._first)
            except OSError as error:
                self._path.unlink()
                raise LidwatchError(f"{self._path}: {error.strerror}") from error

    @property
    def count(self) -> int:
        return len(self._times)

    def add(self, frame: Frame, state: str = "") -> None:
        if (
            frame.sensor == "camera" and frame.pixels.ndim == 2
        ):  # the format tells a camera by its three channels
            frame = Frame(cv2.cvtColor(frame.pixels, cv2.COLOR_GRAY2BGR), frame.t, frame.sensor)
        first = self._first or frame
        if frame.pixels.shape != first.pixels.shape:
            raise LidwatchError("the picture changed size, so the recording ends here")
        if shutil.disk_usage(self._path.parent).free < (self.count + 2) * frame.pixels.nbytes:
            raise LidwatchError(f"{self._path}: the disk is nearly full, so the recording ends here")
        self._spool.write(frame.pixels.tobytes())
        self._first = first
        self._times.append(frame.t - first.t)
        self._states.append(state)

    def _write(self, first: Frame) -> None:
        header = {
            "descr": first.pixels.dtype.str,
            "fortran_order": False,
            "shape": (self.count, *first.pixels.shape),
        }
        columns = {"t": np.array(self._times)} | (
            {"state": np.array(self._states)} if any(self._states) else {}
        )
        self._spool.seek(0)
        with zipfile.ZipFile(self._path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, column in columns.items():  # first, so that a copy cut short still has its times
                with archive.open(f"{name}.npy", "w") as member:
                    np.lib.format.write_array(member, column)
            with archive.open("frames.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(member, header)
                shutil.copyfileobj(self._spool, member)
