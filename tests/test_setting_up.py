"""`doctor`, `aim` and `record`."""

import os
import signal
import stat
import subprocess
from itertools import islice

import numpy as np
import pytest

from helpers import HEAD, command, drawn, drawn_clip, json_lines, lidwatch, runs, save_npz
from lepton_rig import Rig, is_whole
from lidwatch import gpio
from lidwatch.checks import aim
from lidwatch.checks.aim import AimCoach, advise
from lidwatch.checks.board import check_buzzer, check_throttling
from lidwatch.cli import doctor
from lidwatch.cli.guided import guide
from lidwatch.cli.setup import Setup
from lidwatch.config import Config
from lidwatch.emulators.drawn_face import Looks
from lidwatch.emulators.lepton_state import Fault
from lidwatch.monitor import reports
from lidwatch.outputs.patterns import PATTERNS
from lidwatch.outputs.recorder import Recorder
from lidwatch.sources import attached
from lidwatch.sources.frame import Frame
from lidwatch.sources.recording import read_recording
from lidwatch.vision.geometry import Place


@pytest.fixture
def no_sensor(tmp_path):
    """A config whose Lepton is on buses that do not exist, so that no real device is ever touched."""
    (config := tmp_path / "config.toml").write_text(
        f'[source]\nname = "lepton"\n[lepton]\nspi = "{tmp_path}/spi"\ni2c = "{tmp_path}/i2c"\n'
    )
    return ["--config", config, "--state", tmp_path / "state"]


@pytest.fixture
def examine(tmp_path, monkeypatch):
    def findings(rig, capture=None):
        monkeypatch.setattr(attached, "Lepton", lambda *_: rig.lepton)
        setup = Setup(config=None, state=tmp_path, bundle=None, rotate=None, source="lepton")
        return {finding.check: finding for finding in doctor.examine(setup, rig.emulator, capture)}

    return findings


def test_doctor_without_a_sensor_names_what_is_missing(no_sensor):
    result = lidwatch("doctor", "--json", *no_sensor)
    findings = {line["check"]: line for line in json_lines(result)}
    assert (result.returncode, result.stderr) == (1, "")
    assert "dtparam=spi=on" in findings["spi bus"]["detail"]
    assert [findings[check]["result"] for check in ("lepton", "bundle")] == ["failed", "ok"]


def test_doctor_passes_a_sound_lepton_and_saves_its_bus(examine, tmp_path, pins):
    findings = examine(Rig(), tmp_path / "bus.vospi")
    assert {check for check, finding in findings.items() if finding.result != "ok"} == {"throttling"}
    assert findings["lepton"].detail.startswith("a Lepton 3.5, 160x120, 8.")
    assert [is_whole(frame.pixels) for frame in islice(read_recording(tmp_path / "bus.vospi"), 20)] == [
        True
    ] * 20
    assert [bool(change.state) for change in pins.pin(18).states] == [False, True, False]


@pytest.mark.parametrize(
    ("rig", "check", "fix"),
    [
        ({"bufsiz": 4096}, "spi buffer", "spidev.bufsiz=65536"),
        ({"faults": {Fault.MISO_HIGH}}, "lepton", "MISO"),
    ],
)
def test_doctor_gives_the_fix_for_what_fails(examine, rig, check, fix):
    [failed] = [finding for finding in examine(Rig(**rig)).values() if finding.result == "failed"]
    assert (failed.check, fix in failed.detail) == (check, True)


@pytest.mark.parametrize(
    ("answer", "result", "detail"),
    [
        ("0x0", "ok", "none"),
        ("0x50005", "failed", "now: under-voltage"),
        ("0x80000", "failed", "since boot: slowed"),
        ("", "failed", "video group"),
    ],
)
def test_doctor_reads_the_throttling_flags(tmp_path, monkeypatch, answer, result, detail):
    (tmp_path / "model").write_text("Raspberry Pi 5 Model B")
    (tmp_path / "vcgencmd").write_text(f"#!/bin/sh\necho throttled={answer}")
    (tmp_path / "vcgencmd").chmod(0o755)
    monkeypatch.setattr(gpio, "BOARD_MODEL", tmp_path / "model")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    finding = check_throttling()
    assert (finding.result, detail in finding.detail) == (result, True)


def test_doctor_fails_a_buzzer_that_cannot_be_driven(monkeypatch):
    monkeypatch.setattr("gpiozero.Device.pin_factory", None)
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "no-such-library")
    assert check_buzzer(Config()).result == "failed"


def test_doctor_plays_and_names_each_sound(tmp_path, pins, monkeypatch, capsys):
    monkeypatch.setattr(doctor, "NOTICE_S", 0.1)
    monkeypatch.setattr(doctor, "BETWEEN_SOUNDS_S", 0.02)
    doctor.play_sounds(Setup(config=None, state=tmp_path, bundle=None, rotate=None))
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == list(PATTERNS)
    assert sum(bool(change.state) for change in pins.pin(18).states) >= len(PATTERNS)


def test_run_keeps_trying_without_a_sensor_and_the_other_commands_say_what_to_do(no_sensor, tmp_path):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command("run", "--json", *no_sensor), **options) as run:
        run.stdout.readline()
        others = [
            lidwatch(*words, *no_sensor) for words in (["doctor"], ["aim"], ["record", tmp_path / "clip.npz"])
        ]
        assert '"cause": "absent"' in next(line for line in run.stdout if '"fault"' in line)
        run.terminate()
        log = run.communicate(timeout=20)[1]
    assert [(other.returncode, "Stop it first" in other.stdout + other.stderr) for other in others] == [
        (1, True)
    ] * 3
    assert (run.returncode, log.count("dtparam=i2c_arm=on")) == (0, 1)
    assert not (tmp_path / "clip.npz").exists()


def test_aim_without_a_sensor_says_so(no_sensor):
    result = lidwatch("aim", *no_sensor)
    assert (result.returncode, "dtparam" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({}, "The aim is good"),
        ({"head": Place(HEAD.centre, 14.5)}, "Too far"),
        ({"head": Place(80 + 21j, 22)}, "Aimed too low"),
        ({"head": Place(130 + 48j, 22)}, "right edge"),
        ({"head": Place(500 + 48j, 22)}, "No face"),
        ({"looks": Looks(glasses=True)}, "Eyes hidden"),
    ],
)
def test_aim_advises_on_a_thermal_picture(bundle, options, advice):
    [report] = reports([Frame(drawn(**options), 0, "thermal")], Config(), bundle)
    assert advice in advise(report, 0)


@pytest.mark.parametrize(("gain", "advice"), [(1, "The aim is good"), (0.12, "Too dark"), (2.4, "Glare")])
def test_aim_advises_on_a_cameras_light(corpus, bundle, gain, advice):
    pixels = next(corpus.clips("zju/05M_FNN")[0].frames()).pixels
    [report] = reports(
        [Frame(np.clip(pixels * float(gain), 0, 255).astype(np.uint8), 0, "camera")], Config(), bundle
    )
    assert advice in advise(report, 0)


@pytest.mark.parametrize(
    ("shut", "verdict"),
    [(lambda t: t > 4, "could_tell"), (lambda t: False, "could_not_tell"), (lambda t: True, None)],
    ids=["shut when asked", "never", "always"],
)
def test_aim_tests_shut_eyes(bundle, shut, verdict):
    coach, messages = AimCoach(0), []
    for report in reports(drawn_clip(9, shut), Config(), bundle):
        coach(report)
        messages.append(coach.message)
    assert coach.verdict == verdict
    assert (runs(messages)[:2] == [aim.GOOD, aim.SHUT_EYES]) == (verdict is not None)


def test_aim_from_start_to_verdict(tmp_path):
    result = lidwatch("aim", "--source", save_npz(tmp_path / "clip.npz", drawn_clip(9, lambda t: t > 4)))
    assert result.returncode == 0
    assert result.stdout.splitlines() == [
        aim.GOOD,
        aim.SHUT_EYES,
        "Your eyes read as shut for 100% of that time. The monitor can tell.",
    ]


def test_record_saves_a_private_clip_that_reads_back_and_never_overwrites(tmp_path):
    frames, out = drawn_clip(3), tmp_path / "out.npz"
    arguments = ["record", out, "--seconds", "1", "--source", save_npz(tmp_path / "live.npz", frames)]
    assert [lidwatch(*arguments).returncode for _ in range(2)] == [0, 2]
    assert np.array_equal(
        [frame.pixels for frame in read_recording(out)], [frame.pixels for frame in frames[:9]]
    )
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


def test_a_recording_that_is_stopped_keeps_its_frames(tmp_path):
    source, out = save_npz(tmp_path / "live.npz", drawn_clip(20)), tmp_path / "out.npz"
    with subprocess.Popen(
        command("record", out, "--guided", "--source", source), stdout=subprocess.PIPE
    ) as record:
        assert any(b"Now shut" in line for line in record.stdout)
        record.send_signal(signal.SIGTERM)
    assert len(list(read_recording(out))) >= 52
    assert runs(np.load(out)["state"])[:2] == ["", "open"]


def test_a_grey_camera_is_recorded_as_a_camera(tmp_path):
    with Recorder(tmp_path / "out.npz") as recorder:
        recorder.add(Frame(np.full((120, 160), 7, np.uint8), 50.0, "camera"))
    [frame] = read_recording(tmp_path / "out.npz")
    assert (frame.sensor, frame.t, frame.pixels.max()) == ("camera", 0, 7)


def test_the_guide_asks_for_open_and_shut_in_turn():
    assert [guide(t) for t in (1, 7, 11)] == [("open", 1), ("closed", 1), ("open", 1)]
