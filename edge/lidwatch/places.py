"""Where the program's files are, unless the user says otherwise. It imports little, for `status`."""

import os
import stat
from importlib import import_module
from pathlib import Path

import click

SERVICE_STATE = Path("/var/lib/lidwatch")
# On the image, /boot/firmware is read-only and each upgrade replaces it. /bootfs is neither.
BOOT_CONFIG = Path("/bootfs" if Path("/bootfs").is_dir() else "/boot/firmware", "lidwatch.toml")
MANIFEST = "manifest.json"
SEAL = "manifest.sha256"  # beside an installed bundle's manifest, which cannot hold its own hash


def factory_folder() -> Path:
    return Path(import_module("lidwatch_models").__path__[0])


def state_folder(given: Path | None) -> Path:
    return given or (SERVICE_STATE if SERVICE_STATE.is_dir() else Path(click.get_app_dir("lidwatch")))


def config_file(given: Path | None) -> Path | None:
    return given or (BOOT_CONFIG if os.access(BOOT_CONFIG, os.F_OK) else None)


def make_state(state: Path) -> None:
    """Other users are kept out. Where a group shares the folder, it shares every new file too."""
    state.mkdir(0o770, parents=True, exist_ok=True)
    if state.stat().st_mode & stat.S_ISGID:
        os.umask(0o007)
