"""The last settings that the monitor started on, kept for the day that their file is broken."""

import logging
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from lidwatch.config import Config, NetworkSettings, UpdateSettings
from lidwatch.durable import write_durably
from lidwatch.places import make_state

NAME = "last-good-config.json"

log = logging.getLogger(__name__)


class _Stored(msgspec.Struct):
    file: str
    settings: Config


def recall(state: Path, file: Path | None) -> Config | None:
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        stored = msgspec.json.decode((state / NAME).read_bytes(), type=_Stored)
        if file and stored.file == _name(file):
            return stored.settings
    return None


def essence(settings: Config) -> Config:
    """Without what holds passwords, which the monitor has no use for."""
    return msgspec.structs.replace(settings, network=NetworkSettings(), update=UpdateSettings())


def remember(state: Path, file: Path, settings: Config) -> None:
    settings = essence(settings)
    if recall(state, file) != settings:
        try:
            make_state(state)
            write_durably(state / NAME, msgspec.json.encode(_Stored(_name(file), settings)))
        except OSError as error:
            log.warning(
                "%s: %s; these settings are not kept as the last good ones", state / NAME, error.strerror
            )


def _name(file: Path) -> str:
    return ascii(os.path.realpath(file))
