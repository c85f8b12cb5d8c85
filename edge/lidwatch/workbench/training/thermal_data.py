"""The real and drawn thermal faces that the dictionary and the thermal nets learn from."""

import cmath
from dataclasses import dataclass

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.emulators.drawn_face import Looks, draw_face
from lidwatch.vision.geometry import Place
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.training.augment import Augmenter, blend

DRAWN_FACES = 2500


@dataclass(frozen=True)
class ThermalFace:
    heat: Array  # float32, with the surroundings near 0 and the skin near 1
    place: Place  # between the eyes, with their distance as its axis
    state: str = ""
    glasses: bool = False


def unit_heat(pixels: Array) -> Array:
    low, high = np.percentile(pixels, (5, 98))
    return np.asarray((pixels - low) / (high - low), np.float32)


class ThermalData:
    def __init__(self, corpus: Corpus, random: Augmenter) -> None:
        self._random = random
        self.agh: list[list[ThermalFace]] = []
        self.lepton: list[list[ThermalFace]] = []
        self.empty: list[Array] = []
        for clip in corpus.clips(("agh", "lepton"), trained_on=True):
            frames = [unit_heat(frame.pixels) for frame in clip.frames()]
            faces = [
                ThermalFace(frames[index], Place(sum(label.eyes) / 2, label.eyes[1] - label.eyes[0]), label.state, clip.expect == "no_eyes")
                for index, label in clip.labels().items()
            ]
            if faces:
                (self.agh if clip.name.startswith("agh") else self.lepton).append(faces)
            elif clip.expect == "no_face":
                self.empty += frames
        self.drawn = [_drawn_face(random) for _ in range(DRAWN_FACES)]

    def any_face(self, drawn_share: float) -> ThermalFace:
        """By clip, not by frame: the few long clips would otherwise crowd out the many people in short ones."""
        random = self._random
        if random.chance(drawn_share):
            return random.choice(self.drawn)
        return random.choice(random.choice(self.agh if random.chance(0.35) else self.lepton))


def _drawn_face(random: Augmenter) -> ThermalFace:
    between = random.uniform
    looks = Looks(
        cabin=between(10, 29),
        clothes=between(22, 32),
        hair=between(24, 33.5),
        sockets=between(0.5, 2),
        lashes=-random.log_uniform(0.5, 2.5),
        brows=between(-2.5, 0),
        nose=between(-4, 0.3),
        cheeks=between(-2.2, 0.3),
        head_width=between(1.0, 1.3),
        hairline=between(-1.5, -0.5),
        brow_height=between(0.26, 0.42),
        socket_height=between(0.13, 0.22),
        blur_px=between(0.4, 0.9),
        noise=between(0.01, 0.06),
        glasses=random.chance(0.1),
    )
    place = Place(80 + 50j + random.scatter(8), cmath.rect(between(15, 28), random.gauss(0, 0.1)))
    closed = random.chance(0.5)
    shut = between(0.9, 1.1) if closed else between(-0.15, 0.25)
    pixels = draw_face(looks, place, shut, np.random.default_rng(random.getrandbits(32)))
    return ThermalFace(unit_heat(pixels), place, "closed" if closed else "open", looks.glasses)


def rewarm(random: Augmenter, view: Array, strength: float = 1.0) -> Array:
    """Another sensor and another day: tone curve, uneven skin temperature, focus and noise."""
    if random.chance(0.6):
        view = cv2.pow(np.clip(view, 0, 1.5), random.log_uniform(0.45, 2.2))
    for grain, depth in ((3, 0.035), (8, 0.07)):
        view = view * (1 + random.field(view.shape, grain) * (random.random() * depth * strength))
    if random.chance(0.3):
        view = cv2.GaussianBlur(view, (5, 5), random.uniform(0.3, 0.5 + 0.5 * strength))
    return view + random.field(view.shape) * (random.random() ** 2 * 0.02 * strength)


def put_on_glasses(random: Augmenter, view: Array, eyes: tuple[complex, ...], eye_distance: float) -> Array:
    """Glass is opaque to a thermal sensor, and near the cabin's temperature."""
    radii = eye_distance * complex(random.uniform(0.38, 0.58), random.uniform(0.2, 0.42))
    slip = 1j * eye_distance * random.uniform(-0.03, 0.1)
    mask = np.max([random.blob(view.shape, eye + slip, radii, softness=2) for eye in eyes], axis=0)
    return blend(view, random.uniform(0, 0.55) + 0.03 * random.field(view.shape, 3), mask)
