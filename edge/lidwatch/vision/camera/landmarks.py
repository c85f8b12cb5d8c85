"""Places the eyes and mouth inside a crop, and says whether a face is there at all."""

from collections.abc import Sequence

import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut, standardise
from lidwatch.vision.net import Net, sigmoid
from lidwatch.vision.parts import DEGREES_PER_UNIT, Face

FACE_WINDOW = Window(64, 64, span=2.6)
# Both eyes, then both mouth corners, of an average face. The net gives the departure from it.
MEAN_POINTS = np.array([-0.47 - 0.37j, 0.47 - 0.37j, -0.4 + 0.69j, 0.4 + 0.69j])


def face_place(points: Sequence[complex]) -> Place:
    """The crop that suits these landmarks. Its size holds in profile, where the eyes close up."""
    across = points[1] - points[0]
    between_eyes = (points[0] + points[1]) / 2
    down = (points[2] + points[3]) / 2 - between_eyes
    direction = across - 1j * down
    size = max(abs(across), 0.92 * abs(down))
    return Place(between_eyes + 0.35 * down, direction / abs(direction) * size)


class Landmarker:
    def __init__(self, model: bytes) -> None:
        self._net = Net(model)

    def fit(self, picture: Array, guess: Place) -> Face:
        heads = self._net(standardise(cut(picture, guess, FACE_WINDOW)))
        local = heads["points"].ravel().view(np.complex64) + MEAN_POINTS
        points = [guess.to_picture(point) for point in local.tolist()]
        yaw, pitch, mouth_opening = heads["pose"].ravel().tolist()
        return Face(
            confidence=sigmoid(heads["face"].item()),
            place=face_place(points),
            eyes=(points[0], points[1]),
            yaw=yaw * DEGREES_PER_UNIT,
            pitch=pitch * DEGREES_PER_UNIT,
            mouth_opening=mouth_opening,
            mouth_covered=heads["covered"].item() > 0,
        )


class LastPlaceTracker:
    """At a camera's frame rate, the last frame's landmarks are guess enough."""

    def predict(self, picture: Array, last: Place) -> Place:
        return last

    def remember(self, picture: Array, place: Place) -> None:
        pass
