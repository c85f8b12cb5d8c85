"""Judges two eye crops with a net, and joins the answers into one."""

import math
from collections.abc import Callable

import cv2

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut, inside, standardise
from lidwatch.vision.net import Net, sigmoid
from lidwatch.vision.observation import SHUT_OPENNESS
from lidwatch.vision.parts import Verdict

CAMERA_EYE_WINDOW = Window(32, 24, span=0.8)
THERMAL_EYE_WINDOW = Window(24, 24, span=1.2)
LID_REACH = 0.12  # eye distances; an eye that the picture's edge cuts reads as shut
NARROWEST_OPEN = 0.3  # an eye that the net calls open is never reported as nearly shut


def camera_eye_view(view: Array) -> Array:
    """Highlights are cut first, or a lamp's glint on a lens would leave the eye no contrast."""
    return standardise(cv2.threshold(view, 1.8 * cv2.mean(view)[0] + 5, 0, cv2.THRESH_TRUNC)[1])


def _logit(share: float) -> float:
    return math.log(share / (1 - share))


class EyeJudge:
    def __init__(
        self,
        model: bytes,
        window: Window,
        normalise: Callable[[Array], Array],
        closed_at: float,
        is_legible: Callable[[Array], bool] = lambda view: True,
        seeks_pupil: bool = False,
    ) -> None:
        """`closed_at` is the net's operating point: the confidence at which a wide eye is 80% shut."""
        self._net, self._window, self._normalise = Net(model), window, normalise
        self._is_legible, self._seeks_pupil = is_legible, seeks_pupil
        self._bias = _logit(closed_at) + _logit(SHUT_OPENNESS)

    def judge(self, picture: Array, eyes: tuple[complex, complex], axis: complex) -> Verdict:
        """The eyes that show are averaged, so that one is enough and a wink is no closure."""
        seen: list[complex | None] = []
        weight = openness = 0.0
        for eye in eyes:
            view = cut(picture, Place(eye, axis), self._window)
            heads = self._net(self._normalise(view))
            visible = sigmoid(heads["visible"].item()) - 0.5
            if visible <= 0 or not inside(eye, picture, LID_REACH * abs(axis)) or not self._is_legible(view):
                seen.append(None)
                continue
            to_pupil = complex(*heads["pupil"].ravel().tolist()) if self._seeks_pupil else 0
            seen.append(eye + axis * to_pupil / 2)  # the mean of two nets' answers
            # A thermal picture shows no gap between the lids, so its net has no such head.
            aperture = max(heads["aperture"].item(), NARROWEST_OPEN) if "aperture" in heads else 1.0
            weight += visible
            openness += visible * aperture * sigmoid(self._bias - heads["closed"].item())
        return Verdict((seen[0], seen[1]), openness / weight if weight else None)
