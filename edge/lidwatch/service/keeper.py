"""Keeps the monitor on a bundle that works. The factory's is the last resort."""

import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from lidwatch.bundle import Bundle
from lidwatch.config import Config, VisionSettings
from lidwatch.driver.status import Mishap
from lidwatch.errors import InputError, in_one_line
from lidwatch.monitor import Observer, Seen
from lidwatch.service.crashes import charge_crashes_to, crashes_in_vision
from lidwatch.service.systemd import is_service
from lidwatch.sources.frame import Frame, Gap
from lidwatch.updates.shelf import Installed, Shelf, factory_version
from lidwatch.vision.observation import Observation

STRIKES = 3
STRIKES_WITHIN_S = 600.0
PATIENCE_S = 0.3  # with the disk, while there is a bundle to go on with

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
        self._blamed: list[tuple[Installed, type]] = []
        self._disk = ThreadPoolExecutor(1, "shelf")  # keeps its work in order, and off the frame loop
        self.version: int | None = None

    def take_newest(self) -> None:
        """Past the first time, a disk that stalls leaves the bundle as it is until the next trip."""
        with suppress(TimeoutError):
            self._switch(PATIENCE_S if self.version else None)

    def close(self) -> None:
        self._disk.shutdown()

    def _switch(self, patience_s: float | None) -> None:
        self._use(*self._disk.submit(self._newest).result(patience_s))

    def _newest(self) -> tuple[Bundle | None, Installed | None]:
        try:
            shelved = self._shelf.usable()
        except OSError as error:
            shelved = []
            self._tell("bad_bundle", f"{self._shelf.folder}: {error.strerror}")
        for folder, installed in [(self._pinned, None), *((one.folder, one) for one in shelved)]:
            if folder and folder not in self._given_up:
                try:
                    return _loaded(folder), installed
                except InputError as error:
                    self._give_up(folder, installed, str(error))
                    if installed and not _may_pass(error):
                        _noted(partial(self._shelf.reject, installed, str(error)))
        return None, None

    def __call__(self, frame: Frame) -> Seen:
        try:
            self._observe = self._observe or Observer(self._bundle or Bundle(), self._config)
            return self._observe(frame)
        except Exception as error:  # one bad frame must not end the watch
            self._observe = None
            self._find_the_cause(frame, error)
            return Seen(Observation(), gap=Gap(frame.t, "vision_error", f"the vision code fails: {error}"))

    def _find_the_cause(self, frame: Frame, error: Exception) -> None:
        if not self._bundle:
            self._pardon(type(error))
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
            self._give_up(bundle.folder, self._installed, reason := f"it keeps failing: {error!r}")
            if self._installed:
                self._blamed.append((self._installed, type(error)))
                self._disk.submit(_noted, partial(self._shelf.reject, self._installed, reason))
            self._switch(None)

    def _pardon(self, kind: type) -> None:
        """The factory's bundle fails in the same way, so the fault was the program's."""
        for blamed in [one for one in self._blamed if one[1] is kind]:
            self._blamed.remove(blamed)
            self._disk.submit(_noted, blamed[0].rejection.unlink)

    def _use(self, bundle: Bundle | None, installed: Installed | None) -> None:
        if self.version and (bundle and bundle.folder) == (self._bundle and self._bundle.folder):
            return
        self._bundle, self._installed, self._observe = bundle, installed, None
        self._strikes.clear()
        self.version = bundle.manifest.version if bundle else factory_version()
        charge_crashes_to(installed.folder if installed else None)

    def _give_up(self, folder: Path, installed: Installed | None, reason: str) -> None:
        self._given_up.add(folder)
        self._tell(
            "bad_bundle", f"gave up bundle {installed.release.version if installed else folder}: {reason}"
        )


def _noted(change: Callable[[], object]) -> None:
    try:
        change()
    except OSError as error:
        log.warning("%s; the next start will not know of this", in_one_line(error))


def _may_pass(error: InputError) -> bool:
    """A card that could not be read says nothing of what is on it."""
    return isinstance(error.__cause__, OSError) and not isinstance(error.__cause__, FileNotFoundError)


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
