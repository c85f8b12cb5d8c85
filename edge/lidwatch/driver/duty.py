"""Whether the driver needs watching at all: not in a parked car, nor on a rest break."""

import math
from typing import Literal, NamedTuple

from lidwatch.config import Config
from lidwatch.driver.status import Duty, Mishap

Press = Literal["tap", "hold"]
PARKED_AFTER_S = 1.0  # one slow fix in a moving car is not a stop


class Controls(NamedTuple):
    press: Press | None = None
    speed_kmh: float | None = None  # None without a GPS fix
    mishap: Mishap | None = None


class DutyWatch:
    def __init__(self, config: Config) -> None:
        self._gps, self._rest_s = config.gps, config.controls.rest_s
        self._still_since = math.inf
        self._fix_at = -math.inf
        self._rest_ends = -math.inf
        self._parked = False

    def advance(self, t: float, controls: Controls) -> Duty:
        speed = controls.speed_kmh
        moving = speed is not None and speed > self._gps.moving_kmh
        still = speed is not None and speed < self._gps.parked_kmh
        self._still_since = min(self._still_since, t) if still else math.inf
        if speed is not None:
            self._fix_at = t
        if t - self._still_since >= PARKED_AFTER_S:
            self._parked = True
        elif moving or t - self._fix_at > self._gps.lost_fix_s:
            self._parked = False

        if moving or (controls.press and t < self._rest_ends):
            self._rest_ends = -math.inf
        elif controls.press == "hold":
            self._rest_ends = t + self._rest_s
        return "resting" if t < self._rest_ends else "parked" if self._parked else "watching"
