"""What a trip's events add up to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lidwatch.driver.status import MISHAPS
from lidwatch.triplog.reader import Logged


class Totals(NamedTuple):
    alerts: Counter[str]
    blind_s: float
    paused_s: float


def is_blind(event: Logged) -> bool:
    return event.alert == "blind" or (event.alert == "fault" and event.cause not in MISHAPS)


def totals(events: Sequence[Logged]) -> Totals:
    """Of one trip. A sensor that fails in a parked car is no blindness, and no second counts twice."""
    paused_s = _covered(event for event in events if event.kind == "pause")
    unwatched_s = _covered(event for event in events if event.kind == "pause" or is_blind(event))
    return Totals(Counter(event.alert for event in events if event.alert), unwatched_s - paused_s, paused_s)


def _covered(events: Iterable[Logged]) -> float:
    seconds = reached = 0.0
    for start, length in sorted((event.into_trip or 0.0, event.length or 0.0) for event in events):
        seconds += max(start + length - max(start, reached), 0)
        reached = max(reached, start + length)
    return seconds
