"""The commands, as a user runs them."""

import os
import pty
import re
import shutil
import subprocess
import sys
from contextlib import suppress

import cv2
import numpy as np
import pytest

from helpers import EYES, command, drawn, drawn_clip, json_lines, lidwatch, near, runs, save_npz
from lidwatch.library_noise import overhear

FIELDS = ["file", "frame", "t", "eyes", "state", "closure", "perclos", "yawning", "alert", "cause", "ms"]


@pytest.fixture
def asleep(tmp_path):
    return save_npz(tmp_path / "asleep.npz", drawn_clip(3, lambda t: t > 1))


def test_the_demo_blinks_grows_drowsy_and_falls_asleep():
    lines = json_lines(lidwatch("demo", "--json"))
    alerts = runs(line["alert"] for line in lines)
    assert alerts == ["none", "drowsy", "microsleep", "sleep", "unresponsive", "drowsy"]
    assert runs(line["state"] for line in lines if line["t"] < 30).count("closed") == 7
    assert lines[-1]["t"] == pytest.approx(90, abs=1)


def test_the_piped_demo_prints_plain_lines():
    text = lidwatch("demo").stdout
    assert "\x1b" not in text
    assert re.search(r"eyes closed +PERCLOS \d+% +microsleep", text)


def test_the_demo_draws_a_live_view_in_a_terminal():
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(
        command("demo", "--speed", "25"), stdout=theirs, env=os.environ | {"TERM": "xterm-256color"}
    ) as demo:
        os.close(theirs)
        with suppress(OSError):
            while piece := os.read(ours, 1 << 16):
                shown += piece
    os.close(ours)
    assert demo.returncode == 0
    assert [
        part
        for part in ("▀", "━", "drowsy above 12%", "Tiring", "unresponsive")
        if part not in shown.decode()
    ] == []


def test_replay_prints_one_line_a_frame_and_starts_afresh_for_each_file(asleep):
    result = lidwatch("replay", "--json", asleep, asleep)
    lines = json_lines(result)
    assert (result.returncode, result.stderr) == (0, "")
    assert list(lines[0]) == FIELDS
    assert [line["frame"] for line in lines] == [*range(27)] * 2
    assert runs(line["alert"] for line in lines) == ["none", "microsleep"] * 2
    assert (lines[-1]["file"], lines[-1]["cause"]) == (str(asleep), "eyes_closed")


def test_settings_reach_the_alerts(tmp_path, asleep):
    (config := tmp_path / "slow.toml").write_text("[closure]\nmicrosleep_s = 1.5")
    lines = json_lines(lidwatch("replay", "--json", "--config", config, "--state", tmp_path, asleep))
    assert next(line["t"] for line in lines if line["alert"] != "none") == pytest.approx(2.6, abs=0.06)


def test_replay_draws_a_video(tmp_path, asleep):
    assert lidwatch("replay", asleep, "--video", tmp_path / "out.mp4").returncode == 0
    video = cv2.VideoCapture(str(tmp_path / "out.mp4"))
    banners = [frame[-3, -3] for _, frame in (video.read() for _ in range(27))]
    assert (video.read()[0], video.get(cv2.CAP_PROP_FPS)) == (False, pytest.approx(8.7))
    assert runs(bool(banner[2] > 150) for banner in banners) == [False, True]


def test_replay_never_draws_over_its_input(tmp_path):
    (clip := tmp_path / "mine.mp4").write_bytes(b"precious")
    result = lidwatch("replay", clip, "--video", clip)
    assert (result.returncode, clip.read_bytes()) == (2, b"precious")


def test_locate_judges_each_still_and_goes_on_past_bad_ones(tmp_path):
    for name, pixels in (("open", drawn()), ("shut", drawn(1)), ("wall", np.full((200, 300), 90, np.uint8))):
        cv2.imwrite(str(tmp_path / f"{name}.png"), pixels)
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.jpg").write_text("hello")
    (tmp_path / "text.mp4").write_text("hello")
    names = ["open.png", "missing.png", "shut.png", "empty.png", "text.jpg", "text.mp4", "wall.png"]
    result = lidwatch("locate", "--json", *names, cwd=tmp_path)
    lines = json_lines(result)
    assert [line["state"] for line in lines] == ["open", "closed", "unknown"]
    assert near([complex(*eye) for eye in lines[0]["eyes"]], EYES, 2)
    assert (lines[2]["eyes"], lines[2]["closure"], result.returncode) == (None, None, 2)
    assert result.stderr.splitlines() == [
        "lidwatch: missing.png: No such file or directory",
        "lidwatch: empty.png: the file is empty",
        "lidwatch: text.jpg: not a picture, or a damaged one",
        "lidwatch: text.mp4: not a video, or a damaged one",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--source", "leptn"], "not one of"),
        (["demo", "--config", "nowhere.toml"], "nowhere.toml"),
        (["demo", "--rotate", "45"], "multiple of 90"),
        (["demo", "--bundle", "nowhere"], "manifest.json"),
        (["evaluate", "."], "index.csv"),
    ],
)
def test_bad_usage_gets_one_line_and_status_2(arguments, cause):
    result = lidwatch(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert [cause in line for line in result.stderr.splitlines()] == [True]


@pytest.mark.parametrize(
    ("typed", "offered"), [("rep", ["replay", "report"]), ("run --source p", ["purethermal", "picamera"])]
)
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": f"lidwatch {typed}", "COMP_CWORD": str(len(typed.split()))}
    result = lidwatch(env=os.environ | words | {"_LIDWATCH_COMPLETE": "bash_complete"})
    assert result.stdout.split() == [f"plain,{word}" for word in offered]


@pytest.mark.parametrize("words", ["--help", "status", "log"])
def test_the_quick_commands_load_no_large_library(words):
    loaded = lidwatch(words, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert ("click" in loaded, re.findall(r"numpy|cv2|rich|jinja2|tuf|gpiozero", loaded)) == (True, [])


def test_a_python_without_memfd_runs_quietly(monkeypatch, capfd):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert (overhear(lambda: os.write(2, b"noise")), capfd.readouterr().err) == ((5, "noise"), "")


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen(command("demo", "--json"), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as demo:
        demo.stdout.readline()
        demo.stdout.close()
        assert b"Error" not in demo.stderr.read()


def test_run_stores_only_its_log_and_keeps_other_users_out(tmp_path, asleep):
    lidwatch("run", "--source", asleep, "--state", state := tmp_path / "state", cwd=tmp_path)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {asleep, state / "trips.sqlite"}
    assert state.stat().st_mode & 0o007 == 0


def test_the_monitor_loads_nothing_of_the_workbench():
    code = "import sys, lidwatch.cli.run, lidwatch.sources.attached\n"
    code += "print([m for m in sys.modules if 'workbench' in m or m == 'torch'])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_the_wheel_carries_the_bundle_and_runs_outside_the_checkout(tmp_path, request, asleep):
    ignored = shutil.ignore_patterns(".*", "*.egg-info", "build", "__pycache__")
    source = shutil.copytree(request.config.rootpath, tmp_path / "source", ignore=ignored)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--target",
        tmp_path / "site",
        source,
    ]
    subprocess.run(pip, check=True, capture_output=True)
    shutil.rmtree(source)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    where = [sys.executable, "-c", "from lidwatch.bundle import Bundle; print(Bundle().folder)"]
    assert subprocess.check_output(where, text=True, **options).startswith(str(tmp_path / "site"))
    assert "1 microsleep" in lidwatch("replay", asleep, **options).stdout
