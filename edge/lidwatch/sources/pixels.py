"""Tells which sensor took a stored picture, and puts its pixels in that sensor's form."""

import logging
from pathlib import Path

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.errors import InputError
from lidwatch.sources.frame import LEPTON_FPS, Frame, Sensor
from lidwatch.sources.limits import MOST_PIXELS, SHORTEST_SIDE

LEPTON_SHAPES = {(120, 160), (160, 120), (60, 80), (80, 60)}
CODEC_TINT = 8  # lossy codecs leave this much colour in a grey picture
CAMERA_BITS = (8, 10, 12, 14, 16)

log = logging.getLogger(__name__)


def check_size(width: int, height: int, path: Path) -> None:
    if min(height, width) < SHORTEST_SIDE:
        raise InputError(f"{path}: {width}x{height} is too small; a side needs {SHORTEST_SIDE} pixels")
    if width * height > MOST_PIXELS:
        raise InputError(f"{path}: {width}x{height} is over the limit of {MOST_PIXELS // 10**6} megapixels")


def check_pixels(pixels: Array, path: Path) -> None:
    check_size(pixels.shape[1], pixels.shape[0], path)
    if pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{path}: pixels are {pixels.dtype}; they must be uint8 or uint16")


def is_grey(pixels: Array) -> bool:
    if pixels.ndim == 2:
        return True
    blue, green, red = cv2.split(cv2.resize(pixels, (80, 60), interpolation=cv2.INTER_NEAREST))
    return max(cv2.norm(green, other, cv2.NORM_INF) for other in (blue, red)) <= CODEC_TINT


def guess_sensor(pixels: Array, path: Path) -> Sensor:
    if pixels.shape[:2] in LEPTON_SHAPES and is_grey(pixels):
        return "thermal"
    if pixels.ndim == 2 and pixels.dtype != np.uint8 and np.ptp(pixels) < 2**14:
        raise InputError(f"{path}: could be thermal or a dim camera picture; say which with --sensor")
    return "camera"


def fits_either_sensor(frame: Frame) -> bool:
    """8-bit grey: from a thermal sensor, perhaps enlarged, or from an infrared camera."""
    shorter, longer = sorted(frame.pixels.shape[:2])
    shaped_so = frame.sensor == "thermal" or (longer <= 1280 and longer / shorter in (4 / 3, 5 / 4))
    return frame.pixels.dtype == np.uint8 and shaped_so and is_grey(frame.pixels)


class Framer:
    """Makes the frames of one recording. Unless the sensor is given, its first picture decides it."""

    def __init__(self, path: Path, sensor: Sensor | None) -> None:
        self._path, self._sensor = path, sensor
        self._white = 255

    def __call__(self, pixels: Array, t: float) -> Frame:
        self._sensor = self._sensor or guess_sensor(pixels, self._path)
        if self._sensor == "thermal" and pixels.ndim == 3:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        if self._sensor == "camera" and pixels.dtype == np.uint16:
            # No file says how many of its 16 bits the camera used. The most so far keeps a dark frame dark.
            brightest = max(int(pixels.max()), self._white)
            self._white = next(2**bits - 1 for bits in CAMERA_BITS if brightest < 2**bits)
            pixels = cv2.convertScaleAbs(pixels, alpha=255 / self._white)
        return Frame(pixels, t, self._sensor)


def rate_of(frame: Frame, path: Path, why_unknown: str, usual: float | None = None) -> float:
    """A Lepton has only one. Without a `usual` one, a camera's must be given."""
    fps = LEPTON_FPS if frame.sensor == "thermal" and frame.pixels.shape in LEPTON_SHAPES else usual
    if fps is None:
        raise InputError(f"{path}: {why_unknown}; give the frames a second with --fps")
    log.warning("%s: %s; times and alerts assume %g a second (--fps sets it)", path, why_unknown, fps)
    return fps
