"""Joins runs of packets into frames, and finds the Lepton's model and telemetry from the stream itself."""

from collections import deque
from typing import NamedTuple

import numpy as np

from lidwatch.arrays import Array
from lidwatch.sources.lepton.telemetry import ROW_WORDS, WORDS, Telemetry, looks_like_row_a
from lidwatch.sources.lepton.vospi import HEADER, PacketStream, Run, intact

SEGMENTS = 4
SEGMENTS_PER_S, LEPTON_2_RUNS_PER_S = 106.0, 26.0
FRAME_S = 12 / SEGMENTS_PER_S
AGREEING_RUNS = 4  # a run that lost its last packets looks like a run without telemetry, so one is no proof
LONGEST_DOUBT = 400  # runs; a 3.x numbers none of its segments during a calibration


class LeptonFrame(NamedTuple):
    pixels: Array
    telemetry: Telemetry | None
    t: float  # when its last packet was read
    since_last_s: float  # by the count of runs, for a capture that has no other clock


class Layout(NamedTuple):
    run_length: int
    segmented: bool


class FrameAssembler:
    """Gives each whole frame once. Anything torn, damaged or repeated is dropped."""

    def __init__(self) -> None:
        self.errors = 0
        self._stream = PacketStream()
        self._layout: Layout | None = None
        self._doubtful: deque[Run | None] = deque(maxlen=LONGEST_DOUBT)
        self._segments: list[Run] = []
        self._last_payload = np.zeros(0, np.uint8)
        self._runs_since_frame = 0

    @property
    def in_step(self) -> bool:
        return self._stream.aligned

    def feed(self, piece: bytes, t: float = 0.0) -> list[LeptonFrame]:
        return [frame for run in self._stream.feed(piece, t) for frame in self._sort(run)]

    def finish(self) -> list[LeptonFrame]:
        frames = [frame for run in self._stream.finish() for frame in self._sort(run)]
        return frames if self._layout else frames + self._settle(final=True)

    def _sort(self, run: Run | None) -> list[LeptonFrame]:
        if run is None:
            self.errors += 1
        if self._layout and (run is None or len(run.packets) == self._layout.run_length):
            if self._doubtful:
                self._doubtful.clear()
                self._segments.clear()
            return self._join(run, self._layout)
        self._doubtful.append(run)
        return self._settle(final=len(self._doubtful) == LONGEST_DOUBT)

    def _settle(self, final: bool) -> list[LeptonFrame]:
        """Adopts the layout that the latest runs agree on, and then joins those that waited."""
        runs = [run for run in self._doubtful if run]
        lengths = {len(run.packets) for run in runs[-AGREEING_RUNS:]}
        if not runs or (not final and (len(runs) < AGREEING_RUNS or len(lengths) > 1)):
            return []
        length = max(lengths)
        segments = {run.segment for run in runs}
        numbered = len(segments - {0}) > 1 and max(segments) <= SEGMENTS
        if length == 60 and not numbered and not final:
            return []
        self._layout = layout = Layout(length, segmented=length == 61 or (length == 60 and numbered))
        waiting = [run if run and len(run.packets) == length else None for run in self._doubtful]
        self._doubtful.clear()
        self._segments.clear()
        return [frame for run in waiting for frame in self._join(run, layout)]

    def _join(self, run: Run | None, layout: Layout) -> list[LeptonFrame]:
        if run is None:
            self._segments.clear()
            return []
        self._runs_since_frame += 1
        runs = [run]
        if layout.segmented:
            if run.segment != len(self._segments) + 1:
                self._segments = [run] if run.segment == 1 else []
                return []
            self._segments.append(run)
            if len(self._segments) < SEGMENTS:
                return []
            runs, self._segments = self._segments, []
        packets = np.concatenate([run.packets for run in runs])
        payload = packets[:, HEADER:]
        if np.array_equal(payload, self._last_payload):
            return []
        if not all(intact(run.packets) for run in runs):
            self.errors += 1
            return []
        self._last_payload = payload
        rate = SEGMENTS_PER_S if layout.segmented else LEPTON_2_RUNS_PER_S
        since_last_s, self._runs_since_frame = max(self._runs_since_frame / rate, FRAME_S), 0
        return [
            LeptonFrame(*_split(payload, (120, 160) if layout.segmented else (60, 80)), run.t, since_last_s)
        ]


def _split(payload: Array, shape: tuple[int, int]) -> tuple[Array, Telemetry | None]:
    words = payload.view(">u2").astype(np.uint16).ravel()
    size = shape[0] * shape[1]
    if len(words) == size:
        return words.reshape(shape), None
    header = looks_like_row_a(words[:ROW_WORDS]) > looks_like_row_a(words[size : size + ROW_WORDS])
    rows, pixels = (words, words[-size:]) if header else (words[size:], words[:size])
    return pixels.reshape(shape), Telemetry.parse(rows[:WORDS])
