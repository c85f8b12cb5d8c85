"""The steps that a pipeline is put together from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place

DEGREES_PER_UNIT = 45.0  # of a net's angles

EyePair = tuple[complex | None, complex | None]


class Face(NamedTuple):
    confidence: float
    place: Place  # where to look for it in the next frame
    eyes: tuple[complex, complex]
    yaw: float  # degrees, towards the picture's right
    pitch: float  # degrees, upwards
    mouth_opening: float  # the gap between the lips, in eye distances
    mouth_covered: bool = False  # by a hand or a mask


class Verdict(NamedTuple):
    eyes: EyePair
    openness: float | None


Check = Callable[[Sequence[Place]], Face | None]


class Finder(Protocol):
    def search(self, picture: Array, check: Check) -> Face | None:
        """Offers guesses to `check` until it accepts one."""


class Tracker(Protocol):
    def start(self, picture: Array, face: Face) -> None: ...

    def follow(self, picture: Array) -> Face | None:
        """None when it has lost the face. It is then not asked again before a new start."""


class Judge(Protocol):
    def judge(self, picture: Array, eyes: tuple[complex, complex], axis: complex) -> Verdict: ...
