"""Decides when an alert is heard. Sleep alerts sound throughout; the others would be unplugged if they did."""

import math
from collections.abc import Mapping

from lidwatch.config import Config
from lidwatch.driver.status import SLEEP_ALERTS, Alert

NOTICE_S = 2.0


class Announcer:
    def __init__(self, config: Config) -> None:
        self._repeat_s = {"fault": config.fault.repeat_s, "drowsy": config.drowsy.repeat_s, "blind": config.blind.repeat_s}
        self._heard_at: dict[tuple[Alert, str], float] = {}
        self._good_sight_s = 0.0
        self._notice: Alert = "none"
        self._notice_ends = -math.inf

    def sound(self, t: float, active: Mapping[Alert, str], seen_s: float) -> Alert:
        """`active` holds each alert's cause, the highest alert first."""
        self._good_sight_s = 0 if "blind" in active else self._good_sight_s + seen_s
        if self._good_sight_s >= self._repeat_s["blind"]:
            self._heard_at = {notice: at for notice, at in self._heard_at.items() if notice[0] != "blind"}

        for alert, cause in active.items():
            if alert in SLEEP_ALERTS:
                self._notice_ends = -math.inf
                return alert
            notice = (alert, cause if alert == "blind" else "")
            if t >= self._notice_ends and self._due(notice, t):
                self._heard_at[notice] = t
                self._notice, self._notice_ends = alert, t + NOTICE_S
        return self._notice if t < self._notice_ends else "none"

    def _due(self, notice: tuple[Alert, str], t: float) -> bool:
        if notice not in self._heard_at:
            return True
        alert, cause = notice
        reminds = alert != "blind" or cause == "no_face"
        return reminds and t - self._heard_at[notice] >= self._repeat_s[alert]
