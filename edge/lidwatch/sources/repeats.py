"""Spots a frozen picture. Noise makes every real frame differ from the last."""

import numpy as np

from lidwatch.sources.frame import Frame


class Repeats:
    def __init__(self) -> None:
        self._first: Frame | None = None

    def frozen_for(self, frame: Frame) -> float | None:
        """How long this same picture has been shown, or None for a new one. A blank one is only dark."""
        sample = frame.pixels[::7]
        first = self._first
        if (
            first
            and np.array_equal(sample, first.pixels[::7])
            and np.ptp(sample)
            and np.array_equal(frame.pixels, first.pixels)
        ):
            return frame.t - first.t
        self._first = frame
        return None
