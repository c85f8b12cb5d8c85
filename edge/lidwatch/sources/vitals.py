"""The board's own temperature and supply, where the kernel gives them."""

from contextlib import suppress
from pathlib import Path

SYSFS = Path("/sys/class")


class Vitals:
    def __init__(self, sysfs: Path = SYSFS) -> None:
        self._temperature = sysfs / "thermal/thermal_zone0/temp"
        self._supply = [
            name.with_name("in0_lcrit_alarm")
            for name in sysfs.glob("hwmon/*/name")
            if _read(name) == "rpi_volt"
        ]

    def celsius(self) -> float | None:
        millidegrees = _read(self._temperature)
        return round(int(millidegrees) / 1000, 1) if millidegrees else None

    def under_voltage(self) -> bool:
        """The firmware holds each dip for two seconds."""
        return any(_read(alarm) == "1" for alarm in self._supply)


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text().strip()
    return ""
