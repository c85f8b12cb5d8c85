"""Plays the alerts' patterns on a GPIO pin, without holding up the frame loop."""

import itertools
import threading
import time
from typing import Self

import gpiozero

from lidwatch.config import BuzzerSettings
from lidwatch.errors import LidwatchError
from lidwatch.gpio import open_pin
from lidwatch.outputs.patterns import PATTERNS, Pattern

LEASE_S = 1.5  # a sound has to be asked for again within this time, so a hung loop cannot leave it on


class Buzzer:
    def __init__(self, settings: BuzzerSettings) -> None:
        self._settings = settings
        kind = gpiozero.PWMOutputDevice if settings.kind == "passive" else gpiozero.Buzzer
        self._device = open_pin("buzzer", settings.pin, kind, active_high=settings.active_high)
        self._changed = threading.Condition()
        self._wanted: Pattern | None = None
        self._lease_ends = 0.0
        self._closing = False
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._keep_playing, name="buzzer", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._wanted, self._closing = None, True
            self._changed.notify()
        self._thread.join()
        self._device.close()

    def sound(self, name: str) -> None:
        """Call it on every frame, with the sound that is due or "none"."""
        if self._failure:
            raise LidwatchError(f"the buzzer on GPIO{self._settings.pin} failed: {self._failure}")
        wanted = None if name == "none" else PATTERNS[name]
        with self._changed:
            self._lease_ends = time.monotonic() + LEASE_S
            if wanted is not self._wanted:
                self._wanted = wanted
                self._changed.notify()

    def play_for(self, name: str, seconds: float) -> None:
        """Blocks, so it is for the commands that have no frame loop."""
        ends = time.monotonic() + seconds
        while (left := ends - time.monotonic()) > 0:
            self.sound(name)
            time.sleep(min(left, LEASE_S / 2))
        self.sound("none")

    def _keep_playing(self) -> None:
        try:
            with self._changed:
                while self._changed.wait_for(lambda: self._wanted or self._closing) and self._wanted:
                    self._play(self._wanted)
        except Exception as error:  # raised again on the loop's thread, where it is heard of
            self._failure = error

    def _play(self, pattern: Pattern) -> None:
        passive = self._settings.kind == "passive"
        if passive:
            self._device.frequency = round(self._settings.tone_hz * pattern.pitch)
        try:
            for on_s, off_s in itertools.cycle(pattern.beeps):
                for level, seconds in ((0.5 if passive else 1, on_s), (0, off_s)):
                    if time.monotonic() > self._lease_ends:
                        self._wanted = None
                        return
                    self._device.value = level
                    if self._changed.wait_for(lambda: self._wanted is not pattern, seconds):
                        return
        finally:
            self._device.off()
