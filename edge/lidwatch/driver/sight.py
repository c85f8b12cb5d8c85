"""Notices when the monitor cannot see what it has to."""

from collections import Counter

from lidwatch.config import BlindSettings
from lidwatch.driver.status import EyeState
from lidwatch.driver.timeline import Stretch, reached
from lidwatch.vision.observation import Observation

REGAINED_S = 0.3  # a stray good frame is not sight


class Sight:
    def __init__(self, settings: BlindSettings) -> None:
        self._settings = settings
        self._until_armed_s = settings.arm_s
        self._unseen_s = self._seen_s = self._unblinking_s = 0.0
        self._reasons: Counter[str] = Counter()
        self.cause: str | None = None

    def stand_down(self) -> None:
        self._unseen_s, self.cause = 0.0, None
        self._reasons.clear()

    def advance(self, stretch: Stretch, now: EyeState, observation: Observation) -> None:
        settings = self._settings
        elapsed = sum(stretch)
        self._until_armed_s = 0 if observation.face else self._until_armed_s - elapsed
        self._unblinking_s = 0 if now == "closed" else self._unblinking_s + stretch.seen_s
        self._seen_s = 0 if now == "unknown" else self._seen_s + stretch.seen_s
        self._unseen_s += stretch.unknown_s
        if observation.unseen:
            self._reasons[observation.unseen] += 1

        if reached(self._seen_s, REGAINED_S):
            self._unseen_s = 0
            self._reasons.clear()
            self.cause = "no_blinks" if reached(self._unblinking_s, settings.no_blinks_s) else None
        elif reached(self._unseen_s, settings.after_s) and reached(0, self._until_armed_s) and self._reasons:
            # The commonest reason of each spell, so that a flickering cause is not announced again and again.
            self.cause = self._reasons.most_common(1)[0][0]
            self._unseen_s = 0
            self._reasons.clear()
