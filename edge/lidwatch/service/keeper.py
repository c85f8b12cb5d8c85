"""Keeps the monitor on a bundle that works. The factory's is the last resort."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from lidwatch.bundle import Bundle
from lidwatch.config import Config, VisionSettings
from lidwatch.driver.status import Mishap
from lidwatch.errors import InputError
from lidwatch.monitor import Observer, Seen
from lidwatch.service.crashes import charge_crashes_to, crashes_in_vision
from lidwatch.service.systemd import is_service
from lidwatch.sources.frame import Frame, Gap
from lidwatch.updates.shelf import Installed, Shelf, factory_version
from lidwatch.vision.observation import Observation

STRIKES = 3
STRIKES_WITHIN_S = 600.0

log = logging.getLogger(__name__)


class Keeper:
    def __init__(
        self, shelf: Shelf, pinned: Path | None, config: Config, tell: Callable[[Mishap, str], None]
    ) -> None:
        """`pinned` is a bundle that the owner named. `tell` hears what was given up, and why."""
        self._shelf, self._pinned, self._config, self._tell = shelf, pinned, config, tell
        self._given_up: set[Path] = set()
        self._strikes: deque[float] = deque(maxlen=STRIKES)
        self._logged: set[type] = set()
        self._bundle: Bundle | None = None  # None for the factory's
        self._installed: Installed | None = None
        self._observe: Observer | None = None
        self.version: int | None = None

    def take_newest(self) -> None:
        try:
            shelved = self._shelf.usable()
        except OSError as error:
            shelved = []
            self._tell("bad_bundle", f"{self._shelf.folder}: {error.strerror}")
        for folder, installed in [(self._pinned, None), *((one.folder, one) for one in shelved)]:
            if folder and folder not in self._given_up:
                try:
                    return self._use(_loaded(folder), installed)
                except InputError as error:
                    self._give_up(folder, installed, str(error))
        return self._use(None, None)

    def __call__(self, frame: Frame) -> Seen:
        try:
            self._observe = self._observe or Observer(self._bundle or Bundle(), self._config)
            return self._observe(frame)
        except Exception as error:  # one bad frame must not end the watch
            self._observe = None
            self._find_the_cause(frame, error)
            return Seen(Observation(), gap=Gap(frame.t, "vision_error", f"the vision code fails: {error}"))

    def _find_the_cause(self, frame: Frame, error: Exception) -> None:
        vision = self._config.vision
        plain = replace(self._config, vision=VisionSettings(vision.driver_side, vision.smallest_face))
        if self._bundle and _factory_copes(frame, self._config):
            self._strike(self._bundle, frame.t, error)
        elif isinstance(error, InputError) and not is_service():
            raise error
        elif isinstance(error, InputError) and plain != self._config and _factory_copes(frame, plain):
            self._config = plain
            self._tell("bad_config", f"{error}; watching with the default methods")
        elif type(error) not in self._logged:
            self._logged.add(type(error))
            log.error("the vision code failed", exc_info=error)

    def _strike(self, bundle: Bundle, t: float, error: Exception) -> None:
        self._strikes.append(t)
        if len(self._strikes) == STRIKES and t - self._strikes[0] < STRIKES_WITHIN_S:
            self._give_up(bundle.folder, self._installed, f"it keeps failing: {error!r}")
            self.take_newest()

    def _use(self, bundle: Bundle | None, installed: Installed | None) -> None:
        if bundle and self._bundle and bundle.folder == self._bundle.folder:
            return
        if bundle is not self._bundle:
            self._bundle, self._installed, self._observe = bundle, installed, None
            self._strikes.clear()
        self.version = bundle.manifest.version if bundle else factory_version()
        charge_crashes_to(installed.folder if installed else None)

    def _give_up(self, folder: Path, installed: Installed | None, reason: str) -> None:
        self._given_up.add(folder)
        self._tell(
            "bad_bundle", f"gave up bundle {installed.release.version if installed else folder}: {reason}"
        )
        if installed:  # off the loop, as it waits for the disk
            threading.Thread(target=self._reject, args=[installed, reason], name="rollback").start()

    def _reject(self, installed: Installed, reason: str) -> None:
        try:
            self._shelf.reject(installed, reason)
        except OSError as error:
            log.warning("%s: %s; the next start will try it again", installed.rejection, error.strerror)


def _loaded(folder: Path) -> Bundle:
    if crashes_in_vision(folder) >= STRIKES:
        raise InputError(f"it crashed or hung the vision code {STRIKES} times")
    bundle = Bundle(folder)
    bundle.verify()
    return bundle


def _factory_copes(frame: Frame, config: Config) -> bool:
    """If it does not, the sensor, the settings or the program is at fault, and no bundle is."""
    try:
        Observer(Bundle(), config)(frame)
    except Exception:
        return False
    return True
