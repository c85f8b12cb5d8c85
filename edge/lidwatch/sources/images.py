"""Stills, and folders of them played as a recording."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from lidwatch.errors import InputError
from lidwatch.sources.frame import LEPTON_FPS, Frame, Sensor
from lidwatch.sources.pixels import as_frame, guess_sensor

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
USUAL_FPS: dict[Sensor, float] = {"thermal": LEPTON_FPS, "camera": 30.0}

log = logging.getLogger(__name__)


def read_image(path: Path, sensor: Sensor | None, t: float = 0.0) -> Frame:
    encoded = np.frombuffer(path.read_bytes(), np.uint8)
    # These flags keep 16 bits and grey, drop alpha and apply the EXIF rotation.
    pixels = cv2.imdecode(encoded, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR) if encoded.size else None
    if pixels is None:
        raise InputError(f"{path}: not a picture, or a damaged one")
    return as_frame(pixels, t, sensor or guess_sensor(pixels, path), path)


def read_folder(folder: Path, sensor: Sensor | None, fps: float | None) -> Iterator[Frame]:
    paths = image_paths(folder)
    if not paths:
        raise InputError(f"{folder}: no pictures in this folder")
    first = read_image(paths[0], sensor)
    if fps is None:
        fps = USUAL_FPS[first.sensor]
        log.warning(
            "%s: pictures carry no frame rate; timing them at %g a second (--fps sets it)", folder, fps
        )
    yield first
    for index, path in enumerate(paths[1:], start=1):
        yield read_image(path, first.sensor, index / fps)


def image_paths(folder: Path) -> list[Path]:
    return sorted(filter(_is_image, folder.iterdir()), key=_counting_order)


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def _counting_order(path: Path) -> list[int | str]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.stem.lower())]
