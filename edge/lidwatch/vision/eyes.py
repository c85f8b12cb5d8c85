"""Judges two eye crops with a net, and joins the answers into one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut, inside
from lidwatch.vision.net import Net, sigmoid
from lidwatch.vision.observation import SHUT_OPENNESS, EyePair

CAMERA_EYE_WINDOW = Window(32, 24, span=0.8)
THERMAL_EYE_WINDOW = Window(24, 24, span=1.2)
NARROWEST_OPEN = 0.3  # an eye that the net calls open is never reported as nearly shut


class Verdict(NamedTuple):
    eyes: EyePair
    openness: float | None


class EyeJudge:
    def __init__(
        self, model: bytes, window: Window, normalise: Callable[[Array], Array], closed_at: float
    ) -> None:
        """`closed_at` is the net's operating point: the confidence that counts as 80% shut."""
        self._net, self._window, self._normalise, self._closed_at = Net(model), window, normalise, closed_at

    def judge(self, picture: Array, eyes: tuple[complex, complex], axis: complex) -> Verdict:
        seen: list[complex | None] = []
        weight = closed = aperture = 0.0
        for eye in eyes:
            heads = self._net(self._normalise(cut(picture, Place(eye, axis), self._window)))
            visible = sigmoid(heads["visible"].item()) - 0.5
            if visible <= 0 or not inside(eye, picture):
                seen.append(None)
                continue
            seen.append(eye)
            weight += visible
            closed += visible * sigmoid(heads["closed"].item())
            # A thermal picture shows no gap between the lids, so its net has no such head.
            aperture += visible * (heads["aperture"].item() if "aperture" in heads else 1.0)
        if not weight:
            return Verdict((None, None), None)
        levels = (max(aperture / weight, NARROWEST_OPEN), SHUT_OPENNESS, 0)
        return Verdict((seen[0], seen[1]), float(np.interp(closed / weight, (0, self._closed_at, 1), levels)))
