"""What leaves the log: the oldest trips at its limits, a damaged file, and whatever the owner erases."""

import itertools
import sqlite3
from contextlib import closing
from pathlib import Path

from lidwatch.config import LogSettings
from lidwatch.triplog.clock import uptime
from lidwatch.triplog.schema import WAL_PAGES, is_unusable, open_to_write

SIDE_FILES = ("-wal", "-shm")
SIDE_FILE_PAGES = WAL_PAGES + 32
DAY_S = 86_400


def prune_once(database: sqlite3.Connection, limits: LogSettings, now: float | None) -> bool:
    """Takes one small step, and says whether there was one. `now` is None unless the clock is certain."""
    [(pages, page_size)] = database.execute("SELECT * FROM pragma_page_count, pragma_page_size")
    too_large = (pages + SIDE_FILE_PAGES) * page_size > limits.max_mb * 1e6
    [(oldest, newest)] = database.execute("SELECT min(id), max(id) FROM trips")
    with database:
        if oldest and oldest <= _last_expired(database, limits, now):
            _delete_trip(database, oldest)
        elif not too_large:
            return False
        elif oldest != newest:
            _delete_trip(database, oldest)
        elif not _thin_out(database):
            return False
    database.executescript("PRAGMA incremental_vacuum")
    return True


def _last_expired(database: sqlite3.Connection, limits: LogSettings, now: float | None) -> int:
    """Only two certain times give an age. A GPS can be sure of a wrong date, so neither may stand alone."""
    [(trip,)] = database.execute(
        """WITH dated AS (
            SELECT trips.id, boot, epoch + ended AS at FROM trips JOIN boots ON boots.id = boot WHERE certain
        ),
        earlier AS (SELECT at FROM dated WHERE boot < (SELECT max(id) FROM boots) ORDER BY id DESC LIMIT 1),
        oldest_kept AS (SELECT min(:now, coalesce((SELECT at FROM earlier) + :uptime, :now)) - :age AS at)
        SELECT max(id) FROM dated
        WHERE id < (SELECT min(id) FROM dated WHERE at >= (SELECT at FROM oldest_kept))""",
        {"now": now, "uptime": uptime(), "age": limits.max_days * DAY_S},
    )
    return int(trip or 0)


def _delete_trip(database: sqlite3.Connection, trip: int) -> None:
    database.execute("DELETE FROM boots WHERE id < (SELECT boot FROM trips WHERE id = ?)", [trip])
    database.execute("DELETE FROM trips WHERE id = ?", [trip])


def _thin_out(database: sqlite3.Connection) -> bool:
    """For one trip that is larger than the cap: its earliest numbers go first, and its events last."""
    for tables in (("traces", "samples"), ("events",)):
        deleted = sum(
            database.execute(
                f"DELETE FROM {table} WHERE at <= (SELECT min(at) + (max(at) - min(at)) / 8 FROM {table})"
            ).rowcount
            for table in tables
        )
        if deleted:
            return True
    return False


def set_aside(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.aside-{number}") for number in itertools.count(1))
    aside = next(name for name in names if not name.exists())
    # The side files go first: a new log must never meet the old one's.
    for suffix in (*SIDE_FILES, ""):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{aside}{suffix}")
    return aside


def erase(path: Path, trip: int | None) -> int:
    """Erases one trip, or everything with the logs that were set aside. Returns the number of trips."""
    try:
        erased = _delete_for_good(path, trip) if path.exists() else 0
    except sqlite3.DatabaseError as error:
        if trip is not None or not is_unusable(error):
            raise
        erased = 0
        set_aside(path)
    if trip is None:
        for aside in path.parent.glob(f"{path.stem}.aside-*"):
            aside.unlink()
    return erased


def _delete_for_good(path: Path, trip: int | None) -> int:
    with closing(open_to_write(path)) as database:
        database.execute("PRAGMA secure_delete = ON")
        with database:
            erased = database.execute("DELETE FROM trips WHERE id = coalesce(?, id)", [trip]).rowcount
            if trip is None:
                database.execute("DELETE FROM boots")
        database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    return erased
