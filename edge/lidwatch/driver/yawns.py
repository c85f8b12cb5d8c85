"""Tells a yawn from talk."""

import math
from collections import deque

from lidwatch.config import DrowsySettings

GAPING, SHUTTING = 0.42, 0.22  # the gap between the lips, in eye distances
SHORTEST_S = 1.2
LONGEST_S = 6.0  # a jaw that hangs for longer may be a sleeper's
PAUSE_S = 0.4


class Yawns:
    def __init__(self, settings: DrowsySettings) -> None:
        self._window_s = settings.yawn_window_s
        self._times = deque([-math.inf] * settings.yawns, maxlen=settings.yawns)
        self._began = self._last_gaped = -math.inf
        self.yawning = False
        self.squeezes_eyes = False
        self.frequent = False

    def advance(self, t: float, mouth_opening: float | None) -> None:
        gaping = t - self._last_gaped <= PAUSE_S
        if mouth_opening is not None and mouth_opening > (SHUTTING if gaping else GAPING):
            if not gaping:
                self._began = t
            self._last_gaped, gaping = t, True
        self.squeezes_eyes = gaping and t - self._began < LONGEST_S
        yawning = gaping and self._last_gaped - self._began >= SHORTEST_S
        if yawning and not self.yawning:
            self._times.append(t)
        self.yawning = yawning
        self.frequent = t - self._times[0] <= self._window_s
