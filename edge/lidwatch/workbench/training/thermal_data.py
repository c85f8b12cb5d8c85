"""The real and drawn thermal faces that the dictionary and the thermal nets learn from."""

import cmath
import math
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.emulators.drawn_face import Looks, draw_face
from lidwatch.emulators.head_turn import turn_head, turned_point
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.workbench.corpus import THERMAL_PORTRAITS, Clip, Corpus, point
from lidwatch.workbench.label_files import EYE_COLUMNS, read_rows
from lidwatch.workbench.training.augment import Augmenter, blend

DRAWN_FACES = 2500
PORTRAIT_EYES = Path(__file__).with_name("portrait_eyes.csv")  # model-labelled
PORTRAIT = Window(120, 120, span=5.5)
# A look down, in a training clip: the lashes rest above where they lie in this driver's blinks.
LOOKING_DOWN = ("agh/1_Man_NoGlasses_Yawning5.npz", range(117, 143))
NOSE_TIP, NOSE_LENGTH = 30, 0.42  # its number among AGH's points; how far it stands out, in eye distances


@dataclass(frozen=True)
class ThermalFace:
    heat: Array  # float32, with the surroundings near 0 and the skin near 1
    eyes: tuple[complex, complex]
    size: float  # the distance between the eyes, seen from the front
    state: str = ""
    glasses: bool = False
    yawn: bool = False
    yaw: float = 0.0
    pitch: float = 0.0

    @property
    def place(self) -> Place:
        across = self.eyes[1] - self.eyes[0]
        return Place(self.eyes[0] + across / 2, across / abs(across) * self.size)

    def turned(self, yaw: float, pitch: float) -> "ThermalFace":
        left, right = (turned_point(eye, self.place, yaw, pitch) for eye in self.eyes)
        heat = turn_head(self.heat, self.place, yaw, pitch)
        return replace(self, heat=heat, eyes=(left, right), yaw=self.yaw + yaw, pitch=self.pitch + pitch)


def unit_heat(pixels: Array) -> Array:
    low, high = np.percentile(pixels, (5, 98))
    return np.asarray((pixels - low) / (high - low), np.float32)


def _clip_faces(clip: Clip) -> list[ThermalFace]:
    frames, labels = [frame.pixels for frame in clip.frames()], clip.labels()
    faces = {
        index: ThermalFace(
            unit_heat(frames[index]),
            label.eyes,
            abs(label.eyes[1] - label.eyes[0]),
            "open, cast down" if clip.name == LOOKING_DOWN[0] and index in LOOKING_DOWN[1] else label.state,
            clip.expect == "no_eyes",
            label.yawn,
        )
        for index, label in labels.items()
    }
    if (points_path := clip.path.with_suffix(".points.npy")).exists():
        # These drivers sit at one distance and turn their heads; the people in other clips face the sensor.
        size = float(np.percentile([face.size for face in faces.values()], 90))
        noses = np.load(points_path)[:, NOSE_TIP] @ (1, 1j)
        for index, face in faces.items():
            face = replace(face, size=size)
            sideways = face.place.to_local(noses[index]).real / NOSE_LENGTH
            faces[index] = replace(face, yaw=math.degrees(math.atan(sideways)))
    return list(faces.values())


def _portraits(corpus: Corpus) -> list[ThermalFace]:
    pictures = {name: corpus.stills(name) for name in THERMAL_PORTRAITS}
    faces = []
    for row in read_rows(PORTRAIT_EYES, EYE_COLUMNS):
        left, right = point(row, "x1", "y1"), point(row, "x2", "y2")
        heat = unit_heat(pictures[row["set"]][row["file"]])
        # Reduced to a Lepton's size once, here.
        reduced = cut(heat, Place((left + right) / 2, right - left), PORTRAIT)
        size = PORTRAIT.pixels_per_axis
        faces.append(ThermalFace(reduced, (PORTRAIT.middle - size / 2, PORTRAIT.middle + size / 2), size))
    return faces


class ThermalData:
    def __init__(self, corpus: Corpus, random: Augmenter) -> None:
        self._random = random
        self.agh, self.lepton = (
            [faces for clip in corpus.clips(folder, trained_on=True) if (faces := _clip_faces(clip))]
            for folder in ("agh", "lepton")
        )
        self.empty = [
            unit_heat(frame.pixels)
            for clip in corpus.clips("lepton", trained_on=True)
            if clip.expect == "no_face"
            for frame in clip.frames()
        ]
        self.portraits = _portraits(corpus)
        self.drawn = [_drawn_face(random) for _ in range(DRAWN_FACES)]

    def any_face(self, drawn_share: float) -> ThermalFace:
        """By clip, not by frame: a few long clips would crowd out the many people in short ones."""
        random = self._random
        if random.chance(drawn_share):
            return random.choice(self.drawn)
        clips = random.choices((self.agh, self.lepton, [self.portraits]), (30, 45, 25))[0]
        return random.choice(random.choice(clips))


def _drawn_face(random: Augmenter) -> ThermalFace:
    between = random.uniform
    looks = Looks(
        cabin=(cabin := between(10, 29) if random.chance(0.8) else between(29, 38)),
        clothes=max(between(22, 32), cabin - 1),
        hair=max(between(24, 33.5), cabin - 1),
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
    shut = between(0.9, 1.1) if closed else between(-0.15, 0.5)
    pixels = draw_face(looks, place, shut, np.random.default_rng(random.getrandbits(32)))
    eyes = (place.to_picture(-0.5), place.to_picture(0.5))
    return ThermalFace(unit_heat(pixels), eyes, place.size, "closed" if closed else "open", looks.glasses)


def rewarm(random: Augmenter, view: Array, strength: float = 1.0) -> Array:
    """Another sensor and another day: tone curve, uneven skin temperature, focus and noise."""
    if random.chance(0.6):
        view = cv2.pow(np.clip(view, 0, 1.5), random.log_uniform(0.45, 2.2))
    for grain, depth in ((3, 0.035), (8, 0.07)):
        view = view * (1 + random.field(view.shape, grain) * (random.random() * depth * strength))
    if random.chance(0.3):
        view = cv2.GaussianBlur(view, (5, 5), random.uniform(0.3, 0.5 + 0.5 * strength))
    return view + random.field(view.shape) * (random.random() ** 2 * 0.02 * strength)


def warm_the_cabin(random: Augmenter, view: Array) -> Array:
    """In a hot car the surroundings are about as warm as skin, and the face has no outline."""
    level = random.uniform(0.6, 1.3) + 0.03 * random.field(view.shape, 8)
    return blend(view, level, cv2.blur(np.clip((random.uniform(0.55, 0.75) - view) / 0.2, 0, 1), (2, 2)))


def put_on_glasses(random: Augmenter, view: Array, eyes: tuple[complex, ...], eye_distance: float) -> Array:
    """Glass is opaque to a thermal sensor, and near the cabin's temperature."""
    radii = eye_distance * complex(random.uniform(0.38, 0.58), random.uniform(0.2, 0.42))
    slip = 1j * eye_distance * random.uniform(-0.03, 0.1)
    mask = np.max([random.blob(view.shape, eye + slip, radii, softness=2) for eye in eyes], axis=0)
    return blend(view, random.uniform(0, 0.55) + 0.03 * random.field(view.shape, 3), mask)
