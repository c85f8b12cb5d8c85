"""Opens GPIO devices: really on a Pi, and not at all elsewhere."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gpiozero

from lidwatch.errors import PinError

BOARD_MODEL = Path("/proc/device-tree/model")


def on_a_pi() -> bool:
    return BOARD_MODEL.exists() and b"Raspberry Pi" in BOARD_MODEL.read_bytes()


def has_gpio() -> bool:
    """Off a Pi, only a pin factory that the user chose counts."""
    return on_a_pi() or "GPIOZERO_PIN_FACTORY" in os.environ or gpiozero.Device.pin_factory is not None


def open_pin(what: str, pin: int, kind: Callable[..., Any], **options: Any) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # one for each factory tried; the error below says it once
            device = kind(pin, **options)
    except Exception as error:  # each pin library raises its own kinds
        raise PinError(
            f"cannot drive the {what} on GPIO{pin}: {str(error) or type(error).__name__}. "
            "Install python3-lgpio, join the gpio group and check that nothing else holds the pin"
        ) from error
    if on_a_pi() and type(device.pin_factory).__name__ == "MockFactory":
        device.close()
        raise PinError(f"cannot drive the {what} with mock pins; unset GPIOZERO_PIN_FACTORY")
    return device
