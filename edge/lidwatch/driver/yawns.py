"""Tells a yawn from talk."""

import math
from collections import deque

from lidwatch.config import DrowsySettings
from lidwatch.vision.parts import Face

GAPING, SHUTTING, PARTED = 0.42, 0.22, 0.1  # the gap between the lips, in eye distances
SHORTEST_S = 1.2
LONGEST_S = 6.0  # a jaw that hangs for longer may be a sleeper's
COVERED_S = 3.0  # a hand that stays for longer may be propping up a sleeper
SQUEEZED = 0.6  # closure
PAUSE_S = 0.4


class Yawns:
    def __init__(self, settings: DrowsySettings) -> None:
        self._window_s = settings.yawn_window_s
        self._times = deque([-math.inf] * settings.yawns, maxlen=settings.yawns)
        self._began = self._last_gaped = self._parted_at = -math.inf
        self.yawning = False
        self.squeezes_eyes = False
        self.frequent = False

    def advance(self, t: float, face: Face | None = None, closure: float | None = None) -> None:
        gaping = t - self._last_gaped <= PAUSE_S
        if face and self._gapes(t, face, gaping, squeezed=(closure or 0) > SQUEEZED):
            if not gaping:
                self._began = t
            self._last_gaped, gaping = t, True
        self.squeezes_eyes = gaping and t - self._began < LONGEST_S
        yawning = gaping and self._last_gaped - self._began >= SHORTEST_S
        if yawning and not self.yawning:
            self._times.append(t)
        self.yawning = yawning
        self.frequent = t - self._times[0] <= self._window_s

    def _gapes(self, t: float, face: Face, already: bool, squeezed: bool) -> bool:
        if face.mouth_covered:
            # The lips must have parted, or a mask would excuse any closure. A cup leaves the eyes open.
            return t - self._parted_at < COVERED_S and (already or squeezed)
        if face.mouth_opening > PARTED:
            self._parted_at = t
        elif t - self._parted_at > PAUSE_S:
            self._parted_at = -math.inf
        return face.mouth_opening > (SHUTTING if already else GAPING)
