"""The Lepton's control interface, over I2C. Every wait has a limit, and every setting is read back."""

import os
import struct
from typing import NamedTuple

from lidwatch.errors import SensorError
from lidwatch.sources.system import System

ADDRESS, I2C_SLAVE = 0x2A, 0x0703
STATUS, COMMAND, LENGTH, DATA = 0x0002, 0x0004, 0x0006, 0x0008
READY_MASK, READY = 0b111, 0b110
PART_NUMBER, REBOOT = 0x481C, 0x4842
NOT_READY, UNDEFINED, UNSUPPORTED = -2, -7, -8

POWER_UP_S = 0.95
BOOT_S = 6.0
BUSY_S = 1.0
POLL_S = 0.01
TRIES = 4  # the first commands after a boot can fail without a word


class Setting(NamedTuple):
    name: str
    get: int  # the command that sets it is one higher
    value: int
    optional: bool = False  # only radiometric parts have it


SETTINGS = (
    Setting("video format", 0x4828, 7),
    Setting("AGC", 0x0100, 0),
    Setting("radiometry", 0x4E10, 1, optional=True),
    Setting("TLinear", 0x4EC0, 1, optional=True),
    Setting("TLinear resolution", 0x4EC4, 1, optional=True),
    Setting("telemetry location", 0x021C, 1),
    Setting("telemetry", 0x0218, 1),
)


class Refused(SensorError):
    def __init__(self, command: int, result: int) -> None:
        super().__init__(
            "setup", f"the Lepton refused command {command:#06x} with error {result}; cycle its power"
        )
        self.result = result


class Cci:
    """Methods raise SensorError, or OSError when nothing answers on the bus."""

    def __init__(self, system: System, path: str) -> None:
        self._system = system
        self._bus = system.open(path, os.O_RDWR)
        try:
            system.ioctl(self._bus, I2C_SLAVE, ADDRESS)
        except OSError:
            self.close()
            raise

    def close(self) -> None:
        self._system.close(self._bus)

    def await_boot(self, just_restarted: bool) -> None:
        """A booting Lepton does not acknowledge its address."""
        if just_restarted:
            self._system.sleep(POWER_UP_S)
        deadline = self._system.monotonic() + (BOOT_S if just_restarted else POWER_UP_S)
        while True:
            try:
                self._await_ready()
                return
            except OSError:
                if self._system.monotonic() > deadline:
                    raise
                self._system.sleep(10 * POLL_S)

    def part_number(self) -> str:
        words = self._get(PART_NUMBER, 16)
        return struct.pack("<16H", *words).partition(b"\0")[0].decode("ascii", "replace")

    def reboot(self) -> None:
        """Waits for nothing: this is the cure for a Lepton that is busy for ever."""
        self._write(LENGTH, 0)
        self._write(COMMAND, REBOOT)

    def configure(self) -> None:
        for setting in SETTINGS:
            self._apply(setting)

    def _apply(self, setting: Setting) -> None:
        for tries_left in reversed(range(TRIES)):
            try:
                self._await_ready()
                self._write(DATA, setting.value, 0)
                self._command(setting.get + 1, 2)
                if self._get(setting.get, 2) == (setting.value, 0):
                    return
            except Refused as refusal:
                if setting.optional and refusal.result in (UNDEFINED, UNSUPPORTED):
                    return
                if refusal.result != NOT_READY or not tries_left:
                    raise
            self._system.sleep(10 * POLL_S)
        raise SensorError("setup", f"the Lepton ignores its {setting.name} setting; cycle its power")

    def _get(self, command: int, words: int) -> tuple[int, ...]:
        self._await_ready()
        self._command(command, words)
        return self._read(DATA, words)

    def _command(self, command: int, words: int) -> None:
        self._write(LENGTH, words)
        self._write(COMMAND, command)
        if result := self._await_ready():
            raise Refused(command, result)

    def _await_ready(self) -> int:
        """Returns the last command's result."""
        deadline = self._system.monotonic() + BUSY_S
        while (status := self._read(STATUS, 1)[0]) & READY_MASK != READY:
            if self._system.monotonic() > deadline:
                raise SensorError("busy", "the Lepton stays busy; cycle its power, or wire its reset line")
            self._system.sleep(POLL_S)
        return int.from_bytes([status >> 8], signed=True)

    def _write(self, register: int, *words: int) -> None:
        self._system.write(self._bus, struct.pack(f">{1 + len(words)}H", register, *words))

    def _read(self, register: int, words: int) -> tuple[int, ...]:
        self._write(register)
        return struct.unpack(f">{words}H", self._system.read(self._bus, 2 * words))
