"""One log line for each change that the owner should know of."""

import logging

from lidwatch.driver.status import MISHAPS, Duty
from lidwatch.monitor import Report
from lidwatch.sources.frame import TOO_SLOW, Gap, is_low_resolution

DUTY_LINES = {"watching": "watching again", "parked": "parked: no alarms", "resting": "rest break: no alarms"}

log = logging.getLogger(__name__)


class Notices:
    def __init__(self) -> None:
        self._gap: Gap | None = None
        self._fault: str | None = None
        self._duty: Duty = "watching"
        self._told_of_resolution = False

    def __call__(self, report: Report) -> None:
        status = report.status
        self._gap = report.gap or self._gap
        fault = None if status.fault in MISHAPS else status.fault  # a mishap is logged where it is met
        if fault and not self._fault:
            advice = self._gap.advice if self._gap and self._gap.trouble == fault else TOO_SLOW
            log.error("fault (%s): %s", fault, advice)
        elif self._fault and not fault:
            log.info("the fault is over")
        if status.duty != self._duty:
            log.info("%s", DUTY_LINES[status.duty])
        self._fault, self._duty = fault, status.duty
        if report.frame and not self._told_of_resolution and is_low_resolution(report.frame):
            self._told_of_resolution = True
            log.warning("at 80x60, eye closure cannot be judged: only head drops and yawns will warn")
