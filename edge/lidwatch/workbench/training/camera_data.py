"""The faces and empty scenes that the camera nets learn from."""

import math
from dataclasses import dataclass
from statistics import median

from lidwatch.arrays import Array
from lidwatch.vision.camera.landmarks import face_place
from lidwatch.vision.geometry import Place, grey
from lidwatch.workbench.corpus import Corpus, point
from lidwatch.workbench.label_files import Row

LOOKING_BEHIND = ("cabin/day_man_052", 3.3, 6.4)  # a training clip, and when


@dataclass(frozen=True)
class Portrait:
    picture: Array
    points: tuple[complex, ...]  # both eyes, then the mouth corners where they are known
    place: Place
    row: Row | None = None  # a still's full labels
    state: str = ""


def landmark(row: Row, name: str) -> complex:
    return point(row, f"{name}_x", f"{name}_y")


def _eye_centre(row: Row, number: int) -> complex:
    """Some data sets mark the pupil and others the middle of the corners; this lies between the two."""
    corners = (landmark(row, f"eye{number}_outer") + landmark(row, f"eye{number}_inner")) / 2
    return 0.4 * corners + 0.6 * landmark(row, f"iris{number}")


def still_portraits(corpus: Corpus, name: str) -> list[Portrait]:
    pictures = corpus.stills(name)
    portraits = []
    for row in corpus.still_labels(name, trained_on=True):
        if row["yaw"]:
            eyes = (_eye_centre(row, number) for number in (1, 2))
            points = (*eyes, landmark(row, "mouth1"), landmark(row, "mouth2"))
            portraits.append(Portrait(pictures[row["file"]], points, face_place(points), row))
    return portraits


def video_portraits(corpus: Corpus, folder: str | tuple[str, ...]) -> list[Portrait]:
    portraits = []
    for clip in corpus.clips(folder, trained_on=True):
        labels = clip.labels()
        usual = median(abs(label.eyes[1] - label.eyes[0]) for label in labels.values())
        for index, frame in enumerate(clip.frames()):
            if index not in labels:
                continue
            left, right = labels[index].eyes
            if abs(right - left) > 0.6 * usual:
                down = 1.12j * usual * (right - left) / abs(right - left)
                place = face_place((left, right, left + down, right + down))
                portraits.append(
                    Portrait(grey(frame.pixels), (left, right), place, state=labels[index].state)
                )
    return portraits


def backs_of_heads(corpus: Corpus) -> list[tuple[Array, Place]]:
    name, start_s, end_s = LOOKING_BEHIND
    [clip] = corpus.clips(name)
    left, right = clip.labels()[0].eyes
    head = Place((left + right) / 2 + 0.3j * (right - left), right - left)
    return [(grey(frame.pixels), head) for frame in clip.frames() if start_s <= frame.t <= end_s]


def cabin_scenery(cabins: list[Portrait]) -> list[Array]:
    """The parts of cabin frames beside and below the driver's face: seats, head rests, belts, clothes."""
    pieces = []
    for portrait in cabins:
        picture, (centre, _), size = portrait.picture, portrait.place, portrait.place.size
        passenger_edge = picture.shape[1] // 4
        pieces += [
            picture[:, passenger_edge : math.floor(centre.real - 0.9 * size)],
            picture[:, math.ceil(centre.real + 0.9 * size) :],
            picture[math.ceil(centre.imag + size) :],
        ]
    return [piece for piece in pieces if min(piece.shape) >= 60]


class CameraData:
    def __init__(self, corpus: Corpus) -> None:
        self.fairface = still_portraits(corpus, "fairface")
        self.lfw = still_portraits(corpus, "lfw")
        self.zju = video_portraits(corpus, "zju")
        self.cabins = video_portraits(corpus, "cabin")
        self.rooms = list(corpus.stills("backgrounds").values())
        self.seats = cabin_scenery(self.cabins)
