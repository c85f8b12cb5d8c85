"""The calls that drivers make to the operating system. The Lepton emulator stands in for them."""

import os
import time
from typing import Protocol


class Clock(Protocol):
    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


class System(Clock, Protocol):
    def open(self, path: str, flags: int, /) -> int: ...

    def ioctl(self, descriptor: int, request: int, argument: bytes | int, /) -> None: ...

    def read(self, descriptor: int, length: int, /) -> bytes: ...

    def write(self, descriptor: int, content: bytes, /) -> int: ...

    def close(self, descriptor: int, /) -> None: ...


class Linux:
    monotonic, sleep = staticmethod(time.monotonic), staticmethod(time.sleep)
    open, close = staticmethod(os.open), staticmethod(os.close)
    read, write = staticmethod(os.read), staticmethod(os.write)

    def ioctl(self, descriptor: int, request: int, argument: bytes | int, /) -> None:
        import fcntl  # not on Windows, where recordings and the demo need none of this

        fcntl.ioctl(descriptor, request, argument)
