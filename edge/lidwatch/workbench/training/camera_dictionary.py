"""Builds the visual words for a camera."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place
from lidwatch.vision.papers.camera_words import busy_points, describe_faces, toned
from lidwatch.vision.papers.pair import eye_error, eyes_of, pair_of, resized
from lidwatch.vision.thermal import sift
from lidwatch.vision.thermal.clusters import costed_pairs
from lidwatch.vision.thermal.vhdr import vhdr_table
from lidwatch.vision.thermal.words import FAR, Dictionary, match_words, nearest_word_distances
from lidwatch.workbench.training.augment import Augmenter
from lidwatch.workbench.training.camera_data import Portrait
from lidwatch.workbench.training.dictionary import cluster_words, outlier_threshold

WORDS = 32  # of each kind
FACES, SCENES, ROUNDS = 6000, 900, 3
STEPS, BATCH, RATE = 2500, 256, 2.0
SOFTNESS = 4000.0  # the difference in squared distance that makes one kind e times likelier
SMALLEST_SIDE = 32


class Scene(NamedTuple):
    picture: Array
    pair: Place | None


def _scene(picture: Array, pair: Place | None, scale: float, random: Augmenter) -> Scene:
    small = resized(picture, max(scale, SMALLEST_SIDE / min(picture.shape)))
    zoom = small.shape[1] / picture.shape[1]
    # In a whole frame, equalising gives the face only a part of the range.
    levels = np.interp(
        np.arange(256), (0, 255), (low := random.uniform(0, 110), random.uniform(low + 100, 255))
    )
    small = cv2.addWeighted(small, 1, random.field(small.shape), random.uniform(0, 3), 0, dtype=cv2.CV_8U)
    small = toned(small, vhdr_table()[levels.astype(np.uint8)])
    return Scene(small, pair and Place((pair.centre + 0.5 + 0.5j) * zoom - 0.5 - 0.5j, pair.axis * zoom))


def _portrait(portrait: Portrait, sizes: tuple[float, float], random: Augmenter) -> Scene:
    return _scene(
        portrait.picture,
        pair_of(*portrait.points[:2]),
        random.log_uniform(*sizes) / portrait.place.size,
        random,
    )


def _on_eyes(picture: Array, pair: Place, random: Augmenter) -> Array:
    points = np.array([eye + random.scatter(0.9) for eye in eyes_of(pair) for _ in range(2)])
    rows, columns = (
        np.clip(sift.pixels_to_grid(part), 0, side // sift.STRIDE - 1)
        for part, side in zip((points.imag, points.real), picture.shape, strict=True)
    )
    return sift.DenseSift(picture).describe(rows, columns)


def _off_eyes(scene: Scene, words: Array | None, random: Augmenter) -> Array:
    """Some places at random, and those that the words so far most take for eyes."""
    rows, columns = np.nonzero(busy_points(scene.picture))
    if scene.pair:
        points = sift.grid_to_pixels(columns) + 1j * sift.grid_to_pixels(rows)
        away = np.abs(points[:, None] - np.array(eyes_of(scene.pair))).min(axis=1) > 0.22 * scene.pair.size
        rows, columns = rows[away], columns[away]
    if not len(rows):
        return np.empty((0, 128), np.uint8)
    descriptors = sift.DenseSift(scene.picture).describe(rows, columns)
    chosen = random.choices(range(len(rows)), k=8)
    if words is not None:
        chosen += np.argsort(np.subtract(*nearest_word_distances(descriptors, *words)))[:40:2].tolist()
    return descriptors[chosen]


def _set_apart(words: Array | None, wanted: Array, others: Array, random: Augmenter) -> Array:
    """Learning vector quantisation: a sample draws the nearest right word, and repels the nearest wrong."""
    draw = np.random.default_rng(random.getrandbits(32))
    if words is None:
        words = np.stack([cluster_words([draw.choice(kind, 4000)], WORDS) for kind in (wanted, others)])
    moved, signs = words.astype(np.float32), np.repeat(np.array([1, -1], np.float32), BATCH)
    for step in range(STEPS):
        batch = np.vstack([kind[draw.integers(len(kind), size=BATCH)] for kind in (wanted, others)]).astype(
            np.float32
        )
        distances = (moved**2).sum(axis=2, keepdims=True) - 2 * moved @ batch.T
        nearest = distances.min(axis=1)
        pull = signs / (1 + np.exp(np.clip(signs * (nearest[1] - nearest[0]) / SOFTNESS, -30, 30)))
        shares = (distances == nearest[:, None]) * np.stack([pull, -pull])[:, None]
        moved += (
            RATE / BATCH * (1 - step / STEPS) * (shares @ batch - shares.sum(axis=2, keepdims=True) * moved)
        )
        np.clip(moved, 0, 255, out=moved)
    return np.asarray(np.round(moved), np.uint8)


def _false_pairs(scene: Scene, eyes: Dictionary) -> list[Array]:
    pairs = costed_pairs(match_words(scene.picture, busy_points(scene.picture), eyes))
    false = [pair for _, pair in pairs if not scene.pair or eye_error(pair, scene.pair) > 0.3]
    return [describe_faces(scene.picture, false)] if false else []


def camera_word_tables(
    portraits: Sequence[Portrait], rooms: Sequence[Array], random: Augmenter
) -> dict[str, Array]:
    cv2.setRNGSeed(random.getrandbits(31))
    facing = [one for one in portraits if abs(one.points[1] - one.points[0]) > 0.7 * one.place.size]
    faces = [_portrait(one, (16, 27), random) for one in random.choices(facing, k=FACES)]

    def any_scene() -> Scene:
        if random.chance(0.6):
            return _portrait(random.choice(facing), (14, 60), random)
        room = random.choice(rooms)
        return _scene(room, None, random.log_uniform(60, 170) / min(room.shape), random)

    on_eyes = np.vstack([_on_eyes(picture, pair, random) for picture, pair in faces if pair])
    words, elsewhere = None, []
    for _ in range(ROUNDS):
        elsewhere += [_off_eyes(any_scene(), words, random) for _ in range(SCENES)]
        words = _set_apart(words, on_eyes, np.vstack(elsewhere), random)
    assert words is not None

    eyes = Dictionary(words[0], words[1], FAR)
    whole = [
        describe_faces(picture, [random.jitter(pair, 0.04, 0.07, 0.05) for _ in range(3)])
        for picture, pair in faces
        if pair
    ]
    false = [found for _ in range(ROUNDS * SCENES) for found in _false_pairs(any_scene(), eyes)]
    plain = cluster_words([on_eyes[::4]], WORDS)
    return {
        "camera_eye_words": words,
        "camera_face_words": _set_apart(None, np.vstack(whole), np.vstack(false), random),
        "camera_plain_words": plain,
        "camera_plain_threshold": np.array(
            outlier_threshold(nearest_word_distances(on_eyes, plain)[0], "mad")
        ),
    }
