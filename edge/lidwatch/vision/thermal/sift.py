"""Dense SIFT: upright descriptors on a grid, as `uint8`."""

import cv2
import numpy as np

from lidwatch.arrays import Array

STRIDE = 2
CELL = 3  # in grid steps, so a descriptor covers 24 pixels
BINS = 8
MARGIN = 3 * CELL // 2 + 1
CLIP = 0.2  # Lowe's limit on any one gradient's share
SCALE = 512

_AROUND = np.abs((np.arange(256)[:, None] * BINS / 256 - np.arange(BINS) + BINS / 2) % BINS - BINS / 2)
_BIN_SHARES = np.maximum(1 - _AROUND, 0).astype(np.float32)
_POOL = np.bartlett(2 * CELL + 1)[1:-1]
_CELL_OFFSETS = np.arange(4) * CELL


def grid_to_pixels(index: Array) -> Array:
    """Where a grid index's descriptor is centred."""
    return np.asarray((index + 1.5 * CELL - MARGIN + 0.5) * STRIDE - 0.5)


def pixels_to_grid(position: Array) -> Array:
    return np.asarray(np.round((position - grid_to_pixels(np.zeros(1))) / STRIDE), np.intp)


class DenseSift:
    def __init__(self, picture: Array) -> None:
        self._cells = _cell_histograms(picture)

    def describe(self, rows: Array, columns: Array) -> Array:
        """One row of 128 bytes for each given grid point. No other descriptor is computed."""
        width = self._cells.shape[1]
        offsets = (_CELL_OFFSETS[:, None] * width + _CELL_OFFSETS).ravel()
        descriptors = self._cells.reshape(-1, BINS).take((rows * width + columns)[:, None] + offsets, axis=0)
        descriptors = descriptors.reshape(len(rows), 16 * BINS)
        np.minimum(descriptors, CLIP * _lengths(descriptors), out=descriptors)
        descriptors *= SCALE / _lengths(descriptors)
        return np.asarray(cv2.convertScaleAbs(descriptors))


def _lengths(descriptors: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", descriptors, descriptors))[:, None] + np.float32(1e-3))


def _cell_histograms(picture: Array) -> Array:
    height, width = picture.shape[0] // STRIDE, picture.shape[1] // STRIDE
    picture = picture[: height * STRIDE, : width * STRIDE]
    strength, angle = cv2.cartToPolar(
        cv2.Sobel(picture, cv2.CV_32F, 1, 0), cv2.Sobel(picture, cv2.CV_32F, 0, 1)
    )
    # The root keeps a face's faint features from vanishing beside its outline.
    planes = _BIN_SHARES.take(cv2.convertScaleAbs(angle, alpha=255 / (2 * np.pi)), axis=0)
    planes *= cv2.sqrt(strength)[:, :, None]
    # Averaging neighbours one axis at a time is several times faster than resizing eight channels.
    planes = planes[::2] + planes[1::2]
    planes = planes[:, ::2] + planes[:, 1::2]
    padded = cv2.copyMakeBorder(planes, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT)
    return cv2.sepFilter2D(padded, -1, _POOL, _POOL)
