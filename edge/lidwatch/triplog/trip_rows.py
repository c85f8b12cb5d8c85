"""Gives each trip its row: a new one, the one that a restart left, or one after an erase."""

import math
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from lidwatch.triplog.records import Entry, Event, Record, Sample
from lidwatch.triplog.store import has_trip, put_records, put_trip, trip_under_way


class TripRow(NamedTuple):
    trip: float  # its start, as the monitor knows it
    started: float  # and as the log does
    written_to: float
    erased_to: float = -math.inf
    start: Event | None = None


def put_entries(
    database: sqlite3.Connection, boot: int, vehicle: str, last: TripRow | None, entries: Sequence[Entry]
) -> TripRow:
    """Takes one trip's entries, and the row that the last call returned."""
    trip, ended = entries[0].trip, max(entry.now for entry in entries)
    records: list[Record] = [entry.record for entry in entries]
    if last is None:  # a restart of the service goes on with the trip that it left
        _, started = trip_under_way(database, boot, trip) or (None, trip)
        row = TripRow(trip, started, ended)
    elif last.trip != trip:
        row = TripRow(trip, trip, ended)
    elif has_trip(database, boot, last.started):
        row = last
    else:  # what the owner has erased must not come back from memory
        at = math.nextafter(last.written_to, math.inf)
        row = last._replace(started=at, erased_to=last.written_to)
        records = [record for record in records if not isinstance(record, Sample)]
        if last.start:  # `log --why` quotes its settings
            records.insert(0, last.start._replace(at=at))
    records = [record for record in records if record.at > row.erased_to]
    put_records(database, boot, put_trip(database, boot, row.started, ended, vehicle), records)
    starts = (record for record in records if isinstance(record, Event) and record.kind == "start")
    return row._replace(written_to=ended, start=next(starts, row.start))
