"""Checks a guess at a pair of thermal eyes, and puts it right."""

import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, cut
from lidwatch.vision.net import Net, sigmoid
from lidwatch.vision.parts import Face
from lidwatch.vision.thermal.views import FACE_WINDOW, face_view

MEAN_EYES = np.array([-0.5 + 0j, 0.5 + 0j])


class FaceCheck:
    def __init__(self, model: bytes) -> None:
        self._net = Net(model)

    def fit(self, picture: Array, guess: Place) -> Face:
        heads = self._net(face_view(cut(picture, guess, FACE_WINDOW)))
        left, right = map(guess.to_picture, (heads["eyes"].ravel().view(np.complex64) + MEAN_EYES).tolist())
        return Face(sigmoid(heads["face"].item()), Place((left + right) / 2, right - left), (left, right))
