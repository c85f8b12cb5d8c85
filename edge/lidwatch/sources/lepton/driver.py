"""Sets a Lepton up, reads its frames, and escalates when they stop: resync, reboot, reset line."""

import contextlib
import errno
import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing

from lidwatch.config import LeptonSettings
from lidwatch.errors import SensorError
from lidwatch.sources.frame import LONGEST_FREEZE_S, Frame
from lidwatch.sources.lepton.assembly import FrameAssembler, LeptonFrame
from lidwatch.sources.lepton.cci import Cci
from lidwatch.sources.lepton.freshness import Freshness
from lidwatch.sources.lepton.spi import PumpedSpiBus, SpiBus
from lidwatch.sources.lepton.vospi import only_discards
from lidwatch.sources.system import System

MODELS = {"500-0763-01": "2.5", "500-0726-01": "3.0", "500-0771-01": "3.5", "500-0758-03": "3.1R"}
ENABLING = {
    "spi": "put dtparam=spi=on in config.txt",
    "i2c": "put dtparam=i2c_arm=on in config.txt and i2c-dev in /etc/modules",
}
QUIET_S = 0.7  # with no whole frame for this long, resync
SELF_HEALING = ("absent", "not_permitted", "overheated", "restarted")  # a reboot cures none of these

log = logging.getLogger(__name__)


@contextlib.contextmanager
def bus_errors(path: str, bus: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise SensorError("absent", f"no {path}; {ENABLING[bus]}, and reboot") from error
    except PermissionError as error:
        raise SensorError(
            "not_permitted", f"no access to {path}; add this user to the {bus} group"
        ) from error
    except OSError as error:
        if error.errno == errno.EMSGSIZE:
            raise SensorError(
                "setup", "the SPI buffer is too small; put spidev.bufsiz=65536 in cmdline.txt"
            ) from error
        raise SensorError(
            "absent", f"no Lepton answers on {path}; check its wires, its power and its seating"
        ) from error


class Lepton:
    """Open it again after each SensorError: it remembers what has been tried."""

    def __init__(
        self,
        system: System,
        settings: LeptonSettings,
        pulse_reset: Callable[[], None] | None = None,
        bus_kind: type[SpiBus] = PumpedSpiBus,
    ) -> None:
        self._system, self._settings, self._pulse_reset, self._bus_kind = (
            system,
            settings,
            pulse_reset,
            bus_kind,
        )
        self._failures = 0
        self._freshness = Freshness()
        self.name = "a Lepton"

    def open(self) -> "Lepton":
        with self._counting_failures():
            with bus_errors(self._settings.i2c, "i2c"), closing(Cci(self._system, self._settings.i2c)) as cci:
                cci.await_boot(just_restarted=self._restart(cci))
                cci.configure()
                part = cci.part_number()
            self.name = f"a Lepton {MODELS.get(part) or f'of unknown part number {part!r}'}"
            with bus_errors(self._settings.spi, "spi"):
                self._bus = self._bus_kind(self._system, self._settings)
        self._assembler: FrameAssembler | None = None
        self._ready: deque[LeptonFrame] = deque()
        self._last_piece = b""
        self._garbled = False
        self._whole_at = self._system.monotonic()
        return self

    def close(self) -> None:
        self._bus.close()

    def read(self) -> Frame:
        deadline = self._system.monotonic() + LONGEST_FREEZE_S
        with self._counting_failures(), bus_errors(self._settings.spi, "spi"):
            while self._system.monotonic() < deadline:
                if not self._ready:
                    self._read_piece()
                    continue
                frame = self._ready.popleft()
                if frame.telemetry is None or frame.telemetry.agc:
                    raise SensorError("restarted", "the Lepton restarted by itself; check its power supply")
                if (pixels := self._freshness.usable(frame.pixels, frame.telemetry)) is not None:
                    self._failures = 0
                    return Frame(pixels, frame.t, "thermal")
            raise self._diagnosis()

    def _read_piece(self) -> None:
        piece = self._bus.read()
        if piece is None:
            self._assembler, self._whole_at = FrameAssembler(), self._system.monotonic()
            return
        self._last_piece, t = piece
        if self._assembler is None:  # read before the resync that has been asked for
            return
        if frames := self._assembler.feed(*piece):
            self._ready += frames
            self._whole_at = t
        if self._assembler.errors or t - self._whole_at > QUIET_S:
            self._garbled = self._assembler.errors > 0 or not (
                self._assembler.in_step or only_discards(piece[0])
            )
            self._assembler = None
            self._bus.resync()

    def _diagnosis(self) -> SensorError:
        piece = self._last_piece
        if not piece.strip(b"\x00") or not piece.strip(b"\xff"):
            return SensorError(
                "unplugged", "the Lepton's MISO line is dead; check the MISO, CLK and CS wires"
            )
        if not self._garbled:
            return SensorError("frozen", "the Lepton sends no new frames; rebooting it")
        return SensorError(
            "rubbish", "the Lepton sends no whole frames; shorten its wires or lower lepton.spi_mhz"
        )

    def _restart(self, cci: Cci) -> bool:
        if not self._failures:
            return False
        if self._pulse_reset and self._failures % 2 == 0:
            self._pulse_reset()
        else:
            with contextlib.suppress(OSError):  # it may go down before it acknowledges
                cci.reboot()
        return True

    @contextlib.contextmanager
    def _counting_failures(self) -> Iterator[None]:
        try:
            yield
        except SensorError as error:
            # Once it has been seen to fail, a Lepton that is silent on I2C may need the reset line.
            self._failures += error.cause not in SELF_HEALING or self._failures > 0
            raise
