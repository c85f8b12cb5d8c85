"""What goes into the log. Times are seconds since boot, which no setting of the clock can disorder."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

Kind = Literal["start", "ready", "alert", "yawn", "pause", "under_voltage", "problem", "update", "stop"]

TRIP_GAP_S = 600.0  # a stop this long ends a trip
TRACE_BEFORE_S, TRACE_AFTER_S = 10.0, 5.0


class Event(NamedTuple):
    at: float
    kind: Kind
    alert: str = ""
    cause: str | None = None
    length: float | None = None  # None for an instant
    ended: bool = True
    detail: Mapping[str, Any] | None = None


class Sample(NamedTuple):
    """The few seconds up to `at`."""

    at: float
    perclos: float | None
    seen: float  # the share of frames with the eyes judged
    fps: float
    ms: float
    worst_ms: float
    celsius: float | None


class FrameNumbers(NamedTuple):
    """Whole numbers, since they pack smallest."""

    t_ms: int  # since boot as it is handed over, and since the alert began as it is stored
    closure_percent: int | None
    perclos_permille: int | None
    yaw: int | None
    pitch: int | None
    mouth_percent: int | None  # of the eye distance
    ms: int


class Trace(NamedTuple):
    """The frames around the alerts that began at `at`."""

    at: float
    frames: Sequence[FrameNumbers]


Record = Event | Sample | Trace


class Entry(NamedTuple):
    trip: float  # its start
    now: float
    record: Record
    urgent: bool
