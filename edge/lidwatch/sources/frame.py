"""What every source delivers."""

from dataclasses import dataclass
from typing import Literal

from lidwatch.arrays import Array

Sensor = Literal["thermal", "camera"]

LEPTON_FPS = 8.7
LONGEST_STEP_S = 0.4  # between frames; across a longer one, a 1 s closure cannot be timed
LONGEST_FREEZE_S = 3.5  # a shutter calibration can hold the picture for three

FROZEN = "the sensor repeats one picture; check its cable and power"
TOO_SLOW = "frames come too slowly to time a closure; the Pi may be hot or short of power (`lidwatch doctor`)"


@dataclass(frozen=True, slots=True)
class Frame:
    """Thermal pixels are H x W, in any unit that rises with heat. Camera pixels are 8-bit grey or BGR."""

    pixels: Array
    t: float
    sensor: Sensor


@dataclass(frozen=True, slots=True)
class Gap:
    """Sent in place of a frame while a sensor gives none, so that time goes on for the alerts."""

    t: float
    trouble: str  # one word
    advice: str


def is_low_resolution(frame: Frame) -> bool:
    """A Lepton 2, on which the lashes that show a closure are lost."""
    return frame.sensor == "thermal" and max(frame.pixels.shape) <= 80
