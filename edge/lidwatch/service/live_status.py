"""Answers `status` on a thread of its own, so that it can also tell of a loop that has hung."""

import json
import logging
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from lidwatch.monitor import Report
from lidwatch.service.status_socket import AVAILABLE, REFUSAL, address, may_ask

RATE_OVER_S = 3.0

log = logging.getLogger(__name__)


def why_not_watching(report: Report) -> str | None:
    status = report.status
    if report.gap:
        return report.gap.trouble
    if status.duty != "watching":
        return status.duty
    return (
        "too_slow" if status.fault == "too_slow" else report.observation.unseen or status.active.get("blind")
    )


class LiveStatus:
    def __init__(self, state: Path, facts: Callable[[], Mapping[str, Any]]) -> None:
        """`facts` gives whatever the reports do not tell."""
        self._state, self._facts = state, facts
        self._latest: tuple[float, Report | None] = (time.monotonic(), None)
        self._frame_times: deque[float] = deque(maxlen=256)
        self._sensor: str | None = None
        self._listener: socket.socket | None = None

    def __enter__(self) -> Self:
        if AVAILABLE:
            self._listener = socket.socket(socket.AF_UNIX)
            try:
                self._listener.bind(address(self._state))
            except OSError as error:
                log.warning("`status` cannot reach this monitor, but perhaps another: %s", error.strerror)
            else:
                self._listener.listen()
                threading.Thread(
                    target=self._serve, args=[self._listener], name="status", daemon=True
                ).start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._listener:
            with suppress(OSError):
                self._listener.shutdown(socket.SHUT_RDWR)
            self._listener.close()

    def __call__(self, report: Report) -> None:
        self._latest = (now := time.monotonic(), report)
        if report.frame:
            self._sensor = report.frame.sensor
            self._frame_times.append(now)

    def _serve(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                connection, _ = listener.accept()
                with connection, suppress(OSError):
                    allowed = may_ask(connection, self._state)
                    connection.sendall(json.dumps(self._snapshot()).encode() if allowed else REFUSAL)

    def _snapshot(self) -> dict[str, Any]:
        (at, report), now = self._latest, time.monotonic()
        snapshot = {"silent_s": now - at, "why": "starting", "sensor": self._sensor, **self._facts()}
        if report is None:
            return snapshot
        times = [t for t in self._frame_times.copy() if now - t < RATE_OVER_S]
        status = report.status
        return snapshot | {
            "why": why_not_watching(report),
            "advice": report.gap and report.gap.advice,
            "fps": round((len(times) - 1) / (times[-1] - times[0]), 1) if len(set(times)) > 1 else 0.0,
            "state": status.state,
            "perclos": status.perclos and round(status.perclos, 4),
            "alert": status.alert,
            "cause": status.cause,
            "learning": status.learning,
        }
