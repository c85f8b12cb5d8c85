"""Says when a file may have been taken for the wrong sensor's."""

import logging

from lidwatch.monitor import Report
from lidwatch.sources.frame import Frame, Sensor
from lidwatch.sources.pixels import fits_either_sensor

log = logging.getLogger(__name__)


class SensorDoubt:
    def __init__(self, given: Sensor | None) -> None:
        self._given = given
        self._frame: Frame | None = None
        self._frames = self._faces = 0

    def __call__(self, report: Report) -> None:
        self._frame = report.frame or self._frame
        self._frames += 1
        self._faces += report.observation.face is not None

    def voice(self, name: str) -> None:
        if self._given or 2 * self._faces >= self._frames:
            return
        if self._frame and fits_either_sensor(self._frame):
            other = "camera" if self._frame.sensor == "thermal" else "thermal"
            found = "a face is seldom found" if self._faces else "no face is found"
            log.warning(
                "%s: read as %s, %s; if it is %s, say --sensor %s",
                name,
                self._frame.sensor,
                found,
                other,
                other,
            )
