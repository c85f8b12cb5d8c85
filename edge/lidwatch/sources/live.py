"""Reads a live sensor on a thread of its own, and keeps trying when it fails."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Protocol, Self

import numpy as np

from lidwatch.errors import SensorError
from lidwatch.sources.frame import Frame, Gap

TICK_S = 0.25
STALLED_S = 3.0  # a shutter calibration can freeze the picture for this long
RETRY_S = 1.0

log = logging.getLogger(__name__)


class Device(Protocol):
    def read(self) -> Frame:
        """Blocks until the next frame, stamped with `time.monotonic()`. Raises SensorError."""

    def close(self) -> None: ...


class LiveSource:
    """Yields the newest frame, or a gap while there is none. A driver that hangs cannot hang the loop."""

    def __init__(self, open_device: Callable[[], Device]) -> None:
        self._open_device = open_device
        self._arrived = threading.Condition()
        self._newest: Frame | None = None
        self._failure: SensorError | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_reading, name="sensor", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(RETRY_S)

    def __iter__(self) -> Iterator[Frame | Gap]:
        last_frame_at = time.monotonic()
        announced: set[str] = set()
        while True:
            with self._arrived:
                self._arrived.wait_for(lambda: self._newest is not None, TICK_S)
                frame, self._newest, failure = self._newest, None, self._failure
            now = time.monotonic()
            if frame:
                if announced:
                    log.info("the sensor is giving frames again")
                    announced.clear()
                last_frame_at = now
                yield frame
                continue
            if failure is None and now - last_frame_at > STALLED_S:
                failure = SensorError("no_frames", "the sensor gives no frames; check its cable and power")
            if failure and failure.cause not in announced:
                announced.add(failure.cause)
                log.error("%s", failure)
            yield Gap(now, failure.cause if failure else "too_slow")

    def _keep_reading(self) -> None:
        while not self._stopping.is_set():
            try:
                with closing(self._open_device()) as device:
                    self._read_from(device)
            except SensorError as failure:
                self._failure = failure
            except Exception as error:  # a dead reader would be a fault that never recovers
                self._failure = SensorError("driver_error", f"the sensor's driver failed: {error!r}")
            self._stopping.wait(RETRY_S)

    def _read_from(self, device: Device) -> None:
        last: Frame | None = None
        while not self._stopping.is_set():
            frame = device.read()
            # Noise makes every real frame differ, unless it is all black or all white.
            if last and np.array_equal(frame.pixels[::7], last.pixels[::7]) and np.ptp(frame.pixels[::7]):
                if frame.t - last.t > STALLED_S:
                    raise SensorError("frozen", "the sensor repeats one picture; check its cable and power")
                continue
            last = frame
            with self._arrived:
                self._newest, self._failure = frame, None
                self._arrived.notify()
