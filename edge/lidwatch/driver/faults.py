"""Decides when trouble with the sensor has lasted long enough to be a fault."""

from lidwatch.config import FaultSettings
from lidwatch.driver.status import Mishap, Sound
from lidwatch.driver.timeline import reached
from lidwatch.sources.frame import LONGEST_STEP_S

RECOVERED_S = 1.0


class FaultWatch:
    def __init__(self, settings: FaultSettings) -> None:
        self._after_s = settings.after_s
        self._bad_s = self._good_s = 0.0
        self._trouble: str | None = None
        self._lasting: str | None = None
        self._mishap: Mishap | None = None
        self._sounding = False

    @property
    def cause(self) -> str | None:
        return self._lasting or self._mishap

    def flag(self, mishap: Mishap | None) -> None:
        self._mishap = mishap or self._mishap

    def note(self, sound: Sound) -> None:
        """A mishap is over once the fault's sound has been played."""
        if self._sounding and sound != "fault":
            self._mishap = None
        self._sounding = sound == "fault"

    def advance(self, elapsed: float, trouble: str | None) -> None:
        # The time from a gap to the next frame was spent waiting, too.
        trouble, self._trouble = trouble or self._trouble, trouble
        if trouble is None and elapsed > LONGEST_STEP_S:
            # One long step is a hiccup, or a cut in a recording; it takes several to be too slow.
            trouble, elapsed = "too_slow", min(elapsed, self._after_s / 2)
        if trouble:
            self._bad_s, self._good_s = self._bad_s + elapsed, 0.0
            if reached(self._bad_s, self._after_s):
                self._lasting = self._lasting or trouble
        else:
            self._good_s += elapsed
            if reached(self._good_s, RECOVERED_S):
                self._bad_s, self._lasting = 0.0, None
