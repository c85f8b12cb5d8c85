"""Moves a still head about, and takes it away, to give a tracker something to do."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place
from lidwatch.vision.papers.pair import pair_of
from lidwatch.workbench.corpus import Clip

FPS = 30
MOST_SHIFT, MOST_ZOOM = 40, 1.25
PERIODS_S = (2.0, 4.5)  # short enough for a clip to hold a whole swing
NOISE = 2.0


class Shot(NamedTuple):
    picture: Array
    truth: Place | None  # the eyes, where the frame is labelled


def true_pairs(clip: Clip) -> dict[int, Place]:
    """One of ZJU's labels puts both eyes at the origin."""
    return {index: pair for index, label in clip.labels().items() if (pair := pair_of(*label.eyes)).size}


def moved(pictures: Sequence[Array], labels: dict[int, Place], random: np.random.Generator) -> list[Shot]:
    """From the first labelled frame to the last, with a sine wave each for x, y and the size."""
    periods, phases = random.uniform(*PERIODS_S, 3), random.uniform(0, 2 * math.pi, 3)
    pivot = labels[min(labels)].centre
    shots = []
    for index in range(min(labels), min(max(labels) + 1, len(pictures))):
        x, y, swell = np.sin(2 * math.pi * index / FPS / periods + phases).tolist()
        zoom = MOST_ZOOM**swell
        offset = pivot * (1 - zoom) + MOST_SHIFT * complex(x, y)
        matrix = np.array([[zoom, 0, offset.real], [0, zoom, offset.imag]])
        picture = cv2.warpAffine(
            pictures[index], matrix, pictures[index].shape[1::-1], borderMode=cv2.BORDER_REPLICATE
        )
        label = labels.get(index)
        shots.append(Shot(picture, label and Place(label.centre * zoom + offset, label.axis * zoom)))
    return shots


def without_head(picture: Array, pair: Place) -> Array:
    """The same scene, with the head painted out from the colours around it."""
    small = cv2.resize(picture, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    head, centre = np.zeros(picture.shape[:2], np.uint8), pair.to_picture(0.3j)
    cv2.ellipse(head, ((centre.real, centre.imag), (3.2 * pair.size, 4.6 * pair.size), 0), (1,), -1)
    painted = cv2.inpaint(small, cv2.resize(head, small.shape[1::-1]), 3, cv2.INPAINT_TELEA)
    return np.where(head[..., None] > 0, cv2.resize(painted, picture.shape[1::-1]), picture)


def held(picture: Array, seconds: float, random: np.random.Generator) -> Iterator[Array]:
    for _ in range(round(seconds * FPS)):
        yield cv2.addWeighted(
            picture, 1, np.asarray(random.normal(0, NOISE, picture.shape)), 1, 0, dtype=cv2.CV_8U
        )
