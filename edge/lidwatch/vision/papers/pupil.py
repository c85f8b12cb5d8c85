"""The thesis's judge: an eye is shut when the dark region of its pupil has lost its height."""

from statistics import fmean

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut, grey, inside
from lidwatch.vision.observation import SHUT_OPENNESS
from lidwatch.vision.papers.blink import largest_component
from lidwatch.vision.papers.open_height import OpenHeight
from lidwatch.vision.papers.skin import explicit
from lidwatch.vision.parts import Verdict

WIDEST = 1.2
FEWEST_PIXELS = 24  # between the eyes; a pupil is then 4 or 5 high
# The thesis's eye template, at about the size at which it sets its threshold of 3 pixels.
PUBLISHED_EYE = Window(20, 10, span=0.6)
PUPIL_SHARE = 0.1
SHUT_PIXELS, OPEN_PIXELS = 3.5, 5.0

EYE = Window(32, 22, span=0.64)
MIDDLE = np.s_[3:-3, 8:-8]
IRIS_WIDTH = 13
# In rows that are wholly dark between white on both sides, until the driver's own are known.
SHUT_HEIGHT, OPEN_HEIGHT = 0.95, 1.8
NARROW_SHUT = 0.75  # of a narrow eye's open height: its lashes alone give more than half
FAINTEST_LASHES = 0.08  # as a share of the skin's level
LASH_SHARE = 0.6  # of the eye's darkness
DARKEST_LENS = 0.3  # as a share of the cheek's
CHEEK = Window(4, 2, span=0.3)


def _line(rise: int) -> Array:
    ends = (0, abs(rise) - rise), (IRIS_WIDTH - 1, abs(rise) + rise)
    return cv2.line(np.zeros((2 * abs(rise) + 1, IRIS_WIDTH), np.uint8), *ends, (1,))


_ACROSS = [_line(rise) for rise in (-2, 0, 2)]
_DOWN = np.ones((11, 1), np.uint8)


def published_height(picture: Array, eye: Place) -> float | None:
    """Takes out the skin, keeps the darkest tenth, and measures its largest region."""
    view = cut(picture, eye, PUBLISHED_EYE, colour=True)
    levels = grey(view)
    dark = levels <= np.quantile(levels, PUPIL_SHARE)
    if dark.mean() > 0.5:
        return None
    if view.ndim == 3:
        dark &= explicit(view) == 0
    return float(np.count_nonzero(largest_component(dark.view(np.uint8)).any(axis=1))) or None


def pupil_map(view: Array) -> Array:
    """How far each pixel in the middle is pupil: dark, and darker than both its sides, unlike lashes."""
    sides = np.minimum.reduce([cv2.morphologyEx(view, cv2.MORPH_CLOSE, line) for line in _ACROSS])
    levels, middle = np.sort(view, axis=None), view[MIDDLE]
    skin, bright = levels[int(0.7 * view.size)], levels[int(0.8 * view.size)]
    contrast = bright - middle.min() + 2
    return np.asarray((sides[MIDDLE] - middle) * np.maximum(skin - middle, 0) / contrast**2)


def eye_view(picture: Array, eye: Place) -> Array:
    return cv2.GaussianBlur(cut(picture, eye, EYE).astype(np.float32), (5, 5), 0.7)


def pupil_height(picture: Array, eye: Place) -> float | None:
    view = eye_view(picture, eye)
    level = cv2.mean(view)[0]
    # Bare skin, a hand and a dark lens have no pupil either, so a shut eye must show its lashes.
    lashes = cv2.blur(cv2.morphologyEx(view, cv2.MORPH_BLACKHAT, _DOWN), (9, 1))[MIDDLE].max()
    cheek = cv2.mean(cut(picture, Place(eye.to_picture(0.55j), eye.axis), CHEEK))[0]
    if lashes < FAINTEST_LASHES * level + 2 or level < DARKEST_LENS * cheek:
        return None
    height = float(cv2.blur(pupil_map(view), (5, 1)).sum(axis=0).max())
    if height < SHUT_HEIGHT and lashes < LASH_SHARE * (level - view[MIDDLE].min()):
        return None  # a shadow, in which a pupil would not show
    return height


class PupilJudge:
    def __init__(self, as_published: bool) -> None:
        self._as_published, self._open = as_published, OpenHeight()

    def judge(self, picture: Array, eyes: tuple[complex, complex], axis: complex) -> Verdict:
        """The eyes that show are averaged, so that one is enough."""
        measure = published_height if self._as_published else pupil_height
        heights = [measure(picture, Place(eye, axis)) if inside(eye, picture) else None for eye in eyes]
        left, right = (None if height is None else eye for eye, height in zip(eyes, heights, strict=True))
        seen = [height for height in heights if height is not None]
        return Verdict((left, right), self._openness(seen) if seen else None)

    def _openness(self, heights: list[float]) -> float:
        shut, wide_open = SHUT_PIXELS, OPEN_PIXELS
        if not self._as_published:
            self._open.learn(fmean(heights))
            wide_open = self._open.height or OPEN_HEIGHT
            shut = min(SHUT_HEIGHT, NARROW_SHUT * wide_open)
        share = SHUT_OPENNESS + (1 - SHUT_OPENNESS) * (fmean(heights) - shut) / (wide_open - shut)
        return min(max(share, 0.0), WIDEST)
