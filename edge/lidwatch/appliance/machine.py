"""The system that is being set up: its files and its commands."""

import logging
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from lidwatch.durable import write_durably
from lidwatch.errors import LidwatchError

# Root's own. The monitor's state folder would let its user choose who may log in.
STATE = "var/lib/lidwatch-boot"
PUBLIC, PRIVATE = 0o022, 0o077

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Machine:
    root: Path = Path("/")

    def run(self, *command: str) -> None:
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=15)
        except subprocess.TimeoutExpired as error:
            raise LidwatchError(f"`{' '.join(command)}` gave no answer") from error
        if done.returncode:
            raise LidwatchError(f"`{' '.join(command)}` failed: {done.stderr.strip()}")


def put(path: Path, content: bytes, umask: int) -> None:
    """Writes only what has changed, so that most boots write nothing."""
    if path.exists() and path.read_bytes() == content:
        return
    usual = os.umask(umask)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_durably(path, content)
    finally:
        os.umask(usual)
    log.info("wrote %s", path)
