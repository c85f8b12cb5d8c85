"""Views of an eye that no net should be asked about: without a pupil to see, it tends to answer "shut"."""

import cv2
import numpy as np

from lidwatch.arrays import Array

BURNT_OUT = 235  # grey level of the middle, under a lamp's or the sun's glare on a lens
FAINT = 10.0  # grey levels of deviation; above it, fine detail is lashes and not noise
MOST_GRAIN = 0.58  # of a faint view's deviation
GRAIN = np.outer([1, -2, 1], [1, -2, 1]).astype(np.float32) / 6  # passes noise whole, and no straight edge


def is_legible(view: Array) -> bool:
    height, width = view.shape
    if cv2.mean(view[height * 3 // 8 : height * 5 // 8, width // 3 : width * 2 // 3])[0] > BURNT_OUT:
        return False
    deviation = cv2.meanStdDev(view)[1].item()
    if deviation > FAINT:
        return True
    return bool(cv2.meanStdDev(cv2.filter2D(view, cv2.CV_32F, GRAIN))[1].item() < MOST_GRAIN * deviation)
