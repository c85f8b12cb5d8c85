"""`log` and `report`, as an owner runs them."""

import csv
import json
import os
import re
import subprocess
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

from helpers import command, eventually, json_lines, lidwatch
from lidwatch.cli.main import lidwatch as cli
from lidwatch.driver.duty import Controls
from lidwatch.triplog.explanation import REASONS, reason
from lidwatch.triplog.reader import Logged
from lidwatch.triplog.records import Event
from lidwatch.triplog.writer import put_event
from logged_drives import DAY, NOON, START, boot, booted_now, dozing, log_drive, logbook, story_reports, trips
from stories import HIDDEN, blinking

HOSTILE = "=cmd|'<script>alert(1)</script>\"\x1b[2J'); DROP TABLE trips;--"


@pytest.fixture
def state(tmp_path):
    path = tmp_path / "car ä?#%" / "trips.sqlite"
    log_drive(path, lambda t: blinking(t, lasts=0.2 if t < 100 else 0.85), 200, clock=boot(utc_offset=7200))
    log_drive(path, dozing((12, 14)), 30, clock=boot("b", NOON + DAY, certain=False))
    return path.parent


def log(state, *arguments):
    result = CliRunner().invoke(
        cli, ["log", "--state", str(state), *map(str, arguments)], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_trips_are_listed_with_a_sparkline_and_the_vehicle_s_time(state):
    first, second = log(state).splitlines()[1:3]
    assert re.fullmatch(r" +1 +2026-06-01 14:00 +3 min +··+▁{5,}[▁-▆]+▇+ +1 drowsy", first)
    assert re.fullmatch(r" +2 +~2026-06-02 12:00 +29.9 s +·+ +1 microsleep", second)


def test_one_trip_s_events(state):
    text = log(state, 2)
    assert re.search(r"~2026-06-02 12:00:3\d  microsleep \(eyes closed\) for 1.\d s", text)
    assert ("10.0 frames a second" in text, "drowsy" in text) == (True, False)


def test_json_is_one_line_an_event_with_its_alert_where_it_has_one(state):
    lines = json_lines(lidwatch("log", "--json", "--state", state))
    assert [line.get("alert", line["kind"]) for line in lines] == [
        *("start", "ready", "drowsy", "stop"),
        *("start", "ready", "microsleep", "stop"),
    ]
    assert (lines[2]["time"][-6:], lines[2]["time_certain"], lines[6]["time_certain"]) == (
        "+02:00",
        True,
        False,
    )


def test_since_takes_dates_and_ages(state):
    log_drive(state / "trips.sqlite", clock=booted_now(ahead_s=-2 * DAY))

    def trips_since(when):
        return {json.loads(line)["trip"] for line in log(state, "--json", "--since", when).splitlines()}

    assert [trips_since(when) for when in ("2026-05-01", "2026-06-02T00:00Z", "30d", "12h", "Today")] == [
        {1, 2, 3},
        {2, 3},
        {3},
        set(),
        set(),
    ]


def test_why_names_the_setting_and_draws_the_frames(state):
    text = log(state, "--why")
    assert "The eyes were at least 80% shut for 1 s.\n  closure.microsleep_s = 1\n" in text
    strip, scale = text.splitlines()[-2:]
    assert strip[scale.index("^") - 3 : scale.index("^") + 4] == "█" * 7
    assert "drowsy.perclos = 0.12" in log(state, "--why", 3)
    assert len(json.loads(log(state, "--why", 3, "--json"))["frames"]) in (150, 151, 152)
    assert len(log(state, "--why", 3, "--csv").splitlines()) in (151, 152, 153)


@pytest.mark.parametrize("key", REASONS)
def test_every_reason_quotes_settings_that_exist(key):
    alert, _, cause = key.partition(" ") if key.startswith(("drowsy", "fault")) else ("sleep", "", key)
    _, quoted = reason(Logged(1, 1, None, 0, "alert", alert, cause, 1, True, {}), START["settings"])
    assert list(quoted) == [name.format(alert=alert) for name in REASONS[key][1:]]


def test_perclos_as_a_table(state):
    rows = list(csv.DictReader(log(state, 1, "--perclos").splitlines()))
    assert (len(rows), rows[0]["perclos"], float(rows[-1]["perclos"])) == (
        39,
        "",
        pytest.approx(0.2, abs=0.02),
    )


def test_users_text_stays_text_in_csv_and_on_a_terminal(state):
    put_event(state / "trips.sqlite", boot("c")(), Event(1, "update", detail={"message": HOSTILE + "\udcff"}))
    rows = list(csv.DictReader(log(state, "--csv").splitlines()))
    assert rows[-1]["message"] == "'" + HOSTILE.replace("\x1b", "?") + "?"
    assert "\x1b" not in lidwatch("status", "--state", state).stdout


def test_follow_prints_alerts_as_they_begin(tmp_path):
    with subprocess.Popen(
        command("log", "-f", "--json", "--state", tmp_path), stdout=subprocess.PIPE
    ) as follow:
        try:
            with logbook(tmp_path / "trips.sqlite") as (book, _):
                assert json.loads(follow.stdout.readline())["kind"] == "start"
                for report in story_reports(dozing((1, 9)), 3):
                    book(report)
                lines = [json.loads(follow.stdout.readline()) for _ in range(2)]
        finally:
            follow.kill()
    assert (lines[1]["alert"], lines[1]["ended"]) == ("microsleep", False)


def test_erase_leaves_no_trace_and_a_running_monitor_goes_on_logging(state):
    path = log_drive(state / "trips.sqlite", vehicle="A secret", clock=boot("c"))
    (state / "trips.aside-1.sqlite").write_bytes(b"A secret")
    log(state, 1, "--erase")
    assert [trip.id for trip in trips(path)] == [2, 3]
    with logbook(path, clock=boot("d")) as (book, _):
        eventually(lambda: len(trips(path)) == 3)
        assert log(state, "--erase") == "Trips erased: 3.\n"
        assert not any(b"A secret" in file.read_bytes() for file in state.iterdir())
        for report in story_reports(dozing((1, 3)), 5):
            book(report)
    assert "1 microsleep" in log(state)


def test_a_copy_holds_what_a_running_monitor_has_just_written(state, tmp_path):
    with logbook(state / "trips.sqlite", clock=boot("c")):
        eventually(lambda: len(trips(state / "trips.sqlite")) == 3)
        log(state, "--copy", tmp_path / "van.sqlite")
    assert len(trips(tmp_path / "van.sqlite")) == 3
    assert "1 drowsy" in log(tmp_path / "elsewhere", "--file", tmp_path / "van.sqlite")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to become another user")
def test_a_user_who_may_only_read_can_read(state):
    if (child := os.fork()) == 0:
        os.chroot(state)
        os.chmod("/", 0o755)  # noqa: PTH101
        os.setuid(65534)
        os._exit(0 if "1 drowsy" in log("/") else 1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["log", "9"], "no trip 9"),
        (["log", "--why", "1"], "event 1 is no alert"),
        (["log", "--why", "soon"], "'soon' is not a valid integer"),
        (["log", "--since", "01/02/2027"], "2027-01-31"),
        (["log", "--erase", "--since", "3d"], "--since does not go with --erase"),
        (["log", "--copy", "trips.sqlite"], "trips.sqlite: File exists"),
        (["log", "--file", __file__], "not a database"),
        (["report", "missing.sqlite"], "missing.sqlite: No such file"),
        (["report", "--out", "trips.sqlite"], "must end in .html"),
    ],
)
def test_bad_usage_names_its_cause_and_loses_nothing(state, arguments, cause):
    result = lidwatch(*arguments, "--state", state, cwd=state)
    assert (result.returncode, cause in result.stderr.splitlines()[-1]) == (2, True), result.stderr
    assert ("Traceback" in result.stderr, len(trips(state / "trips.sqlite"))) == (False, 2)


def test_before_the_first_trip(tmp_path):
    assert (log(tmp_path / "new", "--json"), log(tmp_path / "new")[:12]) == ("", "No trips yet")
    assert not (tmp_path / "new").exists()


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.rows, self._in_table = [], [], False
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._in_table |= tag == "table"
        if tag == "tr":
            self.rows.append([])

    def handle_endtag(self, tag):
        self._in_table &= tag != "table"

    def handle_data(self, text):
        if self._in_table and text.strip():
            self.rows[-1].append(text.strip())


def test_a_fleet_s_report_has_a_row_for_each_vehicle_and_loads_nothing(state, tmp_path):
    other = log_drive(
        tmp_path / "other.sqlite",
        lambda t: HIDDEN if 10 < t < 40 else blinking(t),
        100,
        controls=lambda t: Controls(speed_kmh=0 if 60 < t < 71 else 50),
        vehicle=HOSTILE,
    )
    result = lidwatch("report", state, tmp_path / "missing", other)
    page = Page(result.stdout)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert page.rows[1][:9] == ["Van", "2", "4 min", "1", "0", "0", "1", "0", "0"]
    assert [page.rows[2][0], *page.rows[2][-3::2]] == [HOSTILE.replace("\x1b", "?"), "20%", "10%"]
    assert not [
        tag for tag, given in page.tags if tag == "script" or "src" in given or "/" in given.get("href", "")
    ]
    hours = re.findall(r'(?:title="(\d \w+)"></i>\s*1)?</div>(\d+)</div>', result.stdout)[:24]
    assert [(hour, bar) for bar, hour in hours if bar] == [("12", "1 sleep"), ("14", "1 drowsy")]
