"""The arrays of an `.npz`, also of one that has lost its end. Nothing is unpickled."""

import lzma
import math
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from lidwatch.arrays import Array
from lidwatch.errors import InputError
from lidwatch.sources.files import blaming
from lidwatch.sources.limits import LARGEST_WHOLE_ARRAY

ZIP = b"PK\x03\x04"
MEMBER_HEADER = struct.Struct("<4s4xH8xL4xHH")  # the mark, compression, packed size, and two lengths
SIZE_IS_IN_EXTRA = 0xFFFFFFFF
MOST_ARRAYS = 100
UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, RuntimeError, EOFError),
    *(ValueError, TypeError, SyntaxError, tokenize.TokenError),  # from an array's header
)


class StoredArray:
    """Its shape is known before any of it is unpacked."""

    def __init__(self, name: str, member: IO[bytes]) -> None:
        self.name, self._member = name, member
        old = np.lib.format.read_magic(member) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        self.shape, self._transposed, self.dtype = read_header(member)
        if self.dtype.hasobject:
            raise ValueError(f"'{name}' holds pickled objects, which are never loaded")

    def whole(self) -> Array:
        if math.prod(self.shape) * self.dtype.itemsize > LARGEST_WHOLE_ARRAY:
            how = "stored transposed (np.ascontiguousarray mends that) and " * self._transposed
            raise ValueError(f"'{self.name}' is {how}over the limit of {LARGEST_WHOLE_ARRAY // 10**6} MB")
        return self._read(self.shape)

    def rows(self) -> Iterator[Array]:
        """A transposed array has them interleaved, so it cannot stream."""
        rows = (
            self.whole() if self._transposed else (self._read(self.shape[1:]) for _ in range(self.shape[0]))
        )
        return (np.ascontiguousarray(row, self.dtype.newbyteorder("=")) for row in rows)

    def _read(self, shape: tuple[int, ...]) -> Array:
        size = math.prod(shape) * self.dtype.itemsize
        if len(content := self._member.read(size)) < size:
            raise EOFError(f"'{self.name}' is cut short")
        return np.frombuffer(content, self.dtype).reshape(shape, order="F" if self._transposed else "C")


class Archive:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.cut_short = not zipfile.is_zipfile(file)
        self._zip = None if self.cut_short else zipfile.ZipFile(file)

    def array(self, name: str) -> StoredArray | None:
        """Finish with one before asking for the next."""
        if self._zip is None:
            member = self._salvage(f"{name}.npy".encode())
        elif f"{name}.npy" not in self._zip.namelist():
            member = None
        elif self._zip.getinfo(f"{name}.npy").flag_bits & 1:
            raise ValueError("it is encrypted")
        else:
            member = self._zip.open(f"{name}.npy")
        return StoredArray(name, member) if member else None

    def _salvage(self, wanted: bytes) -> IO[bytes] | None:
        """A zip's index is at its end, but each member also has a header of its own."""
        file: Any = self._file
        end, at = file.seek(0, 2), 0
        for _ in range(MOST_ARRAYS):
            file.seek(at)
            if len(header := file.read(MEMBER_HEADER.size)) < MEMBER_HEADER.size or header[:4] != ZIP:
                return None
            _, compression, size, name_length, extra_length = MEMBER_HEADER.unpack(header)
            name, extra = file.read(name_length), file.read(extra_length)
            if size == SIZE_IS_IN_EXTRA:
                size = int.from_bytes(extra[12:20], "little")
            size = min(size or end, end - file.tell())  # a writer that was killed leaves 0
            if name == wanted and size:
                info = zipfile.ZipInfo()
                info.compress_type, info.compress_size, info.file_size = compression, size, 2**62
                member: Any = zipfile.ZipExtFile(file, "r", info)
                return member  # type: ignore[no-any-return]
            at = file.tell() + size
        return None


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with blaming(path), path.open("rb") as file:
        try:
            if file.read(4) != ZIP and not zipfile.is_zipfile(file):
                raise ValueError("it is not a zip of arrays, as numpy.savez writes")
            yield Archive(file)
        except UNREADABLE as error:
            raise InputError(f"{path}: not a usable .npz recording: {error}") from error
