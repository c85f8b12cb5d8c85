"""Teaches the net that checks a guess at a thermal face, puts its eyes right and reads its pose."""

import cmath
import math
from dataclasses import replace

import cv2
import numpy as np
from torch import Tensor

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, cut
from lidwatch.vision.parts import DEGREES_PER_UNIT
from lidwatch.vision.thermal.face import MEAN_EYES, WINDOW_DROP, face_window
from lidwatch.vision.thermal.views import FACE_WINDOW, face_view
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.training.augment import Augmenter, blend
from lidwatch.workbench.training.hard_negatives import HardNegatives, Spot
from lidwatch.workbench.training.network import ConvNet, Heads, Layer, distance_loss, logit_loss
from lidwatch.workbench.training.thermal_data import (
    ThermalData,
    ThermalFace,
    put_on_glasses,
    rewarm,
    unit_heat,
    warm_the_cabin,
)

TURNED_FACES = 12000
NO_FACE = np.array([0] + [math.nan] * 8)
ROWS, COLUMNS = np.indices((FACE_WINDOW.height, FACE_WINDOW.width), np.float32)
BETWEEN_EYES = FACE_WINDOW.middle - WINDOW_DROP * FACE_WINDOW.pixels_per_axis


class ThermalFaceLesson:
    steps = 26000
    batch_size = 96

    def __init__(self, corpus: Corpus, random: Augmenter) -> None:
        self.net = ConvNet(
            [Layer(16, 2), Layer(32, 2), Layer(40), Layer(56, 2), Layer(128, kernel=(5, 5))],
            {"face": 1, "eyes": 4, "pose": 3, "yawn": 1},
        )
        self._data = data = ThermalData(corpus, random)
        self._random = random
        self._clutter = [unit_heat(room) for room in corpus.stills("backgrounds").values()]
        self._clutter += [self._bare_scene() for _ in range(300)]
        self._yawning = [face for clip in data.agh for face in clip if face.yawn]
        self._turned = [self._turn(data.any_face(drawn_share=0.15)) for _ in range(TURNED_FACES)]
        self._negatives = HardNegatives(random, self._non_face)

    def sample(self) -> tuple[Array, Array]:
        random = self._random
        if random.chance(0.35):
            heat, place = self._negatives.draw()
            view, target = cut(heat, face_window(place), FACE_WINDOW, random.chance(0.5)), NO_FACE
        elif random.chance(0.55):
            view, target = self._show(self._data.any_face(drawn_share=0.12))
        else:
            view, target = self._show(random.choice(self._yawning if random.chance(0.15) else self._turned))
        if random.chance(0.1):
            view = warm_the_cabin(random, view)
        return face_view(rewarm(random, self._dress(view))), target

    def _turn(self, face: ThermalFace) -> ThermalFace:
        """Glasses go on first, so that they turn with the head."""
        random = self._random
        if not face.glasses and random.chance(0.25):
            face = replace(face, heat=put_on_glasses(random, face.heat, face.eyes, face.size), glasses=True)
        return face.turned(random.gauss(-face.yaw / 2, 20), random.uniform(-50, 20))

    def _show(self, face: ThermalFace) -> tuple[Array, Array]:
        random = self._random
        spread = 1.0 if random.chance(0.5) else 0.4  # after a search, and while tracking
        place = random.jitter(face.place, 0.22 * spread, 0.22 * spread, 0.22 * spread)
        eyes, yaw, yawn = np.array([place.to_local(eye) for eye in face.eyes]), face.yaw, face.yawn
        if mirror := random.chance(0.5):
            eyes, yaw = -eyes[::-1].conj(), -yaw
        view = cut(face.heat, face_window(place), FACE_WINDOW, mirror)
        spots = BETWEEN_EYES + eyes * FACE_WINDOW.pixels_per_axis
        if not face.glasses and random.chance(0.15):
            view = put_on_glasses(random, view, tuple(spots), abs(spots[1] - spots[0]))
        if not (yawn or face.pitch or face.yaw) and random.chance(0.12):
            view, yawn = self._drop_jaw(view, spots), True
        view, moved = self._reshape(view, spots)
        eyes += moved / FACE_WINDOW.pixels_per_axis
        # Most faces have no measured yaw. Teaching them as 0 would shrink every new person's.
        yaw = yaw or math.nan
        pose = [math.log(face.size / place.size), yaw / DEGREES_PER_UNIT, face.pitch / DEGREES_PER_UNIT]
        return view, np.concatenate([[1], (eyes - MEAN_EYES).view(np.float64), pose, [yawn]])

    def _drop_jaw(self, view: Array, eyes: Array) -> Array:
        """Only two people in the data yawn. A gaping mouth has a cool rim, and often a warm tongue."""
        random = self._random
        axis = eyes[1] - eyes[0]
        lips, gap = eyes.mean() + 1.05j * axis, abs(axis) * random.uniform(0.35, 0.6)
        drop = (
            gap
            * np.clip((ROWS - lips.imag) / gap, 0, 1)
            * np.exp(-(((COLUMNS - lips.real) / abs(axis)) ** 4))
        )
        view = cv2.remap(view, COLUMNS, (ROWS - drop).astype(np.float32), cv2.INTER_LINEAR)
        skin, middle = float(np.percentile(view, 85)), lips + 0.5j * gap
        radii = complex(0.33 * abs(axis), 0.7 * gap)
        view = random.cover(view, middle, radii, skin * random.uniform(0.6, 0.9))
        return random.cover(view, middle + 0.15j * gap, 0.6 * radii, skin * random.uniform(0.7, 1.15))

    def _reshape(self, view: Array, spots: Array) -> tuple[Array, Array]:
        """Bends the face into another one: there are only some twenty real people to learn from."""
        random = self._random
        shift_x, shift_y = (random.field(view.shape, 8) * random.uniform(0, 1.5) for _ in range(2))
        pixels = np.clip(np.round(spots.view(np.float64)), 0, len(view) - 1).astype(int)
        at_spots = (pixels[1::2], pixels[::2])
        bent = cv2.remap(
            view, COLUMNS + shift_x, ROWS + shift_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return bent, -(shift_x[at_spots] + 1j * shift_y[at_spots])

    def _dress(self, view: Array) -> Array:
        """Beards, hair, hats, masks and hands, a cold or warm nose, and hot things beside the face."""
        random = self._random
        for _ in range(random.choice((0, 0, 1, 1, 2))):
            spot = BETWEEN_EYES + cmath.rect(random.uniform(11, 24), random.uniform(0, math.tau))
            radii = complex(random.uniform(4, 14), random.uniform(3, 9))
            view = random.cover(view, spot, radii, random.uniform(0.1, 1.1) if random.chance(0.9) else 3)
        if random.chance(0.15):
            beard = BETWEEN_EYES + 1j * random.uniform(17, 24) + random.scatter(1)
            radii = complex(random.uniform(10, 17), beard.imag - BETWEEN_EYES.imag - random.uniform(5, 10))
            view = random.cover(view, beard, radii, random.uniform(0.05, 0.7), random.uniform(0.7, 1))
        if random.chance(0.4):
            nose = random.blob(view.shape, BETWEEN_EYES + 7j + random.scatter(2), 3 + 4j, softness=4)
            view = view * (1 + nose * random.uniform(-0.35, 0.15))
        if random.chance(0.08):
            hand = random.blob(view.shape, BETWEEN_EYES + random.choice((-8, 8)) + random.scatter(2), 6 + 9j)
            view = blend(view, np.full_like(view, random.uniform(0.2, 1)), hand)
        return view

    def _bare_scene(self) -> Array:
        """A wall or an empty seat, so even that the net's input is mostly sensor noise and stripes."""
        random, shape = self._random, (120, 160)
        scene = sum(
            random.field(shape, grain) * random.log_uniform(0.02, 1) * (1 + grain / 4)
            for grain in (0, 1, 3, 8, 20)
        )
        stripes = random.field((1, shape[1])) + random.field((shape[0], 1))
        return unit_heat(scene + stripes * random.log_uniform(0.01, 0.2)) * 0.5 + 0.5

    def _non_face(self) -> Spot:
        random = self._random
        kind = random.choices(("clutter", "anywhere", "sideways", "beside"), (35, 18, 12, 35))[0]
        if kind == "clutter":
            heat = random.choice(self._data.empty if random.chance(0.25) else self._clutter)
            return heat, random.anywhere(heat, random.log_uniform(10, 50), roll=2)
        face = self._data.any_face(drawn_share=0.05)
        if kind == "sideways":  # the search must turn such a face upright first
            turn = cmath.rect(1, random.uniform(1.25, math.tau - 1.25))
            return face.heat, Place(face.place.to_picture(random.scatter(0.5)), face.place.axis * turn)
        anywhere = random.anywhere(face.heat, random.log_uniform(10, 60), roll=2)
        if kind == "anywhere" and abs(anywhere.centre - face.place.centre) > face.size:
            return face.heat, anywhere
        away = cmath.rect(0.85 + random.expovariate(0.9), random.uniform(0, math.tau))
        beside = Place(face.place.to_picture(away), face.place.axis)
        return face.heat, random.jitter(beside, 0, 0.25, random.choice((0.3, 1.5)))

    def loss(self, heads: Heads, targets: Tensor) -> Tensor:
        self._negatives.mark(heads["face"][targets[:, 0] == 0, 0])
        return (
            logit_loss(heads["face"], targets[:, :1])
            + 7 * distance_loss(heads["eyes"], targets[:, 1:5])
            + 2 * distance_loss(heads["pose"], targets[:, 5:8])
            + 0.5 * logit_loss(heads["yawn"], targets[:, 8:])
        )
