"""Checks the Pi itself: buses, buffer size, power and heat, and the pins."""

import os
import subprocess
from collections.abc import Iterator

from lidwatch.checks.findings import Finding
from lidwatch.config import Config
from lidwatch.errors import LidwatchError, SensorError
from lidwatch.gpio import has_gpio, on_a_pi
from lidwatch.outputs.buzzer import Buzzer
from lidwatch.sources.lepton.driver import bus_errors
from lidwatch.sources.lepton.spi import GOOD_BUFSIZ, buffer_size
from lidwatch.sources.system import System

LATCHED = 16  # the same bits again, for "since boot"
THROTTLING = {
    0b0001: "under-voltage; use a 5.1 V, 3 A supply and a short cable",
    0b1110: "slowed by heat or low voltage; put the Pi in shade, with a heat sink",
}


def check_buses(system: System, config: Config) -> Iterator[Finding]:
    for bus, path in (("spi", config.lepton.spi), ("i2c", config.lepton.i2c)):
        try:
            with bus_errors(path, bus):
                system.close(system.open(path, os.O_RDWR))
        except SensorError as error:
            yield Finding(f"{bus} bus", "failed", str(error))
        else:
            yield Finding(f"{bus} bus", "ok", f"{path} opens")
    if (size := buffer_size(system)) < GOOD_BUFSIZ:
        yield Finding(
            "spi buffer", "failed", f"{size} bytes; put spidev.bufsiz={GOOD_BUFSIZ} in cmdline.txt and reboot"
        )
    else:
        yield Finding("spi buffer", "ok", f"{size} bytes")


def check_throttling() -> Finding:
    if not on_a_pi():
        return Finding("throttling", "skipped", "this is not a Raspberry Pi")
    try:
        answer = subprocess.run(
            ["vcgencmd", "get_throttled"], capture_output=True, text=True, timeout=5, check=True
        )
        flags = int(answer.stdout.partition("=")[2], 16)
    except (OSError, ValueError, subprocess.SubprocessError):
        return Finding("throttling", "failed", "vcgencmd gives no answer; add this user to the video group")
    problems = [
        f"{'now' if flags & bits else 'since boot'}: {advice}"
        for bits, advice in THROTTLING.items()
        if flags & (bits | bits << LATCHED)
    ]
    return (
        Finding("throttling", "failed", ". ".join(problems))
        if problems
        else Finding("throttling", "ok", "none since boot")
    )


def check_buzzer(config: Config) -> Finding:
    if config.buzzer.kind == "none":
        return Finding("buzzer", "skipped", "turned off in the config")
    if not has_gpio():
        return Finding("buzzer", "skipped", "no GPIO here, as this is not a Raspberry Pi")
    try:
        with Buzzer(config.buzzer) as buzzer:
            buzzer.play_for("started", 0.3)
    except LidwatchError as error:
        return Finding("buzzer", "failed", str(error))
    return Finding(
        "buzzer", "ok", f"GPIO{config.buzzer.pin} switched; if you heard no chirp, check the wiring"
    )
