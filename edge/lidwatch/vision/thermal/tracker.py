"""Follows the eyes by normalised cross-correlation. At 9 frames a second a head moves far between two."""

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut

TEMPLATE = Window(16, 14, span=2.0)
SEARCH = Window(32, 28, span=4.0)
GOOD_MATCH = 0.6


class TemplateTracker:
    def __init__(self) -> None:
        self._template: Array = np.zeros((TEMPLATE.height, TEMPLATE.width), np.float32)

    def predict(self, picture: Array, last: Place) -> Place:
        scores = cv2.matchTemplate(_centred(picture, last, SEARCH), self._template, cv2.TM_CCOEFF_NORMED)
        _, best, _, corner = cv2.minMaxLoc(scores)
        if best < GOOD_MATCH:
            return last
        shift = complex(*corner) + TEMPLATE.middle - SEARCH.middle
        return Place(last.to_picture(shift / SEARCH.pixels_per_axis), last.axis)

    def remember(self, picture: Array, place: Place) -> None:
        self._template = _centred(picture, place, TEMPLATE)


def _centred(picture: Array, place: Place, window: Window) -> Array:
    """Centikelvin sits so far from zero that float32 correlation would lose the face in rounding."""
    view = cut(picture, place, window)
    return np.asarray(view - view[window.height // 2, window.width // 2])
