"""C libraries write straight to standard error, and have no switch for that."""

import os
import tempfile
from collections.abc import Callable
from typing import IO, TypeVar

Result = TypeVar("Result")


def overhear(call: Callable[[], Result]) -> tuple[Result, str]:
    """Also returns what the libraries wrote meanwhile, which the user never sees."""
    with _scratch_file() as heard:
        saved = os.dup(2)
        try:
            os.dup2(heard.fileno(), 2)
            result = call()
        finally:
            os.dup2(saved, 2)
            os.close(saved)
        heard.seek(0)
        return result, heard.read().decode(errors="replace")


def _scratch_file() -> IO[bytes]:
    # The monitor must start on a full or read-only card. Off Linux, and in conda's Python, there is no memfd.
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("stderr"), "r+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)
