"""`update`: one attempt, told to the user and to the trip log."""

import json
import logging
import sqlite3
from collections.abc import Callable
from pathlib import Path

from lidwatch.config import Config
from lidwatch.config_file import load_config
from lidwatch.errors import InputError, LidwatchError, UpdateError, in_one_line, printable
from lidwatch.places import make_state
from lidwatch.triplog.clock import BootClock, uptime
from lidwatch.triplog.records import Event
from lidwatch.triplog.schema import LOG_NAME
from lidwatch.triplog.writer import put_event
from lidwatch.updates.shelf import Shelf
from lidwatch.updates.update import Outcome, roll_back, update

log = logging.getLogger(__name__)


def run_update(
    state: Path, file: Path | None, url: str | None, root: Path | None, rollback: bool, as_json: bool
) -> None:
    config, shelf = Config(), Shelf(state)
    try:
        config = load_config(file) if file else config
    except InputError as error:
        if not rollback:  # which needs no setting
            _record(Outcome("failed", str(error)), state, config, as_json)
            raise
    if file:
        configured = config.update
        root = root or (file.parent / configured.root if configured.root else None)
        if not url and configured.url:
            url = configured.url if "://" in configured.url else str(file.parent / configured.url)
    if rollback:
        _attempt(lambda: roll_back(shelf), state, config, as_json)
    elif url and root:
        _attempt(lambda: update(shelf, url, root, config), state, config, as_json)
    elif not url and not root:
        off = "updates are off, as update.url and update.root are not set"
        _print(Outcome("off", off), shelf.active_version(), as_json)
    else:
        missing = "address (update.url, or --url)" if root else "root of trust (update.root, or --root)"
        raise UpdateError(f"there are no updates, as no {missing} is set")
    if config.vision.bundle:
        log.warning("the monitor goes on with %s, which vision.bundle names", config.vision.bundle)


def _attempt(work: Callable[[], Outcome], state: Path, config: Config, as_json: bool) -> None:
    try:
        make_state(state)
        outcome = work()
    except (LidwatchError, OSError) as error:
        if isinstance(error, OSError):
            error.filename = error.filename or state  # a full disk names no file
        _record(Outcome("failed", in_one_line(error)), state, config, as_json)
        raise
    _record(outcome, state, config, as_json)


def _print(outcome: Outcome, bundle: int, as_json: bool) -> None:
    if as_json:
        print(json.dumps(outcome._asdict() | {"bundle": bundle}))
    elif outcome.result != "failed":  # that goes to standard error
        print(printable(f"{outcome.message[0].upper()}{outcome.message[1:]}."))


def _record(outcome: Outcome, state: Path, config: Config, as_json: bool) -> None:
    bundle = Shelf(state).active_version()
    _print(outcome, bundle, as_json)
    detail = {"message": outcome.message, "bundle": bundle}
    try:
        make_state(state)
        event = Event(uptime(), "update", cause=outcome.result, detail=detail)
        put_event(state / LOG_NAME, BootClock(config.vehicle.timezone)(), event)
    except (OSError, sqlite3.Error) as error:
        log.warning("%s: this attempt is not in the log: %s", state / LOG_NAME, error)
