"""Decides when an alert is heard. Sleep alerts sound throughout; the others only briefly."""

import math
from collections.abc import Mapping

from lidwatch.config import Config
from lidwatch.driver.status import MISHAPS, SLEEP_ALERTS, Alert, Chirp, Duty, Sound

NOTICE_S = 2.0
CHIRP_S = 0.8
DISTRACTED_REPEAT_S = 4.0


class Announcer:
    def __init__(self, config: Config) -> None:
        self._repeat_s = {
            "fault": config.fault.repeat_s,
            "distracted": DISTRACTED_REPEAT_S,
            "drowsy": config.drowsy.repeat_s,
            "blind": config.blind.repeat_s,
        }
        self._heard_at: dict[tuple[Alert, str], float] = {}
        self._good_sight_s = 0.0
        self._chirps: list[Chirp] = ["started"]
        self._found = self._resting = False
        self._playing: Sound = "none"
        self._ends = -math.inf

    def note(self, duty: Duty, seen_s: float, blind: bool) -> None:
        if seen_s and not self._found:
            self._found = True
            self._chirps.append("found")
        if self._resting != (duty == "resting"):
            self._resting = not self._resting
            self._chirps.append("resting" if self._resting else "resumed")
        self._good_sight_s = 0 if blind else self._good_sight_s + seen_s
        if self._good_sight_s >= self._repeat_s["blind"]:
            self._heard_at = {notice: at for notice, at in self._heard_at.items() if notice[0] != "blind"}

    def hush(self) -> None:
        self._ends = -math.inf

    def sound(self, t: float, audible: Mapping[Alert, str]) -> Sound:
        """`audible` holds each alert's cause, the highest alert first."""
        for alert, cause in audible.items():
            if alert in SLEEP_ALERTS:
                self.hush()
                self._chirps.clear()
                return alert
            notice = (alert, cause if alert == "blind" or cause in MISHAPS else "")
            if t >= self._ends and self._due(notice, t):
                self._heard_at[notice] = t
                self._playing, self._ends = alert, t + NOTICE_S
        if t >= self._ends and self._chirps:
            self._playing, self._ends = self._chirps.pop(0), t + CHIRP_S
        return self._playing if t < self._ends else "none"

    def _due(self, notice: tuple[Alert, str], t: float) -> bool:
        if notice not in self._heard_at:
            return True
        alert, cause = notice
        reminds = alert != "blind" or cause == "no_face"
        return reminds and t - self._heard_at[notice] >= self._repeat_s[alert]
