"""Tells where one trip gives way to the next."""

from lidwatch.driver.status import Duty
from lidwatch.vision.observation import Observation

UNDER_WAY_S = 1.0  # a face that a passer-by shows for a moment is no driver


class Trips:
    def __init__(self, gap_s: float) -> None:
        self._gap_s = gap_s
        self._idle_s = self._driven_s = 0.0

    @property
    def between(self) -> bool:
        return self._idle_s >= self._gap_s

    def advance(self, elapsed: float, duty: Duty, observation: Observation) -> bool:
        """Says whether a new trip starts. A sensor that gives no frames tells nothing either way."""
        if duty == "watching" and observation.face:
            self._driven_s += elapsed
            if self._driven_s >= UNDER_WAY_S:
                starts, self._idle_s = self.between, 0.0
                return starts
        elif duty != "watching" or observation.unseen:
            self._idle_s, self._driven_s = self._idle_s + elapsed, 0.0
        return False
