"""The level set that holds the skin of the face, and so tells when the face has gone."""

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.vision.papers.pair import ellipse
from lidwatch.vision.papers.skin import Skin
from lidwatch.vision.papers.two_lists import evolve

FACE = Window(32, 40, span=4.0)
FACE_LEFT = 0.4  # of its first area; with less, the face has gone
_FACE_SEED = ellipse(FACE, 0.4j, 0.7, 0.9)
_HEAD = ellipse(FACE, 0.3j, 1.5, 2.0)


class FaceCurve:
    """Lives in the frame of the eyes, which carries it along."""

    def __init__(self, skin: Skin, picture: Array, pair: Place) -> None:
        self._model, self.inside = skin.around(picture, pair), _FACE_SEED
        self._first_area = self._evolve(picture, pair)

    def is_there(self, picture: Array, pair: Place) -> bool:
        return self._evolve(picture, pair) >= FACE_LEFT * self._first_area

    def _evolve(self, picture: Array, pair: Place) -> int:
        skin = (self._model(cut(picture, pair, FACE, colour=True)) > 0.5).view(np.uint8)
        self.inside = evolve(self.inside, skin & _HEAD, smoothing=1)
        return cv2.countNonZero(self.inside)
