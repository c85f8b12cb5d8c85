"""The car's speed, from gpsd. Its absence is never an error: the monitor then stays armed."""

import contextlib
import logging
import math
import socket
import threading
import time
from datetime import datetime
from typing import Self

import msgspec

from lidwatch.config import GpsSettings

STALE_S = 3.0
RETRY_S = 2.0
LONGEST_LINE = 1 << 16
TWO_D_FIX = 2
EARLIEST_YEAR = 2027  # an old receiver whose week count has wrapped is 19 years behind

log = logging.getLogger(__name__)


class _Message(msgspec.Struct):
    kind: str = msgspec.field(name="class")
    mode: int = 0
    speed: float | None = None  # metres a second
    time: datetime | None = None


class Gps:
    def __init__(self, settings: GpsSettings) -> None:
        self._address = (settings.host, settings.port)
        self._latest = (0.0, -math.inf)
        self._epoch: float | None = None
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep_listening, name="gps", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()

    @property
    def speed_kmh(self) -> float | None:
        """None without a recent fix."""
        speed, heard_at = self._latest
        return speed if time.monotonic() - heard_at < STALE_S else None

    def unix_time(self) -> float | None:
        """None until there has been a fix."""
        return self._epoch and self._epoch + time.monotonic()

    def _keep_listening(self) -> None:
        warned = False
        while not self._stopping.is_set():
            try:
                self._listen()
            except OSError as error:
                if not warned:
                    warned = True
                    log.warning("no word from gpsd at %s:%d (%s); still trying", *self._address, error)
            self._stopping.wait(RETRY_S)

    def _listen(self) -> None:
        with (
            socket.create_connection(self._address, timeout=10) as connection,
            connection.makefile("rb") as lines,
        ):
            connection.sendall(b'?WATCH={"enable":true,"json":true}\n')
            while not self._stopping.is_set() and (line := lines.readline(LONGEST_LINE)):
                with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
                    self._hear(msgspec.json.decode(line, type=_Message))

    def _hear(self, message: _Message) -> None:
        if message.kind == "TPV" and message.mode >= TWO_D_FIX:
            if message.speed is not None:
                self._latest = (abs(message.speed) * 3.6, time.monotonic())
            if message.time and message.time.year >= EARLIEST_YEAR:
                self._epoch = message.time.timestamp() - time.monotonic()
