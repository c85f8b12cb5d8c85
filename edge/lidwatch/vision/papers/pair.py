"""What the methods share. A pair of eyes is a place: midway between them, with their line as its axis."""

import cmath
import math
from typing import Protocol

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Upright, Window, grey, inside

MOST_CHANGE = 0.7  # in the logarithm of the size, or in radians of roll


class EyeFinder(Protocol):
    def find(self, picture: Array) -> list[Place]:
        """Pairs of eyes, the likeliest first."""


class EyeTracker(Protocol):
    def start(self, picture: Array, pair: Place) -> None: ...

    def follow(self, picture: Array) -> Place | None:
        """None when the eyes are lost."""


def pair_of(left: complex, right: complex) -> Place:
    return Place((left + right) / 2, right - left)


def eyes_of(pair: Place) -> tuple[complex, complex]:
    return pair.to_picture(-0.5), pair.to_picture(0.5)


def eye_error(pair: Place, truth: Place) -> float:
    """The worse eye's distance from the truth, in true eye distances."""
    return max(abs(eye - true) for eye, true in zip(eyes_of(pair), eyes_of(truth), strict=True)) / truth.size


def resized(picture: Array, scale: float) -> Array:
    size = (max(round(picture.shape[1] * scale), 1), max(round(picture.shape[0] * scale), 1))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR)


def thumbnail(picture: Array, root_area: float, quarter_turns: int, colour: bool = False) -> Upright:
    """The frame upright, at a size that the finders' lengths can be given in."""
    scale = root_area / math.sqrt(picture.shape[0] * picture.shape[1])
    if scale < 0.5:  # sampling at twice the size, then averaging, costs the same for any frame
        small = cv2.resize(
            picture, (2 * round(picture.shape[1] * scale), 2 * round(picture.shape[0] * scale))
        )
        small = resized(small, 0.5)
    else:
        small = resized(picture, scale)
    return Upright(small if colour else grey(small), quarter_turns, picture)


def is_plausible(pair: Place, first: Place, picture: Array) -> bool:
    """Whether a pair that was tracked from `first` can still be the same eyes."""
    return abs(cmath.log(pair.axis / first.axis or 1e-9)) < MOST_CHANGE and inside(pair.centre, picture)


def local_grid(window: Window) -> Array:
    """Each pixel's place, in eye distances from the middle."""
    pixels = np.arange(window.width) + 1j * np.arange(window.height)[:, None]
    return np.asarray((pixels - window.middle) / window.pixels_per_axis, np.complex64)


def ellipse(window: Window, centre: complex, width: float, height: float) -> Array:
    offsets = local_grid(window) - centre
    return np.asarray(np.hypot(offsets.real / width, offsets.imag / height) < 1, np.uint8)
