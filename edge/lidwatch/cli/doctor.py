"""`doctor`: checks each part, and says how to mend what fails."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from lidwatch.checks.board import check_buses, check_buzzer, check_throttling
from lidwatch.checks.findings import Finding
from lidwatch.checks.sensor import check_frame_time, sample_recording, sample_sensor
from lidwatch.cli.live import open_buzzer
from lidwatch.cli.sensor_lock import SensorHeld
from lidwatch.cli.setup import Setup
from lidwatch.driver.announcer import NOTICE_S
from lidwatch.errors import InputError
from lidwatch.outputs.patterns import PATTERNS
from lidwatch.sources.attached import openers
from lidwatch.sources.frame import Frame
from lidwatch.sources.lepton.spi import capture_bus
from lidwatch.sources.system import Linux, System

CAPTURE_S = 3.0
BETWEEN_SOUNDS_S = 1.0


def run_doctor(setup: Setup, capture: Path | None, as_json: bool) -> None:
    failed = False
    for finding in examine(setup, Linux(), capture):
        failed |= finding.result == "failed"
        line = f"{finding.result.upper():8}{finding.check:13}{finding.detail}"
        print(json.dumps(finding._asdict()) if as_json else line, flush=True)
    sys.exit(int(failed))


def examine(setup: Setup, system: System, capture: Path | None) -> Iterator[Finding]:
    if capture and (capture.suffix != ".vospi" or capture.exists()):
        raise InputError(f"{capture}: a capture needs a new name that ends in .vospi")
    config = setup.config
    frames: list[Frame] = []
    try:
        with setup.holding_sensor():
            if setup.live:
                findings, frames = sample_sensor(openers(config, system))
            else:
                findings, frames = sample_recording(config.source.name, setup.recording(config.source.name))
            if any(finding.check == "lepton" for finding in findings):
                yield from check_buses(system, config)
            yield from findings
            if capture:
                yield _save_capture(setup, system, capture)
            yield check_buzzer(config)
    except SensorHeld as error:
        yield Finding("sensor", "failed", f"not checked, nor the buzzer: {error}")
    yield check_throttling()
    try:
        setup.bundle.verify()
    except InputError as error:
        yield Finding("bundle", "failed", f"{error}; install lidwatch again, or mend vision.bundle")
    else:
        yield Finding("bundle", "ok", f"version {setup.bundle.manifest.version}, every file matches its hash")
        yield from check_frame_time(frames, config, setup.bundle)


def _save_capture(setup: Setup, system: System, path: Path) -> Finding:
    """Needs no working Lepton: a capture is most use when the stream is broken."""
    try:
        raw = capture_bus(system, setup.config.lepton, CAPTURE_S)
        path.touch(mode=0o600)
        path.write_bytes(raw)
    except OSError as error:
        return Finding("capture", "failed", f"{error.filename or path}: {error.strerror}")
    return Finding("capture", "ok", f"{path}: {CAPTURE_S:g} s of the SPI bus, pictures included")


def play_sounds(setup: Setup) -> None:
    with ExitStack() as stack:
        stack.enter_context(setup.holding_sensor())
        buzzer = open_buzzer(stack, setup.config.buzzer)
        for name, pattern in PATTERNS.items():
            print(f"{name:14}{pattern.description}", flush=True)
            if buzzer:
                buzzer.play_for(name, NOTICE_S)
                time.sleep(BETWEEN_SOUNDS_S)
