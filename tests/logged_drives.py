"""Drivers' stories, written to a real log on a clock that the test sets."""

import time
from contextlib import contextmanager
from datetime import UTC, datetime

import msgspec
import numpy as np

from lidwatch.config import Config, LogSettings
from lidwatch.driver.duty import Controls
from lidwatch.monitor import Seen, judge
from lidwatch.outputs.logbook import Logbook
from lidwatch.sources.frame import Frame, Gap
from lidwatch.sources.vitals import Vitals
from lidwatch.triplog.clock import Boot, uptime
from lidwatch.triplog.reader import reading
from lidwatch.triplog.writer import LogWriter
from stories import SHUT, blinking

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC).timestamp()
DAY = 86_400
PIXELS = np.zeros((120, 160), np.uint16)
START = {"program": "0.1.0", "bundle": 1, "source": "lepton", "settings": msgspec.to_builtins(Config())}


def dozing(*spells):
    """Each spell is a start and an end of shut eyes."""
    return lambda t: SHUT if any(start <= t < end for start, end in spells) else blinking(t)


def story_reports(story, seconds, fps=10, controls=lambda t: Controls()):
    now = [0.0]

    def frames():
        for now[0] in np.arange(0, seconds, 1 / fps).tolist():
            told = story(now[0])
            yield (
                Gap(now[0], told, "check the cable")
                if isinstance(told, str)
                else Frame(PIXELS, now[0], "thermal")
            )

    return judge(frames(), Config(), lambda frame: Seen(story(frame.t), 2.0), lambda: controls(now[0]))


def boot(name="a", epoch=NOON, certain=True, utc_offset=0):
    return lambda: Boot(name, epoch, certain, utc_offset)


def booted_now(name="now", certain=True, ahead_s=0):
    return boot(name, time.time() - uptime() + ahead_s, certain)


@contextmanager
def logbook(path, clock=None, since_boot=20.0, vehicle="Van", limits=None, vitals=None):
    with LogWriter(path, limits or LogSettings(max_days=36_500), vehicle, clock or boot()) as writer:
        book = Logbook(writer.put, lambda: START, lambda: since_boot, vitals or Vitals(path.parent))
        yield book, writer
        book.stop(None)


def log_drive(path, story=blinking, seconds=6, fps=10, controls=lambda t: Controls(), **options):
    with logbook(path, **options) as (book, _):
        for report in story_reports(story, seconds, fps, controls):
            book(report)
    return path


def events(path, kind=None, **selection):
    with reading(path) as log:
        return [event for event in log.events(**selection) if kind in (None, event.kind)]


def trips(path, since=None):
    with reading(path) as log:
        return log.trips(since)
