"""Teaches the thermal eye net: visible or not, closed or not."""

import math

import cv2
import numpy as np
from torch import Tensor

from lidwatch.arrays import Array
from lidwatch.vision.eyes import THERMAL_EYE_WINDOW as WINDOW
from lidwatch.vision.geometry import Place, cut
from lidwatch.vision.thermal.views import eye_view
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.training.augment import Augmenter, blend
from lidwatch.workbench.training.network import ConvNet, Heads, Layer, logit_loss
from lidwatch.workbench.training.thermal_data import ThermalData, ThermalFace, put_on_glasses, rewarm

ROWS, COLUMNS = np.indices((WINDOW.height, WINDOW.width), np.float32)
# An unlabelled frame shows an awake person, whose eyes are shut only in a blink.
CLOSED_BY_STATE = {"open": 0.0, "open?": 0.1, "open, cast down": 0.2, "": 0.05, "closed?": 0.9, "closed": 1.0}


class ThermalEyeLesson:
    steps = 7000
    batch_size = 128

    def __init__(self, corpus: Corpus, random: Augmenter) -> None:
        self.net = ConvNet(
            [Layer(16), Layer(24, 2), Layer(32, 2), Layer(40, 2), Layer(48, kernel=(3, 3))],
            {"visible": 1, "closed": 1},
        )
        self._data = data = ThermalData(corpus, random)
        self._random = random
        labelled = [[face for face in clip if face.state] for clip in data.agh + data.lepton]
        self._closed, self._open = (
            [face for clip in labelled for face in clip if face.state.startswith(state)]
            for state in ("closed", "open")
        )

    def sample(self) -> tuple[Array, Array]:
        random = self._random
        kind = random.choices(("closed", "open", "any", "redrawn", "hidden"), (17, 12, 36, 20, 15))[0]
        if kind in ("closed", "open"):
            face = random.choice(self._closed if kind == "closed" else self._open)
        else:
            face = self._data.any_face(drawn_share=0 if kind == "redrawn" else 0.3)
        eye = Place(random.choice(face.eyes), face.place.axis)
        place = random.jitter(eye, 0.045, 0.11, 0.1)
        view = cut(face.heat, place, WINDOW)
        centre = WINDOW.middle + place.to_local(eye.centre) * WINDOW.pixels_per_axis
        target = (1.0, CLOSED_BY_STATE[face.state])
        if face.glasses:
            target = (0, math.nan)
        elif kind == "hidden":
            view, target = self._hide(face, view, centre), (0, math.nan)
        elif kind == "redrawn":
            closed = random.chance(0.6)
            view, target = self._redraw_lashes(view, centre, closed), (1, closed)
        if random.chance(0.5):
            view = cv2.flip(view, 1)
        return eye_view(rewarm(random, view, strength=0.35)), np.array(target)

    def _redraw_lashes(self, view: Array, centre: complex, closed: bool) -> Array:
        """Moves a real eye's lash line. Open eyes are redrawn too, so that drawing tells nothing."""
        random = self._random
        x, y = COLUMNS - centre.real, ROWS - centre.imag
        without_lashes = cv2.morphologyEx(view, cv2.MORPH_CLOSE, np.ones((4, 1), np.uint8))
        view = blend(view, cv2.blur(without_lashes, (2, 1)), np.exp(-((x / 6) ** 4) - ((y + 0.5) / 3) ** 4))
        drop, arch = (
            (random.uniform(0.6, 1.8), random.uniform(-0.05, 0.01))
            if closed
            else (random.uniform(-2.6, -0.4), random.uniform(0.02, 0.09))
        )
        line = np.exp(
            -((x / random.uniform(2.8, 4.5)) ** 2)
            - ((y - drop - arch * x**2) / random.uniform(0.8, 1.3)) ** 2
        )
        contrast = float(view[7:17, 6:18].std())
        return np.asarray(view - line * (contrast * random.log_uniform(0.35, 3.5)), np.float32)

    def _hide(self, face: ThermalFace, view: Array, centre: complex) -> Array:
        random = self._random
        if random.chance(0.5):
            return put_on_glasses(random, view, (centre,), WINDOW.pixels_per_axis)
        if random.chance(0.5):
            radii = complex(random.uniform(9, 18), random.uniform(8, 18))
            return random.cover(view, centre + random.scatter(1.5), radii, random.uniform(0.1, 1))
        beside = complex(random.choice((-1, 1)) * random.uniform(1.2, 2), random.uniform(-1, 1))
        return cut(face.heat, Place(face.place.to_picture(beside), face.place.axis), WINDOW)

    def loss(self, heads: Heads, targets: Tensor) -> Tensor:
        return logit_loss(heads["visible"], targets[:, :1]) + logit_loss(heads["closed"], targets[:, 1:])
