"""The steps that a pipeline is put together from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place

DEGREES_PER_UNIT = 45.0  # of a net's angles


class Face(NamedTuple):
    confidence: float
    place: Place  # where to look for it in the next frame
    eyes: tuple[complex, complex]
    yaw: float  # degrees, towards the picture's right
    pitch: float  # degrees, upwards
    mouth_opening: float  # the gap between the lips, in eye distances


Check = Callable[[Sequence[Place]], Face | None]


class Finder(Protocol):
    def search(self, picture: Array, check: Check) -> Face | None:
        """Offers guesses to `check` until it accepts one."""


class Tracker(Protocol):
    def predict(self, picture: Array, last: Place) -> Place: ...

    def remember(self, picture: Array, place: Place) -> None: ...


class Fitter(Protocol):
    def fit(self, picture: Array, guess: Place) -> Face: ...
