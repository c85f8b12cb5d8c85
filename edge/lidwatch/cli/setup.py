"""What a command starts from: the config with the command line laid over it, the bundle and the source."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lidwatch.bundle import Bundle
from lidwatch.config import LIVE_SOURCES, Config
from lidwatch.config_file import load_config
from lidwatch.disguise import refusing_disguise
from lidwatch.errors import InputError, UpdateError
from lidwatch.places import config_file, state_folder
from lidwatch.sources.files import Expect, expect_nothing
from lidwatch.sources.frame import Frame, Gap
from lidwatch.sources.recording import paced, read_recording
from lidwatch.updates.shelf import Shelf
from lidwatch.vision import choices

log = logging.getLogger(__name__)


class Setup:
    def __init__(
        self,
        config: Path | None,
        state: Path | None,
        bundle: Path | None,
        rotate: int | None,
        source: str | None = None,
        settings: Config | None = None,
        **given: Any,
    ) -> None:
        """`settings` stand in for the config file's."""
        self.config_file = config = config_file(config)
        self.settings = settings = settings or (load_config(config) if config else Config())
        if rotate is not None and rotate % 90:
            raise InputError(f"--rotate {rotate}: must be a multiple of 90")
        settings = replace(settings, vision=replace(settings.vision, **given.pop("methods", {})))
        choices.check_together(settings.vision)
        given |= {"name": source, "rotate": rotate and rotate % 360}
        overrides = {key: value for key, value in given.items() if value is not None}
        self.config = replace(settings, source=replace(settings.source, **overrides))
        self.state = state_folder(state)
        configured = config.parent / settings.vision.bundle if config and settings.vision.bundle else None
        self.pinned_bundle, self.bundle_is_given = bundle or configured, bundle is not None

    @cached_property
    def bundle(self) -> Bundle:
        """The one that the owner named, else the active one."""
        if self.pinned_bundle:
            return _tried(self.pinned_bundle)
        for installed in Shelf(self.state).usable():
            try:
                (bundle := Bundle(installed.folder)).verify()
            except InputError as error:
                log.warning("%s; going on with the bundle before it", error)
            else:
                return bundle
        return Bundle()

    @property
    def live(self) -> bool:
        return self.config.source.name in LIVE_SOURCES

    def recording(self, name: str, expect: Expect = expect_nothing) -> Iterator[Frame | Gap]:
        choices.check_file(self.config.vision, Path(name))
        source = self.config.source
        return refusing_disguise(
            read_recording(Path(name), source.sensor, source.fps, expect), Path(name), source
        )

    def holding_sensor(self) -> AbstractContextManager[None]:
        from lidwatch.cli.sensor_lock import sensor_lock  # POSIX only

        return sensor_lock(self.state)

    @contextmanager
    def frames(self) -> Iterator[Iterable[Frame | Gap]]:
        """The configured source, in real time."""
        name = self.config.source.name
        choices.announce(self.config.vision, name)
        if not self.live:
            if not Path(name).exists():
                raise InputError(f"{name}: no such file, and not one of {', '.join(LIVE_SOURCES)}")
            yield paced(self.recording(name))
            return
        from lidwatch.sources.attached import open_first, openers
        from lidwatch.sources.newest import Newest
        from lidwatch.sources.supervisor import supervise

        candidates = openers(self.config)
        with self.holding_sensor(), Newest(supervise(lambda: open_first(candidates), time)) as newest:
            yield newest


def _tried(folder: Path) -> Bundle:
    """Hashes do not show that a part was sound when it was hashed. An update is tried as it is installed."""
    from lidwatch.updates.trial_process import try_bundle

    (bundle := Bundle(folder)).verify()
    try:
        try_bundle(folder, {})
    except UpdateError as error:
        raise InputError(f"{folder}: not a usable bundle: {error}") from error
    return bundle
