"""Reads the public data that the models are trained and scored on. See docs/training.md for its layout."""

import csv
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.sources.frame import Frame
from lidwatch.sources.recording import read_recording

Row = dict[str, str]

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


@dataclass(frozen=True)
class Label:
    eyes: tuple[complex, complex]
    state: str
    yawn: bool


@dataclass(frozen=True)
class Clip:
    name: str
    path: Path
    sensor: str
    expect: str
    note: str
    start_s: float | None

    @property
    def trained_on(self) -> bool:
        return self.name.startswith(TRAINING_CLIPS)

    def frames(self) -> Iterator[Frame]:
        return read_recording(self.path)

    def labels(self) -> dict[int, Label]:
        path = self.path.with_suffix(".csv")
        return {
            int(row["frame"]): Label(
                (point(row, "x1", "y1"), point(row, "x2", "y2")), row["state"], row["yawn"] == "1"
            )
            for row in (read_rows(path) if path.exists() else [])
            if row["x1"] and row["x2"]
        }


class Corpus:
    def __init__(self, root: Path) -> None:
        self.root = root

    def clips(self, prefix: str | tuple[str, ...] = "", trained_on: bool | None = None) -> list[Clip]:
        clips = [
            Clip(
                name=row["file"],
                path=self.root / "clips" / row["file"],
                sensor=row["sensor"],
                expect=row["expect"],
                note=row["note"],
                start_s=float(row["start_s"]) if row["start_s"] else None,
            )
            for row in read_rows(self.root / "clips" / "index.csv")
        ]
        return [clip for clip in clips if clip.name.startswith(prefix) and trained_on in (None, clip.trained_on)]

    def stills(self, name: str) -> dict[str, Array]:
        """Grey pictures by file name."""
        with zipfile.ZipFile(self.root / "stills" / name / "images.zip") as archive:
            return {
                member: np.asarray(cv2.imdecode(np.frombuffer(archive.read(member), np.uint8), cv2.IMREAD_GRAYSCALE))
                for member in archive.namelist()
            }

    def still_labels(self, name: str) -> list[Row]:
        return read_rows(self.root / "stills" / name / "labels.csv")


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def point(row: Row, x: str, y: str) -> complex:
    return complex(float(row[x]), float(row[y]))
