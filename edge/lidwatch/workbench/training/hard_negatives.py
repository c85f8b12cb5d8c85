"""Remembers the non-faces that fooled a net, to show them again."""

from collections import deque
from collections.abc import Callable

from torch import Tensor

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place
from lidwatch.workbench.training.augment import Augmenter

Spot = tuple[Array, Place]
FOOLED_LOGIT = -2.5


class HardNegatives:
    def __init__(self, random: Augmenter, fresh: Callable[[], Spot]) -> None:
        self._random, self._fresh = random, fresh
        self._hard: deque[Spot] = deque(maxlen=3000)
        self._shown: list[Spot] = []

    def draw(self) -> tuple[Array, Place]:
        if len(self._hard) > 100 and self._random.chance(0.45):
            spot = self._random.choice(self._hard)
        else:
            spot = self._fresh()
        # The original is what is remembered, so that repeated jitter cannot walk on to a face.
        self._shown.append(spot)
        return spot[0], self._random.jitter(spot[1], 0.07, 0.07, 0.07)

    def mark(self, logits: Tensor) -> None:
        """Takes the net's answers to the spots drawn since the last call."""
        self._hard.extend(
            spot for spot, logit in zip(self._shown, logits.tolist(), strict=True) if logit > FOOLED_LOGIT
        )
        self._shown.clear()
