"""What a frame's telemetry says about using it."""

import logging

from lidwatch.arrays import Array
from lidwatch.errors import SensorError
from lidwatch.sources.lepton.telemetry import Telemetry

log = logging.getLogger(__name__)


class Freshness:
    def __init__(self) -> None:
        self._counter: int | None = None
        self._warned = False

    def usable(self, pixels: Array, telemetry: Telemetry | None) -> Array | None:
        """None for a repeat, and for the frozen frames of a shutter calibration. Raises SensorError."""
        if telemetry is None:
            return pixels
        if telemetry.overheated:
            raise SensorError(
                "overheated", f"the Lepton is at {telemetry.sensor_celsius:.0f} C and shutting down; shade it"
            )
        if telemetry.shutter_locked and not self._warned:
            self._warned = True
            log.warning(
                "at %.0f C the Lepton cannot calibrate; its picture will coarsen", telemetry.sensor_celsius
            )
        repeated, self._counter = telemetry.frame_counter == self._counter, telemetry.frame_counter
        return None if repeated or telemetry.calibrating else telemetry.in_centikelvin(pixels)
