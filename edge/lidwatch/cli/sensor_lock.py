"""One program at a time reads the sensor: a second reader of the SPI bus would blind the monitor."""

import fcntl
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lidwatch.errors import LidwatchError
from lidwatch.places import make_state

log = logging.getLogger(__name__)


class SensorHeld(LidwatchError):
    def __init__(self) -> None:
        super().__init__(
            "another lidwatch holds the sensor. Stop it first (Ctrl-C in its terminal, or "
            "`sudo systemctl stop lidwatch` if it is a service), and start it again afterwards"
        )


@contextmanager
def sensor_lock(state: Path) -> Iterator[None]:
    """Locks the state folder itself, which works for any user who can read it, and on a read-only disk."""
    try:
        make_state(state)
        folder = os.open(state, os.O_RDONLY)
    except OSError as error:
        log.warning("%s: %s; going on without a lock on the sensor", state, error.strerror)
        folder = None
    try:
        if folder is not None:
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SensorHeld from None
        yield
    finally:
        if folder is not None:
            os.close(folder)
