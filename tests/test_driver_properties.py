from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lidwatch.config import Config
from lidwatch.driver.policy import Policy
from lidwatch.driver.status import SLEEP_ALERTS
from lidwatch.vision.observation import Observation
from stories import HIDDEN, NOBODY, OPEN, SHUT, blinking, seen

DARK = Observation(unseen="too_dark")
ANYTHING = st.one_of(
    st.sampled_from([OPEN, SHUT, HIDDEN, NOBODY, DARK, "frozen"]),
    st.builds(
        seen,
        st.none() | st.floats(0, 1.5),
        st.integers(-60, 60),
        st.integers(-50, 30),
        st.sampled_from([0j, 1j, 2 + 1j]),
        st.floats(0, 0.7),
    ),
)


def spells(what):
    """Each is something seen, the time between frames, and how many frames."""
    return st.lists(
        st.tuples(what, st.sampled_from([0, 0.033, 0.115, 0.3, 1.0]), st.integers(1, 80)), max_size=25
    )


def play(policy, told, t=0.0):
    statuses = []
    for what, step, frames in told:
        for _ in range(frames):
            t += step
            statuses.append(
                policy.update(t, Observation(), what) if isinstance(what, str) else policy.update(t, what)
            )
    return statuses, t


@given(spells(st.sampled_from([OPEN, HIDDEN, NOBODY, DARK, "frozen"])))
def test_unknown_eyes_alone_never_start_a_sleep_alert(told):
    statuses, _ = play(Policy(Config()), told)
    assert not any(status.alert in SLEEP_ALERTS for status in statuses)
    assert not any(status.perclos for status in statuses)


@given(spells(st.sampled_from([OPEN, SHUT, HIDDEN, NOBODY])))
def test_a_sleep_alert_starts_only_on_a_closed_frame(told):
    statuses, _ = play(Policy(Config()), told)
    for before, status in pairwise(statuses):
        if status.alert in SLEEP_ALERTS and before.alert not in SLEEP_ALERTS:
            assert status.state == "closed"


@given(spells(ANYTHING))
def test_every_alert_can_end(told):
    policy = Policy(Config())
    _, t = play(policy, told)
    calm = [policy.update(t + step / 5, blinking(step / 5, lasts=0.3)) for step in range(1, 5 * 320)]
    assert (calm[-1].alert, calm[-1].sound) == ("none", "none")


@given(spells(ANYTHING))
def test_whatever_came_before_shut_eyes_raise_a_sleep_alert(told):
    policy = Policy(Config())
    _, t = play(policy, told)
    statuses, _ = play(policy, [(SHUT, 0.1, 40)], t)
    assert statuses[-1].sound in SLEEP_ALERTS


@given(spells(ANYTHING))
def test_a_status_agrees_with_itself(told):
    for status in play(Policy(Config()), told)[0]:
        assert (status.closure is None) == (status.state == "unknown")
        assert status.closure is None or (status.closure >= 0.8) == (status.state == "closed")
        assert status.perclos is None or 0 <= status.perclos <= 1
        assert (status.cause is None) == (status.alert == "none")


@given(st.floats(0.5, 0.9), st.sampled_from([8.7, 15, 30]))
def test_perclos_is_the_share_of_time_at_any_frame_rate(seconds, fps):
    policy = Policy(Config())
    statuses = [
        policy.update(index / fps, blinking(index / fps, lasts=seconds)) for index in range(int(66 * fps))
    ]
    assert statuses[-1].perclos == pytest.approx(
        seconds / 4, abs=1 / fps / 4 + 0.002
    )  # a frame in each closure
