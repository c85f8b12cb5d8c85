"""`log`: the trips and their events."""

import csv
import json
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import click

from lidwatch.errors import InputError, LidwatchError, printable
from lidwatch.triplog.explanation import explanation, reason
from lidwatch.triplog.reader import Logged, Moment, Trip, TripLog, reading
from lidwatch.triplog.records import Sample
from lidwatch.triplog.totals import totals
from lidwatch.triplog.wording import (
    EVENT_COLUMNS,
    clock_time,
    duration,
    event_line,
    event_values,
    sparkline,
)

Form = Literal["text", "json", "csv"]
TRIPS_SHOWN = 20
FOLLOW_BACK = 10
FOLLOW_EVERY_S = 0.25
SPARK_WIDTH, SPARK_FULL = 20, 0.24
SAMPLE_COLUMNS = ("trip", "time", "time_certain", "t", *Sample._fields[1:])
UNCERTAIN = "~ the clock had not been set"


def show_log(path: Path, trip: int | None, since: float | None, form: Form, samples: bool) -> None:
    if trip is None and not path.exists():
        click.echo(f"No trips yet: there is no {path}.", err=form != "text")
        _printer(form, SAMPLE_COLUMNS if samples else EVENT_COLUMNS)
        return
    with reading(path) as log:
        trips = log.trips(since) if trip is None else [_named_trip(log, trip)]
        if samples:
            _print_samples(log, trips, "csv" if form == "text" else form)
        elif form == "text" and trip is None:
            _print_trips(log, trips, None if since else TRIPS_SHOWN)
        else:
            if form == "text":
                _print_trips(log, trips, None)
                _print_timing(list(log.samples(trips[0].id)))
            show = _event_printer(form)
            for event in log.events(trip, since):
                show(event)


def follow_log(path: Path, since: float | None, form: Form) -> None:
    show, shown = _event_printer(form), None
    while True:
        events = []
        if path.exists():
            with reading(path) as log:
                newest = last.id if (last := log.last()) else 0
                if shown is None:
                    events = list(log.events(since=since, after=0 if since else newest - FOLLOW_BACK))
                else:  # a new log, after a damaged one, counts from 1 again
                    events = list(log.events(after=shown if newest >= shown else 0))
            shown = max([newest, *(event.id for event in events)])
        shown = shown or 0
        for event in events:
            show(event)
        sys.stdout.flush()
        time.sleep(FOLLOW_EVERY_S)


def explain(path: Path, number: int | None, form: Form) -> None:
    with reading(path) as log:
        alert = log.last("alert") if number is None else log.event(number)
        if not alert or not alert.alert:
            raise InputError(
                "the log holds no alert"
                if number is None
                else f"event {number} is no alert; `lidwatch log TRIP` lists a trip's events"
            )
        start, frames = log.last("start", before=alert.id), log.frames_around(alert)
    settings = start.detail["settings"] if start else {}
    numbers = [frame._asdict() for frame in frames]
    if form == "json":
        words, quoted = reason(alert, settings)
        print(json.dumps(event_values(alert) | {"why": words, "settings": quoted, "frames": numbers}))
    elif form == "csv":
        show = _printer(form, frames[0]._fields if frames else ())
        for row in numbers:
            show(row)
    else:
        print("\n".join(map(printable, explanation(alert, settings, frames))))


def erase_log(path: Path, trip: int | None, form: Form) -> None:
    from lidwatch.triplog.retention import erase

    if trip is not None:
        with reading(path) as log:
            _named_trip(log, trip)
    if sys.stdin.isatty():
        click.confirm(f"Erase {f'trip {trip}' if trip else 'every trip'} from {path}?", abort=True, err=True)
    try:
        erased = erase(path, trip)
    except sqlite3.Error as error:
        raise LidwatchError(f"{path}: {error}") from error
    print(json.dumps({"erased": erased}) if form == "json" else f"Trips erased: {erased}.")


def copy_log(path: Path, copy: Path) -> None:
    with reading(path) as log:
        try:
            copy.touch(0o600, exist_ok=False)
        except OSError as error:
            raise InputError(f"{copy}: {error.strerror}") from error
        log.copy_to(copy)


def _named_trip(log: TripLog, number: int) -> Trip:
    for trip in log.trips():
        if trip.id == number:
            return trip
    raise InputError(f"the log holds no trip {number}; `lidwatch log` lists the trips")


def _print_trips(log: TripLog, trips: Sequence[Trip], most: int | None) -> None:
    if not trips:
        print("No trips.")
        return
    shown = trips[-most:] if most else trips
    spark = f"PERCLOS, 0 to {SPARK_FULL:.0%}"
    print(f"{'Trip':>6}  {'Started':>17}  {'Length':>11}  {spark:{SPARK_WIDTH}}  Alerts")
    for trip in shown:
        alerts, blind_s, paused_s = totals(list(log.events(trip.id)))
        notes = [f"{count} {alert}" for alert, count in alerts.items() if alert != "blind"] or ["none"]
        notes += [
            f"{what} {duration(s)}" for what, s in (("blind", blind_s), ("paused", paused_s)) if s > 0.05
        ]
        print(
            f"{trip.id:>6}  {clock_time(trip.start, '%Y-%m-%d %H:%M'):>17}  {duration(trip.length):>11}  "
            f"{sparkline(log.perclos_peaks(trip, SPARK_WIDTH), SPARK_FULL)}  {', '.join(notes)}"
        )
    if not all(trip.start.certain for trip in shown):
        print(UNCERTAIN)
    if len(shown) < len(trips):
        print(f"{len(trips) - len(shown)} earlier trips are left out; --since shows them.")


def _print_timing(samples: Sequence[Sample]) -> None:
    if samples:
        fps, ms, seen = map(fmean, zip(*((one.fps, one.ms, one.seen) for one in samples), strict=True))
        worst_ms = max(one.worst_ms for one in samples)
        print(f"\n{fps:.1f} frames a second, {ms:.1f} ms each ({worst_ms:.0f} at worst), {seen:.0%} seen")
    print(f"\n{'Event':>6}  {'Time':>20}")


def _print_samples(log: TripLog, trips: Iterable[Trip], form: Form) -> None:
    show = _printer(form, SAMPLE_COLUMNS)
    for trip in trips:
        unix, offset, certain = trip.start
        for t, *numbers in log.samples(trip.id):
            when = Moment(unix + (t or 0), offset, certain).local.isoformat(timespec="seconds")
            show(dict(zip(SAMPLE_COLUMNS, (trip.id, when, certain, round(t or 0, 1), *numbers), strict=True)))


def _event_printer(form: Form) -> Callable[[Logged], object]:
    if form == "text":
        return lambda event: print(event_line(event))
    show = _printer(form, EVENT_COLUMNS)
    return lambda event: show(event_values(event))


def _printer(form: Form, columns: Sequence[str]) -> Callable[[Mapping[str, Any]], object]:
    if form != "csv":
        return lambda values: print(json.dumps(values))
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(columns)
    return lambda values: table.writerow(_cell(values.get(column)) for column in columns)


def _cell(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
