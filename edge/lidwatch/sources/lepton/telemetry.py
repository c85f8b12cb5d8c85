"""The Lepton's telemetry rows, which come with a frame over SPI and over USB."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lidwatch.arrays import Array

ROW_WORDS = 80
WORDS = 3 * ROW_WORDS
ROW_C = 2 * ROW_WORDS
FFC_IN_PROGRESS = 2


@dataclass(frozen=True, slots=True)
class Telemetry:
    uptime_ms: int  # wraps after 49.7 days
    frame_counter: int
    calibrating: bool
    agc: bool
    shutter_locked: bool
    overheated: bool
    sensor_celsius: float
    tenths_of_kelvin: bool

    @classmethod
    def parse(cls, words: Array) -> Self:
        """`words` are rows A, B and C. A 32-bit value has its low word first."""
        row_a = words[:ROW_WORDS].tolist()
        status = row_a[3] | row_a[4] << 16
        return cls(
            uptime_ms=row_a[1] | row_a[2] << 16,
            frame_counter=row_a[20] | row_a[21] << 16,
            calibrating=status >> 4 & 3 == FFC_IN_PROGRESS,
            agc=bool(status >> 12 & 1),
            shutter_locked=bool(status >> 15 & 1),
            overheated=bool(status >> 20 & 1),
            sensor_celsius=row_a[24] / 100 - 273.15,
            tenths_of_kelvin=bool(words[ROW_C + 48] == 1 and words[ROW_C + 49] == 0),
        )

    def in_centikelvin(self, pixels: Array) -> Array:
        """Counts and AGC levels have no temperature, and stay as they are."""
        if self.agc or not self.tenths_of_kelvin:
            return pixels
        return np.asarray(np.minimum(pixels, 6553) * 10, np.uint16)


def looks_like_row_a(row: Array) -> int:
    """Higher is likelier. Nothing says where the telemetry sits, but a picture is smooth and row A is not."""
    return int(np.abs(np.diff(row[:32].astype(np.int32))).sum())
