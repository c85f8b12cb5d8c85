"""The thesis's template tracker: cross-correlation on one of three features, and its three tests."""

from typing import NamedTuple

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.config import Feature
from lidwatch.vision.geometry import Place, Window, cut, grey
from lidwatch.vision.papers.eye_by_eye import EyeByEyeTracker, Match
from lidwatch.vision.papers.skin import Skin

PIXELS = 20  # in an eye distance; about what the thesis has at quarter resolution
DOMINANCE = 0.5  # standard deviations by which the peak must beat every other
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Rules(NamedTuple):
    template: Window
    search: Window
    reach: complex  # how far from the middle the peak may lie, in pixels each way
    least_correlation: float
    refresh: float  # the share of each good match that goes into the template


def _window(width: int, height: int) -> Window:
    return Window(width, height, width / PIXELS)


PUBLISHED = Rules(_window(14, 10), _window(26, 26), 2 + 1j, 0.7, 0.0)
# With the brow and the cheek in it, the template still fits when the eye shuts.
IMPROVED = Rules(_window(20, 22), _window(40, 42), 9 + 9j, 0.7, 0.15)
FIRST_SHARE = 0.4  # of the first template is always kept, so that the updates cannot drift


def passes(scores: Array, rules: Rules) -> bool:
    """The thesis's tests of a correlation matrix: its peak is near the middle, high, and alone."""
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    near = (
        abs(x - scores.shape[1] // 2) <= rules.reach.real
        and abs(y - scores.shape[0] // 2) <= rules.reach.imag
    )
    if not near or best <= rules.least_correlation:
        return False
    rivals = (scores == cv2.dilate(scores, _NEIGHBOURS)) & (
        scores >= best - DOMINANCE * cv2.meanStdDev(scores)[1].item()
    )
    return bool(np.count_nonzero(rivals) == 1)


def _between_pixels(line: Array, peak: int) -> float:
    """The top of the parabola through a peak and its neighbours, from the middle of the line."""
    before, at, after = line[peak - 1 : peak + 2].tolist() if 0 < peak < len(line) - 1 else (0, 1, 0)
    return float(peak - len(line) // 2 + (before - after) / (2 * (before - 2 * at + after) - 1e-9))


class ThesisTemplateTracker(EyeByEyeTracker):
    def __init__(self, feature: Feature, skin: Skin | None, as_published: bool) -> None:
        super().__init__(as_published)
        self._feature, self._skin = feature, skin
        self._rules = PUBLISHED if as_published else IMPROVED

    def view(self, picture: Array, eye: Place, window: Window) -> Array:
        if self._skin_model is None:
            levels = cut(picture, eye, window)
            # Centikelvin sits so far from zero that float32 correlation would lose the eye in rounding.
            return np.subtract(levels, cv2.mean(levels)[0], dtype=np.float32)
        colours = cut(picture, eye, window, colour=True)
        skin = self._skin_model(colours)
        return np.asarray(skin * (255 if self._feature == "skin" else grey(colours)), np.float32)

    def _learn(self, picture: Array, eyes: list[Place]) -> None:
        self._skin_model = self._skin.around(picture, self.pair, graded=True) if self._skin else None
        self._firsts = [self.view(picture, eye, self._rules.template) for eye in eyes]
        self._recents = [first.copy() for first in self._firsts]

    def _match(self, picture: Array, eyes: list[Place]) -> list[Match]:
        return [self._match_eye(picture, *one) for one in zip(eyes, self._firsts, self._recents, strict=True)]

    def _match_eye(self, picture: Array, eye: Place, first: Array, recent: Array) -> Match:
        rules = self._rules
        search = self.view(picture, eye, rules.search)
        template = cv2.addWeighted(first, FIRST_SHARE, recent, 1 - FIRST_SHARE, 0)
        scores = cv2.matchTemplate(search, template, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        shift = complex(_between_pixels(scores[y], x), _between_pixels(scores[:, x], y))
        if (passed := passes(scores, rules)) and rules.refresh:
            at = rules.search.middle + shift
            cv2.accumulateWeighted(
                cv2.getRectSubPix(search, first.shape[::-1], (at.real, at.imag)), recent, rules.refresh
            )
        return Match(shift / PIXELS, best, passed)
