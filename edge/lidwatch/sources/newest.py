"""Reads a source on a thread of its own, so that the loop always has the newest frame and never hangs."""

import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Self

from lidwatch.sources.frame import LONGEST_STEP_S, TOO_SLOW, Frame, Gap

STALLED_S = 4.5  # by now a driver that still runs has named the cause itself
CLOSE_S = 1.5


def overdue(now: float, waited_s: float, failure: Gap | None) -> Gap:
    if failure:
        return replace(failure, t=now)
    if waited_s > STALLED_S:
        return Gap(now, "no_frames", "the sensor gives no frames; check its cable and power")
    return Gap(now, "too_slow", TOO_SLOW)


class Newest:
    """Yields the newest frame, or a gap whenever one is overdue."""

    def __init__(self, source: Generator[Frame | Gap, None, None]) -> None:
        self._source = source
        self._arrived = threading.Condition()
        self._frame: Frame | None = None
        self._failure: Gap | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._keep_reading, name="sensor", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._thread.join(CLOSE_S)

    def __iter__(self) -> Iterator[Frame | Gap]:
        last_frame_at = time.monotonic()
        while True:
            with self._arrived:
                self._arrived.wait_for(lambda: self._frame is not None, LONGEST_STEP_S)
                frame, self._frame, failure = self._frame, None, self._failure
            now = time.monotonic()
            if frame:
                last_frame_at = now
                yield frame
            else:
                yield overdue(now, now - last_frame_at, failure)

    def _keep_reading(self) -> None:
        with closing(self._source):
            for item in self._source:
                with self._arrived:
                    if isinstance(item, Frame):
                        self._frame, self._failure = item, None
                    else:
                        self._failure = item
                    self._arrived.notify()
                if self._stopping:
                    return
