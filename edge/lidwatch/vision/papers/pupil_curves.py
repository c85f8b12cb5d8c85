"""The level-set tracker as the thesis has it: a curve around the dark of each pupil."""

import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.vision.papers.face_curve import FaceCurve
from lidwatch.vision.papers.pair import ellipse, is_plausible, local_grid, pair_of
from lidwatch.vision.papers.skin import Skin
from lidwatch.vision.papers.two_lists import evolve

EYES = Window(72, 72, span=2.6)
PUPIL_SHARE = 0.1  # of the box around an eye
_LOCAL = local_grid(EYES)
_EYE_BOXES = [ellipse(EYES, side, 0.35, 0.22) for side in (-0.5, 0.5)]


class PublishedLevelSetTracker:
    """Each eye is the middle of a curve around the pixels that are as dark as its pupil first was."""

    def __init__(self, skin: Skin) -> None:
        self._skin = skin

    def start(self, picture: Array, pair: Place) -> None:
        self.pair = self._first = pair
        self.face = FaceCurve(self._skin, picture, pair)
        view = cut(picture, pair, EYES)
        self._levels = [np.quantile(view[box > 0], PUPIL_SHARE) for box in _EYE_BOXES]
        self._curves = [box & (view <= level) for box, level in zip(_EYE_BOXES, self._levels, strict=True)]
        self._centre = pair.centre

    def follow(self, picture: Array) -> Place | None:
        # The window keeps its size and moves by whole pixels, so that the curves are not resampled.
        moved = Place(self._centre, self._first.axis).to_local(self.pair.centre) * EYES.pixels_per_axis
        x, y = round(moved.real), round(moved.imag)
        self._centre += complex(x, y) / EYES.pixels_per_axis * self._first.axis
        window = Place(self._centre, self._first.axis)
        view = cut(picture, window, EYES)
        self._curves = [
            evolve(np.roll(curve, (-y, -x), (0, 1)), (view <= level).view(np.uint8))
            for curve, level in zip(self._curves, self._levels, strict=True)
        ]
        if not all(curve.any() for curve in self._curves):
            return None
        self.pair = pair_of(*(window.to_picture(complex(_LOCAL[curve > 0].mean())) for curve in self._curves))
        there = is_plausible(self.pair, self._first, picture) and self.face.is_there(picture, self.pair)
        return self.pair if there else None
