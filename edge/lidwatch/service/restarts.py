"""Tells a service that keeps failing from one that has just started. Without it, both would only chirp."""

import math
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from lidwatch.triplog.clock import uptime

LOOPING_FROM = 2
IN_A_ROW_S = 300.0  # a run that lasted longer ends the row


class _Row(msgspec.Struct):
    count: int
    started_at: float
    sounded_at: float | None = None


class Restarts:
    def __init__(self) -> None:
        """Counts this start. systemd keeps the count over a restart, and not over a boot."""
        folder = os.environ.get("RUNTIME_DIRECTORY")
        self._file = Path(folder, "restarts") if folder else None
        self._row = _Row(0, uptime())
        if self._file:
            with suppress(OSError, msgspec.DecodeError):
                before = msgspec.json.decode(self._file.read_bytes(), type=_Row)
                if uptime() - before.started_at < IN_A_ROW_S:
                    self._row = _Row(before.count + 1, uptime(), before.sounded_at)
        self._store()

    @property
    def count(self) -> int:
        return self._row.count

    @property
    def looping(self) -> bool:
        return self.count >= LOOPING_FROM

    def take_turn_to_sound(self, every_s: float) -> bool:
        if uptime() - (self._row.sounded_at or -math.inf) < every_s:
            return False
        self._row.sounded_at = uptime()
        self._store()
        return True

    def forget(self) -> None:
        """After a stop that was asked for."""
        if self._file:
            with suppress(OSError):
                self._file.unlink()

    def _store(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.write_bytes(msgspec.json.encode(self._row))
