"""The log's rows as text for people, and as plain values for programs."""

from collections.abc import Iterable
from typing import Any

from lidwatch.driver.status import plain
from lidwatch.errors import printable
from lidwatch.triplog.reader import Logged, Moment

BARS = "▁▂▃▄▅▆▇█"
UNKNOWN = "·"
EVENT_COLUMNS = (
    "id",
    "trip",
    "time",
    "time_certain",
    "t",
    "kind",
    "alert",
    "cause",
    "length_s",
    "ended",
    "message",
)


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def clock_time(moment: Moment, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    return f"{'' if moment.certain else '~'}{moment.local.strftime(pattern)}"


def sparkline(values: Iterable[float | None], full: float) -> str:
    steps = len(BARS)
    return "".join(
        UNKNOWN if value is None else BARS[min(int(value / full * steps), steps - 1)] for value in values
    )


def describe(event: Logged) -> str:
    detail = event.detail
    if event.kind == "start":
        return f"started: lidwatch {detail['program']}, bundle {detail['bundle']}, source {detail['source']}"
    if event.kind == "ready":
        return f"first {detail['sensor']} frame judged, {duration(detail['boot_s'])} after boot"
    text = event.alert or plain(event.kind)
    if event.cause:
        text += f" ({plain(event.cause)})"
    if event.length:
        text += f" for {'' if event.ended else 'at least '}{duration(event.length)}"
    return f"{text}: {detail['message']}" if "message" in detail else text


def event_line(event: Logged) -> str:
    return printable(f"{event.id:>6}  {clock_time(event.when):>20}  {describe(event)}")


def event_values(event: Logged) -> dict[str, Any]:
    """Without the fields that this kind of event lacks."""
    values = {
        "id": event.id,
        "trip": event.trip,
        "time": event.when.local.isoformat(timespec="milliseconds"),
        "time_certain": event.when.certain,
        "t": event.into_trip and round(event.into_trip, 3),
        "kind": event.kind,
        "alert": event.alert or None,
        "cause": event.cause,
        "length_s": event.length,
        "ended": None if event.length is None else event.ended,
    }
    return {name: value for name, value in values.items() if value is not None} | event.detail
