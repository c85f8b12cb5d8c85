"""The driver's button: a tap, or a hold."""

from collections import deque

import gpiozero

from lidwatch.driver.duty import Press
from lidwatch.gpio import open_pin

BOUNCE_S = 0.03


class DriverButton:
    def __init__(self, pin: int, hold_s: float) -> None:
        self._presses: deque[Press] = deque()
        self._held = False
        self._button = open_pin("button", pin, gpiozero.Button, hold_time=hold_s, bounce_time=BOUNCE_S)
        self._button.when_held, self._button.when_released = self._on_hold, self._on_release

    def take(self) -> Press | None:
        return self._presses.popleft() if self._presses else None

    def close(self) -> None:
        self._button.close()

    def _on_hold(self) -> None:
        self._held = True
        self._presses.append("hold")

    def _on_release(self) -> None:
        if not self._held:
            self._presses.append("tap")
        self._held = False
