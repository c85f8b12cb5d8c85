"""What an emulated Lepton has to send at each moment: pixels and telemetry, cut into packets."""

from binascii import crc_hqx
from collections.abc import Callable

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.emulators.lepton_state import (
    AGC,
    TELEMETRY,
    TELEMETRY_FOOTER,
    TLINEAR,
    TLINEAR_FINE,
    Fault,
    LeptonState,
)

Scene = Callable[[float], Array]  # 160 x 120 in centikelvin, at a time in seconds
SLOTS_PER_FRAME = {True: 12, False: 3}  # a 3.x: four segments, then eight void ones; a 2.x: three copies


class VideoCore:
    def __init__(self, lepton: LeptonState, scene: Scene, random: np.random.Generator) -> None:
        self._lepton, self._scene, self._random = lepton, scene, random
        self.segmented = lepton.model != "2.5"
        self.slot_s = 1 / 106 if self.segmented else 1 / 26
        self.frames_made = 0
        self._frame_number = -1
        self._pixels: Array | None = None
        self._runs: list[Array] = []

    def packets(self, slot: int) -> Array | None:
        """The run that becomes ready at `slot * slot_s`, or None if the Lepton is silent then."""
        lepton, t = self._lepton, slot * self.slot_s
        number, place = divmod(slot, SLOTS_PER_FRAME[self.segmented])
        if number != self._frame_number:
            self._frame_number = number
            if t >= lepton.next_calibration:
                lepton.calibrate()
            calibrating = t < lepton.calibrates_until
            silent = calibrating and lepton.calibration == "silent"
            self._runs = [] if silent else self._cut(self._words(t, calibrating))
        if not self._runs:
            return None
        run = self._runs[place % len(self._runs)].copy()
        if self.segmented:
            run[:, 0] |= self._random.integers(0, 16, len(run), np.uint8) << 4  # meaningless but in packet 20
            run[20, 0] = (place + 1 if place < 4 else 0) << 4
        return run

    def _words(self, t: float, calibrating: bool) -> Array:
        settings = self._lepton.settings
        if self._pixels is None or not (calibrating or Fault.FROZEN in self._lepton.faults):
            scene = self._scene(t)
            self._pixels = (
                scene if self.segmented else cv2.resize(scene, (80, 60), interpolation=cv2.INTER_AREA)
            )
            self.frames_made += 1
        pixels = self._pixels
        if settings[AGC]:
            pixels = cv2.normalize(pixels, pixels.copy(), 0, 255, cv2.NORM_MINMAX)
        elif not settings.get(TLINEAR):
            pixels = np.clip((pixels.astype(np.int32) - 29500) // 3 + 8192, 0, 2**14 - 1)
        elif not settings[TLINEAR_FINE]:
            pixels = pixels // 10
        parts = [pixels.ravel()]
        if settings[TELEMETRY]:
            parts.insert(settings[TELEMETRY_FOOTER], self._telemetry(t, calibrating))
        return np.concatenate(parts).astype(">u2")

    def _telemetry(self, t: float, calibrating: bool) -> Array:
        lepton = self._lepton
        overheated = Fault.OVERHEATED in lepton.faults
        ffc_state = 2 if calibrating else 1 if lepton.next_calibration - t < 2 else 3
        status = (
            ffc_state << 4
            | lepton.settings[AGC] << 12
            | (Fault.SHUTTER_LOCKOUT in lepton.faults) << 15
            | overheated << 20
        )
        words = np.zeros(320 if self.segmented else 240, np.uint16)
        words[0], words[24] = 14, 35_815 if overheated else 30_315
        uptime_ms = lepton.first_uptime_ms + round((t - lepton.powered_at) * 1000)
        for index, value in (
            (1, uptime_ms),
            (3, status),
            (20, lepton.first_frame_counter + 3 * self.frames_made),
        ):
            words[index : index + 2] = value & 0xFFFF, value >> 16 & 0xFFFF
        words[208:210] = lepton.settings.get(TLINEAR, 0), lepton.settings.get(TLINEAR_FINE, 0)
        return words

    def _cut(self, words: Array) -> list[Array]:
        payloads = words.view(np.uint8).reshape(4 if self.segmented else 1, -1, 160)
        packets = np.zeros((*payloads.shape[:2], 164), np.uint8)
        packets[:, :, 1], packets[:, :, 4:] = np.arange(payloads.shape[1]), payloads
        flat = packets.reshape(-1, 164)
        flat[:, 2:4] = (
            np.array([crc_hqx(packet.data, 0) for packet in flat], ">u2").view(np.uint8).reshape(-1, 2)
        )
        return list(packets)
