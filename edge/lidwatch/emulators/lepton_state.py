"""An emulated Lepton's state, which its two buses share, and the faults that it can be given."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from lidwatch.sources.system import Clock

Model = Literal["2.5", "3.0", "3.5"]
PART_NUMBERS: dict[Model, str] = {"2.5": "500-0763-01", "3.0": "500-0726-01", "3.5": "500-0771-01"}
BOOT_S = 0.95

TELEMETRY, TELEMETRY_FOOTER, AGC = 0x0218, 0x021C, 0x0100
RADIOMETRY, TLINEAR, TLINEAR_FINE, VIDEO_FORMAT, GPIO_MODE = 0x4E10, 0x4EC0, 0x4EC4, 0x4828, 0x4854


class Fault(Enum):
    """Each lasts until it is taken out of `faults`, or as its comment says."""

    UNPLUGGED = auto()
    MISO_LOW = auto()
    MISO_HIGH = auto()
    NOISY_WIRES = auto()  # a bad CRC in every run
    BAD_CRC = auto()  # once
    MISSING_PACKET = auto()  # once
    MISSING_SEGMENT = auto()  # once
    START_MID_SEGMENT = auto()  # at the next resync
    BYTE_SLIP = auto()  # until a resync
    WEDGED = auto()  # until a reboot
    FROZEN = auto()  # until a reboot
    BUSY_FOR_EVER = auto()  # until the reset line is pulled
    OVERHEATED = auto()
    SHUTTER_LOCKOUT = auto()
    REFUSES_COMMANDS = auto()
    IGNORES_ONE_SET = auto()  # once
    IGNORES_SETS = auto()


@dataclass
class LeptonState:
    clock: Clock
    model: Model = "3.5"
    part_number: str = ""
    calibration: Literal["frozen", "silent"] = "frozen"  # users report both
    first_uptime_ms: int = 0
    first_frame_counter: int = 0
    faults: set[Fault] = field(default_factory=set)
    restarts: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.part_number = self.part_number or PART_NUMBERS[self.model]
        self._power_on(self.clock.monotonic() - BOOT_S)

    def _power_on(self, at: float) -> None:
        self.powered_at = at
        self.calibrates_until = -math.inf
        self.next_calibration = at + 180
        self.settings = {TELEMETRY: 0, TELEMETRY_FOOTER: 1, AGC: 0, VIDEO_FORMAT: 7, GPIO_MODE: 0}
        if self.model != "3.0":
            self.settings |= {RADIOMETRY: 1, TLINEAR: 1, TLINEAR_FINE: 1}

    @property
    def booting(self) -> bool:
        return self.clock.monotonic() < self.powered_at + BOOT_S - 1e-9

    def reboot(self, why: str = "brown-out") -> None:
        self.restarts.append(why)
        self.faults -= {Fault.WEDGED, Fault.FROZEN}
        self.first_uptime_ms = 0
        self._power_on(self.clock.monotonic())

    def pull_reset_line(self) -> None:
        self.faults.discard(Fault.BUSY_FOR_EVER)
        self.reboot("reset line")

    def calibrate(self, seconds: float = 0.9) -> None:
        self.next_calibration = self.clock.monotonic() + 180
        if Fault.SHUTTER_LOCKOUT not in self.faults:
            self.calibrates_until = self.clock.monotonic() + seconds

    def strikes_once(self, fault: Fault) -> bool:
        struck = fault in self.faults
        self.faults.discard(fault)
        return struck
