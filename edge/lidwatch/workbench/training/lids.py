"""Lowers the lid of a real open eye. Shut eyes are rare in the data, and half-shut ones have no labels."""

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.workbench.training.augment import blend


def lower_lid(
    view: Array, corners: tuple[complex, complex], top: complex, bottom: complex, share: float
) -> Array:
    """Stretches the upper lid, lashes included, over `share` of the eye. Points are in the view's pixels."""
    grid: Array = np.indices(view.shape, np.float32)
    rows, columns = grid
    left, right = sorted(corners, key=lambda corner: corner.real)
    along = np.clip((columns[0] - left.real + 1) / (right.real - left.real + 2), 0, 1)
    arch = (4 * along * (1 - along)) ** 0.7
    middle = (left.imag + right.imag) / 2
    line = left.imag + along * (right.imag - left.imag)
    lashes = line + arch * (top.imag - middle - 1)
    drop = arch * share * (bottom.imag - top.imag + 0.5)
    # Above the new lash line the skin stretches; the lashes move whole; below them nothing moves.
    stretch = np.clip(1 - (lashes + drop - 1 - rows) / (drop + 3), 0, 1)
    moved = cv2.remap(view, columns, (rows - drop * stretch).astype(np.float32), cv2.INTER_LINEAR)
    lid = np.clip(lashes + drop + 1.8 - rows, 0, 1)
    return blend(view, moved, lid)


def thin_lashes(view: Array, share: float) -> Array:
    """Short or fair lashes leave a shut eye almost blank, as an open one, with its pupil, never is."""
    blank = cv2.blur(cv2.morphologyEx(view, cv2.MORPH_CLOSE, np.ones((7, 1), np.uint8)), (3, 3))
    return cv2.addWeighted(view, 1 - share, blank, share, 0)
