"""Teaches the net that checks a guess at a thermal face and puts its eyes right."""

import cmath
import math

import cv2
import numpy as np
from torch import Tensor

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, cut
from lidwatch.vision.thermal.views import FACE_WINDOW, face_view
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.training.augment import Augmenter, blend
from lidwatch.workbench.training.hard_negatives import HardNegatives, Spot
from lidwatch.workbench.training.network import ConvNet, Heads, Layer, distance_loss, logit_loss
from lidwatch.workbench.training.thermal_data import ThermalData, put_on_glasses, rewarm, unit_heat

PIXELS_PER_AXIS = FACE_WINDOW.width / FACE_WINDOW.span
MIDDLE = (FACE_WINDOW.width - 1) / 2 * (1 + 1j)
MEAN_EYES = np.array([-0.5 + 0j, 0.5 + 0j])
NO_FACE = np.array([0] + [math.nan] * 4)


class ThermalFaceLesson:
    steps = 16000
    batch_size = 96

    def __init__(self, corpus: Corpus, random: Augmenter) -> None:
        self.net = ConvNet(
            [Layer(16, 2), Layer(32, 2), Layer(32), Layer(48, 2), Layer(96, kernel=(5, 5))], {"face": 1, "eyes": 4}
        )
        self._data = ThermalData(corpus, random)
        self._clutter = [unit_heat(room) for room in corpus.stills("backgrounds").values()]
        self._random = random
        self._negatives = HardNegatives(random, self._non_face)

    def sample(self) -> tuple[Array, Array]:
        random = self._random
        mirror = random.chance(0.5)
        if random.chance(0.4):
            heat, place = self._negatives.draw()
            view, target = cut(heat, place, FACE_WINDOW, mirror), NO_FACE
        else:
            face = self._data.any_face(drawn_share=0.15)
            spread = 1.0 if random.chance(0.5) else 0.4
            place = random.jitter(face.place, 0.2 * spread, 0.2 * spread, 0.22 * spread)
            eyes = np.array([place.to_local(face.place.to_picture(eye)) for eye in MEAN_EYES])
            if mirror:
                eyes = -eyes[::-1].conj()
            view = cut(face.heat, place, FACE_WINDOW, mirror)
            if not face.glasses and random.chance(0.15):
                spots = tuple(MIDDLE + eyes * PIXELS_PER_AXIS)
                view = put_on_glasses(random, view, spots, abs(spots[1] - spots[0]))
            view, eyes = self._reshape(view, eyes)
            target = np.concatenate([[1], (eyes - MEAN_EYES).view(np.float64)])
        return face_view(rewarm(random, self._dress(view))), target

    def _reshape(self, view: Array, eyes: Array) -> tuple[Array, Array]:
        """Bends the face into another one: there are only some twenty real people to learn from."""
        random = self._random
        rows, columns = np.indices(view.shape, np.float32)
        shift_x, shift_y = (random.field(view.shape, 8) * random.uniform(0, 2) for _ in range(2))
        spots = np.clip(np.round((MIDDLE + eyes * PIXELS_PER_AXIS).view(np.float64)), 0, len(view) - 1).astype(int)
        at_eyes = (spots[1::2], spots[::2])
        bent = cv2.remap(view, columns + shift_x, rows + shift_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return bent, eyes - (shift_x[at_eyes] + 1j * shift_y[at_eyes]) / PIXELS_PER_AXIS

    def _dress(self, view: Array) -> Array:
        """Beards, hair, hats, masks and hands, a cold or warm nose, and hot things beside the face."""
        random = self._random
        for _ in range(random.choice((0, 1, 1, 2))):
            spot = MIDDLE + cmath.rect(random.uniform(11, 24), random.uniform(0, math.tau))
            radii = complex(random.uniform(4, 14), random.uniform(3, 9))
            view = random.cover(view, spot, radii, random.uniform(0.1, 1.1) if random.chance(0.9) else 3)
        if random.chance(0.4):
            nose = random.blob(view.shape, MIDDLE + 7j + random.scatter(2), 3 + 4j, softness=4)
            view = view * (1 + nose * random.uniform(-0.35, 0.15))
        if random.chance(0.08):
            hand = random.blob(view.shape, MIDDLE + random.choice((-8, 8)) + random.scatter(2), 6 + 9j)
            view = blend(view, np.full_like(view, random.uniform(0.2, 1)), hand)
        return view

    def _non_face(self) -> Spot:
        random = self._random
        if random.chance(0.25):
            heat = random.choice(self._data.empty if random.chance(0.4) else self._clutter)
            return heat, random.anywhere(heat, random.log_uniform(10, 36), roll=2)
        face = self._data.any_face(drawn_share=0.05)
        if random.chance(0.2):  # a face on its side, which the search must turn upright first
            turn = cmath.rect(1, random.uniform(1.25, math.tau - 1.25))
            return face.heat, Place(face.place.to_picture(random.scatter(0.5)), face.place.axis * turn)
        away = cmath.rect(0.8 + random.expovariate(0.8), random.uniform(0, math.tau))
        return face.heat, random.jitter(Place(face.place.to_picture(away), face.place.axis), 0, 0.25, random.choice((0.3, 1.5)))

    def loss(self, heads: Heads, targets: Tensor) -> Tensor:
        self._negatives.mark(heads["face"][targets[:, 0] == 0, 0])
        return logit_loss(heads["face"], targets[:, :1]) + 5 * distance_loss(heads["eyes"], targets[:, 1:])
