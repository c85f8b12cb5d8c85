"""Teaches the face detector, on small scenes."""

import cmath

import numpy as np
import torch
from torch import Tensor

from lidwatch.arrays import Array
from lidwatch.vision.camera.detector import STRIDE, TYPICAL_SIZE, even_contrast
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.training.augment import Augmenter, blend
from lidwatch.workbench.training.camera_data import CameraData, Portrait
from lidwatch.workbench.training.network import ConvNet, Heads, Layer, distance_loss

SIDE = 72
SCENE = Window(SIDE, SIDE, span=SIDE)  # so a scene's axis is one of its pixels
CELLS = np.arange(SIDE // STRIDE) + 1j * np.arange(SIDE // STRIDE)[:, None]


class DetectorLesson:
    steps = 14000
    batch_size = 48

    def __init__(self, corpus: Corpus, random: Augmenter) -> None:
        self.net = ConvNet(
            [Layer(12, 2), Layer(24, 2), Layer(32, 2), Layer(32), Layer(32), Layer(32)],
            {"face": 1, "place": 4},
        )
        self._data = CameraData(corpus)
        self._random = random

    def sample(self) -> tuple[Array, Array]:
        random, data = self._random, self._data
        face = Place(
            complex(random.uniform(4, SIDE - 8), random.uniform(2, SIDE - 8)),
            cmath.rect(random.log_uniform(5, 22), random.gauss(0, 0.25)),
        )
        kind = random.choices(("pasted", "whole", "decoy"), (5, 3, 2))[0]
        if kind == "whole":
            scene = _framed(
                random.choice(random.choices((data.lfw, data.zju, data.cabins), (6, 1, 2))[0]), face
            )
        else:
            # Decoys are pasted in the same way, so that a seam is no sign of a face.
            inset = _framed(random.choice(data.fairface), face) if kind == "pasted" else self._scenery()
            radii = face.size * complex(random.uniform(1.0, 1.5), random.uniform(1.3, 1.7))
            scene = blend(self._scenery(), inset, random.blob(inset.shape, face.centre, radii))
        if random.chance(0.2):
            spot = face.to_picture(random.scatter(0.8))
            scene = random.cover(scene, spot, face.size * (0.5 + 0.5j), random.uniform(10, 230))
        if random.chance(0.5):
            scene = scene[:, ::-1].copy()
            face = Place(SIDE - 1 - face.centre.conjugate(), face.axis.conjugate())
        return even_contrast(random.relight(scene, blur=0.8)), _target(None if kind == "decoy" else face)

    def _scenery(self) -> Array:
        random = self._random
        picture = random.choice(self._data.seats if random.chance(0.5) else self._data.rooms)
        return cut(picture, random.anywhere(picture, random.log_uniform(1, 5)), SCENE)

    def loss(self, heads: Heads, targets: Tensor) -> Tensor:
        known = ~targets[..., 0].isnan()
        logits, faces = heads["face"][..., 0][known], targets[..., 0][known]
        errors = torch.nn.functional.binary_cross_entropy_with_logits(logits, faces, reduction="none")
        # Focal weighting: empty cells far outnumber faces, and only the hard ones matter.
        focal = (errors * (logits.sigmoid() - faces).abs()).sum() / faces.sum().clamp(min=1)
        return focal + 2 * distance_loss(heads["place"], targets[..., 1:])


def _framed(portrait: Portrait, face: Place) -> Array:
    """The scene in which the portrait's face lies at `face`."""
    pixel = portrait.place.axis / face.axis
    return cut(
        portrait.picture, Place(portrait.place.centre + (SCENE.middle - face.centre) * pixel, pixel), SCENE
    )


def _target(face: Place | None) -> Array:
    target = np.full((*CELLS.shape, 5), np.nan, np.float32)
    target[..., 0] = 0
    if face:
        shift = (face.centre + 0.5 + 0.5j) / STRIDE - CELLS
        distance = np.abs(shift)
        near = distance < 1.3 + 0.03 * face.size
        target[near, 0] = np.nan
        target[distance < 0.75, 0] = 1
        shape = cmath.log(face.axis / TYPICAL_SIZE)
        target[near, 1], target[near, 2] = shift[near].real, shift[near].imag
        target[near, 3:] = shape.real, shape.imag
    return target
