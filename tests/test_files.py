"""Recordings, configs and bundles: as people bring them, and broken."""

import json
import re
import shutil
from pathlib import Path

import cv2
import msgspec
import numpy as np
import pytest

from helpers import drawn
from lidwatch.bundle import Bundle
from lidwatch.config import Config, load_config
from lidwatch.errors import InputError
from lidwatch.sources.frame import Frame, Gap
from lidwatch.sources.recording import read_recording

ROOT = Path(__file__).parent.parent
FRAMES = np.stack([drawn(seed=seed) for seed in range(4)])
TIMES = [0, 0.1, 0.25, 0.3]


def write_video(path, count, fps=25):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), fps, (96, 64))
    for seed in range(count):
        writer.write(np.random.default_rng(seed).integers(0, 255, (64, 96, 3), np.uint8))
    writer.release()
    return path


@pytest.mark.parametrize(
    "frames",
    [FRAMES, np.asfortranarray(FRAMES), FRAMES.astype(">u2")],
    ids=["plain", "transposed", "big-endian"],
)
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_npz_gives_its_own_pixels_and_times(tmp_path, frames, save):
    save(tmp_path / "clip.npz", frames=frames, t=TIMES)
    read = list(read_recording(tmp_path / "clip.npz"))
    assert np.array_equal([frame.pixels for frame in read], FRAMES)
    assert [(frame.t, frame.sensor) for frame in read] == [(t, "thermal") for t in TIMES]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"frames": FRAMES}, "no array named 't'"),
        ({"frames": FRAMES[0], "t": TIMES}, "must be N x H x W"),
        ({"frames": FRAMES[:0], "t": []}, "no frames"),
        ({"frames": FRAMES, "t": TIMES[:3]}, "for 4 frames"),
        ({"frames": FRAMES, "t": [0, 1, np.nan, 3]}, "finite"),
        ({"frames": FRAMES, "t": [0, 2, 1, 3]}, "backwards at frame 2"),
        ({"frames": FRAMES.astype(float), "t": TIMES}, "uint8 or uint16"),
        ({"frames": FRAMES.astype(object), "t": TIMES}, "uint8 or uint16"),
        ({"frames": FRAMES, "t": np.array(TIMES, object)}, "Object arrays"),
        ({"frames": FRAMES[:, :3, :3], "t": TIMES}, "too small"),
    ],
)
def test_a_bad_npz_names_its_fault(tmp_path, arrays, cause):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(InputError, match=f"bad.npz: .*{cause}"):
        list(read_recording(tmp_path / "bad.npz"))


def test_a_frozen_thermal_recording_is_gaps(tmp_path):
    np.savez(tmp_path / "frozen.npz", frames=FRAMES[[0, 1, 1, 1, 2]], t=np.arange(5) / 8.7)
    assert list(map(type, read_recording(tmp_path / "frozen.npz"))) == [Frame, Frame, Gap, Gap, Frame]


def test_a_video_is_timed_by_its_own_rate(tmp_path):
    frames = list(read_recording(write_video(tmp_path / "Mön: a clip.AVI", 10, fps=20)))
    assert [frame.t for frame in frames] == pytest.approx(np.arange(10) / 20)
    assert frames[0].sensor == "camera"


def test_a_video_cut_short_gives_its_frames_and_then_says_so(tmp_path):
    path, frames = write_video(tmp_path / "cut.avi", 150), []
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        frames.extend(read_recording(path))
    assert 70 <= len(frames) <= 76


def test_a_folder_plays_in_counting_order_past_stray_files(tmp_path, caplog):
    for number, pixels in zip((1, 2, 10), FRAMES, strict=False):
        cv2.imwrite(str(tmp_path / f"frame{number}.PNG"), pixels)
    for stray in ("notes.txt", "._frame1.png"):
        (tmp_path / stray).write_text("x")
    frames = list(read_recording(tmp_path, fps=4))
    assert np.array_equal([frame.pixels for frame in frames], FRAMES[:3])
    assert ([frame.t for frame in frames], caplog.text) == ([0, 0.25, 0.5], "")
    assert list(read_recording(tmp_path))[1].t == 1 / 8.7
    assert "--fps" in caplog.text


@pytest.mark.parametrize("form", ["grey", "alpha", "16-bit"])
def test_a_camera_still_reads_the_same_in_any_form(tmp_path, form):
    grey = np.tile(np.arange(256, dtype=np.uint8), (100, 1))
    saved = {"grey": grey, "alpha": cv2.cvtColor(grey, cv2.COLOR_GRAY2BGRA), "16-bit": grey * np.uint16(257)}[
        form
    ]
    cv2.imwrite(str(tmp_path / "still.png"), saved)
    [frame] = read_recording(tmp_path / "still.png")
    assert frame.sensor == "camera"
    assert np.array_equal(np.atleast_3d(frame.pixels)[:, :, 0], grey)


def test_a_still_that_could_be_either_asks_which(tmp_path):
    cv2.imwrite(str(tmp_path / "big.png"), cv2.resize(drawn(), (320, 240)))
    with pytest.raises(InputError, match="--sensor"):
        list(read_recording(tmp_path / "big.png"))
    assert next(read_recording(tmp_path / "big.png", "thermal")).pixels.dtype == np.uint16


def test_the_sample_config_lists_every_setting_at_its_default(tmp_path):
    sample = ROOT / "deploy" / "lidwatch.toml"
    assert load_config(sample) == Config()
    settings = [key for section in msgspec.to_builtins(Config()).values() for key in section]
    assert re.findall(r"^(?:# )?(\w+) = ", sample.read_text(), re.MULTILINE) == settings


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# mine\n[blind]\nafter_s = 9\n\n[fault]\nafter_s = 1", 6),
        ("[buzzer]\r\npin = 4\r\npinn = 4", 3),
        ("[buzzer]\npin = 4\n[buzer]", 3),
        ("[closure]\nwake_s = 1\nsleep_s = 0.9", 3),
        ("[gps]\n[controls]\nlight_pin = 18", 3),
        ("\nbuzzer.pin = 99", 2),
        ("[network]\nwifi = [{ssid = 'a', password = 'short'}]", 2),
        ("[[network.wifi]]\nssid = 'a'\n[[network.wifi]]\nssid = 'b'\npassword = 'short'", 5),
        ("[buzzer]\npin = 4\nkind = passive\n", 3),
    ],
)
def test_a_bad_config_names_the_line(tmp_path, text, line):
    (path := tmp_path / "config.toml").write_bytes(text.encode())
    with pytest.raises(InputError, match=rf"line {line}\b") as error:
        load_config(path)
    assert "short" not in str(error.value)


def test_a_config_saved_by_notepad(tmp_path):
    (path := tmp_path / "config.toml").write_bytes("\ufeff[closure]\r\nmicrosleep_s = 2\r\n".encode())
    assert load_config(path).closure.microsleep_s == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[buzer]\npin = 4", "unknown key `buzer`"),
        ("[buzzer]\npinn = 4", "buzzer: unknown key `pinn`"),
        ("[buzzer]\ntone_hz = 20000", "buzzer.tone_hz: .*<= 8000"),
        ("[drowsy]\nperclos = 12", "drowsy.perclos: .*< 1"),
        ("[drowsy]\nperclos = nan", "drowsy.perclos"),
        ("[source]\nrotate = 45", "source.rotate"),
        ("[closure]\nsleep_s = '3'", "closure.sleep_s: Expected `float`"),
        ("[closure]\nmicrosleep_s = 4", "`microsleep_s` must not be more than `sleep_s`"),
        ("[drowsy]\nwindow_s = 20", "`seen_s`"),
        ("[controls]\nlight_pin = 18", "`buzzer.pin` and `controls.light_pin` are both GPIO18"),
        ("[buzzer]\npin = ", "not valid TOML"),
    ],
)
def test_a_bad_config_names_the_setting(tmp_path, text, message):
    (path := tmp_path / "config.toml").write_text(text)
    with pytest.raises(InputError, match=f"config.toml: .*{message}"):
        load_config(path)


@pytest.fixture
def copied(tmp_path, bundle):
    return shutil.copytree(bundle.folder, tmp_path / "bundle")


def test_a_damaged_net_is_never_loaded(copied):
    (copied / "thermal_eye.tflite").write_bytes((copied / "thermal_eye.tflite").read_bytes()[:-1])
    with pytest.raises(InputError, match=r"thermal_eye\.tflite: damaged"):
        Bundle(copied).net("thermal_eye")


def test_a_bundle_of_a_newer_format_is_refused(copied):
    (copied / "manifest.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="has format 2; this program reads 1"):
        Bundle(copied)


def test_every_shipped_net_is_int8(bundle):
    from ai_edge_litert.interpreter import Interpreter

    nets = sorted(bundle.folder.glob("*.tflite"))
    kinds = {tensor["dtype"] for net in nets for tensor in Interpreter(str(net)).get_tensor_details()}
    assert (len(nets), kinds) == (5, {np.int8, np.int32})
