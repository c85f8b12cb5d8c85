"""The thesis's four skin models. Each turns a BGR picture into every pixel's probability of being skin."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.config import Lighting, SkinName
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.vision.papers.lighting import dichromatic_gains
from lidwatch.vision.papers.pair import local_grid

SkinModel = Callable[[Array], Array]
Binning = Callable[[Array], Array]

BINS = 32
SLIGHT, SHADING, WIDE = (0.5, 0.5), (2.5, 1.0), (2.5, 3.0)  # a histogram's blur, along rows and columns
GAUSSIAN_EDGE = 6.0  # the squared Mahalanobis distance that holds 95% of skin, and gives a half
_REDNESS_ROWS = np.clip((np.arange(256) - 112) // 2, 0, BINS - 1) * BINS
HEAD = Window(50, 50, span=5.0)
_LOCAL = local_grid(HEAD)
# Four patches that are skin on most faces: each cheek, the nose, and between the brows.
ON_SKIN = np.any([np.abs(_LOCAL - at) < 0.22 for at in (-0.55 + 0.55j, 0.55 + 0.55j, 0.3j, -0.35j)], axis=0)
OFF_FACE = (np.abs(_LOCAL.real) > 1.3) | (_LOCAL.imag < -1.4)


def explicit(picture: Array) -> Array:
    blue, green, red = cv2.split(picture)
    # With red the greatest by over 15, the rule on the spread of the three holds by itself.
    skin = (red > 95) & (green > 40) & (blue > 20) & (cv2.subtract(red, green) > 15) & (red > blue)
    return np.asarray(skin, np.float32)


def hue_saturation_bins(picture: Array) -> Array:
    """Hue is turned by half a circle, to keep the reds together."""
    hsv = cv2.cvtColor(picture, cv2.COLOR_BGR2HSV_FULL).astype(np.intp) >> 3
    return np.asarray((hsv[..., 0] ^ BINS // 2) * BINS + hsv[..., 1])


def redness_brightness_bins(picture: Array) -> Array:
    """Unlike hue, these hold for a pale face and for a grey picture."""
    brightness, redness, _ = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb))
    return np.asarray(_REDNESS_ROWS.take(np.asarray(redness)) + (brightness // 8))


def bayes_table(skin: Array, other: Array, prior: float, blur: tuple[float, float] = SLIGHT) -> Array:
    """P(skin | bin), from the bins of some skin pixels and some others. A colour never seen is not skin."""
    if_skin, if_other = (
        cv2.GaussianBlur(
            np.bincount(bins, minlength=BINS**2).reshape(BINS, BINS) / len(bins),
            (0, 0),
            blur[0],
            sigmaY=blur[1],
        )
        for bins in (skin, other)
    )
    return np.asarray(prior * if_skin / (prior * if_skin + (1 - prior) * if_other + 1e-5), np.float32)


def histogram(table: Array, picture: Array, binning: Binning = hue_saturation_bins) -> Array:
    return np.asarray(table.take(binning(picture)))


def chromaticity(picture: Array) -> Array:
    """Normalised green and red."""
    return np.asarray(
        picture[..., 1:] / (cv2.transform(picture.astype(np.float32), np.ones((1, 3)))[..., None] + 1)
    )


def gaussian(moments: Array, picture: Array) -> Array:
    """`moments` is the mean chromaticity above its covariance."""
    whiten = np.linalg.inv(np.linalg.cholesky(moments[1:]))
    away = cv2.transform(chromaticity(picture), np.column_stack([whiten, -whiten @ moments[0]]))
    return np.asarray(np.exp2((away[..., 0] ** 2 + away[..., 1] ** 2) / -GAUSSIAN_EDGE))


def fixed_model(name: SkinName, bundle: Bundle) -> SkinModel:
    if name == "explicit":
        return explicit
    table = bundle.table(f"skin_{name}")
    return partial(histogram, table) if name == "histogram" else partial(gaussian, table)


class Skin:
    """The chosen model, made to suit the light on one face."""

    def __init__(self, name: SkinName, lighting: Lighting, bundle: Bundle, as_published: bool) -> None:
        self._fixed = None if name == "adaptive" else fixed_model(name, bundle)
        self._lighting = lighting
        self._as_published = as_published
        self._binning = hue_saturation_bins if as_published else redness_brightness_bins

    def around(self, picture: Array, pair: Place, graded: bool = False) -> SkinModel:
        """A `graded` adaptive model is slow to be sure, so that a shut eye still shows in it."""
        head, fixed = _in_colour(cut(picture, pair, HEAD, colour=True)), self._fixed
        if fixed is None:
            bins = self._binning(head)
            prior, blur = (0.5, SLIGHT) if self._as_published else (0.1, WIDE) if graded else (0.5, SHADING)
            table = bayes_table(bins[ON_SKIN], bins[OFF_FACE], prior, blur)
            return lambda view: histogram(table, _in_colour(view), self._binning)
        if self._lighting == "none":
            return fixed
        gains = dichromatic_gains(head[ON_SKIN])
        return lambda view: fixed(cv2.transform(view, np.diag(gains)))


def _in_colour(picture: Array) -> Array:
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
