"""What the monitor concludes about the driver."""

from dataclasses import dataclass
from typing import Literal

EyeState = Literal["open", "closed", "unknown"]
# In order of priority.
Alert = Literal["unresponsive", "sleep", "microsleep", "fault", "distracted", "drowsy", "blind", "none"]
SLEEP_ALERTS: tuple[Alert, ...] = ("unresponsive", "sleep", "microsleep")
Chirp = Literal["started", "found", "resting", "resumed"]
Sound = Alert | Chirp
Duty = Literal["watching", "parked", "resting"]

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
    fault: str | None  # its cause, even under a higher alert
