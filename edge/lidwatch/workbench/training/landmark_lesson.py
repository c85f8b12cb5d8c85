"""Teaches the camera's landmark net."""

import cmath
import math

import cv2
import numpy as np
from torch import Tensor

from lidwatch.arrays import Array
from lidwatch.vision.camera.landmarks import FACE_WINDOW, MEAN_POINTS, face_place
from lidwatch.vision.geometry import Place, cut, standardise
from lidwatch.vision.parts import DEGREES_PER_UNIT
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.training.augment import Augmenter
from lidwatch.workbench.training.camera_data import CameraData, Portrait, backs_of_heads, landmark
from lidwatch.workbench.training.hard_negatives import HardNegatives, Spot
from lidwatch.workbench.training.network import ConvNet, Heads, Layer, distance_loss, logit_loss
from lidwatch.workbench.training.obstacles import face_mask, hand

ROWS, COLUMNS = np.indices((FACE_WINDOW.height, FACE_WINDOW.width), np.float32)
GAPING = 0.2  # the gap between the lips, in eye distances
LIPS, COVERED = 11, 12  # places in a target
NO_FACE = np.array([0] + [math.nan] * 12)


class LandmarkLesson:
    steps = 44000
    batch_size = 96

    def __init__(self, corpus: Corpus, random: Augmenter) -> None:
        self.net = ConvNet(
            [Layer(16, 2), Layer(32, 2), Layer(48, 2), Layer(48), Layer(64, 2), Layer(160, kernel=(4, 4))],
            {"face": 1, "points": 8, "pose": 3, "covered": 1},
        )
        self._data = CameraData(corpus)
        self._random = random
        self._negatives = HardNegatives(random, self._non_face)
        stills = self._data.fairface + self._data.lfw
        self._ears = [_ear(still) for still in self._data.lfw if abs(_pose(still)[0]) > 0.25]
        self._backs_of_heads = backs_of_heads(corpus)
        self._gaping = [still for still in stills if _pose(still)[2] > GAPING]

    def sample(self) -> tuple[Array, Array]:
        random, data = self._random, self._data
        mirror = random.chance(0.5)
        if random.chance(0.27):
            picture, place = self._negatives.draw()
            target = NO_FACE
        else:
            sources = (data.fairface, data.lfw, self._gaping, data.zju, data.cabins)
            portrait = random.choice(random.choices(sources, (59, 19, 8, 8, 6))[0])
            spread = 1.0 if random.chance(0.4) else 0.4  # after a search, and while tracking
            picture = portrait.picture
            place = random.jitter(portrait.place, 0.18 * spread, 0.17 * spread, 0.25 * spread)
            target = _target(portrait, place, mirror)
        view = cut(picture, place, FACE_WINDOW, mirror)
        if target[LIPS] > GAPING and random.chance(0.5):  # False for NaN
            view = self._yawn(view, target)
        if target[COVERED] == 0 and random.chance(0.13):
            view = self._cover_mouth(view, target)
        else:
            view = self._obstruct(view, target)
        return standardise(random.relight(view)), target

    def _cover_mouth(self, view: Array, target: Array) -> Array:
        random = self._random
        points = _points_in_view(target)
        mouth = Place(points[2:].mean(), face_place(points.tolist()).axis)
        if random.chance(0.25):
            target[[LIPS, COVERED]] = 0, 1
            return face_mask(random, view, mouth)
        skin = float(np.median(view[26:38, 20:44]))
        if random.chance(0.2):  # beside the mouth or under it, so that a hand alone tells nothing
            aside = random.choice((-1.9, 1.9, 1.15j)) + random.scatter(0.08)
            return hand(random, view, Place(mouth.to_picture(aside), mouth.axis), skin)
        target[[LIPS, COVERED]] = 0, 1
        return hand(random, view, Place(mouth.to_picture(0.12j + random.scatter(0.12)), mouth.axis), skin)

    def _yawn(self, view: Array, target: Array) -> Array:
        """Pulls an open mouth wider, and mends the target. Few stills show a mouth as wide as a yawn's."""
        random = self._random
        corners = _points_in_view(target)[2:]
        mouth = corners.mean()
        gap, more = target[LIPS] * FACE_WINDOW.pixels_per_axis, random.uniform(2, 9)
        drop = more * np.clip((ROWS - mouth.imag + gap / 3) / (0.7 * gap + more), 0, 1)
        drop *= np.exp(-(((COLUMNS - mouth.real) / 22) ** 4))
        target[[6, 8]] += more / 3 / FACE_WINDOW.pixels_per_axis
        target[LIPS] += more / FACE_WINDOW.pixels_per_axis
        view = cv2.remap(view, COLUMNS, (ROWS - drop).astype(np.float32), cv2.INTER_LINEAR)
        throat = complex(0.3 * abs(corners[1] - corners[0]), 0.4 * (gap + more))
        return random.cover(view, mouth + 0.6j * more, throat, view.mean() * random.uniform(0.1, 0.7))

    def _obstruct(self, view: Array, target: Array) -> Array:
        random = self._random
        if random.chance(0.12):  # the edge of the frame, as `cut` fills it
            edge = np.rot90(view, random.choice((0, 0, 0, 1, 2, 3)))
            depth = random.randrange(4, 20)
            edge[:depth] = edge[depth]
        if random.chance(0.27):  # a phone, a cup, a visor
            radii = complex(random.uniform(5, 17), random.uniform(5, 17))
            centre = FACE_WINDOW.middle + random.scatter(16)
            view = random.cover(view, centre, radii, view.mean() * random.uniform(0.1, 1.5))
            if abs(centre - _points_in_view(target)[2:].mean()) < max(radii.real, radii.imag):
                target[COVERED] = math.nan
        elif random.chance(0.08):  # dark or glaring lenses
            level, opacity = random.choice((15, 30, 230)), random.uniform(0.5, 1)
            middle = FACE_WINDOW.middle + random.scatter(1.5)
            for eye in MEAN_POINTS[:2]:
                view = random.cover(view, middle + eye * FACE_WINDOW.pixels_per_axis, 10 + 8j, level, opacity)
        return view

    def _non_face(self) -> Spot:
        random, data = self._random, self._data
        if random.chance(0.06):
            picture, place = random.choice(self._ears if random.chance(0.65) else self._backs_of_heads)
            return picture, random.jitter(place, 0.2, 0.25, 0.5)
        if random.chance(0.1):  # a whole cabin or room, which a close-up proposal can take for a face
            if random.chance(0.5):
                room = random.choice(data.rooms)
                return room, random.anywhere(room, random.uniform(60, 130))
            cabin = random.choice(data.cabins)
            return cabin.picture, random.anywhere(cabin.picture, cabin.place.size * random.uniform(2.6, 4.5))
        if random.chance(0.7):
            picture = random.choice(data.seats if random.chance(0.55) else data.rooms)
            return picture, random.anywhere(picture, random.log_uniform(14, 75), roll=0.6)
        # Hair, necks, ears and parts of faces are what a lost tracker slides on to.
        portrait = random.choice(random.choices((data.fairface, data.lfw, data.cabins), (2, 2, 1))[0])
        if random.chance(0.3):
            part = Place(
                portrait.place.to_picture(random.scatter(0.5)),
                portrait.place.axis * random.uniform(0.25, 0.4),
            )
            return portrait.picture, part
        away = cmath.rect(random.uniform(1.15, 2), random.uniform(0, math.tau))
        return portrait.picture, Place(
            portrait.place.to_picture(away), portrait.place.axis * random.uniform(0.6, 1.1)
        )

    def loss(self, heads: Heads, targets: Tensor) -> Tensor:
        self._negatives.mark(heads["face"][targets[:, 0] == 0, 0])
        return (
            logit_loss(heads["face"], targets[:, :1])
            + 8 * distance_loss(heads["points"][:, :4], targets[:, 1:5])
            + 2 * distance_loss(heads["points"][:, 4:], targets[:, 5:9])
            + distance_loss(heads["pose"][:, :2], targets[:, 9:11])
            + 2 * distance_loss(heads["pose"][:, 2:], targets[:, LIPS:COVERED])
            + 0.3 * logit_loss(heads["covered"], targets[:, COVERED:])
        )


def _points_in_view(target: Array) -> Array:
    local = target[1:9].view(np.complex128) + MEAN_POINTS
    return np.asarray(FACE_WINDOW.middle + local * FACE_WINDOW.pixels_per_axis)


def _pose(portrait: Portrait) -> list[float]:
    if (row := portrait.row) is None:
        return [math.nan] * 3
    lips = abs(landmark(row, "lip_bottom") - landmark(row, "lip_top")) / portrait.place.size
    return [float(row["yaw"]) / DEGREES_PER_UNIT, float(row["pitch"]) / DEGREES_PER_UNIT, lips]


def _ear(portrait: Portrait) -> Spot:
    """When a driver looks behind, their ear is where their eyes were, and looks a little like one."""
    assert portrait.row
    side, outwards = ("side1", -0.15) if float(portrait.row["yaw"]) > 0 else ("side2", 0.15)
    axis = portrait.place.axis
    return portrait.picture, Place(landmark(portrait.row, side) + (outwards + 0.15j) * axis, 0.6 * axis)


def _target(portrait: Portrait, place: Place, mirror: bool) -> Array:
    points = np.full(4, complex(math.nan, math.nan))
    points[: len(portrait.points)] = [place.to_local(point) for point in portrait.points]
    yaw, pitch, lips = _pose(portrait)
    if mirror:
        points, yaw = -points[[1, 0, 3, 2]].conj(), -yaw
    covered = 0 if portrait.row else math.nan
    return np.concatenate([[1], (points - MEAN_POINTS).view(np.float64), [yaw, pitch, lips, covered]])
