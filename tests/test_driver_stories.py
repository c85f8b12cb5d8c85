import pytest

from lidwatch.config import Config, DistractedSettings
from lidwatch.driver.duty import Controls
from lidwatch.vision.observation import Observation
from stories import HIDDEN, NOBODY, OPEN, SHUT, blinking, drive, seen


@pytest.fixture(params=[(8.7, 0), (15, 0), (30, 0), (8.7, 0.1), (30, 0.3)], ids=str)
def pace(request):
    return request.param


def soon_after(seconds):
    return pytest.approx(seconds + 0.2, abs=0.25)


def test_an_awake_driver_hears_only_the_two_chirps(pace):
    trip = drive(blinking, 400, pace)
    assert trip.alerts() == trip.sounds() == []
    assert trip.moments[0][1].sound == "started"
    assert len(trip.heard("found")) == 1
    assert trip.at(390).perclos < 0.01


def test_fast_blinking_is_not_drowsiness(pace):
    assert drive(lambda t: blinking(t, every=1.0, lasts=0.22), 120, pace).alerts() == []


def test_falling_asleep_rises_through_three_alerts_and_waking_ends_them(pace):
    trip = drive(lambda t: SHUT if 10 <= t < 17 else OPEN, 20, pace)
    assert trip.alerts() == trip.sounds() == ["microsleep", "sleep", "unresponsive"]
    assert [trip.first(alert) for alert in trip.alerts()] == [soon_after(11), soon_after(13), soon_after(16)]
    assert trip.first("none", after=17) == soon_after(17.3)


def test_lids_that_barely_part_end_no_alarm_and_start_none(pace):
    trip = drive(lambda t: SHUT if 10 <= t < 12 else seen(0.25) if 5 <= t < 15 else OPEN, 17, pace)
    assert (trip.first("microsleep"), trip.first("none", after=12)) == (soon_after(11), soon_after(15.3))


def test_closure_works_from_the_first_frame(pace):
    assert drive(lambda t: SHUT, 2, pace).first("microsleep") == soon_after(1)


def test_long_blinks_give_their_share_as_perclos(pace):
    trip = drive(lambda t: blinking(t, lasts=0.8 if t > 30 else 0.2), 200, pace)
    assert trip.at(29).perclos is None
    assert trip.at(95).perclos == pytest.approx(0.2, abs=0.02)
    assert 60 < trip.first("drowsy") < 72
    heard = trip.heard("drowsy")
    assert len(heard) == 3
    assert heard[1] - heard[0] == soon_after(60)


def test_drowsy_ends_below_two_thirds_of_its_level(pace):
    trip = drive(lambda t: blinking(t, lasts=0.7 if t < 60 else 0.2), 130, pace)
    ended = trip.first("none", after=60)
    assert trip.at(ended).perclos == pytest.approx(0.075, abs=0.006)


def test_unknown_time_is_on_neither_side_of_perclos(pace):
    trip = drive(lambda t: HIDDEN if t % 12 < 4 else blinking(t, lasts=0.8), 100, pace)
    assert trip.at(97).perclos == pytest.approx(0.2, abs=0.025)


def test_a_slow_droop_over_ten_minutes_is_not_learned_as_normal(pace):
    trip = drive(lambda t: blinking(t, wide=1 - 0.9 * t / 600), 600, pace)
    assert trip.at(301).closure == pytest.approx(0.45, abs=0.02)
    assert 530 < trip.first("microsleep") < 540


def test_a_slump_out_of_view_keeps_rising_for_a_minute(pace):
    trip = drive(lambda t: OPEN if t < 5 else SHUT if t < 6.6 else NOBODY, 80, pace)
    assert trip.alerts() == trip.sounds() == ["microsleep", "sleep", "unresponsive", "blind"]
    assert trip.first("unresponsive") == soon_after(11)
    assert trip.at(30).cause == "out_of_view"
    assert trip.first("blind") == soon_after(66.6)


def test_a_short_gap_keeps_a_closures_timer_and_a_long_one_does_not(pace):
    def story(gap):
        return lambda t: (
            SHUT if 5 <= t < 5.7 or 0 <= t - 5.7 - gap < 0.7 else HIDDEN if 5.7 <= t < 5.7 + gap else OPEN
        )

    assert drive(story(1.1), 12, pace).alerts() == ["microsleep"]
    assert drive(story(2.0), 12, pace).alerts() == []


def test_one_open_frame_resets_nothing():
    trip = drive(lambda t: SHUT if t > 5 and round(t * 8.7) % 5 else OPEN, 8, (8.7, 0))
    assert trip.first("microsleep") < 6.5


@pytest.mark.parametrize("meanwhile", [None, "frozen"])
@pytest.mark.parametrize("seconds", [0.9, 1.4, 3])
def test_a_blink_on_each_side_of_a_shutter_calibration_is_no_microsleep(pace, meanwhile, seconds):
    def story(t):
        return meanwhile if 5 <= t < 5 + seconds else SHUT if 4.75 <= t < 5.25 + seconds else OPEN

    assert drive(story, 12, pace).alerts() == []


def test_closure_is_measured_from_this_drivers_own_open_eye(pace):
    trip = drive(lambda t: seen(1.2) if t < 20 else NOBODY if t < 32 else seen(0.55), 45, pace)
    assert trip.at(19).closure == 0
    assert trip.at(44).closure == 0
    assert not trip.slept()


@pytest.mark.parametrize("cause", ["no_face", "eyes_hidden", "too_dark"])
def test_lost_sight_is_announced_after_ten_seconds(pace, cause):
    trip = drive(lambda t: Observation(unseen=cause) if 5 <= t < 640 else OPEN, 645, pace)
    assert trip.first("blind") == soon_after(15)
    assert trip.at(20).cause == cause
    assert len(trip.heard("blind")) == (3 if cause == "no_face" else 1)
    assert trip.at(641).alert == "none"


def test_a_cause_of_blindness_sounds_again_only_after_five_minutes_of_good_sight(pace):
    trip = drive(
        lambda t: HIDDEN if any(0 <= t - start < 15 for start in (5, 60, 400)) else blinking(t), 420, pace
    )
    assert trip.alerts() == ["blind"] * 3
    assert trip.heard("blind") == [soon_after(15), soon_after(410)]


def test_a_stray_good_frame_is_not_sight():
    assert drive(lambda t: OPEN if t < 2 or round(t * 15) % 60 == 0 else NOBODY, 20).first("blind") < 12.5


def test_an_empty_seat_at_the_start_has_a_minute(pace):
    assert drive(lambda t: NOBODY, 70, pace).first("blind") == soon_after(60)


def test_eyes_that_never_blink_cannot_be_trusted(pace):
    trip = drive(lambda t: SHUT if 200 < t < 200.3 else OPEN, 205, pace)
    assert trip.first("blind") == soon_after(180)
    assert (trip.at(190).cause, trip.at(201).alert) == ("no_blinks", "none")


def test_blindness_is_heard_even_under_a_drowsy_alert():
    trip = drive(lambda t: blinking(t, lasts=0.8) if t < 61 else NOBODY, 75)
    assert trip.at(72).alert == "drowsy"
    assert trip.heard("blind") == [soon_after(71)]


def test_eyes_squeezed_by_a_yawn_are_no_microsleep(pace):
    trip = drive(lambda t: seen(0.02, mouth=0.5) if 5 <= t < 9 else OPEN, 12, pace)
    assert trip.alerts() == []
    assert (trip.at(8).yawning, trip.at(10).yawning) == (True, False)


def test_a_sleeper_whose_jaw_hangs_is_still_woken(pace):
    assert drive(lambda t: seen(0.02, mouth=0.5) if t >= 5 else OPEN, 14, pace).first(
        "microsleep"
    ) == soon_after(12)


def behind_a_hand(eyes, lips, until):
    return lambda t: (
        seen(mouth=lips) if 4.5 <= t < 5 else seen(eyes, covered=True) if 5 <= t < until else OPEN
    )


def test_a_yawn_behind_a_hand_is_a_yawn_and_no_microsleep(pace):
    trip = drive(behind_a_hand(0.02, lips=0.2, until=7.5), 10, pace)
    assert (trip.alerts(), trip.at(7).yawning) == ([], True)


@pytest.mark.parametrize(("lips", "woken_at"), [(0.0, 6), (0.2, 8.9)], ids=["lips shut", "lips parted"])
def test_a_sleeper_whose_mouth_is_covered_is_still_woken(pace, lips, woken_at):
    alarm = drive(behind_a_hand(0.02, lips, until=20), 12, pace).first("microsleep")
    assert alarm == pytest.approx(woken_at + 0.3, abs=0.4)


def test_a_drink_is_no_yawn(pace):
    trip = drive(behind_a_hand(1.0, lips=0.2, until=8), 10, pace)
    assert not any(status.yawning for _, status in trip.moments)


def test_talk_is_no_yawn(pace):
    trip = drive(lambda t: seen(mouth=0.45 if t % 1.5 < 0.4 else 0.1), 30, pace)
    assert not any(status.yawning for _, status in trip.moments)


@pytest.mark.parametrize(("yawns", "alerts"), [(2, []), (3, ["drowsy"])])
def test_three_yawns_lower_the_drowsy_level(yawns, alerts):
    def story(t):
        return seen(mouth=0.5) if t < 20 * yawns and 1 < t % 20 < 4 else blinking(t, every=5, lasts=0.5)

    assert drive(story, 120, (30, 0)).alerts() == alerts


def test_yawns_warn_where_the_eyes_cannot_be_judged(pace):
    trip = drive(lambda t: seen(None, mouth=0.5 * (t < 60 and 1 < t % 20 < 4)), 400, pace)
    assert trip.sounds()[:2] == ["blind", "drowsy"]
    assert (trip.at(50).cause, trip.at(390).alert) == ("yawns", "blind")


@pytest.mark.parametrize("eyes", [0.02, None])
def test_a_head_drop_needs_no_eyes_and_ends_when_the_head_is_up(pace, eyes):
    trip = drive(
        lambda t: seen(eyes, pitch=-35, shift=1j) if 5 <= t < 7.5 else OPEN if eyes else HIDDEN, 9.5, pace
    )
    assert trip.first("microsleep") == soon_after(6)
    assert trip.at(7).cause == "head_drop"
    assert trip.first("none", after=7) == soon_after(7.8)


def test_a_head_that_drops_out_of_sight_is_still_dropped(pace):
    trip = drive(lambda t: OPEN if t < 5 else seen(0.6, pitch=-35, shift=1j) if t < 5.4 else NOBODY, 20, pace)
    assert trip.alerts() == ["microsleep", "sleep", "unresponsive"]


def test_a_head_that_stays_down_keeps_its_alarm():
    trip = drive(lambda t: seen(None, pitch=-35, shift=1j) if t > 30 else HIDDEN, 400)
    assert {status.sound for t, status in trip.moments if t > 37} == {"unresponsive"}


def test_a_head_that_sinks_over_ten_minutes_is_not_learned_as_normal():
    assert drive(lambda t: seen(None, pitch=-45 * t / 600, shift=1.5j * t / 600), 600, (8.7, 0)).slept()


@pytest.mark.parametrize(
    "look",
    [seen(0.6, pitch=-35, shift=1j), seen(0.02, yaw=30, pitch=-30, shift=1.5 + 1j), seen(None, yaw=50)],
    ids=["down, eyes open", "down and aside", "behind"],
)
def test_a_look_is_no_sleep(pace, look):
    assert not drive(lambda t: look if 5 <= t < 7 else OPEN, 10, pace).slept()


def test_a_head_that_lolls_aside_with_its_eyes_shut_is_woken(pace):
    trip = drive(lambda t: seen(0.02, yaw=30, pitch=-30, shift=1.5 + 1j) if t >= 5 else OPEN, 10, pace)
    assert trip.first("microsleep") < 8.8


@pytest.mark.parametrize(
    ("speed", "always", "sounds"), [(None, False, 0), (15, False, 0), (50, False, 1), (None, True, 1)]
)
def test_a_long_look_away_sounds_only_at_speed_or_when_asked(pace, speed, always, sounds):
    config = Config(distracted=DistractedSettings(always_sound=always))
    # The camera is off to one side, so the road is not at 0 degrees.
    trip = drive(
        lambda t: seen(yaw=-20 if 30 <= t < 35 else 25), 40, pace, lambda t: Controls(speed_kmh=speed), config
    )
    assert trip.first("distracted") == pytest.approx(33, abs=0.4)
    assert trip.at(36).alert == "none"
    assert len(trip.heard("distracted")) == sounds


def test_short_glances_add_up_and_mirror_checks_do_not(pace):
    many = drive(lambda t: seen(yaw=45 if t > 30 and t % 4 < 2 else 0), 60, pace)
    assert many.at(many.first("distracted")).cause == "many_glances"
    assert drive(lambda t: seen(yaw=45) if t % 8 > 7 else blinking(t + 1), 200, pace).alerts() == []


def test_nothing_is_distraction_before_the_road_is_learned():
    assert drive(lambda t: seen(yaw=45 if 5 < t < 10 else 0), 15).alerts() == []


def test_a_dead_sensor_is_a_fault_each_minute_until_it_recovers(pace):
    trip = drive(lambda t: "unplugged" if 5 <= t < 140 else OPEN, 145, pace)
    assert trip.alerts() == ["fault"]
    assert trip.heard("fault") == [pytest.approx(t, abs=0.5) for t in (12, 72, 132)]
    assert (trip.at(20).cause, trip.at(142).alert) == ("unplugged", "none")


@pytest.mark.parametrize("fps", [0.5, 1, 2])
def test_frames_too_slow_to_time_a_closure_are_a_fault(fps):
    trip = drive(lambda t: OPEN, 20, (fps, 0))
    assert trip.first("fault") <= 10
    assert trip.at(15).cause == "too_slow"


def test_one_cut_in_a_recording_is_no_fault():
    assert "fault" not in drive(lambda t: None if 5 < t < 50 else OPEN, 60).alerts()
