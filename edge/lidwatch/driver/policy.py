"""The driver's state, from observations and their times alone."""

from lidwatch.config import Config
from lidwatch.driver.announcer import Announcer
from lidwatch.driver.baseline import Baseline
from lidwatch.driver.distraction import Distraction
from lidwatch.driver.duty import Controls, DutyWatch
from lidwatch.driver.faults import FaultWatch
from lidwatch.driver.head import Attitude, Head
from lidwatch.driver.perclos import Drowsiness
from lidwatch.driver.sight import Sight
from lidwatch.driver.sleep import SleepWatch
from lidwatch.driver.status import CLOSED_AT, Alert, Duty, EyeState, Status
from lidwatch.driver.timeline import HOLD_S, stretch_between
from lidwatch.driver.yawns import Yawns
from lidwatch.sources.frame import LONGEST_STEP_S
from lidwatch.vision.observation import Observation

NO_CONTROLS = Controls()


class Policy:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._baseline, self._head = Baseline(), Head()
        self._duty = DutyWatch(config)
        self._sleep = SleepWatch(config.closure)
        self._drowsiness = Drowsiness(config.drowsy)
        self._distraction = Distraction(config.distracted)
        self._yawns = Yawns(config.drowsy)
        self._sight = Sight(config.blind)
        self._faults = FaultWatch(config.fault)
        self._announcer = Announcer(config)
        self._t: float | None = None
        self._before: EyeState = "unknown"
        self._absent_s = 0.0

    def update(
        self, t: float, observation: Observation, trouble: str | None = None, controls: Controls = NO_CONTROLS
    ) -> Status:
        """`trouble` names what is wrong with the sensor, when that is why there is nothing to observe."""
        elapsed = 0.0 if self._t is None else max(t - self._t, 0.0)
        self._t = t
        self._notice_empty_seat(observation, elapsed)
        closure = None if observation.openness is None else self._baseline.closure(observation.openness)
        state: EyeState = "unknown" if closure is None else "closed" if closure >= CLOSED_AT else "open"
        stretch, self._before = stretch_between(self._before, state, elapsed), state

        self._faults.advance(elapsed, trouble)
        self._faults.flag(controls.mishap)
        duty = self._duty.advance(t, controls)
        if duty == "watching":
            self._watch(t, elapsed, state, closure, observation)
            if not trouble:
                self._sight.advance(stretch, state, observation)
        else:
            self._stand_down(t)
        if controls.press:
            self._dismiss()

        active = self._active_alerts()
        alert: Alert = next(iter(active), "none")
        self._announcer.note(duty, stretch.seen_s, "blind" in active)
        sound = self._announcer.sound(t, self._audible(active, duty, controls))
        self._faults.note(sound)
        perclos, yawning = self._drowsiness.perclos, self._yawns.yawning
        learning = ("eyes",) * (not self._baseline.learned) + ("road",) * (not self._head.knows_road)
        return Status(
            state, closure, perclos, yawning, alert, active.get(alert), sound, duty, active, learning
        )

    def _watch(
        self, t: float, elapsed: float, state: EyeState, closure: float | None, observation: Observation
    ) -> None:
        face = observation.face
        if observation.openness is not None:
            self._baseline.learn(observation.openness, min(elapsed, HOLD_S))
        self._yawns.advance(t, face, closure)
        attitude: Attitude = (
            self._head.attitude(t, face, closure) if face or observation.unseen else "unknown"
        )
        seen_s, shut_s = self._sleep.advance(
            elapsed, state, closure, attitude, face is not None, self._yawns.squeezes_eyes
        )
        self._drowsiness.advance(t, seen_s, shut_s, self._yawns.frequent)
        away = self._head.knows_road and attitude not in ("ahead", "unknown")
        self._distraction.advance(t, min(elapsed, LONGEST_STEP_S), away)

    def _stand_down(self, t: float) -> None:
        """Nothing that happens in a parked car counts against the drive that follows."""
        self._end_sleep_alert()
        self._distraction = Distraction(self._config.distracted)
        self._sight.stand_down()
        self._yawns.advance(t)
        self._drowsiness.advance(t, 0, 0, yawned=False)
        self._drowsiness.cause = None

    def _dismiss(self) -> None:
        """The button. Eyes that stay shut raise the alert afresh."""
        if self._sleep.cause == "head_drop":  # a driver who can press it sits as they mean to
            self._head = Head()
        self._end_sleep_alert()
        self._announcer.hush()

    def _end_sleep_alert(self) -> None:
        self._sleep = SleepWatch(self._config.closure)
        self._head.forget_leaving()

    def _notice_empty_seat(self, observation: Observation, elapsed: float) -> None:
        empty = observation.unseen == "no_face" and self._sleep.alert == "none"
        self._absent_s = self._absent_s + elapsed if empty else 0.0
        if self._absent_s >= self._config.blind.after_s:
            self._baseline, self._head = Baseline(), Head()

    def _active_alerts(self) -> dict[Alert, str]:
        causes: dict[Alert, str | None] = {
            self._sleep.alert: self._sleep.cause,
            "fault": self._faults.cause,
            "distracted": self._distraction.cause,
            "drowsy": self._drowsiness.cause,
            "blind": self._sight.cause,
        }
        return {alert: cause for alert, cause in causes.items() if cause}

    def _audible(self, active: dict[Alert, str], duty: Duty, controls: Controls) -> dict[Alert, str]:
        if duty != "watching":
            return {}
        settings = self._config.distracted
        # Looking aside is right at a junction, which only the speed tells from a motorway.
        if settings.always_sound or (controls.speed_kmh or 0) > settings.sound_above_kmh:
            return active
        return {alert: cause for alert, cause in active.items() if alert != "distracted"}
