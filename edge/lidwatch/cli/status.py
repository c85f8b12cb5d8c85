"""`status`: whether the monitor is watching, and why not."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from lidwatch import __version__
from lidwatch.driver.status import plain
from lidwatch.errors import InputError, LidwatchError, printable
from lidwatch.service.status_socket import ask
from lidwatch.sources.vitals import Vitals
from lidwatch.triplog.reader import Logged, reading
from lidwatch.triplog.schema import LOG_NAME
from lidwatch.triplog.wording import clock_time, describe, event_values
from lidwatch.updates.shelf import Shelf, version_in

HUNG_S = 3.0  # the loop turns every 0.4 s, with a sensor or without
WATCH_EVERY_S = 1.0
SHUT_OUT = "not readable; join its group, and log in again"
LEARNING = {"eyes": "this driver's open eyes", "road": "where the road ahead is"}
LIVE_FIELDS = ("advice", "sensor", "fps", "state", "perclos", "alert", "cause", "learning")


def show_status(state: Path, config: Path | None, watch: bool, as_json: bool) -> None:
    while True:
        status, last = _gather(state, config)
        if as_json:
            print(json.dumps(status | {name: event and event_values(event) for name, event in last.items()}))
        else:
            text = "\n".join(printable(f"{name:12}{value}") for name, value in _rows(status, last))
            if watch:
                click.clear()
            print(text, end="\n\n" if watch else "\n")
        if not watch:
            sys.exit(0 if status["running"] else 1)
        sys.stdout.flush()
        time.sleep(WATCH_EVERY_S)


def _gather(state: Path, config: Path | None) -> tuple[dict[str, Any], dict[str, Logged | None]]:
    try:
        live = ask(state) or {"why": "not_running"}
    except TimeoutError:
        live = {"why": "hung"}
    except PermissionError:
        raise LidwatchError(f"{state}: {SHUT_OUT}") from None
    if live.get("silent_s", 0) > HUNG_S and live["why"] != "starting":
        live = {"why": "hung", "bundle": live["bundle"], "pinned": True, "problems": live["problems"]}
    running = live["why"] not in ("not_running", "hung", "starting")
    problems: list[str] = live.get("problems", [])
    last: dict[str, Logged | None] = {"last_alert": None, "last_update": None}
    shelved = None
    try:
        shelved = Shelf(state).active_version()
        if (state / LOG_NAME).exists():
            with reading(state / LOG_NAME) as log:
                last = {"last_alert": log.last("alert"), "last_update": log.last("update")}
                stop, start = log.last("stop"), log.last("start")
            if live["why"] == "not_running" and start:
                live["advice"] = _how_it_stopped(stop if stop and stop.id > start.id else None)
    except PermissionError:
        problems.append(f"{state}: {SHUT_OUT}")
    except (InputError, OSError) as error:
        problems.append(str(error))
    pinned = _check_config(config, problems)
    bundle = live.get("bundle") or pinned or shelved
    return {
        "running": running,
        "watching": live["why"] is None,
        "why": live["why"],
        **{name: live.get(name) for name in LIVE_FIELDS},
        "bundle": bundle,
        "next_bundle": shelved if running and shelved != bundle and not live["pinned"] else None,
        "program": __version__,
        "celsius": Vitals().celsius(),
        "under_voltage": Vitals().under_voltage(),
        "problems": problems,
    }, last


def _how_it_stopped(stop: Logged | None) -> str:
    if stop is None:
        return "it last ended without a stop: a power cut, a kill or a crash (`journalctl -u lidwatch`)"
    return ": ".join(filter(None, (f"it stopped at {clock_time(stop.when)}", stop.detail.get("message"))))


def _check_config(file: Path | None, problems: list[str]) -> int | None:
    """The file may have been edited since the start. Returns the version of a bundle that it names."""
    if file is None:
        return None
    from lidwatch.config_file import load_config

    try:
        named = load_config(file).vision.bundle
    except InputError as error:
        if not any(str(error) in problem for problem in problems):
            problems.append(str(error))
        return None
    with suppress(OSError, ValueError, KeyError):
        return version_in(file.parent / named) if named else None
    return None


def _rows(status: dict[str, Any], last: dict[str, Logged | None]) -> Iterator[tuple[str, str]]:
    why = ": ".join(filter(None, (plain(status["why"]), status["advice"])))
    yield "Monitor", f"NOT WATCHING, {why}" if why else "watching"
    yield from (("Problem", problem) for problem in status["problems"])
    if status["running"]:
        yield "Sensor", f"{status['sensor'] or 'none'}, {status['fps']:g} frames a second"
        yield "Eyes", status["state"]
        if status["learning"]:
            yield "Learning", " and ".join(LEARNING[what] for what in status["learning"])
        yield "PERCLOS", "not known yet" if status["perclos"] is None else f"{status['perclos']:.1%}"
        yield "Alert", status["alert"] + (f" ({plain(status['cause'])})" if status["cause"] else "")
    for name, event in last.items():
        if event or name == "last_alert":
            yield (
                plain(name).capitalize(),
                f"{clock_time(event.when)}  {describe(event)}" if event else "none",
            )
    coming = f"; version {status['next_bundle']} from the next trip" if status["next_bundle"] else ""
    yield "Bundle", f"version {status['bundle'] or 'unknown'}{coming}"
    yield "Program", status["program"]
    heat = "not known" if status["celsius"] is None else f"{status['celsius']:.0f} °C"
    yield "Temperature", heat + (", and UNDER-VOLTAGE" if status["under_voltage"] else "")
