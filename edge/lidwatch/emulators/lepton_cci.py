"""An emulated Lepton's I2C registers."""

import errno
import struct

from lidwatch.emulators.lepton_state import Fault, LeptonState

STATUS, COMMAND, LENGTH, DATA = 0x0002, 0x0004, 0x0006, 0x0008
BOOTED, BUSY = 0b110, 0b001
OK, RANGE_ERROR, DATA_SIZE_ERROR, UNDEFINED_FUNCTION = 0, -3, -6, -7
PART_NUMBER, PING, RUN_FFC, FFC_STATUS, REBOOT = 0x481C, 0x0202, 0x0242, 0x0244, 0x4842
COMMAND_S = 0.002


class CciPort:
    def __init__(self, lepton: LeptonState) -> None:
        self._lepton = lepton
        self._registers = dict.fromkeys(range(LENGTH, DATA + 32, 2), 0)
        self._pointer = self._result = 0
        self._busy_until = 0.0

    def write(self, content: bytes) -> None:
        self._acknowledge(len(content))
        self._pointer, *words = struct.unpack(f">{len(content) // 2}H", content)
        if self._pointer != COMMAND:
            self._registers |= {self._pointer + 2 * index: word for index, word in enumerate(words)}
        elif words and not self._busy():
            self._result = self._execute(words[0])
            self._busy_until = self._lepton.clock.monotonic() + COMMAND_S

    def read(self, length: int) -> bytes:
        self._acknowledge(length)
        self._registers[STATUS] = (self._result & 0xFF) << 8 | BOOTED | BUSY * self._busy()
        return b"".join(self._registers.get(self._pointer + at, 0).to_bytes(2) for at in range(0, length, 2))

    def _busy(self) -> bool:
        return Fault.BUSY_FOR_EVER in self._lepton.faults or self._lepton.clock.monotonic() < self._busy_until

    def _acknowledge(self, length: int) -> None:
        if self._lepton.booting or Fault.UNPLUGGED in self._lepton.faults or length % 2:
            raise OSError(errno.EIO, "no acknowledge")

    def _execute(self, command: int) -> int:
        lepton = self._lepton
        if command == REBOOT:
            lepton.reboot("command")
        elif Fault.REFUSES_COMMANDS in lepton.faults:
            return RANGE_ERROR
        elif command == RUN_FFC:
            lepton.calibrate()
        elif command == PART_NUMBER:
            return self._answer(*struct.unpack("<16H", lepton.part_number.encode().ljust(32, b"\0")))
        elif command == FFC_STATUS:
            return self._answer(lepton.clock.monotonic() < lepton.calibrates_until, 0)
        elif command in lepton.settings:
            return self._answer(lepton.settings[command], 0)
        elif command - 1 in lepton.settings:
            return self._set(command - 1)
        elif command != PING:
            return UNDEFINED_FUNCTION
        return OK

    def _answer(self, *words: int) -> int:
        if self._registers[LENGTH] != len(words):
            return DATA_SIZE_ERROR
        self._registers |= {DATA + 2 * index: word for index, word in enumerate(words)}
        return OK

    def _set(self, setting: int) -> int:
        if self._registers[LENGTH] != 2:
            return DATA_SIZE_ERROR
        if self._registers[DATA + 2]:  # the high word comes second
            return RANGE_ERROR
        if not (
            Fault.IGNORES_SETS in self._lepton.faults or self._lepton.strikes_once(Fault.IGNORES_ONE_SET)
        ):
            self._lepton.settings[setting] = self._registers[DATA]
        return OK
