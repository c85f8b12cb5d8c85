"""The monitor, when a bundle that was installed turns out bad."""

import errno
import shutil
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from helpers import drawn_clip, json_lines, lidwatch, running, runs, save_npz, status
from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.monitor import judge
from lidwatch.outputs.logbook import Logbook
from lidwatch.service import keeper as keeping
from lidwatch.service.keeper import Keeper
from lidwatch.sources.frame import Frame, Gap
from lidwatch.sources.vitals import Vitals
from lidwatch.updates.shelf import Release, Shelf
from lidwatch.vision.thermal.tracker import TemplateTracker
from lidwatch.workbench.bundling import write_bundle
from logged_drives import events, story_reports
from stories import NOBODY, blinking


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    monkeypatch.setattr(
        keeping, "charge_crashes_to", lambda folder: None
    )  # pytest has a fault handler of its own
    (shelf := Shelf(tmp_path)).folder.mkdir()
    install(shelf, 2)
    return shelf


@pytest.fixture
def asleep(tmp_path):
    return save_npz(tmp_path / "asleep.npz", drawn_clip(2, lambda t: True))


def install(shelf, version, **tables):
    staged = shutil.copytree(Bundle().folder, shelf.folder / "staged", ignore=shutil.ignore_patterns("_*"))
    write_bundle(staged, replace(Bundle().manifest, version=version), {}, tables)
    shelf.install(staged, Release("r", version, "d"), 1)
    return shelf.usable()[0].folder


def keeper_of(shelf, told):
    (keeper := Keeper(shelf, None, Config(), lambda *mishap: told.append(mishap))).take_newest()
    return keeper


def settled(keeper, shelf):
    keeper.close()
    return shelf.active_version()


@pytest.mark.parametrize("fault", ["a flipped bit", "a changed manifest", "fails on frames"])
def test_a_bad_bundle_is_rolled_back_and_the_sleeper_still_woken(tmp_path, shelf, asleep, fault):
    if fault == "a flipped bit":
        (install(shelf, 3) / "camera_eye.tflite").write_bytes(b"rot")
    elif fault == "a changed manifest":
        manifest = install(shelf, 3) / "manifest.json"
        manifest.write_text(manifest.read_text().replace('"closed": 0.', '"closed": 0.999'))
    else:
        install(shelf, 3, eye_words=np.zeros((4, 7), np.uint8))
    for expected in (["bad_bundle", "eyes_closed"], ["eyes_closed"]):
        lines = json_lines(lidwatch("run", "--json", "--source", asleep, "--state", tmp_path))
        assert runs(line["cause"] for line in lines if line["cause"]) == expected
    [problem] = events(tmp_path / "trips.sqlite", "problem")
    assert ("gave up bundle 3" in problem.detail["message"], status(tmp_path)[1]["bundle"]) == (True, 2)


def test_the_factory_s_bundle_is_the_last_resort(shelf):
    (shelf.usable()[0].folder / "manifest.json").unlink()
    install(shelf, 3, vhdr=np.zeros(3, np.uint8))
    keeper = keeper_of(shelf, told := [])
    states = [report.status.state for report in judge(drawn_clip(1), Config(), keeper)]
    assert (runs(states), len(told), keeper.version, settled(keeper, shelf)) == (["unknown", "open"], 2, 1, 1)


def test_a_sensor_s_faults_do_not_count_against_a_bundle_and_are_not_silent(shelf):
    nonsense = [Frame(np.zeros((0, 0), np.uint16), t / 8, "thermal") for t in range(80)]
    gaps = [Gap(10 + t / 2, "frozen", "") for t in range(20)]
    judged = list(judge([*nonsense, *gaps], Config(), keeper := keeper_of(shelf, told := [])))
    assert (judged[79].status.fault, told, settled(keeper, shelf)) == ("vision_error", [], 2)


def test_a_fault_in_the_program_s_tracking_costs_no_bundle(shelf, monkeypatch):
    monkeypatch.setattr(TemplateTracker, "predict", lambda *_: 1 / 0)
    list(judge(drawn_clip(3), Config(), keeper := keeper_of(shelf, [])))
    assert (keeper.version, settled(keeper, shelf)) == (1, 2)


def test_a_card_that_cannot_be_read_costs_a_bundle_for_this_run_only(shelf, monkeypatch):
    def fail(path):
        if shelf.folder in path.parents:
            raise OSError(errno.EIO, "Input/output error")
        return read(path)

    read = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", fail)
    keeper = keeper_of(shelf, told := [])
    assert (keeper.version, len(told), settled(keeper, shelf)) == (1, 1, 2)


def test_a_card_that_stalls_as_a_trip_starts_leaves_the_bundle_in_use(shelf, monkeypatch):
    keeper, released = keeper_of(shelf, []), threading.Event()
    monkeypatch.setattr(shelf, "usable", lambda: released.wait(60) and [])
    keeper.take_newest()
    released.set()
    assert keeper.version == 2


CRASH_IN = """
import os, {module} as module
module.{name} = lambda *_: os.kill(os.getpid(), {number})
"""


@pytest.mark.parametrize(
    ("module", "name", "number", "left"),
    [
        ("lidwatch.vision.eyes", "sigmoid", signal.SIGSEGV, 1),
        ("lidwatch.vision.eyes", "sigmoid", signal.SIGABRT, 1),  # the watchdog, on a hang
        ("lidwatch.vision.eyes", "sigmoid", signal.SIGKILL, 2),  # a power cut
        ("lidwatch.sources.recording", "read_npz", signal.SIGABRT, 2),
    ],
)
def test_only_crashes_inside_the_vision_code_count(tmp_path, shelf, asleep, module, name, number, left):
    crash = CRASH_IN.format(module=module, name=name, number=int(number))
    for _ in range(3):
        assert keeper_of(shelf, []).version == 2
        with running("--source", asleep, "--state", tmp_path, before=crash, cwd=tmp_path) as run:
            assert run.wait() == -number
    assert ((keeper := keeper_of(shelf, [])).version, settled(keeper, shelf)) == (left, left)


def test_a_new_bundle_waits_for_the_next_trip(tmp_path, shelf):
    keeper, versions = keeper_of(shelf, []), []
    book = Logbook(lambda entry: None, lambda: keeper.take_newest() or {}, lambda: 0, Vitals(tmp_path))
    install(shelf, 3)
    for report in story_reports(lambda t: NOBODY if 60 < t < 700 else blinking(t), 710, fps=3):
        book(report)
        versions.append((keeper.version, report.t > 700))
    assert runs(versions) == [(2, False), (2, True), (3, True)]


def test_status_gives_the_bundle_in_use_and_the_one_to_come(tmp_path, shelf):
    with running("--source", save_npz(tmp_path / "long.npz", drawn_clip(30)), "--state", tmp_path) as run:
        next(run.lines), next(run.lines)
        install(shelf, 3)
        live = status(tmp_path)[1]
    assert (live["bundle"], live["next_bundle"], status(tmp_path)[1]["bundle"]) == (2, 3, 3)
