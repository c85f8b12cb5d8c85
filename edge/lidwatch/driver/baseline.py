"""How wide this driver's eyes are when open."""

from statistics import median

DEFAULT = 1.0
LIMITS = (0.5, 1.1)
BLOCK_S = 3.0
PLAINLY_OPEN = 0.35  # narrower eyes may be a sleeper's, and teach nothing


class Baseline:
    """The widest that the eyes have been for a few seconds. It never falls, so it cannot follow a droop."""

    def __init__(self) -> None:
        self._level: float | None = None
        self._block: list[float] = []
        self._block_s = 0.0

    @property
    def learned(self) -> bool:
        return self._level is not None

    def closure(self, openness: float) -> float:
        return round(min(max(1 - openness / (self._level or DEFAULT), 0.0), 1.0), 3)

    def learn(self, openness: float, elapsed: float) -> None:
        if openness < PLAINLY_OPEN or elapsed == 0:
            return
        self._block.append(openness)
        self._block_s += elapsed
        if self._block_s >= BLOCK_S:
            self._level = min(max(median(self._block), self._level or LIMITS[0]), LIMITS[1])
            self._block, self._block_s = [], 0.0
