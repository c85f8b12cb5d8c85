"""What the template and projection trackers share: each eye is matched alone, and two give the size."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place
from lidwatch.vision.papers.pair import eyes_of, is_plausible, pair_of

MOST_DISAGREEMENT = 0.15  # between the eyes' shifts, in eye distances


class Match(NamedTuple):
    shift: complex  # in the eye's own frame
    likeness: float
    passed: bool


class EyeByEyeTracker(ABC):
    def __init__(self, as_published: bool) -> None:
        self._as_published = as_published

    @abstractmethod
    def _learn(self, picture: Array, eyes: list[Place]) -> None: ...

    @abstractmethod
    def _match(self, picture: Array, eyes: list[Place]) -> list[Match]: ...

    def start(self, picture: Array, pair: Place) -> None:
        self.pair = self._first = pair
        self._learn(picture, self._eyes())

    def follow(self, picture: Array) -> Place | None:
        eyes = self._eyes()
        matches = self._match(picture, eyes)
        best = max(matches, key=lambda match: (match.passed, match.likeness))
        if not best.passed:
            return None
        # One eye is enough: it carries the other.
        shifts = [
            match.shift if match.passed and abs(match.shift - best.shift) < MOST_DISAGREEMENT else best.shift
            for match in matches
        ]
        self.pair = pair_of(*(eye.to_picture(shift) for eye, shift in zip(eyes, shifts, strict=True)))
        return self.pair if is_plausible(self.pair, self._first, picture) else None

    def _eyes(self) -> list[Place]:
        """The papers' windows keep their first size and angle."""
        axis = self._first.axis if self._as_published else self.pair.axis
        return [Place(eye, axis) for eye in eyes_of(self.pair)]
