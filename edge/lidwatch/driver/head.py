"""Where the head points, against where this driver usually holds it."""

import math
from collections import deque
from typing import Literal, NamedTuple

import numpy as np

from lidwatch.driver.status import CLOSED_AT
from lidwatch.vision.parts import Face

Attitude = Literal["ahead", "away", "down_aside", "dropped", "unknown"]

SAMPLE_EVERY_S = 0.5
MEMORY = 600  # samples
FEWEST_FOR_DROP, FEWEST_FOR_ROAD = 4, 40
SAGGING_DEGREES = 8  # lower is learned only with wide eyes, so the road ahead cannot sink with a drowsy head
WIDE_AWAKE = 0.25  # closure
RELEARN_S = 90.0  # nobody drives for this long without looking ahead: the seat or the sensor has moved
DOWN_DEGREES, DROP_DEGREES = 15, 25
ASIDE_DEGREES, AWAY_DEGREES = 20, 30
DROP_FALL, ASIDE_SHIFT, AWAY_SHIFT = 0.25, 1.1, 2.0  # in eye distances
LOST_AWAY_S = 8.0  # a face that stays lost for longer is the blind alert's business


class Pose(NamedTuple):
    yaw: float
    pitch: float
    sideways: float
    fall: float


def _classify(pose: Pose) -> tuple[Attitude, Attitude]:
    """The attitude, and what it would be if the face were lost now."""
    aside = abs(pose.yaw) > ASIDE_DEGREES or abs(pose.sideways) > ASIDE_SHIFT
    down = pose.pitch < -DOWN_DEGREES
    if aside and down:
        return "down_aside", "away"
    if pose.pitch < -DROP_DEGREES:
        return ("dropped", "dropped") if pose.fall > DROP_FALL else ("away", "away")
    away = abs(pose.yaw) > AWAY_DEGREES or abs(pose.sideways) > AWAY_SHIFT
    return "away" if away else "ahead", "away" if aside or down else "unknown"


class Head:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, ...]] = deque(maxlen=MEMORY)
        self._rest: list[float] = []
        self._sampled_at = self._seen_at = self._trusted_at = -math.inf
        self._leaving: Attitude = "unknown"

    @property
    def knows_road(self) -> bool:
        return len(self._samples) >= FEWEST_FOR_ROAD

    def attitude(self, t: float, face: Face | None, closure: float | None) -> Attitude:
        if face is None:
            # A head that turns or drops far enough hides its face, and is still turned or dropped.
            return self._leaving if t - self._seen_at < LOST_AWAY_S else "unknown"
        if t - self._trusted_at > RELEARN_S:
            self._samples.clear()
        self._seen_at = t
        pose = self._relative(face)
        plainly_awake = closure is not None and closure < WIDE_AWAKE
        if t - self._sampled_at >= SAMPLE_EVERY_S and (closure or 0) < CLOSED_AT:
            self._sampled_at = t
            if plainly_awake or not self.knows_road or pose.pitch > -SAGGING_DEGREES:
                self._learn(face)
        attitude, self._leaving = _classify(pose)
        # However long a sleeper's head stays down, that is not a new way of sitting.
        if attitude == "ahead" or (attitude == "dropped" and not plainly_awake):
            self._trusted_at = t
        return attitude

    def forget_leaving(self) -> None:
        self._leaving = "unknown"

    def _relative(self, face: Face) -> Pose:
        if len(self._samples) < FEWEST_FOR_DROP:
            return Pose(0, 0, 0, 0)
        yaw, pitch, x, y, axis_x, axis_y = self._rest
        # In the resting face's own frame, so that "down" holds however the sensor is mounted.
        shift = (face.place.centre - complex(x, y)) / (complex(axis_x, axis_y) or 1)
        return Pose(face.yaw - yaw, face.pitch - pitch, shift.real, shift.imag)

    def _learn(self, face: Face) -> None:
        centre, axis = face.place
        self._samples.append((face.yaw, face.pitch, centre.real, centre.imag, axis.real, axis.imag))
        self._rest = np.sort(self._samples, axis=0)[len(self._samples) // 2].tolist()
