"""What a command starts from: the config with the command line laid over it, and the bundle."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lidwatch.bundle import Bundle
from lidwatch.config import Config, load_config
from lidwatch.errors import InputError
from lidwatch.sources.frame import Frame
from lidwatch.sources.recording import read_recording


class Setup:
    def __init__(
        self, config: Path | None, state: Path | None, rotate: int | None, source: str | None = None, **given: Any
    ) -> None:
        settings = load_config(config) if config else Config()
        if rotate is not None and rotate % 90:
            raise InputError(f"--rotate {rotate}: must be a multiple of 90")
        given |= {"name": source, "rotate": rotate and rotate % 360}
        overrides = {key: value for key, value in given.items() if value is not None}
        self.config = replace(settings, source=replace(settings.source, **overrides))
        self.state = state
        beside_config = config.parent if config else Path()
        self.bundle = Bundle(beside_config / settings.vision.bundle if settings.vision.bundle else None)

    def recording(self, name: str) -> Iterator[Frame]:
        return read_recording(Path(name), self.config.source.sensor, self.config.source.fps)
