"""USB cameras: a webcam, and a Lepton on a PureThermal board."""

import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.errors import SensorError
from lidwatch.sources.frame import LONGEST_FREEZE_S, Frame
from lidwatch.sources.lepton.freshness import Freshness
from lidwatch.sources.lepton.telemetry import WORDS, Telemetry

# Names here outlast a replug, which may give the device a new number.
BY_ID = Path("/dev/v4l/by-id")
PICTURE_ROWS = {(122, 160): 120, (120, 160): 120, (63, 80): 60, (60, 80): 60}


def usb_cameras(thermal: bool) -> list[Path]:
    return [
        path for path in sorted(BY_ID.glob("*-index0")) if ("purethermal" in path.name.lower()) == thermal
    ]


class _UsbCamera:
    def __init__(self, name: str, where: Path | int, settings: dict[int, float]) -> None:
        self.name = name
        if isinstance(where, Path) and not os.access(where, os.R_OK | os.W_OK):
            raise SensorError("not_permitted", f"no access to {where}; add this user to the video group")
        self._capture = (
            cv2.VideoCapture(str(where), cv2.CAP_V4L2) if isinstance(where, Path) else cv2.VideoCapture(where)
        )
        if not self._capture.isOpened():
            cause = "busy" if isinstance(where, Path) else "absent"
            raise SensorError(cause, f"{name} cannot be opened; another program may be using it")
        for key, value in settings.items():
            self._capture.set(key, value)

    def _grab(self) -> Array:
        grabbed, pixels = self._capture.read()
        if not grabbed:
            raise SensorError("unplugged", f"{self.name} stopped giving frames; check its cable")
        return pixels

    def close(self) -> None:
        self._capture.release()


class Webcam(_UsbCamera):
    def __init__(self, number: int) -> None:
        where: Path | int = number
        # On a Pi the low /dev/video numbers belong to its own camera port and codecs.
        if sys.platform == "linux" and BY_ID.exists():
            if number >= len(found := usb_cameras(thermal=False)):
                raise SensorError("absent", f"no webcam number {number} on USB; check its cable")
            where = found[number]
        try:
            super().__init__(
                "a webcam", where, {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480}
            )
        except SensorError as error:
            if error.cause == "absent":
                raise SensorError("absent", f"no webcam number {number}; check its cable") from error
            raise

    def read(self) -> Frame:
        return Frame(self._grab(), time.monotonic(), "camera")


class PureThermal(_UsbCamera):
    def __init__(self) -> None:
        if not (found := usb_cameras(thermal=True)):
            raise SensorError("absent", "no PureThermal board on USB; check its cable")
        # The two extra rows turn telemetry on. A Lepton 2 gives the nearest size that it has.
        settings = {
            cv2.CAP_PROP_FOURCC: float(cv2.VideoWriter.fourcc(*"Y16 ")),
            cv2.CAP_PROP_FRAME_WIDTH: 160,
            cv2.CAP_PROP_FRAME_HEIGHT: 122,
            cv2.CAP_PROP_CONVERT_RGB: 0,
        }
        super().__init__("a PureThermal board", found[0], settings)
        self._freshness = Freshness()

    def read(self) -> Frame:
        deadline = time.monotonic() + LONGEST_FREEZE_S
        while time.monotonic() < deadline:
            raw = self._grab()
            if raw.dtype != np.uint16 or raw.shape not in PICTURE_ROWS:
                raise SensorError(
                    "wrong_format",
                    f"the PureThermal sends {raw.dtype} {raw.shape}, not raw Y16; update its firmware",
                )
            picture, footer = np.split(raw, [PICTURE_ROWS[raw.shape]])
            telemetry = Telemetry.parse(footer.ravel()[:WORDS]) if footer.size else None
            if (pixels := self._freshness.usable(picture, telemetry)) is not None:
                return Frame(pixels, time.monotonic(), "thermal")
        raise SensorError("frozen", "the PureThermal sends no new frames; unplug it and plug it in again")
