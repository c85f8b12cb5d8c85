"""Which boot this is, how long ago it was, and how far the wall clock can be believed."""

import sys
import time
import uuid
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
SYNCHRONISED = Path("/run/systemd/timesync/synchronized")


class Boot(NamedTuple):
    name: str
    epoch: float  # Unix time at the boot, by today's clock
    certain: bool
    utc_offset: int


def uptime() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME) if sys.platform == "linux" else time.monotonic()


class BootClock:
    def __init__(
        self, timezone: str | None, satellite_time: Callable[[], float | None] = lambda: None
    ) -> None:
        self._name = BOOT_ID.read_text().strip() if BOOT_ID.exists() else str(uuid.uuid4())
        self._zone = ZoneInfo(timezone) if timezone else None
        self._satellite_time = satellite_time

    def __call__(self) -> Boot:
        # The flag is read first: the clock may be stepped between the two.
        synchronised = SYNCHRONISED.exists()
        true_time = time.time() if synchronised else self._satellite_time()
        now = true_time or time.time()
        offset = datetime.fromtimestamp(now).astimezone(self._zone).utcoffset()
        return Boot(
            self._name, now - uptime(), true_time is not None, int(offset.total_seconds() if offset else 0)
        )
