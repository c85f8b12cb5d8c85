"""Searches a thermal frame with the visual words, trying other readings of it when the plain one fails."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Upright
from lidwatch.vision.parts import Check, Face
from lidwatch.vision.thermal.clusters import pair_up
from lidwatch.vision.thermal.vhdr import stretch
from lidwatch.vision.thermal.words import WordFinder


class Reading(NamedTuple):
    quarter_turns: int = 0
    skip_hottest: bool = False
    long_side: int = 160  # the words know faces at a Lepton 3's size


READINGS = (
    Reading(),
    Reading(skip_hottest=True),
    Reading(long_side=88),  # a face close to the sensor
    Reading(1),
    Reading(3),
    Reading(1, skip_hottest=True),
    Reading(3, skip_hottest=True),
)


class ThermalSearch:
    def __init__(self, words: WordFinder, quarter_turns: int) -> None:
        self._words, self._quarter_turns = words, quarter_turns
        self._last_good = READINGS[0]
        self._misses: int | None = None

    def _readings(self) -> Sequence[Reading]:
        """All of them at first, as a still has no second frame. After that, one in each search."""
        if self._misses is None:
            return READINGS
        others = [reading for reading in READINGS if reading != self._last_good]
        return [others[self._misses // 2 % len(others)] if self._misses % 2 else self._last_good]

    def search(self, picture: Array, check: Check) -> Face | None:
        for reading in self._readings():
            upright = Upright(
                _resized(picture, reading.long_side),
                (self._quarter_turns + reading.quarter_turns) % 4,
                picture,
            )
            clusters = self._words.find(stretch(upright.picture, reading.skip_hottest))
            if face := check([upright.in_frame(guess) for guess in pair_up(clusters)]):
                self._last_good, self._misses = reading, 0
                return face
        self._misses = (self._misses or 0) + 1
        return None


def _resized(heat: Array, long_side: int) -> Array:
    scale = long_side / max(heat.shape)
    if scale == 1:
        return heat
    size = (max(round(heat.shape[1] * scale), 4), max(round(heat.shape[0] * scale), 4))
    return cv2.resize(heat, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
