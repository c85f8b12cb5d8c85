"""The status light. It is set frame by frame, so it also shows that the loop is alive."""

import gpiozero

from lidwatch.gpio import open_pin
from lidwatch.monitor import Report


class StatusLight:
    def __init__(self, pin: int) -> None:
        self._led = open_pin("status light", pin, gpiozero.LED)

    def __call__(self, report: Report) -> None:
        status = report.status
        if status.duty != "watching":
            period, lit = 4.0, 0.4
        elif status.alert not in ("none", "blind"):
            period, lit = 0.9, 0.45
        elif status.state == "unknown":
            period, lit = 3.0, 1.5
        else:
            period = lit = 1.0
        self._led.value = report.t % period < lit

    def close(self) -> None:
        self._led.close()
