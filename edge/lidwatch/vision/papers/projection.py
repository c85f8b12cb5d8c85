"""R. Anil's tracker: an eye's integral and variance projections, fitted by a halving 5 x 5 search."""

import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.vision.papers.eye_by_eye import EyeByEyeTracker, Match

PIXELS = 24  # in an eye distance
MOST_SCALE, MOST_SHIFT = 0.1, 4.0
HALVINGS = 4
MARGIN = 12  # as far as the search can reach
PUBLISHED_SIDE, SIDE = 14, 28  # the eye alone, and with its brow and cheek
LEAST_LIKENESS = 0.75
REFRESH, FIRST_SHARE = 0.15, 0.4
_SCALE_STEPS, _SHIFT_STEPS = np.mgrid[-2:3, -2:3].reshape(2, -1).astype(np.float32)


def projections(view: Array, margin: int) -> Array:
    """Along x, then y: the mean darkness as the real part, and its deviation as the imaginary part.

    The margin lengthens each, but is left out of the sums.
    """
    kept = slice(margin, len(view) - margin)
    both = 255 - np.stack([view[kept], view.T[kept]]).astype(np.float32)
    mean = both.mean(axis=1)
    return np.asarray(mean + 1j * np.sqrt(np.maximum((both * both).mean(axis=1) - mean * mean, 0)))


def _levelled(curves: Array) -> Array:
    """Without brightness and contrast."""
    centred = curves - curves.sum(axis=-1, keepdims=True) / curves.shape[-1]
    return np.asarray(centred / np.sqrt(_energy(centred) + 1)[..., None])


def _energy(curves: Array) -> Array:
    parts = curves.view(np.float32)
    return np.asarray(np.einsum("...i,...i->...", parts, parts))


def grid_search(models: Array, curves: Array, level: bool) -> tuple[Array, Array, Array]:
    """For each row, the scale and shift about the middle at which the curve is nearest to the model.

    Also gives the curve as it was fitted. The article's formula scales the values;
    it is the positions that are meant.
    """
    count, length = curves.shape
    rows = np.arange(count)
    along = np.arange(models.shape[1], dtype=np.float32) - np.float32((models.shape[1] - 1) / 2)
    flat, slopes = curves.ravel(), np.diff(curves.ravel())
    scale, shift = np.ones((count, 1), np.float32), np.zeros((count, 1), np.float32)
    for halving in range(HALVINGS):
        step = 0.4 / 2**halving
        scales, shifts = (
            scale + _SCALE_STEPS * (step * MOST_SCALE),
            shift + _SHIFT_STEPS * (step * MOST_SHIFT),
        )
        at = np.clip(scales[..., None] * along + (shifts[..., None] + (length - 1) / 2), 0, length - 1.001)
        whole = np.floor(at)
        index = whole.astype(np.intp) + (rows * length)[:, None, None]
        tried = flat.take(index) + (at - whole) * slopes.take(index)
        tried = _levelled(tried) if level else tried
        distances = _energy(tried - models[:, None])
        best = distances.argmin(axis=1)
        scale, shift = scales[rows, best, None], shifts[rows, best, None]
    return scale[:, 0], shift[:, 0], tried[rows, best]


class ProjectionTracker(EyeByEyeTracker):
    def curves(self, picture: Array, eyes: list[Place]) -> Array:
        side = (PUBLISHED_SIDE if self._as_published else SIDE) + 2 * MARGIN
        views = [cut(picture, eye, Window(side, side, side / PIXELS)) for eye in eyes]
        # Centikelvin sits so far from zero that a float32 variance would be lost in rounding.
        views = [view if view.dtype == np.uint8 else view - view.min() for view in views]
        return np.vstack([projections(view, MARGIN) for view in views]).astype(np.complex64)

    def _learn(self, picture: Array, eyes: list[Place]) -> None:
        curves = self.curves(picture, eyes)[:, MARGIN:-MARGIN].copy()
        self._firsts = self._recents = curves if self._as_published else _levelled(curves)

    def _match(self, picture: Array, eyes: list[Place]) -> list[Match]:
        models = FIRST_SHARE * self._firsts + (1 - FIRST_SHARE) * self._recents
        _, shifts, fitted = grid_search(models, self.curves(picture, eyes), not self._as_published)
        # The article never gives up. Here the fit is judged by its correlation with the model.
        correlations = (_levelled(fitted * 100) * _levelled(models * 100).conjugate()).real.sum(axis=1)
        likeness = correlations.reshape(2, 2).min(axis=1)
        passed = likeness > LEAST_LIKENESS
        if not self._as_published:
            self._recents = self._recents + np.float32(REFRESH) * passed.repeat(2)[:, None] * (
                fitted - self._recents
            )
        return [
            Match(complex(*shift) / PIXELS, *rest)
            for shift, *rest in zip(
                shifts.reshape(2, 2).tolist(), likeness.tolist(), passed.tolist(), strict=True
            )
        ]
