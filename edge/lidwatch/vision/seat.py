"""Tells the driver from the other faces in a car."""

import math
from dataclasses import dataclass

from lidwatch.arrays import Array
from lidwatch.config import VisionSettings
from lidwatch.vision.geometry import Place, upright_offset

REACH = 3.5  # in eye distances; the passenger's face is about twice as far away
SMALLEST_SHARE = 0.6  # of the driver's size; a rear passenger is smaller
TAKEOVER = 1.15  # a rival's claim must be this much stronger, so that two equals do not swap
SIDE_OVERLAP = 0.1  # how far past the middle the driver's side extends, in picture widths
PROVEN_S = 2.0
FOLLOW_S = 10.0
# A seat is remembered this many times as long as it was held, so a brief mistake cannot lock the driver out.
MEMORY_RATIO = 40
LONGEST_MEMORY_S = 600.0


@dataclass
class _Spot:
    place: Place
    taken_at: float
    held_s: float = 0.0

    def holds(self, place: Place) -> bool:
        return (
            abs(self.place.to_local(place.centre)) < REACH and place.size > SMALLEST_SHARE * self.place.size
        )

    def remembered(self, t: float) -> bool:
        return t - self.taken_at <= min(MEMORY_RATIO * self.held_s, LONGEST_MEMORY_S)

    def follow(self, place: Place, t: float) -> None:
        """A driver who leans away is followed, but moves the seat only slowly."""
        elapsed = min(t - self.taken_at, 0.5)
        share, (centre, _), size = elapsed / FOLLOW_S, self.place, self.place.size
        self.place = Place(centre + share * (place.centre - centre), size + share * (place.size - size))
        self.taken_at, self.held_s = t, self.held_s + elapsed


class Seat:
    """The driver is the nearest and most central face, and after that whoever sits in the same place."""

    def __init__(self, settings: VisionSettings, quarter_turns: int) -> None:
        self._settings = settings
        self._quarter_turns = quarter_turns
        self._spots: list[_Spot] = []  # the last is in use; any others are kept until it has proved itself

    def claim(self, place: Place, picture: Array, t: float) -> float:
        """How strong this face's claim to be the driver is; 0 for none."""
        if place.size < self._settings.smallest_face * math.sqrt(picture.shape[0] * picture.shape[1]):
            return 0
        wrong_way = {"left": 1, "right": -1, "auto": 0}[self._settings.driver_side]
        if wrong_way * self._across(place, picture) > SIDE_OVERLAP:
            return 0
        prominence = self._prominence(place, picture)
        spots = [spot for spot in self._spots if spot.remembered(t)]
        if any(spot.holds(place) for spot in spots):
            return prominence * TAKEOVER
        outranks = all(prominence > TAKEOVER * self._prominence(spot.place, picture) for spot in spots)
        return prominence if outranks else 0

    def take(self, place: Place, t: float, followed: bool) -> None:
        if not followed:
            spots = [spot for spot in self._spots if spot.remembered(t)]
            own = next((spot for spot in spots if spot.holds(place)), None) or _Spot(place, t)
            self._spots = [*(spot for spot in spots if spot is not own), own]
        self._spots[-1].follow(place, t)
        if self._spots[-1].held_s > PROVEN_S:
            del self._spots[:-1]

    def _across(self, place: Place, picture: Array) -> float:
        """From -0.5 at the upright picture's left edge to 0.5 at its right."""
        return upright_offset(place.centre, picture, self._quarter_turns).real

    def _prominence(self, place: Place, picture: Array) -> float:
        return place.size * (1 - abs(self._across(place, picture)))
