"""Checks a guess at a pair of thermal eyes, puts it right, and reads the head's pose and the mouth."""

import math

import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, cut
from lidwatch.vision.net import Net, sigmoid
from lidwatch.vision.parts import DEGREES_PER_UNIT, Face
from lidwatch.vision.thermal.views import FACE_WINDOW, face_view

MEAN_EYES = np.array([-0.5 + 0j, 0.5 + 0j])
WINDOW_DROP = 0.3j  # the window sits below the eyes, to take in a dropped jaw
YAWNING_GAP = 0.5  # the net knows only whether a mouth gapes; this is the gap that it stands for


def face_window(place: Place) -> Place:
    return Place(place.to_picture(WINDOW_DROP), place.axis)


class FaceCheck:
    def __init__(self, model: bytes) -> None:
        self._net = Net(model)

    def fit(self, picture: Array, guess: Place) -> Face:
        heads = self._net(face_view(cut(picture, face_window(guess), FACE_WINDOW)))
        left, right = map(guess.to_picture, (heads["eyes"].ravel().view(np.complex64) + MEAN_EYES).tolist())
        # The size has its own output, as the eyes close up when the head turns.
        log_size, yaw, pitch = heads["pose"].ravel().tolist()
        axis = (right - left) / (abs(right - left) + 1e-6) * guess.size * math.exp(log_size)
        return Face(
            confidence=sigmoid(heads["face"].item()),
            place=Place((left + right) / 2, axis),
            eyes=(left, right),
            yaw=yaw * DEGREES_PER_UNIT,
            pitch=pitch * DEGREES_PER_UNIT,
            mouth_opening=YAWNING_GAP * sigmoid(heads["yawn"].item()),
        )
