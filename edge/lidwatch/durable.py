"""Writes that a power cut leaves either undone or whole."""

import os
from pathlib import Path


def write_durably(path: Path, content: bytes, mode: int = 0o666) -> None:
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        rename_durably(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def rename_durably(source: Path, target: Path) -> None:
    source.replace(target)
    sync(target.parent)


def sync(path: Path) -> None:
    """Puts a file's content, or a folder's list of names, on the disk."""
    if os.name == "nt":  # Windows cannot open a folder; only a publisher gets here on it
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
