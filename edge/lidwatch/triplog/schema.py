"""The log's format, and how a file is opened."""

import sqlite3
from pathlib import Path

LOG_NAME = "trips.sqlite"
APPLICATION_ID = int.from_bytes(b"lidw")
WAL_PAGES = 64

# Each script takes a log from the format of its index to the next. Add to the list; never change one.
MIGRATIONS = [
    """
    CREATE TABLE boots (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        epoch REAL NOT NULL,  -- Unix time at the boot; every other time is in seconds from it
        certain INTEGER NOT NULL,
        utc_offset INTEGER NOT NULL
    );
    CREATE TABLE trips (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        boot INTEGER NOT NULL REFERENCES boots ON DELETE CASCADE,
        started REAL NOT NULL,
        ended REAL NOT NULL,
        vehicle TEXT NOT NULL,
        UNIQUE (boot, started)
    );
    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        boot INTEGER NOT NULL REFERENCES boots ON DELETE CASCADE,
        trip INTEGER REFERENCES trips ON DELETE CASCADE,
        at REAL NOT NULL,
        kind TEXT NOT NULL,
        alert TEXT NOT NULL,
        cause TEXT,
        length REAL,
        ended INTEGER NOT NULL,
        detail TEXT,  -- JSON
        UNIQUE (trip, at, kind, alert)
    );
    CREATE INDEX events_of_boot ON events (boot);
    CREATE TABLE samples (
        trip INTEGER NOT NULL REFERENCES trips ON DELETE CASCADE,
        at REAL NOT NULL,
        perclos REAL, seen REAL, fps REAL, ms REAL, worst_ms REAL, celsius REAL,
        PRIMARY KEY (trip, at)
    ) WITHOUT ROWID;
    CREATE TABLE traces (
        trip INTEGER NOT NULL REFERENCES trips ON DELETE CASCADE,
        at REAL NOT NULL,
        frames BLOB NOT NULL,  -- zlib of JSON: a list for each column
        UNIQUE (trip, at)
    );
    """,
]


class Unusable(sqlite3.DatabaseError):
    """The file is damaged, or of a format that this program must not touch."""


def is_unusable(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, Unusable) or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def open_to_write(path: Path) -> sqlite3.Connection:
    if not path.exists():
        path.touch()  # SQLite would not let the folder's group write to it
    database = sqlite3.connect(path, isolation_level="IMMEDIATE")
    try:
        if _format_of(database) == 0:
            database.execute("PRAGMA auto_vacuum = INCREMENTAL")
        database.executescript(
            f"""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            PRAGMA foreign_keys = ON;
            PRAGMA wal_autocheckpoint = {WAL_PAGES};
            PRAGMA journal_size_limit = {WAL_PAGES * 4096};
            """
        )
        _migrate(database)
    except BaseException:
        database.close()
        raise
    return database


def open_to_read(path: Path) -> sqlite3.Connection:
    """Changes nothing in the file, and works on a medium that cannot be written."""
    address = f"{path.resolve().as_uri()}?mode=ro"
    database = sqlite3.connect(address, uri=True)
    try:
        found = _format_of(database)
    except sqlite3.OperationalError:
        if (latest := Path(f"{path}-wal")).exists() and latest.stat().st_size:
            raise
        database = sqlite3.connect(f"{address}&immutable=1", uri=True)  # SQLite could not make its side files
        found = _format_of(database)
    if found < len(MIGRATIONS):
        stored, database = database, sqlite3.connect(":memory:")
        stored.backup(database)
        stored.close()
        _migrate(database)
    return database


def _format_of(database: sqlite3.Connection) -> int:
    [(found, owner, tables)] = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
    )
    if tables and owner != APPLICATION_ID:
        raise Unusable("not a trip log")
    if found > len(MIGRATIONS):
        raise Unusable(f"the log has format {found}, and this program reads up to {len(MIGRATIONS)}")
    return int(found)


def _migrate(database: sqlite3.Connection) -> None:
    while (found := _format_of(database)) < len(MIGRATIONS):
        try:
            database.executescript(
                f"BEGIN IMMEDIATE; {MIGRATIONS[found]}; PRAGMA user_version = {found + 1};"
                f"PRAGMA application_id = {APPLICATION_ID}; COMMIT"
            )
        except sqlite3.OperationalError:
            database.rollback()
            if _format_of(database) == found:  # or else another process has just made the same step
                raise
