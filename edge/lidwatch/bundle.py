"""A bundle: a folder of nets and tables, and a manifest that vouches for them. It holds data only."""

import hashlib
import io
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from lidwatch.arrays import Array
from lidwatch.errors import InputError
from lidwatch.places import MANIFEST, SEAL, factory_folder

FORMAT = 1
LARGEST_BUNDLE = 32_000_000  # bytes; the factory's has under one million

PartName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*\.(tflite|npy)$")]
Confidence = Annotated[float, msgspec.Meta(gt=0, lt=1)]


class OperatingPoints(msgspec.Struct, frozen=True):
    """The confidence at which a sensor's nets are believed."""

    find_face: Confidence
    keep_face: Confidence
    closed: Confidence


class Versioned(msgspec.Struct, frozen=True):
    format: int


class Manifest(Versioned, frozen=True):
    version: int
    camera: OperatingPoints
    thermal: OperatingPoints
    word_threshold: int
    sha256: dict[PartName, str]
    self_test: dict[str, dict[str, bytes]] = {}  # each net's int8 heads, for the seeded input

    def text(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


class Bundle:
    def __init__(self, folder: Path | None = None) -> None:
        """Opens the bundle in `folder`, or the factory's."""
        self.folder = folder or factory_folder()
        self._parts: dict[str, bytes] = {}  # once verified, a bundle needs no disk
        text = self._read(MANIFEST)
        if (self.folder / SEAL).exists() and self._read(SEAL) != hashlib.sha256(text).hexdigest().encode():
            raise InputError(f"{self.folder / MANIFEST}: damaged; it has changed since it was installed")
        try:
            if (found := msgspec.json.decode(text, type=Versioned).format) != FORMAT:
                mend = "; upgrade lidwatch" * (found > FORMAT)
                raise InputError(
                    f"{self.folder}: the bundle has format {found}; this program reads {FORMAT}{mend}"
                )
            self.manifest = msgspec.json.decode(text, type=Manifest)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{self.folder / MANIFEST}: {error}") from error

    def net(self, name: str) -> bytes:
        return self._verified(f"{name}.tflite")

    def table(self, name: str) -> Array:
        try:
            table = np.lib.format.read_array(io.BytesIO(self._verified(f"{name}.npy")))
            if not np.isfinite(table).all():
                raise ValueError("NaN or infinity")
        except (ValueError, TypeError, MemoryError) as error:
            raise InputError(f"{self.folder / name}.npy: not a table of numbers") from error
        return table

    def verify(self) -> dict[str, bytes]:
        """Returns every part by its file's name."""
        return {name: self._verified(name) for name in self.manifest.sha256}

    def _verified(self, name: str) -> bytes:
        if name not in self._parts:
            content = self._read(name)
            if hashlib.sha256(content).hexdigest() != self.manifest.sha256.get(name):
                raise InputError(f"{self.folder / name}: damaged; it does not match the bundle's manifest")
            self._parts[name] = content
        return self._parts[name]

    def _read(self, name: str) -> bytes:
        path = self.folder / name
        try:
            if path.exists() and not path.is_file():
                raise InputError(f"{path}: not a file")
            if path.stat().st_size + sum(map(len, self._parts.values())) > LARGEST_BUNDLE:
                raise InputError(f"{path}: takes the bundle over its limit of {LARGEST_BUNDLE // 10**6} MB")
            return path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
