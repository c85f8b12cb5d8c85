"""Averages the template that `--finder dtw` warps, and learns the screen that shortlists its partitions."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.vision.papers.dtw import (
    BETWEEN_EYES,
    EYE_DISTANCE,
    TEMPLATE,
    joined_projections,
    planes,
    screen_scores,
)
from lidwatch.vision.papers.pair import pair_of, resized
from lidwatch.workbench.training.augment import Augmenter
from lidwatch.workbench.training.camera_data import Portrait

MARGIN = 6  # for the filters to reach into
SURROUNDED = Window(TEMPLATE.width + 2 * MARGIN, TEMPLATE.height + 2 * MARGIN, span=3.0)
FACING_DEGREES = 20
PARTITIONS_A_ROOM, ROUNDS = 15, 5
RIDGE, NEWTON_STEPS, CONSTANT = 20.0, 9, 10.0
SURE = 3.0  # the log odds that the screen is scaled to score 1 at


def _face(portrait: Portrait, random: Augmenter, jitter: float) -> Array:
    pair = pair_of(*portrait.points[:2])
    middle = Place(pair.to_picture((TEMPLATE.middle - BETWEEN_EYES) / EYE_DISTANCE), pair.axis)
    view = cut(
        portrait.picture, random.jitter(middle, jitter / 2, jitter, jitter), SURROUNDED, random.chance(0.5)
    )
    return planes(view)[:, MARGIN:-MARGIN, MARGIN:-MARGIN]


def _room_partitions(room: Array, screen: Array, random: Augmenter) -> Array:
    """Those that the screen so far likes best."""
    level = planes(resized(room, random.uniform(50, 140) / min(room.shape)))[1:]
    scores = screen_scores(level, screen)
    rows, columns = np.divmod(np.argsort(-scores, axis=None)[:PARTITIONS_A_ROOM], scores.shape[1])
    return np.asarray(sliding_window_view(level, screen.shape)[0, rows, columns])


def _logistic_regression(faces: Array, others: Array) -> Array:
    """By Newton's method. The last weight is the constant."""
    samples = np.pad(np.vstack([faces, others]), ((0, 0), (0, 1)), constant_values=CONSTANT)
    truth = np.arange(len(samples)) < len(faces)
    weights = np.zeros(samples.shape[1])
    for _ in range(NEWTON_STEPS):
        belief = 1 / (1 + np.exp(-samples @ weights.astype(np.float32)))
        curvature = (samples.T * (belief * (1 - belief))) @ samples + RIDGE * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, samples.T @ (belief - truth) + RIDGE * weights)
    return weights


def dtw_tables(portraits: Sequence[Portrait], rooms: Sequence[Array], random: Augmenter) -> dict[str, Array]:
    facing = [one for one in portraits if one.row and abs(float(one.row["yaw"])) < FACING_DEGREES]
    template = np.mean([_face(one, random, 0) for one in facing], axis=0)
    faces = joined_projections(np.array([_face(one, random, 0.05)[1:] for one in facing]))
    screen, others = template[1:], []
    each_pixel = joined_projections(np.eye(screen.size, dtype=np.float32).reshape(-1, *screen.shape))
    for _ in range(ROUNDS):
        others += [joined_projections(_room_partitions(room, screen, random)) for room in rooms]
        weights = _logistic_regression(faces, np.vstack(others))
        # The weights of the projections are spread back over the pixels, for one correlation to apply them.
        screen = (each_pixel @ weights[:-1]).reshape(screen.shape).astype(np.float32)
    return {"dtw_template": template, "dtw_screen": screen / np.float32(SURE - CONSTANT * weights[-1])}
