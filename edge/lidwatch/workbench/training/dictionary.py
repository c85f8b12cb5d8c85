"""Builds the dictionary of visual words."""

import cmath
from collections.abc import Callable, Sequence
from typing import Literal

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.vision.thermal import sift
from lidwatch.vision.thermal.vhdr import stretch, vhdr_table
from lidwatch.vision.thermal.words import Dictionary, nearest_word_distances, search_mask
from lidwatch.workbench.training.augment import Augmenter
from lidwatch.workbench.training.thermal_data import ThermalFace, put_on_glasses, rewarm

EYE_WORDS = 16  # more find no more eyes, and cost time
OTHER_SHARE = 1.5  # words for other things, for each of those
SCENE = Window(110, 110, span=110)
MAD_TO_SIGMA = 1.4826

Rule = Literal["sigma", "mad"]


def outlier_threshold(distances: Array, rule: Rule) -> int:
    if rule == "sigma":
        return round(float(distances.mean() + 2 * distances.std()))
    middle = np.median(distances)
    return round(float(middle + 3 * MAD_TO_SIGMA * np.median(np.abs(distances - middle))))


def build_dictionary(
    any_face: Callable[[], ThermalFace],
    random: Augmenter,
    pictures: int = 2500,
    rule: Rule = "mad",
    tone_table: Array | None = None,
    count: int = EYE_WORDS,
) -> Dictionary:
    table = vhdr_table() if tone_table is None else tone_table
    on_eyes, elsewhere = zip(*(_describe(any_face(), table, random) for _ in range(pictures)), strict=True)
    cv2.setRNGSeed(random.getrandbits(31))
    eye_words, other_words = (
        cluster_words(on_eyes, count),
        cluster_words(elsewhere, round(OTHER_SHARE * count)),
    )
    [nearest] = nearest_word_distances(np.vstack(on_eyes), eye_words)
    return Dictionary(eye_words, other_words, outlier_threshold(nearest, rule))


def cluster_words(descriptors: Sequence[Array], count: int) -> Array:
    points = np.vstack(descriptors).astype(np.float32)
    stop = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 100, 0.1)
    _, _, centres = cv2.kmeans(
        points, count, np.zeros((len(points), 1), np.int32), stop, 3, cv2.KMEANS_PP_CENTERS
    )
    return np.asarray(np.round(centres), np.uint8)


def _describe(face: ThermalFace, table: Array, random: Augmenter) -> tuple[Array, Array]:
    """Descriptors on the eyes, and on other warm places, of a changed copy of the face."""
    axis = cmath.rect(random.log_uniform(14, 28), random.gauss(0, 0.15))
    mirror = random.chance(0.5)
    scene = cut(face.heat, Place(face.place.centre, face.place.axis / axis), SCENE, mirror)
    axis = axis.conjugate() if mirror else axis
    across = axis * abs(face.eyes[1] - face.eyes[0]) / face.size
    eyes = (SCENE.middle - across / 2, SCENE.middle + across / 2)
    if not face.glasses and random.chance(0.1):
        scene = put_on_glasses(random, scene, eyes, abs(axis))
    stretched = stretch(rewarm(random, scene, strength=0.5) * 1000)

    on_eyes = np.array([eye + random.scatter(1.0) for eye in eyes for _ in range(3)])
    rows, columns = np.nonzero(search_mask(stretched))
    warm = sift.grid_to_pixels(columns) + 1j * sift.grid_to_pixels(rows)
    warm = warm[np.abs(warm[:, None] - np.array(eyes)).min(axis=1) > 0.35 * abs(axis)]
    points = np.concatenate([on_eyes, random.choices(warm.tolist(), k=16)])
    descriptors = sift.DenseSift(cv2.LUT(stretched, table)).describe(
        sift.pixels_to_grid(points.imag), sift.pixels_to_grid(points.real)
    )
    return descriptors[: len(on_eyes)], descriptors[len(on_eyes) :]
