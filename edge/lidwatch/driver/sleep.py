"""The sleep alerts, from shut eyes or a dropped head."""

import math

from lidwatch.config import ClosureSettings
from lidwatch.driver.closure import ClosureTimer
from lidwatch.driver.head import Attitude
from lidwatch.driver.status import SLEEP_ALERTS, Alert, EyeState
from lidwatch.driver.timeline import stretch_between

STILL_ASLEEP = 0.7  # closure; lids that part no further than this do not end an alarm
GLANCE_S = 2.0  # how long a look down and aside may explain lowered lids; a sleeper's head lolls that way too
SWING_S = 0.4  # a head that sweeps from side to side passes through the middle


class SleepWatch:
    def __init__(self, settings: ClosureSettings) -> None:
        self._eyes, self._head = ClosureTimer(settings), ClosureTimer(settings)
        self._eyes_before: EyeState = "unknown"
        self._head_before: EyeState = "unknown"
        self._glance_s, self._since_glance_s = 0.0, math.inf
        self.alert: Alert = "none"
        self.cause: str | None = None

    def advance(
        self,
        elapsed: float,
        eyes: EyeState,
        closure: float | None,
        attitude: Attitude,
        in_view: bool,
        yawn: bool,
    ) -> tuple[float, float]:
        """Returns the seen time and the shut time that PERCLOS gains."""
        aside = attitude == "down_aside"
        self._glance_s = self._glance_s + elapsed if aside else 0.0
        self._since_glance_s = 0.0 if aside and self._glance_s < GLANCE_S else self._since_glance_s + elapsed
        explained = yawn or self._since_glance_s < SWING_S
        if eyes == "closed" and explained and self.alert == "none":
            eyes = "unknown"
        if self._eyes.alert != "none" and (closure or 0) >= STILL_ASLEEP:
            eyes = "closed"
        stretch = stretch_between(self._eyes_before, eyes, elapsed)
        shut_s = self._eyes.advance(stretch, eyes)

        # A dropped head is timed as if it were a shut eye. Eyes seen open say that it is only a look down.
        head: EyeState = "open" if in_view else "unknown"
        if attitude == "dropped" and eyes != "open" and not explained:
            head = "closed"
        self._head.advance(stretch_between(self._head_before, head, elapsed), head)
        self._eyes_before, self._head_before = eyes, head

        self.alert = next(
            (alert for alert in SLEEP_ALERTS if alert in (self._eyes.alert, self._head.alert)), "none"
        )
        if self.alert == "none":
            self.cause = None
        elif self._head.alert != "none":
            self.cause = "head_drop"
        else:
            self.cause = "out_of_view" if eyes == "unknown" else "eyes_closed"
        return stretch.seen_s, shut_s
