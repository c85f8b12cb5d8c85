"""Shi and Karl's fast level set: a curve moves by switching pixels between two lists, with no equation.

The lists are kept as masks, so that a whole list is switched at once.
"""

import cv2
import numpy as np

from lidwatch.arrays import Array

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def outer_list(inside: Array) -> Array:
    return cv2.subtract(cv2.dilate(inside, _CROSS), inside)


def inner_list(inside: Array) -> Array:
    return cv2.subtract(inside, cv2.erode(inside, _CROSS))


def level_function(inside: Array) -> Array:
    """-3 inside, -1 and 1 on the two lists, and 3 outside."""
    return np.asarray(
        3 - 2 * (cv2.dilate(inside, _CROSS) + inside + cv2.erode(inside, _CROSS)).astype(np.int8)
    )


def _switch(inside: Array, outwards: Array, inwards: Array) -> Array:
    inside = inside | (outer_list(inside) & outwards)
    return np.asarray(inside ^ (inner_list(inside) & inwards))


def evolve(inside: Array, speed: Array, steps: int = 8, smoothing: int = 0) -> Array:
    """Moves the curve out where `speed` is 1 and in where it is 0, a pixel a step, until it rests.

    The second cycle, of `smoothing` steps, moves it by the sign of the blurred level function.
    """
    inwards = speed ^ 1
    for _ in range(steps):
        before, inside = inside, _switch(inside, speed, inwards)
        if not cv2.countNonZero(cv2.absdiff(before, inside)):
            break
    for _ in range(smoothing):
        mostly_in = (cv2.GaussianBlur(level_function(inside).astype(np.float32), (5, 5), 1.5) < 0).view(
            np.uint8
        )
        inside = _switch(inside, mostly_in, mostly_in ^ 1)
    return inside
