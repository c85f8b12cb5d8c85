"""The live sensors by name, and the search for whichever is attached."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing

import gpiozero

from lidwatch.config import Config
from lidwatch.errors import SensorError
from lidwatch.gpio import open_pin
from lidwatch.sources.lepton.driver import Lepton
from lidwatch.sources.picamera import PiCamera
from lidwatch.sources.supervisor import Device, Opener
from lidwatch.sources.system import Linux, System
from lidwatch.sources.usb import PureThermal, Webcam

RESET_PULSE_S = 0.1


def openers(config: Config, system: System | None = None) -> dict[str, Opener]:
    """Cameras first: thermal closure rests on far less data."""
    reset_pin = config.lepton.reset_pin
    lepton = Lepton(system or Linux(), config.lepton, None if reset_pin is None else _reset_line(reset_pin))
    every: dict[str, Opener] = {
        "picamera": lambda: PiCamera(config.picamera),
        "webcam": lambda: Webcam(config.source.webcam),
        "purethermal": PureThermal,
        "lepton": lepton.open,
    }
    return every if config.source.name == "auto" else {config.source.name: every[config.source.name]}


def open_first(candidates: Mapping[str, Opener]) -> Device:
    failures = []
    for open_device in candidates.values():
        try:
            return open_device()
        except SensorError as error:
            failures.append(error)
    if telling := [error for error in failures if error.cause != "absent" or len(failures) == 1]:
        raise telling[0]
    raise SensorError(
        "absent", "no camera or thermal sensor found; `lidwatch doctor` says what is missing for each"
    )


def _reset_line(pin: int) -> Callable[[], None]:
    def pulse() -> None:
        # Pulled low, then let go: the Lepton's inputs are not made for the Pi's 3.3 V.
        with closing(open_pin("reset line", pin, gpiozero.OutputDevice, initial_value=False)):
            time.sleep(RESET_PULSE_S)

    return pulse
