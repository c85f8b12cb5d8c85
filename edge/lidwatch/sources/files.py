"""What every reader of a stored file needs."""

import re
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from lidwatch.errors import InputError
from lidwatch.sources.limits import MOST_PIXELS

Expect = Callable[[int], None]  # is told about how many frames will come


def expect_nothing(_: int) -> None:
    pass


def first_bytes(path: Path) -> bytes:
    """Enough to tell the format. A pipe or a device is refused unopened, as it could block for ever."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise InputError(f"{path}: a pipe or a device, not a file")
    with path.open("rb") as file:
        if head := file.read(16):
            return head
    raise InputError(f"{path}: the file is empty")


@contextmanager
def within_memory(path: Path) -> Iterator[None]:
    try:
        yield
    except (MemoryError, cv2.error) as error:
        if isinstance(error, cv2.error) and not re.search("Insufficient memory|bad_alloc", str(error)):
            raise
        raise InputError(f"{path}: too large for the memory that is free") from error


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns a failure to read this file into one line that names it."""
    try:
        with within_memory(path):
            yield
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror or error}") from error
    except cv2.error as error:
        if "MAX_IMAGE" in str(error):
            raise InputError(f"{path}: over the limit of {MOST_PIXELS // 10**6} megapixels") from error
        raise InputError(f"{path}: damaged, or in a form that OpenCV cannot read") from error


@contextmanager
def name_for_opencv(path: Path) -> Iterator[str]:
    """Absolute, or FFmpeg takes a colon for a protocol; and UTF-8, as any other name crashes OpenCV."""
    name = str(path.resolve())
    if name.encode(errors="replace").decode() == name:
        yield name
        return
    with tempfile.TemporaryDirectory() as folder:
        (link := Path(folder, "link" + path.suffix.encode(errors="replace").decode())).symlink_to(name)
        yield str(link)
