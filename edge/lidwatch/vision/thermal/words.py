"""Finds likely eyes by their distance from a dictionary of visual words (Knapik and Cyganek)."""

from typing import NamedTuple

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.thermal import sift
from lidwatch.vision.thermal.clusters import Cluster, cluster_points
from lidwatch.vision.thermal.vhdr import warm_mask

BEST_POINTS = 40
SHORTLIST = 240  # of up to 4,800 points; the best are seldom outside it
COOL_COST = 200  # for each level below the warmest: folds in clothes can match the words as well as eyes do
FAR = 2**20  # the distance given to points outside the mask
_GAP_FILLER = np.ones((7, 7), np.uint8)
_NEIGHBOURS = np.ones((3, 3), np.uint8)
NO_WORDS = np.empty((0, 128), np.uint8)  # the paper has none for other things


class Dictionary(NamedTuple):
    eye_words: Array  # uint8, one descriptor a row
    other_words: Array  # the rest of a face and body: mouths and collars resemble some eye words
    threshold: int  # squared distances from the eye words beyond this are no eye

    @property
    def tables(self) -> dict[str, Array]:
        """By their names in a bundle."""
        return {"eye_words": self.eye_words, "other_words": self.other_words}


def nearest_word_distances(descriptors: Array, *dictionaries: Array) -> list[Array]:
    """Each descriptor's squared distance from the nearest word, for each set of words; 0 for an empty set.

    Every term is an integer below 2**24, so a float32 product is exact, and far faster than an integer one.
    """
    points = descriptors.astype(np.float32)
    own_lengths = np.einsum("ij,ij->i", points, points)
    nearest = []
    for words in dictionaries:
        centres = words.astype(np.float32)
        products = (points @ (-2 * centres.T)).T.copy()  # this way round, BLAS takes half the time
        products += np.einsum("ij,ij->i", centres, centres)[:, None]
        nearest.append(
            (products.min(axis=0) + own_lengths).astype(np.int32)
            if len(words)
            else np.zeros(len(points), np.int32)
        )
    return nearest


def search_mask(stretched: Array) -> Array:
    """The grid points on something warm, with gaps as small as a spectacle lens filled."""
    mask = on_grid(warm_mask(stretched))
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _GAP_FILLER)


def _coolness(stretched: Array) -> Array:
    """Of the warmest thing near each grid point, so that a lens counts as warm as the face around it."""
    return np.asarray(255 - cv2.dilate(on_grid(stretched), _GAP_FILLER), np.int32)


def on_grid(picture: Array) -> Array:
    return picture[: -sift.STRIDE + 1 : sift.STRIDE, : -sift.STRIDE + 1 : sift.STRIDE]


def match_words(
    picture: Array, mask: Array, dictionary: Dictionary, handicap: Array | int = 0, shortlist: bool = False
) -> list[Cluster]:
    """Eye-like spots among the grid points of `mask`, the best first.

    `shortlist` searches only around the most promising points, judged from a quarter of them.
    """
    features = sift.DenseSift(picture)

    def measure(rows: Array, columns: Array, distance_map: Array) -> tuple[Array, Array]:
        """The map, eroded once these points are filled in, and their distances from the eye words."""
        descriptors = features.describe(rows, columns)
        to_eye, to_other = nearest_word_distances(descriptors, dictionary.eye_words, dictionary.other_words)
        distance_map[rows, columns] = to_eye - to_other
        distance_map += handicap
        # Eroding the good matches, which are the low values, removes those that stand alone.
        return cv2.dilate(distance_map, _NEIGHBOURS), to_eye

    if shortlist and mask[::2, ::2].any():
        # Erosion gives a point the worst distance among its neighbours, so any one of them is a lower bound.
        rows, columns = np.nonzero(mask[::2, ::2])
        bounds, _ = measure(2 * rows, 2 * columns, np.where(mask, np.float32(-FAR), np.float32(FAR)))
        promising = bounds <= min(np.sort(bounds, axis=None)[:SHORTLIST][-1], FAR - 1)
        mask = cv2.dilate(promising.view(np.uint8), _NEIGHBOURS)
    rows, columns = np.nonzero(mask)
    if not len(rows):
        return []
    eroded_map, to_eye = measure(rows, columns, np.full(mask.shape, FAR, np.float32))
    eroded = eroded_map[rows, columns]
    kept = np.flatnonzero((eroded < FAR) & (to_eye <= dictionary.threshold))
    best = kept[np.argsort(eroded[kept], kind="stable")[:BEST_POINTS]]
    return cluster_points(
        sift.grid_to_pixels(columns[best]) + 1j * sift.grid_to_pixels(rows[best]), eroded[best]
    )


class WordFinder:
    def __init__(self, tone_table: Array, dictionary: Dictionary) -> None:
        self._tone_table, self._dictionary = tone_table, dictionary

    def find(self, stretched: Array) -> list[Cluster]:
        """Eye-like spots in an 8-bit thermal picture, the best first."""
        toned = cv2.LUT(stretched, self._tone_table)
        handicap = COOL_COST * _coolness(stretched)
        return match_words(toned, search_mask(stretched), self._dictionary, handicap, shortlist=True)
