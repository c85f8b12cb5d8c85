"""Times one closure of the eyes, and raises the sleep alerts."""

from lidwatch.config import ClosureSettings
from lidwatch.driver.status import Alert, EyeState
from lidwatch.driver.timeline import Stretch, reached

FLICKER_S = 0.13  # one Lepton frame; eyes open for less than this are still in the same closure


class ClosureTimer:
    def __init__(self, settings: ClosureSettings) -> None:
        self._settings = settings
        self._reset()

    def _reset(self) -> None:
        self.alert: Alert = "none"
        self._shut_s = 0.0  # seen to be shut
        self._lost_s = 0.0  # out of sight while the alert sounded
        self._open_s = self._unknown_s = 0.0  # since the last closed frame
        self._counted_s = 0.0

    def advance(self, stretch: Stretch, now: EyeState) -> float:
        """Returns the time that PERCLOS gains: none in a blink, and all of a closure once it is no blink."""
        settings = self._settings
        self._shut_s += stretch.closed_s
        self._open_s += stretch.open_s
        self._unknown_s += stretch.unknown_s
        gained = self._shut_s - self._counted_s if reached(self._shut_s, settings.blink_s) else 0.0
        self._counted_s += gained

        if self.alert == "none":
            over = self._open_s > FLICKER_S or self._unknown_s > settings.gap_s + 1e-6
        else:
            # A driver who slumps out of view is the worst case, so the alert goes on rising.
            self._lost_s += stretch.unknown_s
            over = reached(self._open_s, settings.wake_s) or (
                self._unknown_s > settings.slump_s and now != "closed"
            )
        if over:
            self._reset()
        if now == "closed":
            self._open_s = self._unknown_s = 0.0
        if now == "closed" or self.alert != "none":
            self.alert = self._level(self._shut_s + self._lost_s)
        return gained

    def _level(self, seconds: float) -> Alert:
        if reached(seconds, self._settings.unresponsive_s):
            return "unresponsive"
        if reached(seconds, self._settings.sleep_s):
            return "sleep"
        return "microsleep" if reached(seconds, self._settings.microsleep_s) else "none"
