"""Proposes faces in a whole frame, from a thumbnail of it."""

import cmath
import math

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Upright, grey
from lidwatch.vision.net import Net
from lidwatch.vision.parts import Check, Face

THUMBNAIL_PIXELS = 160 * 120
STRIDE = 8
TYPICAL_SIZE = 10.0  # the net knows faces of about half to twice this eye distance
CLOSE_UP_REDUCTION = 3  # so a second, smaller thumbnail covers the faces that fill the frame
MIN_LOGIT = -1.5  # generous: the landmark net checks every proposal
MAX_PROPOSALS = 4


def even_contrast(thumbnail: Array) -> Array:
    """The int8 input. Contrast is levelled locally, as a cabin is dark beside bright windows."""
    levels = thumbnail.astype(np.float32)
    detail = levels - cv2.blur(levels, (13, 13))
    return cv2.divide(detail, cv2.blur(np.abs(detail), (17, 17)) + 2, scale=32, dtype=cv2.CV_8S)


class FaceDetector:
    def __init__(self, model: bytes, quarter_turns: int) -> None:
        self._wide, self._close_up = Net(model), Net(model)
        self._quarter_turns = quarter_turns

    def search(self, picture: Array, check: Check) -> Face | None:
        height, width = picture.shape[:2]
        scale = math.sqrt(THUMBNAIL_PIXELS / (width * height))
        columns, rows = (max(round(side * scale / CLOSE_UP_REDUCTION), 1) for side in (width, height))
        size = (columns * CLOSE_UP_REDUCTION, rows * CLOSE_UP_REDUCTION)
        # Sampling at twice the size, then averaging, costs the same for any frame and aliases little.
        doubled = grey(cv2.resize(picture, (2 * size[0], 2 * size[1])))
        wide = cv2.resize(doubled, size, interpolation=cv2.INTER_AREA)
        close_up = cv2.resize(wide, (columns, rows), interpolation=cv2.INTER_AREA)
        peaks = []
        for net, thumbnail in ((self._wide, wide), (self._close_up, close_up)):
            upright = Upright(thumbnail, self._quarter_turns, picture)
            peaks += [(logit, upright.in_frame(place)) for logit, place in _peaks(net, upright.picture)]
        peaks.sort(key=lambda peak: -peak[0])
        return check([place for _, place in peaks[:MAX_PROPOSALS]])


def _peaks(net: Net, thumbnail: Array) -> list[tuple[float, Place]]:
    heads = net(even_contrast(thumbnail))
    heat = heads["face"][:, :, 0]
    found = []
    for row, column in zip(
        *np.nonzero((heat > MIN_LOGIT) & (heat == cv2.dilate(heat, np.ones((3, 3))))), strict=True
    ):
        shift_x, shift_y, log_size, roll = heads["place"][row, column].tolist()
        centre = complex(column + shift_x, row + shift_y) * STRIDE - (0.5 + 0.5j)
        axis = TYPICAL_SIZE * cmath.exp(complex(log_size, roll))
        found.append((float(heat[row, column]), Place(centre, axis)))
    return found
