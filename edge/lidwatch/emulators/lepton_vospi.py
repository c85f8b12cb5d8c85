"""An emulated Lepton's SPI port, with its timing rules."""

import math

import numpy as np

from lidwatch.arrays import Array
from lidwatch.emulators.lepton_state import Fault, LeptonState
from lidwatch.emulators.lepton_video import VideoCore

PACKET = 164
RESYNC_IDLE_S = 0.185
FASTEST_HZ = 20_000_000
POOL = 2048


class VospiPort:
    def __init__(self, lepton: LeptonState, video: VideoCore, random: np.random.Generator) -> None:
        self._lepton, self._video, self._random = lepton, video, random
        self._rubbish = random.integers(0, 256, (POOL, PACKET), np.uint8)
        self._discards = self._rubbish.copy()
        self._discards[:, 0] |= 0x0F
        self._idle_since = -math.inf
        self._synced = False
        self._next_slot = 0
        self._unsent: Array = self._discards[:0]
        self.late_reads = 0

    def transfer(self, length: int, mode: int, speed_hz: int) -> bytes:
        """Takes as long as the bytes would on the wire."""
        lepton, clock = self._lepton, self._lepton.clock
        start = clock.monotonic()
        if start - self._idle_since > RESYNC_IDLE_S:
            self._resync(start)
        self._idle_since = start + length * 8 / speed_hz
        if length % PACKET or mode != 3 or speed_hz > FASTEST_HZ:
            self._synced = False
        count = -(-length // PACKET)

        if lepton.faults & {Fault.MISO_LOW, Fault.UNPLUGGED} or lepton.booting:
            self._synced = self._synced and not lepton.booting
            sent = bytes(length)
        elif Fault.MISO_HIGH in lepton.faults:
            sent = b"\xff" * length
        else:
            stream = np.concatenate(self._clock_out(count, start, PACKET * 8 / speed_hz)).ravel()
            sent = (np.roll(stream, 1) if Fault.BYTE_SLIP in lepton.faults else stream)[:length].tobytes()
        clock.sleep(max(self._idle_since - clock.monotonic(), 0))
        return sent

    def _resync(self, now: float) -> None:
        self._lepton.faults.discard(Fault.BYTE_SLIP)
        self._synced = True
        self._next_slot = math.ceil(now / self._video.slot_s)
        self._unsent = self._discards[:0]
        if (
            self._lepton.strikes_once(Fault.START_MID_SEGMENT)
            and (run := self._video.packets(self._next_slot - 1)) is not None
        ):
            self._unsent, self._next_slot = run[35:], self._next_slot + 1

    def _clock_out(self, count: int, now: float, packet_s: float) -> list[Array]:
        parts = []
        while count:
            until_ready = math.ceil((self._next_slot * self._video.slot_s - now) / packet_s)
            if not self._synced or Fault.WEDGED in self._lepton.faults:
                part = self._some(self._rubbish, count)
            elif len(self._unsent):
                # Each run has to be out before the next is ready.
                if len(self._unsent) > until_ready:
                    self._synced = False
                    self.late_reads += 1
                    continue
                part, self._unsent = self._unsent[:count], self._unsent[count:]
            elif until_ready > 0:
                part = self._some(self._discards, min(count, until_ready))
            else:
                self._unsent = self._next_run()
                continue
            parts.append(part)
            count -= len(part)
            now += len(part) * packet_s
        return parts

    def _next_run(self) -> Array:
        lepton, run = self._lepton, self._video.packets(self._next_slot)
        self._next_slot += 1
        if run is None:
            return self._discards[:0]
        if self._video.segmented and not run[20, 0]:  # a fault in a void segment would go unseen
            return run
        if lepton.strikes_once(Fault.MISSING_SEGMENT):
            return run[:0]
        packet = self._random.integers(len(run))
        if Fault.NOISY_WIRES in lepton.faults or lepton.strikes_once(Fault.BAD_CRC):
            run[packet, self._random.integers(2, PACKET)] ^= 0x10
        return np.delete(run, packet, axis=0) if lepton.strikes_once(Fault.MISSING_PACKET) else run

    def _some(self, pool: Array, count: int) -> Array:
        start = self._random.integers(POOL // 2)
        return pool[start : start + count]
