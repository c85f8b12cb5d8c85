"""Reads the public data that the models are trained and scored on. See docs/training.md for its layout."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.errors import InputError
from lidwatch.sources.frame import Frame, Sensor
from lidwatch.sources.npz import read_npz
from lidwatch.sources.npz_archive import UNREADABLE
from lidwatch.sources.video import read_video
from lidwatch.vision.eyes import CAMERA_EYE_WINDOW
from lidwatch.vision.geometry import Place
from lidwatch.workbench.label_files import (
    CLIP_INDEX,
    CLIP_LABELS,
    EYE_COLUMNS,
    Row,
    read_rows,
    read_still_labels,
)

# The split, by person. Every clip that matches none of these is kept out of training.
TRAINING_CLIPS = (
    *(f"zju/{person}" for person in ("01M", "04M", "07M", "10M", "13F", "16F", "19F", "20F")),
    "cabin/day_man_052",
    "cabin/day_woman_072",
    "cabin/night_woman_051",
    "cabin/night_woman_078",
    "cabin/unnamed_head_drop",
    "cabin/unnamed_phone",
    "agh/1_Man",
    "agh/1_Woman",
    # Nothing says who is in which Lepton clip, so these go by a block of neighbouring numbers.
    *(f"lepton/c{number:02}" for number in (0, *range(11, 49), *range(80, 90))),
)
THERMAL_PORTRAITS = ("thermal-puj", "thermal-mendeley")
HELD_OUT_STILLS = 10  # every tenth FairFace and LFW picture
HELD_OUT_MRL = 4  # every fourth person


@dataclass(frozen=True)
class Label:
    eyes: tuple[complex, complex]
    state: str
    yawn: bool
    blink: str


@dataclass(frozen=True)
class Clip:
    name: str
    path: Path
    sensor: Sensor
    expect: str
    note: str
    start_s: float | None
    trained_on: bool
    mirrored: bool = False  # as in a right-hand-drive car

    def frames(self) -> Iterator[Frame]:
        frames = (read_npz if self.path.suffix.lower() == ".npz" else read_video)(self.path, self.sensor)
        return (
            replace(frame, pixels=cv2.flip(frame.pixels, 1)) if self.mirrored else frame for frame in frames
        )

    def labels(self) -> dict[int, Label]:
        labels = self._stored_labels()
        if not self.mirrored:
            return labels
        edge = next(self.frames()).pixels.shape[1] - 1
        return {
            index: replace(label, eyes=(edge - label.eyes[1].conjugate(), edge - label.eyes[0].conjugate()))
            for index, label in labels.items()
        }

    def _stored_labels(self) -> dict[int, Label]:
        path = self.path.with_suffix(".csv")
        return {
            int(row["frame"]): Label(
                (point(row, "x1", "y1"), point(row, "x2", "y2")),
                row["state"],
                row["yawn"] == "1",
                row["blink"],
            )
            for row in (read_rows(path, CLIP_LABELS, key="frame") if path.exists() else [])
            if all(row[column] for column in EYE_COLUMNS)
        }


class Corpus:
    def __init__(self, root: Path, training_clips: tuple[str, ...] = TRAINING_CLIPS) -> None:
        self.root, self._training_clips = root, training_clips

    def clips(self, prefix: str | tuple[str, ...] = "", trained_on: bool | None = None) -> list[Clip]:
        clips = [
            Clip(
                name=row["file"],
                path=self.root / "clips" / row["file"],
                sensor="thermal" if row["sensor"] == "thermal" else "camera",
                expect=row["expect"],
                note=row["note"],
                start_s=float(row["start_s"]) if row["start_s"] else None,
                trained_on=row["file"].startswith(self._training_clips),
            )
            for row in read_rows(self.root / "clips" / "index.csv", CLIP_INDEX, key="file")
        ]
        return [
            clip for clip in clips if clip.name.startswith(prefix) and trained_on in (None, clip.trained_on)
        ]

    def has_stills(self, name: str) -> bool:
        return (self.root / "stills" / name).is_dir()

    def stills(self, name: str) -> dict[str, Array]:
        """Grey pictures by file name."""
        pictures = _Pictures(self.root / "stills" / name / "images.zip")
        with _blaming_archive(pictures.path), zipfile.ZipFile(pictures.path) as archive:
            for member in archive.namelist():
                if content := archive.read(member):
                    picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)
                    if picture is not None:
                        pictures[member] = picture
        return pictures

    def infrared_eyes(self, trained_on: bool) -> tuple[Array, Array, Array]:
        """MRL's pictures, whether each is open, and whether it is behind glasses."""
        path = self.root / "stills" / "mrl" / "eyes.npz"
        with _blaming_archive(path), np.load(path) as mrl:
            kept = (mrl["subject"].astype(int) % HELD_OUT_MRL != 0) == trained_on
            return mrl["images"][kept], mrl["open"][kept], mrl["glasses"][kept]

    def still_labels(self, name: str, trained_on: bool | None = None) -> list[Row]:
        rows = read_still_labels(self.root / "stills" / name / "labels.csv")
        return [row for index, row in enumerate(rows) if trained_on in (None, index % HELD_OUT_STILLS != 0)]


class _Pictures(dict[str, Array]):
    def __init__(self, path: Path) -> None:
        self.path = path

    def __missing__(self, name: str) -> Array:
        raise InputError(f"{self.path}: {name} has labels, but is missing or damaged")


@contextmanager
def _blaming_archive(path: Path) -> Iterator[None]:
    try:
        yield
    except (*UNREADABLE, KeyError) as error:
        raise InputError(f"{path}: damaged, or not as docs/training.md describes: {error}") from error


def point(row: Row, x: str, y: str) -> complex:
    return complex(float(row[x]), float(row[y]))


def close_up_place(picture: Array) -> Place:
    """Where the eye is in a picture of one eye alone."""
    height, width = picture.shape
    return Place(complex(width / 2, height * 0.54), width * 0.95 / CAMERA_EYE_WINDOW.span)
