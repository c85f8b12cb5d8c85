"""Reads the SPI bus without a pause: a Lepton 3 loses sync if it has to wait for about 5 ms."""

import contextlib
import os
import queue
import struct
import sys
import threading

from lidwatch.config import LeptonSettings
from lidwatch.errors import SensorError
from lidwatch.sources.lepton.vospi import PACKET
from lidwatch.sources.system import System

WR_MODE, WR_BITS_PER_WORD, WR_MAX_SPEED_HZ = 0x40016B01, 0x40016B03, 0x40046B04
BUFSIZ_PATH = "/sys/module/spidev/parameters/bufsiz"
DEFAULT_BUFSIZ, GOOD_BUFSIZ = 4096, 65536
DMA_ALIGNMENT = 128
RESYNC_S = 0.2  # the Lepton needs more than 185 ms of quiet
SWITCH_INTERVAL_S = 0.0005  # Python's own 5 ms would use up all the slack
BACKLOG = 64
STUCK_S = 2.0

Piece = tuple[bytes, float]  # and when it was read


def buffer_size(system: System) -> int:
    try:
        descriptor = system.open(BUFSIZ_PATH, os.O_RDONLY)
    except OSError:
        return DEFAULT_BUFSIZ
    try:
        return int(system.read(descriptor, 16))
    finally:
        system.close(descriptor)


class SpiBus:
    """Reads on the caller's thread, which suits a caller with nothing else to do, or a simulated clock."""

    def __init__(self, system: System, settings: LeptonSettings) -> None:
        self._system = system
        self._length = (
            min(buffer_size(system), GOOD_BUFSIZ) // DMA_ALIGNMENT * DMA_ALIGNMENT // PACKET * PACKET
        )
        self._bus = system.open(settings.spi, os.O_RDWR)
        self._resync_due = True
        try:
            system.ioctl(self._bus, WR_MODE, struct.pack("=B", 3))
            system.ioctl(self._bus, WR_BITS_PER_WORD, struct.pack("=B", 8))
            system.ioctl(self._bus, WR_MAX_SPEED_HZ, struct.pack("=I", round(settings.spi_mhz * 1e6)))
        except OSError:
            system.close(self._bus)
            raise

    def read(self) -> Piece | None:
        """None marks a resync: what follows does not continue what came before."""
        if self._resync_due:
            self._system.sleep(RESYNC_S)
            self._resync_due = False
            return None
        return self._system.read(self._bus, self._length), self._system.monotonic()

    def resync(self) -> None:
        self._resync_due = True

    def close(self) -> None:
        self._system.close(self._bus)


class PumpedSpiBus(SpiBus):
    """A thread that does nothing but read, so that neither parsing nor inference makes it late."""

    def __init__(self, system: System, settings: LeptonSettings) -> None:
        super().__init__(system, settings)
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        self._pieces: queue.SimpleQueue[Piece | OSError | None] = queue.SimpleQueue()
        self._closing = False
        self._thread = threading.Thread(target=self._pump, name="spi", daemon=True)
        self._thread.start()

    def read(self) -> Piece | None:
        try:
            piece = self._pieces.get(timeout=STUCK_S)
        except queue.Empty:
            raise SensorError(
                "no_frames", "the SPI driver does not return from a read; reboot the Pi"
            ) from None
        if isinstance(piece, OSError):
            raise piece
        return piece

    def close(self) -> None:
        self._closing = True
        self._thread.join(STUCK_S)

    def _pump(self) -> None:
        if sys.platform == "linux":
            with contextlib.suppress(OSError):  # it takes a privilege, and only helps on a busy Pi
                os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(10))
        try:
            while not self._closing:
                if self._pieces.qsize() >= BACKLOG:
                    self._system.sleep(RESYNC_S)
                    self.resync()
                else:
                    self._pieces.put(super().read())
        except OSError as error:
            self._pieces.put(error)
        finally:
            super().close()


def capture_bus(system: System, settings: LeptonSettings, seconds: float) -> bytes:
    """The bytes as they come, in memory: writing them out meanwhile would make the reads late."""
    pieces = []
    with contextlib.closing(SpiBus(system, settings)) as bus:
        ends = system.monotonic() + RESYNC_S + seconds
        while system.monotonic() < ends:
            if piece := bus.read():
                pieces.append(piece[0])
    return b"".join(pieces)
