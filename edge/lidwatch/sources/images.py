"""Stills."""

import re
from pathlib import Path

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.errors import InputError
from lidwatch.library_noise import overhear
from lidwatch.sources.files import blaming, first_bytes, name_for_opencv
from lidwatch.sources.frame import Frame, Sensor
from lidwatch.sources.limits import LARGEST_STILL
from lidwatch.sources.pixels import Framer, check_pixels

IMAGE_SUFFIXES = {
    f".{name}"
    for name in (
        "avif",
        "bmp",
        "heic",
        "heif",
        "jfif",
        "jpeg",
        "jpg",
        "pgm",
        "png",
        "ppm",
        "tif",
        "tiff",
        "webp",
    )
}
JPEG = b"\xff\xd8\xff"
HEIF_BRANDS = {b"ftypheic": "HEIC", b"ftypheix": "HEIC", b"ftypmif1": "HEIC", b"ftypavif": "AVIF"}
# libjpeg paints over what it cannot decode. A few spare bytes, as many webcams leave, do no harm.
PAINTED_OVER = re.compile(r"Corrupt JPEG data: (?!\d\d? extraneous)")


def count_pictures(path: Path) -> int:
    """By the file's content: 0 if it is no picture that OpenCV reads."""
    with name_for_opencv(path) as name:
        return overhear(lambda: cv2.imcount(name) if cv2.haveImageReader(name) else 0)[0]


def read_image(path: Path, sensor: Sensor | None) -> Frame:
    return Framer(path, sensor)(read_pixels(path), 0.0)


def read_pixels(path: Path) -> Array:
    with blaming(path):
        head = first_bytes(path)
        if path.stat().st_size > LARGEST_STILL:
            raise InputError(f"{path}: over the limit of {LARGEST_STILL // 10**9} GB for a picture")
        encoded = np.frombuffer(path.read_bytes(), np.uint8)
        # These flags keep 16 bits and grey, drop alpha and apply the EXIF rotation.
        pixels, heard = overhear(lambda: cv2.imdecode(encoded, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR))
    if pixels is None and (kind := HEIF_BRANDS.get(head[4:12])):
        raise InputError(f"{path}: {kind} pictures cannot be read here; export it as JPEG")
    if pixels is None:
        raise InputError(f"{path}: not a picture, or a damaged one")
    if PAINTED_OVER.search(heard):
        raise InputError(f"{path}: a damaged JPEG")
    check_pixels(pixels, path)
    return pixels
