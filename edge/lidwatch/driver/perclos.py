"""PERCLOS, and the drowsy alert that rests on it."""

from collections import deque

from lidwatch.config import DrowsySettings
from lidwatch.driver.timeline import reached

RELEASE_SHARE = 2 / 3


class Drowsiness:
    def __init__(self, settings: DrowsySettings) -> None:
        self._settings = settings
        self._window: deque[tuple[float, float, float]] = deque()
        self._seen_s = self._shut_s = 0.0
        self.perclos: float | None = None
        self.cause: str | None = None

    def advance(self, t: float, seen_s: float, shut_s: float, yawned: bool) -> None:
        settings = self._settings
        if seen_s:
            self._window.append((t, seen_s, shut_s))
            self._seen_s += seen_s
            self._shut_s += shut_s
        while self._window and self._window[0][0] <= t - settings.window_s:
            _, old_seen_s, old_shut_s = self._window.popleft()
            self._seen_s -= old_seen_s
            self._shut_s -= old_shut_s
        if not reached(self._seen_s, settings.seen_s):
            # Behind thermal glasses, or at 80x60, yawns are all that there is to go by.
            self.perclos, self.cause = None, "yawns" if yawned else None
            return
        self.perclos = min(max(self._shut_s / self._seen_s, 0.0), 1.0)
        level = min(settings.perclos, settings.perclos_after_yawns) if yawned else settings.perclos
        if self.perclos > level:
            self.cause = "perclos" if self.perclos > settings.perclos else "yawns"
        elif self.perclos < RELEASE_SHARE * level:
            self.cause = None
