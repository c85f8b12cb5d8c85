"""Tells the driver from the other faces in a car."""

import math

from lidwatch.arrays import Array
from lidwatch.config import VisionSettings
from lidwatch.vision.geometry import Place, upright_offset

REACH = 3.5  # in eye distances; the passenger's face is about twice as far away
SMALLEST_SHARE = 0.6  # of the driver's size; a rear passenger is smaller
TAKEOVER = 1.15  # a rival's claim must be this much stronger, so that two equals do not swap
SIDE_OVERLAP = 0.1  # how far past the middle the driver's side extends, in picture widths
FOLLOW_S = 10.0
# A seat is remembered this many times as long as it was held, so a brief mistake cannot lock the driver out.
MEMORY_RATIO = 40
LONGEST_MEMORY_S = 600.0


class Seat:
    """The driver is the nearest and most central face, and after that whoever sits in the same place."""

    def __init__(self, settings: VisionSettings, quarter_turns: int) -> None:
        self._settings = settings
        self._quarter_turns = quarter_turns
        self._place: Place | None = None
        self._taken_at = -math.inf
        self._memory_s = 0.0

    def claim(self, place: Place, picture: Array, t: float) -> float:
        """How strong this face's claim to be the driver is; 0 for none."""
        if place.size < self._settings.smallest_face * math.sqrt(picture.shape[0] * picture.shape[1]):
            return 0
        wrong_way = {"left": 1, "right": -1, "auto": 0}[self._settings.driver_side]
        if wrong_way * self._across(place, picture) > SIDE_OVERLAP:
            return 0
        prominence = self._prominence(place, picture)
        if self._place is None or t - self._taken_at > self._memory_s:
            return prominence
        if self._holds(place):
            return prominence * TAKEOVER
        return prominence if prominence > TAKEOVER * self._prominence(self._place, picture) else 0

    def take(self, place: Place, t: float, followed: bool) -> None:
        """A driver who leans away is followed, but moves the seat only slowly."""
        if self._place is None or not (followed or self._holds(place)):
            self._place, self._memory_s = place, 0.0
        else:
            elapsed = min(t - self._taken_at, 0.5)
            self._memory_s = min(self._memory_s + MEMORY_RATIO * elapsed, LONGEST_MEMORY_S)
            share = elapsed / FOLLOW_S
            centre = self._place.centre + share * (place.centre - self._place.centre)
            self._place = Place(centre, self._place.size + share * (place.size - self._place.size))
        self._taken_at = t

    def _holds(self, place: Place) -> bool:
        seat = self._place
        return (
            seat is not None
            and abs(seat.to_local(place.centre)) < REACH
            and place.size > SMALLEST_SHARE * seat.size
        )

    def _across(self, place: Place, picture: Array) -> float:
        """From -0.5 at the upright picture's left edge to 0.5 at its right."""
        return upright_offset(place.centre, picture, self._quarter_turns).real

    def _prominence(self, place: Place, picture: Array) -> float:
        return place.size * (1 - abs(self._across(place, picture)))
