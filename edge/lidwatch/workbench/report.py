"""One self-contained HTML page about one vehicle's trips, or a fleet's."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import jinja2

from lidwatch.driver.status import SLEEP_ALERTS
from lidwatch.errors import printable
from lidwatch.triplog.reader import Logged, Trip, reading
from lidwatch.triplog.totals import Totals, is_blind, totals
from lidwatch.triplog.wording import clock_time, describe, duration

COUNTED = (*reversed(SLEEP_ALERTS), "drowsy", "distracted", "fault")
BY_HOUR = ("sleep", "drowsy", "distracted")
TIMELINE_PARTS = 120
FULL_PERCLOS = 0.3
ROUNDING_S = 0.01
SAMPLE_S = 6  # a part shorter than this might hold no sample


class Mark(NamedTuple):
    look: str
    start: float  # in percent of the trip
    width: float
    event: Logged


class Timeline(NamedTuple):
    trip: Trip
    totals: Totals
    perclos: str  # an SVG path in a box of 100 by 100
    level: float | None  # where the drowsy level lies in that box
    marks: list[Mark]


class Vehicle(NamedTuple):
    name: str
    timelines: list[Timeline]
    seconds: float
    totals: Totals
    by_hour: list[Counter[tuple[str, bool]]]  # by look, and by whether the time is certain


def read_vehicle(path: Path, since: float | None) -> Vehicle:
    timelines = []
    with reading(path) as log:
        name = trips[-1].vehicle if (trips := log.trips()) else str(path)
        for trip in log.trips(since):
            parts = max(min(TIMELINE_PARTS, int(trip.length / SAMPLE_S)), 1)
            timelines.append(_timeline(trip, list(log.events(trip.id)), log.perclos_peaks(trip, parts)))
    by_hour: list[Counter[tuple[str, bool]]] = [Counter() for _ in range(24)]
    for mark in (mark for timeline in timelines for mark in _onsets(timeline.marks)):
        by_hour[mark.event.when.local.hour][mark.look, mark.event.when.certain] += 1
    each = [timeline.totals for timeline in timelines]
    whole = Totals(
        sum((one.alerts for one in each), Counter()),
        sum(one.blind_s for one in each),
        sum(one.paused_s for one in each),
    )
    return Vehicle(name, timelines, sum(timeline.trip.length for timeline in timelines), whole, by_hour)


def _onsets(marks: Sequence[Mark]) -> Iterator[Mark]:
    """A sleep's later stages, each of which begins as the last one ends, are not counted again."""
    asleep_until = -math.inf
    for mark in marks:
        begins = mark.event.into_trip or 0
        if mark.look in BY_HOUR and (mark.look != "sleep" or begins > asleep_until):
            yield mark
        if mark.look == "sleep":
            asleep_until = begins + (mark.event.length or 0) + ROUNDING_S


def _timeline(trip: Trip, events: Sequence[Logged], peaks: Sequence[float | None]) -> Timeline:
    scale = 100 / max(trip.length, 1)
    marks = [
        Mark(look, (event.into_trip or 0) * scale, (event.length or 0) * scale, event)
        for event in events
        if (look := _look(event))
    ]
    levels = [event.detail["settings"]["drowsy"]["perclos"] for event in events if event.kind == "start"]
    return Timeline(trip, totals(events), _area(peaks), _height(levels[-1]) if levels else None, marks)


def _look(event: Logged) -> str | None:
    if event.alert in SLEEP_ALERTS:
        return "sleep"
    if event.kind == "pause":
        return "paused"
    if is_blind(event):
        return "blind"
    return (
        event.alert
        if event.alert in BY_HOUR
        else "other"
        if event.kind in ("problem", "under_voltage")
        else None
    )


def _height(perclos: float) -> int:
    return round(100 - 100 * min(perclos / FULL_PERCLOS, 1))


def _area(peaks: Sequence[float | None]) -> str:
    """A staircase, broken where PERCLOS was not known."""
    path, step = "", 100 / len(peaks)
    for known, run in groupby(enumerate(peaks), key=lambda part: part[1] is not None):
        if known:
            parts = list(run)
            stairs = "".join(f"V{_height(peak or 0)}H{(index + 1) * step:.1f}" for index, peak in parts)
            path += f"M{parts[0][0] * step:.1f} 100{stairs}V100"
    return path


def page(vehicles: Sequence[Vehicle]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {one.__name__: one for one in (clock_time, describe, duration, printable)}
    return templates.get_template("report.html").render(
        vehicles=vehicles, counted=COUNTED, by_hour=BY_HOUR, full_perclos=FULL_PERCLOS
    )
