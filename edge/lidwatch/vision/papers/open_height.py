"""How high this driver's pupil is when the eye is open, which only a blink can prove."""

from collections import deque
from statistics import median

FRAMES = 20  # a whole blink fits
ENDS = 3
DIP = 0.75
LOWEST = 0.6


class OpenHeight:
    """Shut eyes do not blink, so a sleeper teaches it nothing. It never falls, so it follows no droop."""

    def __init__(self) -> None:
        self.height: float | None = None
        self._recent: deque[float] = deque(maxlen=FRAMES)

    def learn(self, height: float) -> None:
        self._recent.append(height)
        recent = list(self._recent)
        if len(recent) < 3 * ENDS:
            return
        around = min(median(recent[:ENDS]), median(recent[-ENDS:]))
        if around > LOWEST and sorted(recent[ENDS:-ENDS])[1] < DIP * around:
            self.height = max(self.height or 0, median(sorted(recent)[len(recent) // 2 :]))
