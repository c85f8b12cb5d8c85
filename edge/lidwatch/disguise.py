"""Catches a thermal file that is grey and enlarged, like a camera's. Its open eyes would read as shut."""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from lidwatch.bundle import Bundle
from lidwatch.config import Config, SourceSettings
from lidwatch.errors import InputError
from lidwatch.sources.frame import Frame, Gap, Sensor
from lidwatch.sources.pixels import fits_either_sensor
from lidwatch.vision.factory import build_pipeline
from lidwatch.vision.geometry import grey

LOOK_EVERY_S = 1.0  # until there is a face
SURER = 7  # times the odds; on camera faces, the thermal net's were at most 3 times the camera net's

_factory_bundle = cache(Bundle)


def refusing_disguise(
    frames: Iterable[Frame | Gap], path: Path, source: SourceSettings
) -> Iterator[Frame | Gap]:
    due = math.inf if source.sensor else -math.inf
    for frame in frames:
        if isinstance(frame, Frame) and frame.t >= due:
            due = frame.t + LOOK_EVERY_S
            if (
                frame.sensor == "thermal"
                or not fits_either_sensor(frame)
                or _is_camera_face(frame, path, source)
            ):
                due = math.inf
        yield frame


def _is_camera_face(frame: Frame, path: Path, source: SourceSettings) -> bool:
    thermal, camera = (_odds_of_face(frame, sensor, source) for sensor in ("thermal", "camera"))
    least = _odds(_factory_bundle().manifest.thermal.find_face)
    if thermal > SURER * (camera or least):
        raise InputError(f"{path}: looks thermal, but is not of a Lepton's size; say which with --sensor")
    return camera > 0


def _odds_of_face(frame: Frame, sensor: Sensor, source: SourceSettings) -> float:
    probe = Frame(grey(frame.pixels), 0.0, sensor)
    face = build_pipeline(probe, _factory_bundle(), Config(source)).observe(probe).face
    return _odds(face.confidence) if face else 0.0


def _odds(confidence: float) -> float:
    return confidence / max(1 - confidence, 1e-12)
