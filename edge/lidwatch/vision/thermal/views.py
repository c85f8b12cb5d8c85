"""The thermal nets' inputs. Both are local, so neither the unit nor a hot object elsewhere matters."""

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Window

FACE_WINDOW = Window(40, 40, span=3.6)


def face_view(heat: Array) -> Array:
    """Compresses around the temperature in the middle, to show skin detail and the outline at once."""
    middle = np.sort(heat[10:30:2, 11:29:2], axis=None)
    skin, spread = middle[55], middle[80] - middle[35] + 1e-3
    return _compress(heat - skin, 1.5 * spread)


def eye_view(heat: Array) -> Array:
    """Fine detail only: closure shows as a faint, thin, cool line."""
    detail = heat - cv2.GaussianBlur(heat, (11, 11), 2.2)
    middle = np.sort(np.abs(detail[6:18, 5:19]), axis=None)
    return _compress(detail, 2.5 * middle[len(middle) * 2 // 3] + 1e-3)


def _compress(values: Array, knee: float) -> Array:
    return cv2.divide(values, np.abs(values) + knee, scale=127, dtype=cv2.CV_8S)
