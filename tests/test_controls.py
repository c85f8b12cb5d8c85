"""The button, the light and the GPS, and what they mean for the alerts."""

import random
import shutil
import socket
import subprocess
import time
from contextlib import closing
from functools import reduce

import pytest

from helpers import eventually, runs
from lidwatch.config import GpsSettings
from lidwatch.driver.duty import Controls
from lidwatch.monitor import Report
from lidwatch.outputs.button import DriverButton
from lidwatch.outputs.light import StatusLight
from lidwatch.sources.gps import Gps
from stories import NOBODY, OPEN, SHUT, blinking, drive

PACE = (10, 0)


def pressed(presses, speed=lambda t: None):
    return lambda t: Controls(presses.get(t), speed(t))


def test_a_delivery_round_of_100_stops_makes_no_sound():
    dice, moments = random.Random(0), []
    for _ in range(100):
        moments += [("driving", dice.uniform(15, 40))] * dice.randint(20, 90)
        moments += [("driving", speed) for speed in (9, 4, 1)]
        away = [("away", dice.choice([None, 0, 0.7, 1.5, 3])) for _ in range(dice.randint(15, 150))]
        moments += [("driving", 0)] * 3 + away + [("driving", 0)] * 4

    def story(t):
        return NOBODY if moments[int(t)][0] == "away" else blinking(t, lasts=0.3)

    trip = drive(story, len(moments), (5, 0), lambda t: Controls(speed_kmh=moments[int(t)][1]))
    assert trip.sounds() == []
    assert runs(status.duty for _, status in trip.moments).count("parked") == 100
    assert len(trip.heard("found")) == 1


def test_a_20_minute_nap_in_a_parked_car_makes_no_sound():
    def story(t):
        return SHUT if 70 < t < 1270 else blinking(t)

    trip = drive(story, 1400, PACE, lambda t: Controls(speed_kmh=0 if 60 < t < 1275 else 80))
    assert trip.sounds() == trip.alerts() == []


def test_a_20_minute_nap_on_a_rest_break_ends_audibly():
    trip = drive(lambda t: SHUT if 70 < t < 1270 else blinking(t), 1900, PACE, pressed({60: "hold"}))
    assert trip.sounds() == ["resting", "resumed"]
    assert trip.heard("resumed") == [1860]


def test_a_rest_break_ends_at_once_when_the_car_moves():
    trip = drive(
        lambda t: SHUT if t > 20 else OPEN, 103, PACE, pressed({10: "hold"}, lambda t: 30 * (t >= 100))
    )
    assert trip.heard("resumed") == [100]
    assert trip.first("microsleep") == pytest.approx(101, abs=0.11)


def test_a_press_ends_a_rest_break():
    assert drive(blinking, 40, PACE, pressed({10: "hold", 30: "tap"})).heard("resumed") == [30]


def test_a_moving_car_has_no_rest_break():
    assert drive(
        lambda t: SHUT if t > 20 else OPEN, 23, PACE, pressed({10: "hold"}, lambda t: 80)
    ).sounds() == ["microsleep"]


def test_the_button_silences_an_alert_but_shut_eyes_raise_it_again():
    trip = drive(lambda t: SHUT if t >= 5 else OPEN, 12, PACE, pressed({9: "tap"}))
    assert [trip.at(t).sound for t in (8.9, 9, 9.8, 10.3)] == ["sleep", "none", "none", "microsleep"]


def test_the_button_ends_the_alert_for_a_driver_who_is_out_of_view():
    trip = drive(lambda t: OPEN if t < 5 else SHUT if t < 7 else NOBODY, 16, PACE, pressed({9: "tap"}))
    assert {status.sound for t, status in trip.moments if t >= 9} == {"none"}


@pytest.mark.parametrize(("last_speed", "alarm_at"), [(None, 21), (90, 21), (0, 131)])
def test_a_lost_fix_means_armed_at_once_if_moving_and_after_two_minutes_if_parked(last_speed, alarm_at):
    trip = drive(
        lambda t: SHUT if t >= 20 else OPEN, 140, PACE, pressed({}, lambda t: last_speed if t <= 10 else None)
    )
    assert trip.first("microsleep") == pytest.approx(alarm_at, abs=0.3)


def test_one_slow_fix_on_a_motorway_is_not_a_stop():
    trip = drive(blinking, 20, PACE, pressed({}, lambda t: 0 if 10 <= t < 11 else 100))
    assert {status.duty for _, status in trip.moments} == {"watching"}


def test_a_fault_in_a_parked_car_sounds_when_it_moves_off():
    assert drive(lambda t: "absent", 40, PACE, pressed({}, lambda t: 30 * (t >= 30))).heard("fault") == [30]


def test_the_button_tells_a_tap_from_a_hold(pins):
    with closing(DriverButton(23, hold_s=0.5)) as button:
        pin, presses = pins.pin(23), []
        pin.drive_low()
        pin.drive_high()
        assert [button.take(), button.take()] == ["tap", None]
        pin.drive_low()
        eventually(lambda: presses.append(button.take()) or presses[-1])
        pin.drive_high()
        assert [presses[-1], button.take()] == ["hold", None]


@pytest.mark.parametrize(
    ("story", "speed", "flashes"),
    [(OPEN, 50, 1), (NOBODY, 50, 4), (SHUT, 50, 12), (OPEN, 0, 3)],
    ids=["watching", "not seeing", "alert", "parked"],
)
def test_the_light_has_a_rhythm_for_each_state(pins, story, speed, flashes):
    with closing(StatusLight(24)) as light:
        for t, status in drive(lambda t: story, 11.5, PACE, pressed({}, lambda t: speed)).moments:
            light(Report(0, t, None, story, status, 0))
        assert sum(bool(change.state) for change in pins.pin(24).states) == flashes


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def nmea(second, knots):
    valid = "V" if knots is None else "A"
    body = f"GPRMC,12{second // 60:02}{second % 60:02}.00,{valid},"
    body += f"5130.000,N,00007.000,W,{knots or 0:.1f},90.0,010126,,"
    return f"${body}*{reduce(lambda check, byte: check ^ byte, body.encode(), 0):02X}\r\n"


@pytest.mark.skipif(not shutil.which("gpsfake"), reason="needs Debian's gpsd and gpsd-clients")
def test_speed_comes_from_a_real_gpsd_and_is_unknown_without_a_fix(tmp_path):
    log, port = tmp_path / "drive.nmea", free_port()
    log.write_text(
        "".join(nmea(second, knots) for second, knots in enumerate([27] * 50 + [0] * 15 + [None] * 300))
    )
    with Gps(GpsSettings(port=port)) as gps:
        assert gps.speed_kmh is None
        with subprocess.Popen(["gpsfake", "-1", "-q", "-c", "0.1", "-P", str(port), log]) as fake:
            try:
                eventually(lambda: gps.speed_kmh == pytest.approx(50, abs=0.1))
                eventually(lambda: gps.speed_kmh == 0)
                eventually(lambda: gps.speed_kmh is None)
                assert fake.poll() is None
            finally:
                fake.terminate()


def test_rubbish_from_gpsd_is_passed_over_and_a_lost_connection_is_made_again():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        Gps(GpsSettings(port=server.getsockname()[1])) as gps,
    ):
        server.settimeout(20)
        with server.accept()[0] as first:
            first.sendall(
                b'\xff\xfe\n[]\n{"class":"TPV","mode":3,"speed":"fast"}\n{"class":"TPV","mode":1,"speed":0}\n'
            )
            time.sleep(0.2)
        assert gps.speed_kmh is None
        with server.accept()[0] as second:
            second.sendall(b'{"class":"TPV","mode":3,"speed":10}\n')
            eventually(lambda: gps.speed_kmh == 36)
