"""`.vospi` recordings: the raw bytes of the SPI bus."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lidwatch.errors import InputError, SensorError
from lidwatch.sources.frame import Frame, Gap
from lidwatch.sources.lepton.assembly import FrameAssembler, LeptonFrame
from lidwatch.sources.lepton.freshness import Freshness

PIECE = 1 << 16
LONGEST_GAP_S = 60  # a larger step in the sensor's uptime is a reboot


def read_vospi(path: Path) -> Iterator[Frame | Gap]:
    freshness = Freshness()
    last: LeptonFrame | None = None
    t = 0.0
    for frame in _frames(path):
        t += _seconds_between(last, frame) if last else 0
        last = frame
        try:
            if (pixels := freshness.usable(frame.pixels, frame.telemetry)) is not None:
                yield Frame(pixels, t, "thermal")
        except SensorError as error:
            yield Gap(t, error.cause, str(error))
    if last is None:
        raise InputError(f"{path}: no whole Lepton frame in it; the bus was idle, miswired or out of sync")


def _frames(path: Path) -> Iterator[LeptonFrame]:
    assembler = FrameAssembler()
    with path.open("rb") as file:
        for piece in iter(partial(file.read, PIECE), b""):
            yield from assembler.feed(piece)
    yield from assembler.finish()


def _seconds_between(last: LeptonFrame, frame: LeptonFrame) -> float:
    if last.telemetry and frame.telemetry:
        seconds = (frame.telemetry.uptime_ms - last.telemetry.uptime_ms) % 2**32 / 1000
        if 0 < seconds < LONGEST_GAP_S:
            return seconds
    return frame.since_last_s
