"""Turns the head in a picture, by sliding its face around a ball. No recording shows a thermal head drop."""

import math

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place

# In eye distances: the head's half width and half height, and how far its middle lies below the eyes.
HALF_WIDTH, HALF_HEIGHT, MIDDLE = 1.3, 1.75, 0.1


def turn_head(picture: Array, face: Place, yaw: float, pitch: float) -> Array:
    """Degrees: yaw towards the picture's right, pitch upwards. `face` lies between the eyes."""
    rows, columns = np.indices(picture.shape, np.float32)
    local = (columns + 1j * rows - np.complex64(face.centre)) / np.complex64(face.axis)
    x, y = _slide(local.real / HALF_WIDTH, (local.imag - MIDDLE) / HALF_HEIGHT, -yaw, pitch)
    source = face.centre + face.axis * (x * HALF_WIDTH + 1j * (y * HALF_HEIGHT + MIDDLE))
    maps = source.real.astype(np.float32), source.imag.astype(np.float32)
    return cv2.remap(picture, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def turned_point(point: complex, face: Place, yaw: float, pitch: float) -> complex:
    """Where `turn_head` puts a point of the face."""
    local = face.to_local(point)
    x, y = local.real / HALF_WIDTH, (local.imag - MIDDLE) / HALF_HEIGHT
    y = _around(np.array(y), np.array(x), -pitch).item()
    x = _around(np.array(x), np.array(y), yaw).item()
    return face.to_picture(complex(x * HALF_WIDTH, y * HALF_HEIGHT + MIDDLE))


def _slide(x: Array, y: Array, yaw: float, pitch: float) -> tuple[Array, Array]:
    x = _around(x, y, yaw)
    return x, _around(y, x, pitch)


def _around(along: Array, across: Array, degrees: float) -> Array:
    """Moves points of the unit disc around it. The outline stays where it is, so there is no seam."""
    radius = np.sqrt(np.maximum(1 - across**2, 1e-6))
    share = np.clip(along / radius, -1, 1)
    # A Moebius shift squeezes what turns away and stretches what comes into view, and undoes its opposite.
    shift = math.sin(math.radians(degrees)) * 0.75
    return np.asarray(along + radius * ((share + shift) / (1 + share * shift) - share))
