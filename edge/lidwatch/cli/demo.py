"""`demo`: the monitor on a drawn driver."""

import sys
from contextlib import ExitStack

from lidwatch.cli.live import screen
from lidwatch.cli.setup import Setup
from lidwatch.emulators.drowsy_drive import chapter, drowsy_drive
from lidwatch.monitor import reports, watch
from lidwatch.sources.recording import paced

SPEED = 4.0


def play_demo(setup: Setup, speed: float | None, as_json: bool) -> None:
    speed = speed or (SPEED if sys.stdout.isatty() and not as_json else None)
    frames = paced(drowsy_drive(), speed) if speed else drowsy_drive()
    with ExitStack() as stack:
        outputs = screen(stack, setup.config, "demo", as_json, lambda report: chapter(report.t), every_s=10)
        watch(reports(frames, setup.config, setup.bundle), outputs)
