"""Talks to systemd, where it has started us."""

import math
import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from lidwatch.config import BuzzerSettings
from lidwatch.monitor import Report
from lidwatch.service.live_status import why_not_watching

PINGS_PER_TIMEOUT = 4
SLOWEST_PING_S = 2.0


def is_service() -> bool:
    return "NOTIFY_SOCKET" in os.environ


def leave_buzzer_note(settings: BuzzerSettings) -> None:
    """The unit reads it to silence the pin after a stop that we cannot handle, such as `kill -9`."""
    if folder := os.environ.get("RUNTIME_DIRECTORY"):
        with suppress(OSError):
            Path(folder, "buzzer").write_text(f"{settings.pin} {'low' if settings.active_high else 'high'}\n")


class Watchdog:
    """An output, so that only a frame loop that still turns can feed it."""

    def __init__(self) -> None:
        address = os.environ["NOTIFY_SOCKET"]
        self._address = "\0" + address[1:] if address.startswith("@") else address
        timeout_s = float(os.environ.get("WATCHDOG_USEC", math.inf)) / 1e6
        self._every_s = min(timeout_s / PINGS_PER_TIMEOUT, SLOWEST_PING_S)
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._due, self._ready = -math.inf, False

    def __call__(self, report: Report) -> None:
        if (now := time.monotonic()) >= self._due:
            why_not = why_not_watching(report)
            status = f"STATUS=not watching: {why_not}" if why_not else "STATUS=watching"
            if self._send(f"WATCHDOG=1\n{status}" if self._ready else f"READY=1\n{status}"):
                self._due, self._ready = now + self._every_s, True

    def close(self) -> None:
        self._send("STOPPING=1")
        self._socket.close()

    def _send(self, message: str) -> bool:
        try:
            self._socket.sendto(message.encode(), self._address)
        except OSError:  # a full queue is tried again on the next frame
            return False
        return True
