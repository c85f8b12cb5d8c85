"""One long look away from the road, or many short ones."""

from collections import deque

from lidwatch.config import DistractedSettings
from lidwatch.driver.timeline import reached

BACK_S = 0.3  # a shorter look at the road resets nothing


class Distraction:
    def __init__(self, settings: DistractedSettings) -> None:
        self._settings = settings
        self._glances: deque[tuple[float, float]] = deque()
        self._total_s = self._away_s = self._back_s = 0.0
        self.cause: str | None = None

    def advance(self, t: float, elapsed: float, away: bool) -> None:
        settings = self._settings
        while self._glances and self._glances[0][0] <= t - settings.window_s:
            self._total_s -= self._glances.popleft()[1]
        if not away:
            self._back_s += elapsed
            if reached(self._back_s, BACK_S):
                self._away_s, self.cause = 0.0, None
            return
        self._glances.append((t, elapsed))
        self._total_s += elapsed
        self._away_s, self._back_s = self._away_s + elapsed, 0.0
        if reached(self._away_s, settings.glance_s):
            self.cause = "long_glance"
        elif reached(self._total_s, settings.total_s):
            self.cause = "many_glances"
