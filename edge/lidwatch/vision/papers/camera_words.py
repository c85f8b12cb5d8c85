"""Knapik and Cyganek's visual words on a camera's picture, where a face has no set size."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Upright, Window, cut
from lidwatch.vision.papers.pair import resized, thumbnail
from lidwatch.vision.thermal import sift
from lidwatch.vision.thermal.clusters import costed_pairs
from lidwatch.vision.thermal.words import Dictionary, match_words, nearest_word_distances, on_grid

ROOT_AREAS = (220, 150, 102, 70)  # in one of these, the eyes are about 20 pixels apart
FLAT = 12  # gradient strength; in place of the thermal mask, places with less are left out
WHOLE_FACE = Window(32, 32, span=2.6)  # one descriptor covers its middle
FACE_DROP = 0.35j
EYE_WEIGHT = 0.5
MOST_COST = 0


def toned(picture: Array, tone_table: Array) -> Array:
    return cv2.LUT(cv2.equalizeHist(picture), tone_table)


def busy_points(picture: Array) -> Array:
    edges = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.asarray(on_grid(cv2.blur(edges, (11, 11))) > FLAT)


def describe_faces(picture: Array, pairs: Sequence[Place]) -> Array:
    """One descriptor of the whole face around each pair of eyes."""
    views = [cut(picture, Place(pair.to_picture(FACE_DROP), pair.axis), WHOLE_FACE) for pair in pairs]
    middles = WHOLE_FACE.middle.imag + WHOLE_FACE.height * np.arange(len(pairs))
    across = np.full(len(pairs), WHOLE_FACE.middle.real)
    return sift.DenseSift(np.vstack(views)).describe(
        sift.pixels_to_grid(middles), sift.pixels_to_grid(across)
    )


class CameraWordFinder:
    def __init__(self, tone_table: Array, eyes: Dictionary, faces: Array | None, quarter_turns: int) -> None:
        """`faces` holds words for whole faces and for other things. Without it, the best pair always wins."""
        self._tone_table, self._eyes, self._faces = tone_table, eyes, faces
        self._quarter_turns = quarter_turns

    def levels(self, picture: Array) -> Iterator[Array]:
        largest = toned(picture, self._tone_table)
        return (resized(largest, root_area / ROOT_AREAS[0]) for root_area in ROOT_AREAS)

    def find(self, picture: Array) -> list[Place]:
        small = thumbnail(picture, ROOT_AREAS[0], self._quarter_turns)
        found = []
        for level in self.levels(small.picture):
            pairs = costed_pairs(match_words(level, busy_points(level), self._eyes))
            if pairs and self._faces is not None:
                to_face, to_other = nearest_word_distances(
                    describe_faces(level, [pair for _, pair in pairs]), *self._faces
                )
                costs = (to_face - to_other + EYE_WEIGHT * np.array([cost for cost, _ in pairs])).tolist()
                pairs = [
                    (cost, pair) for cost, (_, pair) in zip(costs, pairs, strict=True) if cost < MOST_COST
                ]
            back = Upright(level, 0, small.picture)
            found += [(cost, small.in_frame(back.in_frame(pair))) for cost, pair in pairs]
        found.sort(key=lambda one: one[0])
        return [pair for _, pair in found[: 1 if self._faces is None else None]]
