"""Writes the log on a thread of its own, so that no disk can hold up a frame or end the watch."""

import logging
import math
import queue
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from itertools import groupby, islice
from pathlib import Path
from typing import Self

from lidwatch.config import LogSettings
from lidwatch.places import make_state
from lidwatch.triplog.clock import Boot, uptime
from lidwatch.triplog.records import Entry, Event
from lidwatch.triplog.retention import prune_once, set_aside
from lidwatch.triplog.schema import Unusable, is_unusable, open_to_write
from lidwatch.triplog.store import put_boot, put_records, trip_under_way
from lidwatch.triplog.trip_rows import TripRow, put_entries

BATCH_S = 30.0  # what is not urgent waits this long, to spare the SD card
RETRY_S = 5.0
CLOSE_S = 3.0
MOST_SET_ASIDE = 3  # in one run: a card that damages every new log must not be filled with them
MOST_WAITING = {"Event": 5000, "Sample": 5000, "Trace": 100}  # in memory, while the disk takes nothing

log = logging.getLogger(__name__)


class LogWriter:
    def __init__(self, path: Path, limits: LogSettings, vehicle: str, clock: Callable[[], Boot]) -> None:
        self._path, self._limits, self._vehicle, self._clock = path, limits, vehicle, clock
        self._queue: queue.SimpleQueue[Entry | None] = queue.SimpleQueue()
        self._waiting: dict[tuple[object, ...], Entry] = {}
        self._database: sqlite3.Connection | None = None
        self._row: TripRow | None = None
        self._checked, self._set_aside = False, 0
        self._thread = threading.Thread(target=self._keep_writing, name="log", daemon=True)
        self.trouble: str | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._queue.put(None)
        self._thread.join(CLOSE_S)

    def put(self, entry: Entry) -> None:
        self._queue.put(entry)

    def _keep_writing(self) -> None:
        due, closing_down = math.inf, False
        while not closing_down:
            try:
                entry = self._queue.get(timeout=min(max(due - time.monotonic(), 0), BATCH_S))
            except queue.Empty:
                due = time.monotonic() + RETRY_S if self._waiting and not self._try_to_write() else math.inf
                continue
            if entry is None:
                closing_down = True
            else:
                self._hold(entry)
                due = min(due, time.monotonic() + (0 if entry.urgent else BATCH_S))
        if self._waiting:
            self._try_to_write()
        self._close()

    def _hold(self, entry: Entry) -> None:
        record = entry.record
        name = (record.kind, record.alert) if isinstance(record, Event) else ()
        self._waiting[type(record), entry.trip, record.at, *name] = entry

    def _try_to_write(self) -> bool:
        try:
            try:
                self._write()
            except sqlite3.DatabaseError as error:
                if not is_unusable(error) or self._set_aside >= MOST_SET_ASIDE:
                    raise
                self._set_aside += 1
                self._close()
                log.error("%s: %s; kept as %s", self._path, error, set_aside(self._path).name)
                self._write()
        except Exception as error:  # whatever it is, the next try may work
            if not self.trouble:
                log.error("%s: %s; still watching, and holding the log in memory", self._path, error)
            self.trouble = f"{self._path}: {error}"
            self._close()
            self._shed()
            return False
        if self.trouble:
            log.info("the log is being written again")
        self.trouble = None
        return True

    def _write(self) -> None:
        database, clock, row = self._open(), self._clock(), self._row
        with database:
            boot = put_boot(database, clock)
            for _, entries in groupby(self._waiting.values(), key=lambda entry: entry.trip):
                row = put_entries(database, boot, self._vehicle, row, list(entries))
        self._row = row
        self._waiting.clear()
        now = clock.epoch + uptime() if clock.certain else None
        while prune_once(database, self._limits, now) and self._queue.empty():
            pass

    def _open(self) -> sqlite3.Connection:
        if self._database and not self._path.exists():  # it was deleted under us
            self._close()
        if self._database is None:
            make_state(self._path.parent)
            self._database = open_to_write(self._path)
        if not self._checked:
            [(verdict,)] = self._database.execute("PRAGMA quick_check(1)")
            if verdict != "ok":
                raise Unusable("the log is damaged")
            self._checked = True
        return self._database

    def _close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _shed(self) -> None:
        for kind, most in MOST_WAITING.items():
            keys = [key for key, entry in self._waiting.items() if type(entry.record).__name__ == kind]
            for key in islice(reversed(keys), most, None):
                del self._waiting[key]


def put_event(path: Path, clock: Boot, event: Event) -> None:
    """For a command that runs beside the monitor, or without it."""
    with closing(open_to_write(path)) as database, database:
        boot = put_boot(database, clock)
        trip, _ = trip_under_way(database, boot, event.at) or (None, None)
        put_records(database, boot, trip, [event])
