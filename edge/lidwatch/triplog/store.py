"""Puts records into the log. Each may be put again, so a write that failed can simply be repeated."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Mapping

import msgspec

from lidwatch.triplog.clock import Boot
from lidwatch.triplog.records import TRIP_GAP_S, Event, FrameNumbers, Record, Sample, Trace


def put_boot(database: sqlite3.Connection, boot: Boot) -> int:
    """A later reading of the clock moves all of this boot's events, until one is certain."""
    database.execute(
        """INSERT INTO boots (name, epoch, certain, utc_offset) VALUES (?, ?, ?, ?)
        ON CONFLICT (name) DO UPDATE
        SET epoch = excluded.epoch, certain = excluded.certain, utc_offset = excluded.utc_offset
        WHERE excluded.certain >= certain AND (
            excluded.certain > certain OR abs(excluded.epoch - epoch) > 1 OR excluded.utc_offset != utc_offset
        )""",
        boot,
    )
    return int(database.execute("SELECT id FROM boots WHERE name = ?", [boot.name]).fetchone()[0])


def trip_under_way(database: sqlite3.Connection, boot: int, at: float) -> tuple[int, float] | None:
    """The number and start of the trip that a moment of this boot belongs to."""
    query = "SELECT id, started FROM trips WHERE boot = ? AND ended > ? ORDER BY id DESC"
    found: tuple[int, float] | None = database.execute(query, [boot, at - TRIP_GAP_S]).fetchone()
    return found


def has_trip(database: sqlite3.Connection, boot: int, started: float) -> bool:
    return bool(
        database.execute("SELECT 1 FROM trips WHERE boot = ? AND started = ?", [boot, started]).fetchone()
    )


def put_trip(database: sqlite3.Connection, boot: int, started: float, ended: float, vehicle: str) -> int:
    # An upsert would use up a trip number each time.
    known = database.execute(
        "UPDATE trips SET ended = max(ended, ?), vehicle = ? WHERE boot = ? AND started = ? RETURNING id",
        [ended, vehicle, boot, started],
    ).fetchall()
    insert = "INSERT INTO trips (boot, started, ended, vehicle) VALUES (?, ?, ?, ?) RETURNING id"
    [(trip,)] = known or database.execute(insert, [boot, started, ended, vehicle]).fetchall()
    return int(trip)


def put_records(database: sqlite3.Connection, boot: int, trip: int | None, records: Iterable[Record]) -> None:
    for record in records:
        if isinstance(record, Sample):
            database.execute("REPLACE INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [trip, *record])
        elif isinstance(record, Trace):
            database.execute("REPLACE INTO traces VALUES (?, ?, ?)", [trip, record.at, _packed(record)])
        else:
            _put_event(database, boot, trip, record)


def _put_event(database: sqlite3.Connection, boot: int, trip: int | None, event: Event) -> None:
    values = event._asdict() | {"boot": boot, "trip": trip, "detail": event.detail and _as_json(event.detail)}
    update = """UPDATE events SET length = :length, ended = :ended
        WHERE trip = :trip AND at = :at AND kind = :kind AND alert = :alert"""
    if not database.execute(update, values).rowcount:
        database.execute(
            """INSERT INTO events (boot, trip, at, kind, alert, cause, length, ended, detail)
            VALUES (:boot, :trip, :at, :kind, :alert, :cause, :length, :ended, :detail)""",
            values,
        )


def _as_json(detail: Mapping[str, object]) -> str:
    """A file's name in a message need not be valid Unicode."""
    return json.dumps(detail, separators=(",", ":"))


def _packed(trace: Trace) -> bytes:
    columns = dict(zip(FrameNumbers._fields, zip(*trace.frames, strict=True), strict=True))
    columns["t_ms"] = tuple(t_ms - round(trace.at * 1000) for t_ms in columns["t_ms"])
    # `json` would hold the interpreter's lock for long enough to put a Lepton out of sync.
    return zlib.compress(msgspec.json.encode(columns))
