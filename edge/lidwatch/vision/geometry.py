"""Places in a picture, and the crops that the nets read.

A point is a complex number, x + iy, so that one product turns and scales it.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lidwatch.arrays import Array

MAX_OVERSAMPLING = 3
LEVELS_PER_DEVIATION = 36


class Place(NamedTuple):
    """A local frame. `axis` runs towards the eye on the picture's right, and is one eye distance long."""

    centre: complex
    axis: complex

    @property
    def size(self) -> float:
        return abs(self.axis)

    def to_picture(self, local: complex) -> complex:
        return self.centre + self.axis * local

    def to_local(self, point: complex) -> complex:
        return (point - self.centre) / self.axis


class Window(NamedTuple):
    """A net's view of a place: its pixels, and how many axis lengths its width covers."""

    width: int
    height: int
    span: float

    @property
    def middle(self) -> complex:
        return complex(self.width - 1, self.height - 1) / 2

    @property
    def pixels_per_axis(self) -> float:
        return self.width / self.span


class Upright:
    """A reduced copy of a frame, turned clockwise, and the way back from it to the frame's pixels."""

    def __init__(self, reduced: Array, quarter_turns: int, frame: Array) -> None:
        self.picture = np.ascontiguousarray(np.rot90(reduced, -quarter_turns))
        self._turn_back = (-1j) ** quarter_turns
        self._zoom = (frame.shape[1] / reduced.shape[1], frame.shape[0] / reduced.shape[0])
        self._frame_middle = middle_of(frame)

    def in_frame(self, place: Place) -> Place:
        offset = (place.centre - middle_of(self.picture)) * self._turn_back
        centre = self._frame_middle + complex(offset.real * self._zoom[0], offset.imag * self._zoom[1])
        return Place(centre, place.axis * self._turn_back * self._zoom[0])


def middle_of(picture: Array) -> complex:
    return complex(picture.shape[1] - 1, picture.shape[0] - 1) / 2


def upright_offset(point: complex, picture: Array, quarter_turns: int) -> complex:
    """From the middle of the picture set upright, as shares of its width and height."""
    offset = (point - middle_of(picture)) * 1j**quarter_turns
    height, width = picture.shape[1::-1] if quarter_turns % 2 else picture.shape[:2]
    return complex(offset.real / width, offset.imag / height)


def cut(picture: Array, place: Place, window: Window, mirror: bool = False, colour: bool = False) -> Array:
    """The upright view of `place`, grey unless `colour` is kept. Only the pixels under it are touched."""
    step = place.axis * window.span / window.width
    oversampling = min(max(round(abs(step)), 1), MAX_OVERSAMPLING)
    width, height = window.width * oversampling, window.height * oversampling
    down = 1j * step / oversampling
    across = (-step if mirror else step) / oversampling

    reach_x = (abs(across.real) * width + abs(down.real) * height) / 2 + 1
    reach_y = (abs(across.imag) * width + abs(down.imag) * height) / 2 + 1
    left, right = _span(place.centre.real, reach_x, picture.shape[1])
    top, bottom = _span(place.centre.imag, reach_y, picture.shape[0])
    # Rows closer together than the samples are skipped, as turning them grey is most of a large frame's cost.
    stride = max(math.floor(abs(down)), 1)
    region = picture[top:bottom:stride, left:right]
    region = region if colour else grey(region)

    corner = place.centre - complex(left, top) - across * (width - 1) / 2 - down * (height - 1) / 2
    matrix = np.array([[across.real, down.real, corner.real], [across.imag, down.imag, corner.imag]])
    matrix[1] /= stride
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpAffine(region, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    if oversampling == 1:
        return view
    return cv2.resize(view, (window.width, window.height), interpolation=cv2.INTER_AREA)


def _span(middle: float, reach: float, length: int) -> tuple[int, int]:
    start = min(max(math.floor(middle - reach), 0), length - 1)
    return start, min(max(math.ceil(middle + reach) + 1, start + 1), length)


def grey(picture: Array) -> Array:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def inside(point: complex, picture: Array, margin: float = 0) -> bool:
    height, width = picture.shape[:2]
    return bool(margin <= point.real < width - margin and margin <= point.imag < height - margin)


def standardise(view: Array) -> Array:
    """A net's int8 input: the view with its brightness and contrast taken out."""
    mean, deviation = cv2.meanStdDev(view)
    gain = LEVELS_PER_DEVIATION / (deviation.item() + 1)
    return cv2.addWeighted(view, gain, view, 0, -gain * mean.item(), dtype=cv2.CV_8S)
