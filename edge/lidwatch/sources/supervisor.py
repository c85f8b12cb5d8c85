"""Keeps a live sensor going: whatever goes wrong is reported as a gap, and the sensor is opened again."""

import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Protocol

from lidwatch.errors import SensorError
from lidwatch.sources.frame import FROZEN, LONGEST_FREEZE_S, Frame, Gap
from lidwatch.sources.repeats import Repeats
from lidwatch.sources.system import Clock

RETRY_S = 1.0

log = logging.getLogger(__name__)


class Device(Protocol):
    name: str

    def read(self) -> Frame:
        """Blocks until the next frame, stamped by the monotonic clock. Raises SensorError."""

    def close(self) -> None: ...


Opener = Callable[[], Device]


def supervise(open_device: Opener, clock: Clock) -> Generator[Frame | Gap, None, None]:
    watching = None
    repeats = Repeats()
    first_failure: SensorError | None = None  # it is the cause; the later ones follow from it
    while True:
        try:
            with closing(open_device()) as device:
                if device.name != watching:
                    watching = device.name
                    log.info("watching through %s", watching)
                for frame in _new_frames(device, repeats):
                    first_failure = None
                    yield frame
        except SensorError as error:
            first_failure = first_failure or error
        except Exception as error:  # a library's surprise must not end the retries
            first_failure = first_failure or SensorError(
                "driver_error", f"the sensor's driver failed: {error!r}"
            )
        assert first_failure
        yield Gap(clock.monotonic(), first_failure.cause, str(first_failure))
        clock.sleep(RETRY_S)


def _new_frames(device: Device, repeats: Repeats) -> Iterator[Frame]:
    while True:
        frame = device.read()
        frozen_s = repeats.frozen_for(frame)
        if frozen_s is None:
            yield frame
        elif frozen_s > LONGEST_FREEZE_S:
            raise SensorError("frozen", FROZEN)
