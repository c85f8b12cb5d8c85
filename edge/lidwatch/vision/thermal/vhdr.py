"""Virtual high dynamic range (Knapik and Cyganek): six simulated exposures fused into one tone curve."""

import cv2
import numpy as np

from lidwatch.arrays import Array

EXPOSURES = ((0, 0.3), (0, 0.2), (127.5, 0.4), (127.5, 0.5), (255, 0.4), (255, 0.3))  # middle, steepness
DOMAIN = 12
WEIGHT_SLOPE = 3
MID_GREY = 127.5
# Only centikelvin reaches these values. 42 C is a fever plus the sensor's error.
COLDEST_CENTIKELVIN, HOTTEST_SKIN_CENTIKELVIN = 20_000, 31_515


def vhdr_table() -> Array:
    """The fusion depends on a pixel's value alone, so all of it fits in 256 bytes."""
    levels = np.arange(256)
    exposures = []
    for middle, steepness in EXPOSURES:
        curve = 255 / (1 + np.exp(-DOMAIN * steepness * (levels - middle) / 255))
        # The paper adds the curve's first value, which leaves the 8-bit range; it has to be subtracted.
        exposures.append((abs(middle - MID_GREY) / MID_GREY + 1) * (curve - curve[0]))
    weights = np.exp(-WEIGHT_SLOPE * (np.array(exposures) / MID_GREY - 1) ** 2)
    return np.asarray(np.round(np.average(exposures, axis=0, weights=weights)), np.uint8)


def stretch(heat: Array, skip_hottest: bool = False) -> Array:
    """The warm range as 8 bits.

    Counts and 8-bit frames carry no temperature, so a hot object cannot be told from a face by its value.
    `skip_hottest` supposes that the hottest class of pixels is one, and stretches what is left.
    """
    values = np.sort(heat[::3, ::3], axis=None)
    if COLDEST_CENTIKELVIN < values[len(values) // 20] < HOTTEST_SKIN_CENTIKELVIN:
        values = values[: np.searchsorted(values, HOTTEST_SKIN_CENTIKELVIN)]
    if skip_hottest:
        is_hot = warm_mask(_to_bytes(values, values[0], values[-1]))
        values = values[: max(len(values) - np.count_nonzero(is_hot), 1)]
    return _to_bytes(heat, values[len(values) // 20], values[-1 - len(values) // 200])


def _to_bytes(heat: Array, low: float, high: float) -> Array:
    gain = 255 / max(float(high - low), 1.0)
    return cv2.addWeighted(heat, gain, heat, 0, -gain * float(low), dtype=cv2.CV_8U)


def warm_mask(picture: Array) -> Array:
    return cv2.threshold(picture, 0, 1, cv2.THRESH_OTSU)[1]
