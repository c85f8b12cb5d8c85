"""Long runs of the Lepton driver against its emulator. See docs/results.md."""

import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path

import click
import cv2
import numpy as np

from lidwatch.bundle import Bundle
from lidwatch.config import Config, LeptonSettings
from lidwatch.emulators.clock import SimulatedClock
from lidwatch.emulators.drawn_face import Looks, draw_face
from lidwatch.emulators.lepton import EmulatedLepton, clip_scene
from lidwatch.emulators.lepton_state import Fault, LeptonState
from lidwatch.monitor import reports
from lidwatch.outputs.notices import Notices
from lidwatch.sources.frame import LEPTON_FPS, Frame, Gap
from lidwatch.sources.lepton.assembly import FrameAssembler
from lidwatch.sources.lepton.driver import Lepton
from lidwatch.sources.lepton.spi import SpiBus, capture_bus
from lidwatch.sources.newest import Newest
from lidwatch.sources.supervisor import supervise
from lidwatch.sources.system import Clock
from lidwatch.vision.geometry import Place

PI_SLOWER = 10


def emulated(clock: Clock) -> EmulatedLepton:
    """A driver who blinks, and leaves the seat now and then so that searches are part of the load."""
    noise = np.random.default_rng(0)
    frames = [
        Frame(
            draw_face(Looks(), Place(80 + 48j + 400 * (index > 150), 24), index % 30 > 27, noise),
            index / LEPTON_FPS,
            "thermal",
        )
        for index in range(180)
    ]
    return EmulatedLepton(LeptonState(clock), clip_scene(frames))


def resident_mb() -> float:
    [kilobytes] = re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 1024


@click.group(help=__doc__)
def main() -> None:
    cv2.setNumThreads(1)


@main.command()
@click.option("--minutes", default=10.0, show_default=True)
def realtime(minutes: float) -> None:
    """The share of frames that arrive, while the loop holds the interpreter lock as long as a Pi's would."""
    emulator = emulated(time)
    lepton = Lepton(emulator, LeptonSettings())
    arrived, first, made_before = 0, 0.0, 0
    with Newest(supervise(lepton.open, time)) as frames:
        for report in takewhile(lambda report: report.t < 60 * minutes, reports(frames, Config(), Bundle())):
            if report.frame:
                arrived += 1
                first, made_before = first or time.monotonic(), made_before or emulator.video.frames_made
            busy_until = time.perf_counter() + (PI_SLOWER - 1) * report.ms / 1000
            while time.perf_counter() < busy_until:
                pass
        made = emulator.video.frames_made - made_before
    print(
        f"{arrived} of {made} frames arrived ({arrived / made:.2%}); {emulator.vospi.late_reads} late reads"
    )


@main.command()
def parsing() -> None:
    """The CPU that one frame's bytes cost, void segments and discards included."""
    emulator = emulated(SimulatedClock())
    Lepton(emulator, LeptonSettings(), bus_kind=SpiBus).open().close()
    raw, piece = capture_bus(emulator, LeptonSettings(), 60), 399 * 164
    assembler, started = FrameAssembler(), time.process_time()
    frames = sum(len(assembler.feed(raw[at : at + piece])) for at in range(0, len(raw), piece))
    print(f"{1000 * (time.process_time() - started) / frames:.3f} ms of CPU a frame, over {frames} frames")


@main.command()
@click.option("--hours", default=8.0, show_default=True)
def memory(hours: float) -> None:
    """Memory at the tenth minute and at the end, with a random fault about once a minute."""
    emulator, dice = emulated(SimulatedClock()), random.Random(0)
    state = emulator.state
    lepton = Lepton(emulator, LeptonSettings(), state.pull_reset_line, SpiBus)
    others: list[Callable[[], None]] = [state.reboot, state.calibrate, lambda: emulator.sleep(0.02)]
    mishaps = 0

    def with_faults() -> Iterator[Frame | Gap]:
        nonlocal mishaps
        begins, ends = 30.0, 0.0
        for frame in takewhile(lambda frame: frame.t < 3600 * hours, supervise(lepton.open, emulator)):
            if frame.t > ends:
                state.faults &= {
                    Fault.WEDGED,
                    Fault.FROZEN,
                    Fault.BUSY_FOR_EVER,
                }  # the driver must cure these
            if frame.t > begins:
                mishap = dice.choice([*Fault, *others])
                state.faults.add(mishap) if isinstance(mishap, Fault) else mishap()
                mishaps, ends, begins = (
                    mishaps + 1,
                    frame.t + dice.uniform(1, 20),
                    frame.t + dice.uniform(40, 80),
                )
            yield frame

    notices, early_mb = Notices(), 0.0
    alerts: Counter[str] = Counter()
    for report in reports(with_faults(), Config(), Bundle()):
        notices(report)
        alerts[report.status.alert] += 1
        if report.t >= 600 and not early_mb:
            early_mb = resident_mb()
    print(f"{early_mb:.1f} MB at the tenth minute, {resident_mb():.1f} MB at the end")
    print(f"{mishaps} mishaps; frames by alert: {dict(alerts)}")


if __name__ == "__main__":
    main()
