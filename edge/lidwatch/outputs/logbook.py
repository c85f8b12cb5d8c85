"""Turns the stream of reports into the trip log's records. It touches no disk."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from lidwatch.driver.trips import Trips
from lidwatch.monitor import Report
from lidwatch.sources.vitals import Vitals
from lidwatch.triplog.records import (
    TRACE_AFTER_S,
    TRACE_BEFORE_S,
    TRIP_GAP_S,
    Entry,
    Event,
    FrameNumbers,
    Kind,
    Record,
    Sample,
    Trace,
)

SAMPLE_S = 5.0
SUPPLY_EVERY_S = 1.0
CAUSE_MATTERS = ("blind", "fault")  # a new cause is a new event; for other alerts it only flickers

Span = tuple[Kind, str, str | None]


class Logbook:
    def __init__(
        self,
        put: Callable[[Entry], None],
        start_trip: Callable[[], Mapping[str, Any]],
        uptime: Callable[[], float],
        vitals: Vitals,
    ) -> None:
        """`start_trip` gets things ready for a trip, and says what it is watched with."""
        self._put, self._start_trip, self._uptime, self._vitals = put, start_trip, uptime, vitals
        self._trips = Trips(TRIP_GAP_S)
        self._spans: dict[Span, Event] = {}
        self._recent: deque[FrameNumbers] = deque()
        self._traces: deque[Trace] = deque()
        self._unsampled: list[tuple[bool, float]] = []
        self._t = 0.0
        self._origin: float | None = None
        self._now = self._trip = self._sampled_at = self._noted_at = uptime()
        self._supply_at, self._under_voltage = -math.inf, False
        self._ready = False
        self.note("start", detail=start_trip())

    def __call__(self, report: Report) -> None:
        if self._origin is None:
            self._origin = self._uptime() - report.t
        self._now, elapsed, self._t = self._origin + report.t, report.t - self._t, report.t
        if self._trips.advance(elapsed, report.status.duty, report.observation):
            self._finish()
            self._trip = self._now
            self.note("start", detail=self._start_trip())
        if report.frame:
            self._unsampled.append((report.status.state != "unknown", report.ms))
            if not self._ready:
                self._ready = True
                self.note("ready", detail={"sensor": report.frame.sensor, "boot_s": round(self._now, 2)})
        self._follow_traces(_numbers(report, self._now))
        self._follow_spans(report)
        if self._now - self._sampled_at >= SAMPLE_S:
            self._sample(report)

    def note(self, kind: Kind, cause: str | None = None, detail: Mapping[str, Any] | None = None) -> None:
        self._noted_at = max(self._now, self._noted_at + 1e-6)  # its time tells it from the next
        self._send(Event(self._noted_at, kind, cause=cause, detail=detail))

    def stop(self, error: str | None) -> None:
        self._finish()
        self.note("stop", "error" if error else None, {"message": error} if error else None)

    def _follow_spans(self, report: Report) -> None:
        status = report.status
        if self._now - self._supply_at >= SUPPLY_EVERY_S:
            self._supply_at, self._under_voltage = self._now, self._vitals.under_voltage()
        current: dict[Span, str | None] = {
            ("alert", alert, cause if alert in CAUSE_MATTERS else None): cause
            for alert, cause in status.active.items()
        }
        if status.duty != "watching":
            current["pause", "", status.duty] = status.duty
        if status.yawning:
            current["yawn", "", None] = None
        if self._under_voltage:
            current["under_voltage", "", None] = None
        for span in self._spans.keys() - current.keys():
            self._send(self._so_far(self._spans.pop(span), ended=True))
        for span, cause in current.items():
            if span not in self._spans:
                self._begin(span, cause, report)

    def _begin(self, span: Span, cause: str | None, report: Report) -> None:
        kind, alert, _ = span
        detail = {"message": report.gap.advice} if report.gap and report.gap.trouble == cause else None
        self._spans[span] = Event(self._now, kind, alert, cause, 0.0, False, detail)
        if kind == "alert" and not (self._traces and self._traces[-1].at == self._now):
            # The first part is stored at once: a crash, and a power cut, may be seconds away.
            self._traces.append(Trace(self._now, tuple(self._recent)))
            self._send(self._traces[-1], urgent=False)
        self._send(self._spans[span])

    def _follow_traces(self, numbers: FrameNumbers) -> None:
        self._recent.append(numbers)
        while self._traces and self._now - self._traces[0].at >= TRACE_AFTER_S:
            self._complete(self._traces.popleft())
        while self._recent[0].t_ms < numbers.t_ms - 1000 * TRACE_BEFORE_S:
            self._recent.popleft()

    def _complete(self, trace: Trace) -> None:
        after = [numbers for numbers in self._recent if numbers.t_ms > trace.frames[-1].t_ms]
        self._send(Trace(trace.at, (*trace.frames, *after)))

    def _sample(self, report: Report) -> None:
        frames, self._unsampled = self._unsampled, []
        seconds, self._sampled_at = self._now - self._sampled_at, self._now
        for event in self._spans.values():
            self._send(self._so_far(event, ended=False), urgent=False)
        if frames and not self._trips.between:
            seen, ms = zip(*frames, strict=True)
            perclos = report.status.perclos
            sample = Sample(
                self._now,
                perclos and round(perclos, 4),
                seen=round(sum(seen) / len(seen), 2),
                fps=round(len(ms) / seconds, 1),
                ms=round(sum(ms) / len(ms), 2),
                worst_ms=round(max(ms), 2),
                celsius=self._vitals.celsius(),
            )
            self._send(sample, urgent=False)

    def _finish(self) -> None:
        while self._traces:
            self._complete(self._traces.popleft())
        while self._spans:
            self._send(self._so_far(self._spans.popitem()[1], ended=True))

    def _so_far(self, event: Event, ended: bool) -> Event:
        return event._replace(length=round(self._now - event.at, 3), ended=ended)

    def _send(self, record: Record, urgent: bool = True) -> None:
        self._put(Entry(self._trip, self._now, record, urgent))


def _numbers(report: Report, now: float) -> FrameNumbers:
    status, face = report.status, report.observation.face
    return FrameNumbers(
        round(now * 1000),
        None if status.closure is None else round(status.closure * 100),
        None if status.perclos is None else round(status.perclos * 1000),
        round(face.yaw) if face else None,
        round(face.pitch) if face else None,
        round(face.mouth_opening * 100) if face else None,
        round(report.ms),
    )
