"""Splits the bytes of a Lepton's SPI bus into checked runs of packets."""

from binascii import crc_hqx
from itertools import repeat
from typing import NamedTuple

import numpy as np

from lidwatch.arrays import Array

PACKET = 164
HEADER = 4
RUN_LENGTHS = (60, 61, 63)  # no telemetry; a 3.x segment with it; a 2.x frame with it
SEGMENT_PACKET = 20
SIGNATURE = 3 * PACKET  # packets 0, 1 and 2 in a row mark where packets begin
_NO_PACKETS = np.zeros((0, PACKET), np.uint8)


class Run(NamedTuple):
    """Packets numbered from 0 with none missing: a 2.x frame, or a quarter of a 3.x one."""

    packets: Array
    t: float

    @property
    def segment(self) -> int:
        return int(self.packets[SEGMENT_PACKET, 0]) >> 4 & 7


def intact(packets: Array) -> bool:
    """The CRC leaves out itself and the ID's top four bits. A line stuck low passes it, so zeros fail."""
    covered = packets.copy()
    covered[:, 0] &= 0x0F
    covered[:, 2:HEADER] = 0
    stated = packets[:, 2].astype(np.uint16) << 8 | packets[:, 3]
    return list(map(crc_hqx, covered, repeat(0))) == stated.tolist() and bool(covered[0].any())


def only_discards(piece: bytes) -> bool:
    return all(first & 0x0F == 0x0F for first in piece[::PACKET])


class PacketStream:
    """Takes bytes in pieces of any size, starting anywhere. None in its output marks a break."""

    def __init__(self) -> None:
        self._rest = b""
        self.aligned = False
        self._open = Run(_NO_PACKETS, 0.0)

    def feed(self, piece: bytes, t: float) -> list[Run | None]:
        stream = np.frombuffer(self._rest + piece, np.uint8)
        runs: list[Run | None] = []
        while True:
            if not self.aligned:
                stream = self._align(stream)
                if not self.aligned:
                    break
            packets = stream[: len(stream) // PACKET * PACKET].reshape(-1, PACKET)
            video = np.flatnonzero(packets[:, 0] & 0x0F != 0x0F)
            numbers = (packets[video, 0] & 0x0F).astype(np.int32) << 8 | packets[video, 1]
            expected = np.concatenate([[len(self._open.packets)], numbers[:-1] + 1])
            ends_run = (numbers == 0) & ((expected == 60) | (expected == 61) | (expected == 63))
            wrong = np.flatnonzero(((numbers != expected) & ~ends_run) | (numbers >= RUN_LENGTHS[-1]))
            good = wrong[0] if len(wrong) else len(video)
            runs += self._collect(packets[video[:good]], np.flatnonzero(ends_run[:good]), t)
            if not len(wrong):
                stream = stream[packets.size :]
                break
            runs += [*self.finish(), None]
            # After a slip, the true start of a packet may lie just before the false one.
            stream = stream[max((video[good] - 1) * PACKET + 1, 0) :]
            self.aligned = False
        self._rest = stream.tobytes()
        return runs

    def finish(self) -> list[Run | None]:
        """The run that no packet 0 has followed yet, if it could be whole."""
        last, self._open = self._open, Run(_NO_PACKETS, 0.0)
        return [last] if len(last.packets) in RUN_LENGTHS else []

    def _collect(self, packets: Array, starts: Array, t: float) -> list[Run | None]:
        runs: list[Run | None] = []
        edges = [0, *starts.tolist(), len(packets)]
        for number in range(len(edges) - 1):
            if number:
                runs += self.finish()
            part = packets[edges[number] : edges[number + 1]]
            if len(part):
                self._open = Run(
                    np.concatenate([self._open.packets, part]) if len(self._open.packets) else part, t
                )
        return runs

    def _align(self, stream: Array) -> Array:
        if len(stream) < SIGNATURE:
            return stream
        last = len(stream) - SIGNATURE + 1
        low_bytes = [stream[1 + number * PACKET :][:last] == number for number in range(3)]
        for start in np.flatnonzero(low_bytes[0] & low_bytes[1] & low_bytes[2]):
            packets = stream[start : start + SIGNATURE].reshape(3, PACKET)
            if not (packets[:, 0] & 0x0F).any() and intact(packets):
                self.aligned = True
                return stream[start:]
        return stream[last:]
