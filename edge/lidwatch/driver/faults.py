"""Decides when trouble with the sensor has lasted long enough to be a fault."""

from lidwatch.config import FaultSettings
from lidwatch.driver.timeline import LONGEST_STEP_S, reached

RECOVERED_S = 1.0


class FaultWatch:
    def __init__(self, settings: FaultSettings) -> None:
        self._after_s = settings.after_s
        self._bad_s = self._good_s = 0.0
        self.cause: str | None = None

    def advance(self, elapsed: float, trouble: str | None) -> None:
        if trouble is None and elapsed > LONGEST_STEP_S:
            # One long gap is a hiccup, or a cut in a recording; it takes several to be too slow.
            trouble, elapsed = "too_slow", min(elapsed, self._after_s / 2)
        if trouble:
            self._bad_s, self._good_s = self._bad_s + elapsed, 0.0
            if reached(self._bad_s, self._after_s):
                self.cause = trouble
        else:
            self._good_s += elapsed
            if reached(self._good_s, RECOVERED_S):
                self._bad_s, self.cause = 0.0, None
