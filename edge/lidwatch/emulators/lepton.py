"""A Lepton on pretend buses. It stands in for the system calls, and shares no code with the driver."""

import errno
import itertools
import os
import struct
from collections.abc import Sequence

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.emulators.lepton_cci import CciPort
from lidwatch.emulators.lepton_state import LeptonState
from lidwatch.emulators.lepton_video import Scene, VideoCore
from lidwatch.emulators.lepton_vospi import VospiPort
from lidwatch.sources.frame import Frame

SPI, I2C, BUFSIZ = "/dev/spidev0.0", "/dev/i2c-1", "/sys/module/spidev/parameters/bufsiz"
WR_MODE, WR_BITS_PER_WORD, WR_MAX_SPEED_HZ, I2C_SLAVE = 0x40016B01, 0x40016B03, 0x40046B04, 0x0703
IOCTL_FORMATS = {WR_MODE: "=B", WR_BITS_PER_WORD: "=B", WR_MAX_SPEED_HZ: "=I"}
LEPTON_ADDRESS = 0x2A


class EmulatedLepton:
    def __init__(self, state: LeptonState, scene: Scene, bufsiz: int = 65536, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        self.state, self.bufsiz = state, bufsiz
        self.video = VideoCore(state, scene, random)
        self.vospi = VospiPort(state, self.video, random)
        self.nodes = {SPI: 0, I2C: 0, BUFSIZ: 0}  # each with the error that opening it gives
        self.open_files: dict[int, str] = {}
        self._cci = CciPort(state)
        self._descriptors = itertools.count(100)
        self._controls = {WR_MODE: 0, WR_MAX_SPEED_HZ: 125_000_000, I2C_SLAVE: 0}

    def monotonic(self) -> float:
        return self.state.clock.monotonic()

    def sleep(self, seconds: float, /) -> None:
        self.state.clock.sleep(seconds)

    def open(self, path: str, flags: int, /) -> int:
        if code := self.nodes.get(path, errno.ENOENT):
            raise OSError(code, os.strerror(code), path)
        self.open_files[descriptor := next(self._descriptors)] = path
        return descriptor

    def close(self, descriptor: int, /) -> None:
        del self.open_files[descriptor]

    def ioctl(self, descriptor: int, request: int, argument: bytes | int, /) -> None:
        path = self.open_files[descriptor]
        if path == SPI and request in IOCTL_FORMATS and isinstance(argument, bytes):
            (self._controls[request],) = struct.unpack(IOCTL_FORMATS[request], argument)
        elif path == I2C and request == I2C_SLAVE and isinstance(argument, int):
            self._controls[request] = argument
        else:
            raise OSError(errno.ENOTTY, os.strerror(errno.ENOTTY))

    def read(self, descriptor: int, length: int, /) -> bytes:
        path = self.open_files[descriptor]
        if path == BUFSIZ:
            return f"{self.bufsiz}\n".encode()
        if path == I2C:
            return self._addressed().read(length)
        if length > self.bufsiz:
            raise OSError(errno.EMSGSIZE, os.strerror(errno.EMSGSIZE))
        return self.vospi.transfer(length, self._controls[WR_MODE], self._controls[WR_MAX_SPEED_HZ])

    def write(self, descriptor: int, content: bytes, /) -> int:
        if self.open_files[descriptor] == I2C:
            self._addressed().write(content)
        return len(content)

    def _addressed(self) -> CciPort:
        if self._controls[I2C_SLAVE] != LEPTON_ADDRESS:
            raise OSError(errno.EIO, "no acknowledge")
        return self._cci


def clip_scene(frames: Sequence[Frame], seed: int = 0) -> Scene:
    """Plays any thermal clip in a loop, with a sensor's noise. A tall one is laid on its side."""
    pictures = [_as_lepton_sees(frame.pixels) for frame in frames]
    times = np.array([frame.t - frames[0].t for frame in frames])
    noise = np.random.default_rng(seed).integers(0, 4, (7, 120, 160), np.uint16)
    shown = itertools.count()

    def scene(t: float) -> Array:
        index = np.searchsorted(times, t % (times[-1] + 0.1), side="right") - 1
        return np.asarray(pictures[index] + noise[next(shown) % len(noise)])

    return scene


def _as_lepton_sees(pixels: Array) -> Array:
    if pixels.dtype == np.uint8:
        pixels = pixels.astype(np.uint16) * 6 + 29_400
    return cv2.resize(np.rot90(pixels) if pixels.shape[0] > pixels.shape[1] else pixels, (160, 120))
