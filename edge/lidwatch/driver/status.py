"""What the monitor concludes about the driver."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

EyeState = Literal["open", "closed", "unknown"]
# In order of priority.
Alert = Literal["unresponsive", "sleep", "microsleep", "fault", "distracted", "drowsy", "blind", "none"]
SLEEP_ALERTS: tuple[Alert, ...] = ("unresponsive", "sleep", "microsleep")
Chirp = Literal["started", "found", "resting", "resumed"]
Sound = Alert | Chirp
Duty = Literal["watching", "parked", "resting"]
# Faults that the monitor has already got round. Each is sounded once.
Mishap = Literal["bad_config", "bad_bundle"]
MISHAPS: tuple[Mishap, ...] = ("bad_config", "bad_bundle")

CLOSED_AT = 0.8


@dataclass(frozen=True, slots=True)
class Status:
    state: EyeState
    closure: float | None
    perclos: float | None
    yawning: bool
    alert: Alert
    cause: str | None
    sound: Sound  # what the buzzer plays now; a notice sounds only for the start of its alert
    duty: Duty
    active: Mapping[Alert, str]  # every alert with its cause, those under a higher one included
    learning: tuple[str, ...] = ()  # what is still judged by safe defaults: "eyes", "road"

    @property
    def fault(self) -> str | None:
        return self.active.get("fault")


def plain(word: str | None) -> str:
    """A cause as people write it."""
    return (word or "").replace("_", " ")
