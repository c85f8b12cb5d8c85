"""Writes a bundle."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from lidwatch.arrays import Array
from lidwatch.bundle import Manifest
from lidwatch.places import MANIFEST
from lidwatch.vision.net import Net


def write_bundle(
    folder: Path, manifest: Manifest, nets: Mapping[str, bytes], tables: Mapping[str, Array]
) -> None:
    """Writes these parts over the bundle in `folder`, and the manifest with every part's hash."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in nets.items():
        (folder / f"{name}.tflite").write_bytes(model)
    for name, table in tables.items():
        np.save(folder / f"{name}.npy", table)
    parts = sorted([*folder.glob("*.tflite"), *folder.glob("*.npy")])
    hashes = {part.name: hashlib.sha256(part.read_bytes()).hexdigest() for part in parts}
    answers = {part.stem: Net(part.read_bytes()).self_test() for part in parts if part.suffix == ".tflite"}
    (folder / MANIFEST).write_bytes(
        msgspec.structs.replace(manifest, sha256=hashes, self_test=answers).text()
    )
