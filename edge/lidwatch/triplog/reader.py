"""Reads a log, beside a running monitor or without one. Rows are in order of number, never of time."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, NamedTuple

from lidwatch.errors import InputError
from lidwatch.triplog.records import FrameNumbers, Sample
from lidwatch.triplog.schema import open_to_read

_EVENTS = """SELECT events.id, trip, epoch + at, utc_offset, certain, at - started, kind, alert, cause,
    length, events.ended, detail
    FROM events JOIN boots ON boots.id = events.boot LEFT JOIN trips ON trips.id = trip"""


class Moment(NamedTuple):
    unix: float
    utc_offset: int
    certain: bool

    @property
    def local(self) -> datetime:
        """By the vehicle's clock."""
        return datetime.fromtimestamp(self.unix, timezone(timedelta(seconds=self.utc_offset)))


class Trip(NamedTuple):
    id: int
    vehicle: str
    start: Moment
    length: float


class Logged(NamedTuple):
    id: int
    trip: int | None
    when: Moment
    into_trip: float | None
    kind: str
    alert: str
    cause: str | None
    length: float | None
    ended: bool
    detail: dict[str, Any]


@contextmanager
def reading(path: Path) -> Iterator["TripLog"]:
    try:
        path.open("rb").close()  # SQLite's own message would not say why it cannot
        with closing(open_to_read(path)) as database:
            yield TripLog(database)
    except (sqlite3.Error, zlib.error, json.JSONDecodeError) as error:
        raise InputError(f"{path}: {error}") from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error


class TripLog:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def trips(self, since: float | None = None) -> list[Trip]:
        rows = self._database.execute(
            """SELECT trips.id, vehicle, epoch + started, utc_offset, certain, ended - started
            FROM trips JOIN boots ON boots.id = boot WHERE trips.id >= ? ORDER BY trips.id""",
            [self._first_since("trips", "ended", since)],
        )
        return [
            Trip(number, vehicle, Moment(unix, offset, bool(certain)), length)
            for number, vehicle, unix, offset, certain, length in rows
        ]

    def events(self, trip: int | None = None, since: float | None = None, after: int = 0) -> Iterator[Logged]:
        first = self._first_since("events", "at", since)
        where = "events.id >= ? AND events.id > ?" + (" AND trip = ?" if trip else "")
        return self._events(f"{where} ORDER BY events.id", first, after, *([trip] if trip else []))

    def event(self, number: int) -> Logged | None:
        return next(self._events("events.id = ?", number), None)

    def last(self, kind: str | None = None, before: int | None = None) -> Logged | None:
        where = "kind = coalesce(?, kind) AND events.id < coalesce(?, 1e18) ORDER BY events.id DESC LIMIT 1"
        return next(self._events(where, kind, before), None)

    def samples(self, trip: int) -> Iterator[Sample]:
        """Timed from the trip's start."""
        query = """SELECT at - started, perclos, seen, fps, ms, worst_ms, celsius
            FROM samples JOIN trips ON id = trip WHERE trip = ? ORDER BY at"""
        return map(Sample._make, self._database.execute(query, [trip]))

    def perclos_peaks(self, trip: Trip, parts: int) -> list[float | None]:
        """The highest PERCLOS in each of a trip's equal parts."""
        rows = self._database.execute(
            """WITH RECURSIVE parts (part) AS (VALUES (0) UNION ALL SELECT part + 1 FROM parts LIMIT :parts)
            SELECT (
                SELECT max(perclos) FROM samples
                WHERE trip = id AND at > started + part * :step AND at <= started + (part + 1) * :step
            ) FROM trips, parts WHERE id = :trip ORDER BY part""",
            {"parts": parts, "step": (trip.length + 1e-3) / parts, "trip": trip.id},
        )
        return [peak for (peak,) in rows]

    def frames_around(self, event: Logged) -> list[FrameNumbers]:
        query = "SELECT frames FROM traces JOIN events USING (trip, at) WHERE id = ?"
        for (packed,) in self._database.execute(query, [event.id]):
            columns = json.loads(zlib.decompress(packed))
            return list(map(FrameNumbers, *(columns[name] for name in FrameNumbers._fields)))
        return []

    def copy_to(self, path: Path) -> None:
        self._database.execute("VACUUM INTO ?", [str(path)])

    def _first_since(self, table: str, column: str, since: float | None) -> int | None:
        """A wrong clock may date a row too early or too late, but its certain neighbours bound it."""
        if since is None:
            return 0
        rows = f"{table} JOIN boots ON boots.id = boot"
        [(first,)] = self._database.execute(
            f"""SELECT min({table}.id) FROM {rows} WHERE epoch + {column} >= :since AND {table}.id > (
                SELECT coalesce(max({table}.id), 0) FROM {rows} WHERE certain AND epoch + {column} < :since
            )""",
            {"since": since},
        )
        return None if first is None else int(first)

    def _events(self, where: str, *values: object) -> Iterator[Logged]:
        for row in self._database.execute(f"{_EVENTS} WHERE {where}", values):
            number, trip, unix, offset, certain, into, kind, alert, cause, length, ended, detail = row
            when = Moment(unix, offset, bool(certain))
            yield Logged(
                number, trip, when, into, kind, alert, cause, length, bool(ended), json.loads(detail or "{}")
            )
