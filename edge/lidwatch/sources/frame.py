"""What every source delivers."""

from dataclasses import dataclass
from typing import Literal

from lidwatch.arrays import Array

Sensor = Literal["thermal", "camera"]

LEPTON_FPS = 8.7


@dataclass(frozen=True, slots=True)
class Frame:
    """Thermal pixels are H x W, in any unit that rises with heat. Camera pixels are 8-bit grey or BGR."""

    pixels: Array
    t: float
    sensor: Sensor


@dataclass(frozen=True, slots=True)
class Gap:
    """Sent in place of a frame while a live sensor gives none, so that time goes on for the alerts."""

    t: float
    trouble: str
