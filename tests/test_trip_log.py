"""What the log holds, in what order, and what it does when the disk or the clock is wrong."""

import gzip
import resource
import signal
import sqlite3
import threading
import time
from contextlib import closing, contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import eventually
from lidwatch.config import LogSettings
from lidwatch.driver.duty import Controls
from lidwatch.errors import InputError
from lidwatch.sources.vitals import Vitals
from lidwatch.triplog import clock, schema, writer
from lidwatch.triplog.reader import reading
from lidwatch.triplog.retention import erase
from lidwatch.triplog.totals import totals
from logged_drives import (
    DAY,
    NOON,
    boot,
    booted_now,
    dozing,
    events,
    log_drive,
    logbook,
    story_reports,
    trips,
)
from stories import HIDDEN, NOBODY, SHUT, blinking, seen


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trips.sqlite"


def alerts(path):
    return [(event.alert, event.cause) for event in events(path, "alert")]


def test_each_stage_of_a_sleep_is_logged_with_its_time_and_length(path):
    logged = events(log_drive(path, dozing((12, 19)), 30), "alert")
    assert [(event.alert, event.cause, event.ended) for event in logged] == [
        (alert, "eyes_closed", True) for alert in ("microsleep", "sleep", "unresponsive")
    ]
    assert [event.when.unix - NOON - 20 for event in logged] == pytest.approx([13, 15, 18], abs=0.25)
    assert [event.length for event in logged] == pytest.approx([2, 3, 1.4], abs=0.25)


def test_an_alert_under_a_higher_one_is_one_event(path):
    log_drive(path, lambda t: SHUT if 50 < t < 52 else blinking(t, lasts=0.8), 60)
    assert [alert for alert, _ in alerts(path)] == ["drowsy", "microsleep"]
    assert events(path, "alert")[0].length == pytest.approx(30, abs=0.5)


def test_an_alert_keeps_the_15_s_of_frames_around_it(path):
    log_drive(path, lambda t: SHUT if 20 <= t < 22 else HIDDEN if t >= 25 else seen(yaw=7), 40)
    with reading(path) as log:
        frames = log.frames_around(log.last("alert", before=4))
    assert [frame.t_ms for frame in frames] == pytest.approx(range(-10_000, 5001, 100), abs=1)
    closures = {round(frame.t_ms, -2): frame.closure_percent for frame in frames}
    assert (closures[-1100], closures[-1000], closures[900], closures[4500]) == (0, 98, 98, None)
    assert frames[0].yaw == 7


def test_perclos_frame_time_and_the_time_from_boot(path):
    log_drive(path, lambda t: blinking(t, lasts=0.85), 61, since_boot=17.0)
    with reading(path) as log:
        samples = list(log.samples(1))
    assert [sample.at for sample in samples] == pytest.approx(range(5, 61, 5), abs=0.5)
    assert (samples[0].perclos, samples[-1].perclos) == (None, pytest.approx(0.2, abs=0.02))
    assert (samples[-1].fps, samples[-1].seen, samples[-1].ms >= 2) == (10, 1, True)
    assert events(path, "ready")[0].detail == {"sensor": "thermal", "boot_s": 17}


def test_blind_and_paused_time_count_no_second_twice(path):
    def story(t):
        return HIDDEN if 5 < t < 30 else "frozen" if 30 <= t < 60 else blinking(t)

    log_drive(path, story, 90, controls=lambda t: Controls(speed_kmh=0 if 50 < t < 70 else 50))
    assert alerts(path) == [("blind", "eyes_hidden"), ("fault", "frozen")]
    assert events(path, "alert")[1].detail == {"message": "check the cable"}
    _, blind_s, paused_s = totals(events(path))
    assert (blind_s, paused_s) == (pytest.approx(36, abs=0.5), pytest.approx(19, abs=0.5))


def test_under_voltage_and_temperature_come_from_the_kernel(tmp_path, path):
    for name, text in {"hwmon/hwmon1/name": "rpi_volt\n", "thermal/thermal_zone0/temp": "61348\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    with logbook(path, vitals=Vitals(tmp_path)) as (book, _):
        for report in story_reports(blinking, 12):
            (tmp_path / "hwmon/hwmon1/in0_lcrit_alarm").write_text(f"{int(3.5 < report.t < 7.5)}\n")
            book(report)
    assert [event.length for event in events(path, "under_voltage")] == [pytest.approx(4, abs=0.3)]
    with reading(path) as log:
        assert next(log.samples(1)).celsius == 61.3


@pytest.mark.parametrize(("stop_s", "count"), [(570, 1), (630, 2)])
@pytest.mark.parametrize("how", ["parked", "empty"])
def test_ten_minutes_parked_or_empty_start_a_new_trip(path, how, stop_s, count):
    def stopped(t):
        return 5 < t < 5 + stop_s

    log_drive(
        path,
        lambda t: NOBODY if how == "empty" and stopped(t) else blinking(t),
        stop_s + 10,
        fps=3,
        controls=lambda t: Controls(speed_kmh=0 if how == "parked" and stopped(t) else 50),
    )
    assert len(trips(path)) == len(events(path, "start")) == count


def test_a_dead_sensor_does_not_end_the_trip(path):
    assert len(trips(log_drive(path, lambda t: "absent" if 5 < t < 700 else blinking(t), 710, fps=3))) == 1


def test_a_restart_continues_the_trip_and_a_boot_does_not(path):
    log_drive(path, since_boot=20)
    log_drive(path, dozing((1, 3)), since_boot=30)
    log_drive(path, clock=boot("b"), since_boot=40)
    assert [round(trip.length) for trip in trips(path)] == [16, 6]
    assert events(path, "alert")[0].into_trip == pytest.approx(12, abs=0.2)


def test_the_true_time_corrects_this_boot_and_no_other(path):
    log_drive(path, clock=boot("a", 1000, certain=False))
    log_drive(path, dozing((1, 3)), clock=boot("b", 2000, certain=False))
    log_drive(path, clock=boot("b", NOON), since_boot=30)
    log_drive(path, clock=boot("b", 5, certain=False), since_boot=40)  # the GPS is gone after a restart
    assert [(round(trip.start.unix), trip.start.certain) for trip in trips(path)] == [
        (1020, False),
        (NOON + 20, True),
    ]
    assert events(path, "alert")[0].when.unix == pytest.approx(NOON + 22, abs=0.2)


def test_the_clock_is_certain_after_a_sync_or_a_fix(tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "SYNCHRONISED", tmp_path / "synchronized")
    by_satellite = clock.BootClock("Asia/Kolkata", lambda: NOON)()
    assert by_satellite[1:] == (pytest.approx(NOON - clock.uptime(), abs=5), True, 19_800)
    assert not clock.BootClock(None)().certain
    clock.SYNCHRONISED.touch()
    assert clock.BootClock(None)().certain


@settings(max_examples=10)
@given(st.lists(st.none() | st.integers(-4000, 4000), min_size=2, max_size=5))
def test_order_and_since_survive_any_wrong_clock(tmp_path_factory, errors):
    """One trip a day. A clock is right and certain, or wrong by some days."""
    path = tmp_path_factory.mktemp("clock") / "trips.sqlite"
    for day, error in enumerate(errors):
        told = boot(str(day), NOON + (day + (error or 0)) * DAY, certain=error is None)
        log_drive(path, seconds=1, clock=told, vehicle=str(day))
    assert [int(trip.vehicle) for trip in trips(path)] == list(range(len(errors)))
    for since in range(len(errors)):
        shown = {int(trip.vehicle) for trip in trips(path, NOON + since * DAY)}
        for day in (day for day, error in enumerate(errors) if error is None):
            assert set(range(day, len(errors))) <= shown if day >= since else not set(range(day + 1)) & shown


def test_old_trips_go_only_when_their_age_is_certain(path):
    month = LogSettings(max_days=30)
    log_drive(path, clock=boot("a", 0, certain=False))
    log_drive(path, clock=booted_now("b", ahead_s=-40 * DAY))
    log_drive(path, clock=boot("c", 0, certain=False))
    log_drive(path, clock=booted_now("d", certain=False, ahead_s=9000 * DAY), limits=month)
    assert len(trips(path)) == 4
    log_drive(path, clock=booted_now("e"), limits=month)
    log_drive(path, clock=booted_now("f"), limits=month)
    assert [trip.id for trip in trips(path)] == [3, 4, 5, 6]


@pytest.mark.parametrize("wrong_by_days", [7168, -7168])
def test_one_boot_that_is_sure_of_a_wrong_date_erases_nothing(path, wrong_by_days):
    for name, days in enumerate((0, wrong_by_days, 0, 0)):
        log_drive(path, clock=booted_now(str(name), ahead_s=days * DAY), limits=LogSettings())
    assert len(trips(path)) == 4


def test_what_is_erased_during_a_drive_stays_erased_and_the_rest_is_logged(path):
    with logbook(path) as (book, _):
        for report in story_reports(dozing((2, 3.5), (26, 27.5)), 29):
            book(report)
            if report.index == 200:
                book.note("update")
                eventually(lambda: path.exists() and events(path, "update"))
            if report.index == 240:
                assert erase(path, None) == 1
    [alert], [trip] = events(path, "alert"), trips(path)
    assert (alert.when.unix - NOON - 20, trip.start.unix - NOON - 20) == pytest.approx((27, 20), abs=0.3)
    assert [event.kind for event in events(path)] == ["start", "alert", "stop"]


def test_erasing_makes_no_log(path):
    assert (erase(path, None), path.exists()) == (0, False)


@pytest.mark.parametrize("boots", [1, 4])
def test_the_size_cap_keeps_the_newest(path, boots):
    def restless(t):
        return SHUT if t % 2 > 0.6 else seen(0.5 + t * 7919 % 0.5, t * 104_729 % 9, t * 1_299_709 % 9)

    for name in range(boots):
        log_drive(path, restless, 1000 / boots, fps=20, clock=boot(str(name)), limits=LogSettings(max_mb=1))
    assert 300_000 < path.stat().st_size < 1e6 - 64 * 4096
    with reading(path) as log:
        assert (log.trips()[-1].id, len(log.frames_around(log.last("alert"))) > 200) == (boots, True)
        first = log.event(3)
        assert first is None or log.frames_around(first) == []


def test_a_write_that_stalls_holds_up_no_frame(path, monkeypatch):
    stalled, released, put = threading.Event(), threading.Event(), writer.put_entries
    monkeypatch.setattr(writer, "put_entries", lambda *a: (stalled.set(), released.wait(), put(*a))[-1])
    with logbook(path) as (book, _):
        assert stalled.wait(10)
        for report in story_reports(dozing((2, 4)), 20):
            book(report)
        released.set()
    assert alerts(path) == [("microsleep", "eyes_closed")]


def test_a_quiet_drive_is_written_in_batches(path, monkeypatch):
    commits, put = [], writer.put_boot
    monkeypatch.setattr(writer, "put_boot", lambda *a: commits.append(1) or put(*a))
    with logbook(path) as (book, _):
        for report in story_reports(blinking, 120):
            book(report)
            time.sleep(0.01 * (report.index % 50 == 0))
    assert len(commits) <= 4
    with reading(path) as log:
        assert len(list(log.samples(1))) == 23


@contextmanager
def full_disk():
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_alerts_met_on_a_full_disk_are_written_once_there_is_room(path):
    with logbook(log_drive(path), clock=boot("b")) as (book, log_writer):
        eventually(lambda: len(trips(path)) == 2)
        with full_disk():
            for report in story_reports(dozing((2, 4)), 8):
                book(report)
            eventually(lambda: log_writer.trouble)
    assert (alerts(path), log_writer.trouble) == ([("microsleep", "eyes_closed")], None)
    assert list(path.parent.glob("*aside*")) == []


def overwrite(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xa5" * 4096)


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: overwrite(path, 0),
        lambda path: overwrite(path, path.stat().st_size - 8192),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: run_sql(path, "PRAGMA user_version = 99"),
        lambda path: run_sql(path, "PRAGMA application_id = 0"),
    ],
    ids=["header", "a page", "cut short", "newer format", "another program's"],
)
def test_a_log_that_cannot_be_used_is_set_aside_unchanged(path, damage):
    damage(log_drive(path, dozing((1, 3))))
    before = path.read_bytes()
    path.with_name("trips.aside-1.sqlite").write_bytes(b"an earlier one")
    log_drive(path, dozing((1, 5)), clock=boot("b"))
    assert [alert for alert, _ in alerts(path)] == ["microsleep", "sleep"]
    assert [one.read_bytes() for one in sorted(path.parent.glob("*aside*.sqlite"))] == [
        b"an earlier one",
        before,
    ]


def test_a_log_of_an_earlier_format_is_read_as_it_is_and_migrated_when_written(path, monkeypatch):
    before = log_drive(path, dozing((1, 3))).read_bytes()
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, "ALTER TABLE trips ADD note TEXT"])
    assert (len(alerts(path)), path.read_bytes()) == (1, before)
    log_drive(path, dozing((1, 3)), clock=boot("b"))
    assert len(alerts(path)) == 2
    monkeypatch.undo()
    with pytest.raises(InputError, match="the log has format 2, and this program reads up to 1"):
        trips(path)


def test_a_stored_log_of_format_1_opens_whole(path, request):
    path.write_bytes(gzip.decompress((request.path.parent / "stored/trips-format-1.sqlite.gz").read_bytes()))
    log_drive(path, clock=boot("later"))
    with reading(path) as log:
        assert [trip.vehicle for trip in log.trips()] == ["Żuk 1", "Van"]
        assert [event.alert or event.kind for event in log.events(1)] == [
            "start",
            "ready",
            "microsleep",
            "stop",
        ]
        assert (len(list(log.samples(1))), len(log.frames_around(log.event(3)))) == (3, 151)
