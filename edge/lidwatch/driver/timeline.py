"""Turns frames, which are instants, into stretches of time."""

from typing import NamedTuple

from lidwatch.driver.status import EyeState
from lidwatch.sources.frame import LONGEST_STEP_S

HOLD_S = 0.2  # how long one frame speaks for when the next does not confirm it


class Stretch(NamedTuple):
    """The time between two frames."""

    open_s: float = 0.0
    closed_s: float = 0.0
    unknown_s: float = 0.0

    @property
    def seen_s(self) -> float:
        return self.open_s + self.closed_s


def stretch_between(before: EyeState, after: EyeState, elapsed: float) -> Stretch:
    """A frame holds until the next. Dropped frames are unknown, so a blink before a gap stays a blink."""
    held = elapsed if before == after and elapsed <= LONGEST_STEP_S else min(elapsed, HOLD_S)
    if before == "open":
        return Stretch(open_s=held, unknown_s=elapsed - held)
    if before == "closed":
        return Stretch(closed_s=held, unknown_s=elapsed - held)
    return Stretch(unknown_s=elapsed)


def reached(seconds: float, limit: float) -> bool:
    """Thirty steps of a thirtieth add up to a hair under one."""
    return seconds >= limit - 1e-6
