"""Where the head points, against where this driver usually holds it."""

import math
from collections import deque
from typing import Literal, NamedTuple

import numpy as np

from lidwatch.vision.parts import Face

Attitude = Literal["ahead", "away", "down_aside", "dropped", "unknown"]

SAMPLE_EVERY_S = 0.5
MEMORY = 600  # samples
FEWEST_FOR_DROP, FEWEST_FOR_ROAD = 4, 40
SAGGING_DEGREES = 8  # lower samples are not learned, so the road ahead cannot sink with a drowsy head
DOWN_DEGREES, DROP_DEGREES = 15, 25
ASIDE_DEGREES, AWAY_DEGREES = 20, 30
DROP_FALL, ASIDE_SHIFT, AWAY_SHIFT = 0.5, 1.1, 2.0  # in eye distances
LOST_AWAY_S = 8.0  # a face that stays lost for longer is the blind alert's business


class Pose(NamedTuple):
    yaw: float
    pitch: float
    sideways: float
    fall: float


class Head:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, ...]] = deque(maxlen=MEMORY)
        self._rest: list[float] = []
        self._sampled_at = self._seen_at = -math.inf
        self._leaving: Attitude = "unknown"

    @property
    def knows_road(self) -> bool:
        return len(self._samples) >= FEWEST_FOR_ROAD

    def attitude(self, t: float, face: Face | None, eyes_closed: bool) -> Attitude:
        if face is None:
            # A head that turns or drops far enough hides its face, and is still turned or dropped.
            return self._leaving if t - self._seen_at < LOST_AWAY_S else "unknown"
        self._seen_at = t
        pose = self._relative(face)
        if not eyes_closed and t - self._sampled_at >= SAMPLE_EVERY_S:
            self._learn(t, face, pose)
        aside = abs(pose.yaw) > ASIDE_DEGREES or abs(pose.sideways) > ASIDE_SHIFT
        if pose.pitch < -DROP_DEGREES and pose.fall > DROP_FALL and not aside:
            self._leaving = "dropped"
            return "dropped"
        self._leaving = "away" if aside or pose.pitch < -DOWN_DEGREES else "unknown"
        if aside and pose.pitch < -DOWN_DEGREES:
            return "down_aside"
        away = abs(pose.yaw) > AWAY_DEGREES or abs(pose.sideways) > AWAY_SHIFT or pose.pitch < -DROP_DEGREES
        return "away" if away else "ahead"

    def forget_leaving(self) -> None:
        self._leaving = "unknown"

    def _relative(self, face: Face) -> Pose:
        if len(self._samples) < FEWEST_FOR_DROP:
            return Pose(0, 0, 0, 0)
        yaw, pitch, x, y, axis_x, axis_y = self._rest
        # In the resting face's own frame, so that "down" holds however the sensor is mounted.
        shift = (face.place.centre - complex(x, y)) / (complex(axis_x, axis_y) or 1)
        return Pose(face.yaw - yaw, face.pitch - pitch, shift.real, shift.imag)

    def _learn(self, t: float, face: Face, pose: Pose) -> None:
        self._sampled_at = t
        if self.knows_road and pose.pitch < -SAGGING_DEGREES:
            return
        centre, axis = face.place
        self._samples.append((face.yaw, face.pitch, centre.real, centre.imag, axis.real, axis.imag))
        self._rest = np.sort(self._samples, axis=0)[len(self._samples) // 2].tolist()
