"""The driver's state, from observations and their times alone."""

from lidwatch.config import Config
from lidwatch.driver.announcer import Announcer
from lidwatch.driver.baseline import Baseline
from lidwatch.driver.closure import ClosureTimer
from lidwatch.driver.faults import FaultWatch
from lidwatch.driver.perclos import Drowsiness
from lidwatch.driver.sight import Sight
from lidwatch.driver.status import CLOSED_AT, Alert, EyeState, Status
from lidwatch.driver.timeline import HOLD_S, stretch_between
from lidwatch.driver.yawns import Yawns
from lidwatch.vision.observation import Observation


class Policy:
    def __init__(self, config: Config) -> None:
        self._empty_seat_s = config.blind.after_s
        self._baseline = Baseline()
        self._closure = ClosureTimer(config.closure)
        self._drowsiness = Drowsiness(config.drowsy)
        self._yawns = Yawns(config.drowsy)
        self._sight = Sight(config.blind)
        self._faults = FaultWatch(config.fault)
        self._announcer = Announcer(config)
        self._t: float | None = None
        self._before: EyeState = "unknown"
        self._absent_s = 0.0

    def update(self, t: float, observation: Observation, trouble: str | None = None) -> Status:
        """`trouble` names what is wrong with the sensor, when that is why there is nothing to observe."""
        elapsed = 0.0 if self._t is None else max(t - self._t, 0.0)
        self._t = t
        closure = self._measure_closure(observation, elapsed)
        state: EyeState = "unknown" if closure is None else "closed" if closure >= CLOSED_AT else "open"

        self._yawns.advance(t, observation.face.mouth_opening if observation.face else None)
        # Eyes that a yawn squeezes say nothing about sleep, unless an alert is already sounding.
        squeezed = state == "closed" and self._yawns.squeezes_eyes and self._closure.alert == "none"
        now: EyeState = "unknown" if squeezed else state
        stretch = stretch_between(self._before, now, elapsed)
        self._before = now

        self._drowsiness.advance(t, stretch.seen_s, self._closure.advance(stretch, now), self._yawns.frequent)
        self._faults.advance(elapsed, trouble)
        if not trouble:
            self._sight.advance(stretch, state, observation)

        active = self._active_alerts(state)
        alert, cause = next(iter(active.items()), ("none", None))
        sound = self._announcer.sound(t, active, stretch.seen_s)
        return Status(state, closure, self._drowsiness.perclos, self._yawns.yawning, alert, cause, sound)

    def _measure_closure(self, observation: Observation, elapsed: float) -> float | None:
        empty = observation.unseen == "no_face" and self._closure.alert == "none"
        self._absent_s = self._absent_s + elapsed if empty else 0.0
        if self._absent_s >= self._empty_seat_s:
            self._baseline = Baseline()
        if observation.openness is None:
            return None
        self._baseline.learn(observation.openness, min(elapsed, HOLD_S))
        return self._baseline.closure(observation.openness)

    def _active_alerts(self, state: EyeState) -> dict[Alert, str]:
        causes: dict[Alert, str | None] = {
            self._closure.alert: "out_of_view" if state == "unknown" else "eyes_closed",
            "fault": self._faults.cause,
            "drowsy": self._drowsiness.cause,
            "blind": self._sight.cause,
        }
        return {alert: cause for alert, cause in causes.items() if cause and alert != "none"}
