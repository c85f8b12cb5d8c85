"""Teaches the camera's eye net: visible or not, closed or not, and how wide."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from torch import Tensor

from lidwatch.arrays import Array
from lidwatch.vision.eyes import CAMERA_EYE_WINDOW as WINDOW
from lidwatch.vision.geometry import Place, Window, cut, standardise
from lidwatch.workbench.corpus import Corpus, close_up_place
from lidwatch.workbench.training.augment import Augmenter, blend
from lidwatch.workbench.training.camera_data import CameraData, Portrait, landmark, video_portraits
from lidwatch.workbench.training.lids import lower_lid
from lidwatch.workbench.training.network import ConvNet, Heads, Layer, distance_loss, logit_loss

UNKNOWN = math.nan
USUAL_OUTLINE = (-0.22, 0.22, -0.06j, 0.05j)  # corners, top and bottom, in eye distances
TYPICAL_GAP = 0.125  # between open lids, in eye distances
SHUT_BELOW, OPEN_ABOVE = 0.17, 0.5  # apertures; the model-made labels are unreliable in between
# Cabin clips in which the eyes show, and are open but for blinks. Teaching the net that eyes which cannot be
# made out are open would make it miss closures.
PLAINLY_AWAKE = ("cabin/night_woman_051", "cabin/day_man_052")


class Eye(NamedTuple):
    picture: Array
    place: Place
    visible: float = 1
    closed: float = UNKNOWN
    aperture: float = UNKNOWN
    outline: tuple[complex, ...] = ()  # corners, top and bottom


class EyeLesson:
    steps = 40000
    batch_size = 128

    def __init__(self, corpus: Corpus, random: Augmenter) -> None:
        self.net = ConvNet(
            [Layer(16, 2), Layer(24), Layer(40, 2), Layer(40), Layer(56, 2), Layer(96, kernel=(3, 4))],
            {"visible": 1, "closed": 1, "aperture": 1},
        )
        self._random = random
        self._data = data = CameraData(corpus)
        stills = [eye for still in data.fairface + data.lfw for n in (1, 2) if (eye := _still_eye(still, n))]
        zju = [eye for frame in data.zju for eye in _video_eyes(frame, frame.state)]
        self._wide = [eye for eye in stills if eye.aperture > 0.7]
        cabins = [
            eye for frame in video_portraits(corpus, PLAINLY_AWAKE) for eye in _video_eyes(frame, "awake")
        ]
        # Lowered too, so that a cabin's glints and rims are no sign of an open eye.
        self._cabin_eyes = [
            eye._replace(outline=tuple(map(eye.place.to_picture, USUAL_OUTLINE))) for eye in cabins
        ]
        pools = (
            (22, [eye for eye in stills if eye.visible]),
            (5, [eye for eye in stills if eye.closed == 1]),
            (5, [eye for eye in stills if not eye.visible]),
            (11, [eye for eye in zju if eye.closed == 0]),
            (10, [eye for eye in zju if eye.closed == 1]),
            (1.5, cabins),
            (20, _infrared_eyes(corpus)),
            (
                6,
                [
                    _close_up(eye, name.startswith("closed"))
                    for name, eye in corpus.stills("colour-eyes").items()
                ],
            ),
        )
        self._weights, self._pools = zip(*pools, strict=True)

    def sample(self) -> tuple[Array, Array]:
        random = self._random
        kind = random.choices(("real", "lowered", "elsewhere"), (78, 15, 7))[0]
        if kind == "real":
            eye = random.choice(random.choices(self._pools, self._weights)[0])
        elif kind == "lowered":
            eye = random.choice(self._wide if random.chance(0.8) else self._cabin_eyes)
        else:
            eye = self._no_eye()
        place = random.jitter(eye.place, 0.035, 0.1, 0.1)
        view = cut(eye.picture, place, WINDOW)
        if kind == "lowered":
            share = 1.0 if random.chance(0.55) else random.uniform(0.1, 0.6)
            outer, inner, top, bottom = (
                WINDOW.middle + place.to_local(p) * WINDOW.pixels_per_axis for p in eye.outline
            )
            view = lower_lid(view, (outer, inner), top, bottom, share)
            eye = eye._replace(closed=float(share == 1), aperture=eye.aperture * (1 - share))
        view = self._spectacles(view)
        if random.chance(0.07):
            view, eye = self._hide(view), Eye(eye.picture, place, visible=0)
        if random.chance(0.5):
            view = cv2.flip(view, 1)
        # Relighting starts from a well-exposed eye, so that few are burnt out or drowned in noise.
        view = cv2.normalize(view, view, random.uniform(0, 50), random.uniform(150, 230), cv2.NORM_MINMAX)
        return standardise(random.compress(random.relight(view, blur=1.1))), np.array(
            [eye.visible, eye.closed, eye.aperture]
        )

    def _no_eye(self) -> Eye:
        random, data = self._random, self._data
        if random.chance(0.25):
            picture = random.choice(data.seats + data.rooms)
            return Eye(picture, random.anywhere(picture, random.log_uniform(30, 90)), visible=0)
        face = random.choice(random.choices((data.fairface, data.lfw, data.cabins), (3, 2, 1))[0])
        # Foreheads and hair, or cheeks and noses.
        spot = complex(
            random.uniform(-0.9, 0.9), random.choice((random.uniform(-1.5, -0.75), random.uniform(0.1, 0.4)))
        )
        return Eye(face.picture, Place(face.place.to_picture(spot), face.place.axis), visible=0)

    def _spectacles(self, view: Array) -> Array:
        random = self._random
        if random.chance(0.25):
            # Glasses that have slipped, or a camera above them, put the top rim right across the eye.
            height = random.uniform(20, 34)
            top = random.gauss(0, 2) if random.chance(0.6) else random.uniform(-14, -4)
            centre = WINDOW.middle + complex(random.gauss(0, 3), top + height / 2)
            box = ((centre.real, centre.imag), (random.uniform(36, 70), height), random.gauss(0, 7))
            rim = np.zeros(view.shape, np.uint8)
            cv2.ellipse(rim, box, (255,), 2 if top < -4 and random.chance(0.5) else 1, cv2.LINE_AA)
            skin = float(view.mean())
            view = blend(view, np.full_like(view, 0.2 * skin), rim * np.float32(random.uniform(0.3, 1) / 255))
            if random.chance(0.6):  # metal glints along one edge
                glints = np.clip(random.field(view.shape, 3) + 0.7, 0, 1) * np.roll(
                    rim, random.choice((-1, 1)), 0
                )
                view = blend(
                    view, np.full_like(view, min(2 * skin, 255)), glints * np.float32(random.random() / 255)
                )
        if random.chance(0.1):
            radii = complex(random.uniform(1, 5), random.uniform(1, 3))
            view = random.cover(view, WINDOW.middle + random.scatter(8), radii, 240, random.uniform(0.2, 0.9))
        return view

    def _hide(self, view: Array) -> Array:
        random = self._random
        if random.chance(0.25):  # a fringe, or the peak of a cap
            rows, _ = np.indices(view.shape)
            edge = (
                WINDOW.middle.imag
                + random.uniform(1.5, 7)
                + random.field((1, WINDOW.width), 3) * random.uniform(0, 1.5)
            )
            strands = (
                view.mean() * random.uniform(0.1, 0.35) * (1 + 0.25 * random.field((1, WINDOW.width), 1))
            )
            return blend(view, strands, np.clip((edge - rows) / 2, 0, 1))
        level = random.choice((random.uniform(0, 40), random.uniform(0.6, 1.4) * view.mean(), 245))
        radii = complex(random.uniform(12, 26), random.uniform(8, 20))
        return random.cover(view, WINDOW.middle + random.scatter(1.2), radii, level)

    def loss(self, heads: Heads, targets: Tensor) -> Tensor:
        return (
            0.7 * logit_loss(heads["visible"], targets[:, :1])
            + logit_loss(heads["closed"], targets[:, 1:2])
            + 0.7 * distance_loss(heads["aperture"], targets[:, 2:])
        )


def _still_eye(still: Portrait, number: int) -> Eye | None:
    """None where the labels leave it in doubt whether the eye shows."""
    assert still.row
    place = Place(still.points[number - 1], still.place.axis)
    turned_away = float(still.row["yaw"]) * (1 if number == 2 else -1)
    cheeks = cut(still.picture, Place(still.place.to_picture(0.3j), place.axis), Window(8, 4, 1.0))
    brightness = cut(still.picture, place, Window(8, 6, 0.55)).mean() / (cheeks.mean() + 1)
    if turned_away > 48 or brightness < 0.28:  # behind the nose, or behind sunglasses
        return Eye(still.picture, place, visible=0)
    if turned_away > 36 or brightness < 0.45:
        return None
    outline = tuple(
        landmark(still.row, f"eye{number}_{part}") for part in ("outer", "inner", "top", "bottom")
    )
    aperture = abs(((outline[3] - outline[2]) / place.axis).imag) / TYPICAL_GAP
    closed = 1 if aperture < SHUT_BELOW else 0 if aperture > OPEN_ABOVE else UNKNOWN
    return Eye(still.picture, place, 1, closed, aperture, outline)


def _video_eyes(frame: Portrait, state: str) -> list[Eye]:
    closed, aperture = {"open": (0, UNKNOWN), "closed": (1, 0), "awake": (0.05, UNKNOWN)}.get(
        state, (UNKNOWN,) * 2
    )
    return [Eye(frame.picture, Place(eye, frame.place.axis), 1, closed, aperture) for eye in frame.points]


def _close_up(picture: Array, closed: bool) -> Eye:
    return Eye(picture, close_up_place(picture), 1, float(closed), 0 if closed else UNKNOWN)


def _infrared_eyes(corpus: Corpus) -> list[Eye]:
    pictures, is_open, _ = corpus.infrared_eyes(trained_on=True)
    return list(map(_close_up, pictures, ~is_open))
