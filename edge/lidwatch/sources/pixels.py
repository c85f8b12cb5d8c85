"""Tells which sensor took a stored picture, and puts its pixels in that sensor's form."""

from pathlib import Path

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.errors import InputError
from lidwatch.sources.frame import Frame, Sensor

LEPTON_SHAPES = {(120, 160), (160, 120), (60, 80), (80, 60)}
MIN_SIDE = 16
CODEC_TINT = 8  # lossy codecs leave this much colour in a grey picture


def guess_sensor(pixels: Array, path: Path) -> Sensor:
    if pixels.shape[:2] in LEPTON_SHAPES and (pixels.ndim == 2 or np.ptp(pixels, axis=2).max() <= CODEC_TINT):
        return "thermal"
    if pixels.ndim == 2 and pixels.dtype != np.uint8 and np.ptp(pixels) < 2**14:
        raise InputError(f"{path}: could be thermal or a dim camera picture; say which with --sensor")
    return "camera"


def as_frame(pixels: Array, t: float, sensor: Sensor, path: Path) -> Frame:
    height, width = pixels.shape[:2]
    if min(height, width) < MIN_SIDE:
        raise InputError(f"{path}: {width}x{height} is too small; a side needs {MIN_SIDE} pixels")
    if pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{path}: pixels are {pixels.dtype}; they must be uint8 or uint16")
    if sensor == "thermal" and pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    if sensor == "camera" and pixels.dtype == np.uint16:
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / max(int(pixels.max()), 255))
    return Frame(pixels, t, sensor)
