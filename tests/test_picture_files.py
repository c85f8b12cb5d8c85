"""Stills and folders of them: as people bring them, and broken."""

import os
import struct
import zlib

import cv2
import numpy as np
import pytest

from helpers import drawn, json_lines, lidwatch, read_until_refused
from lidwatch.config import SourceSettings
from lidwatch.disguise import refusing_disguise
from lidwatch.errors import InputError
from lidwatch.sources.frame import Frame
from lidwatch.sources.recording import read_recording
from lidwatch.vision.geometry import grey
from lidwatch.vision.thermal.vhdr import stretch

NOISE = np.random.default_rng(0).integers(0, 255, (64, 96), np.uint8)


def encoded(suffix, pixels=NOISE):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def png_chunk(kind, body):
    return struct.pack(">L", len(body)) + kind + body + struct.pack(">L", zlib.crc32(kind + body))


def fill(folder, names):
    """Each picture's level is its place among `names`."""
    for level, name in enumerate(names):
        (folder / name).write_bytes(encoded(".png", np.full((32, 32), level, np.uint8)))
    return folder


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


@pytest.mark.parametrize("name", ["photo.JPG", "photo", "photo.mp4", os.fsdecode(b"caf\xe9")])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_a_jpeg_is_set_upright_under_any_name(tmp_path, name, orientation, turns):
    exif = b"Exif\0\0MM" + struct.pack(">HLHHHLHHL", 42, 8, 1, 274, 3, 1, orientation, 0, 0)
    jpeg = encoded(".jpg", np.rot90(NOISE, turns))
    (tmp_path / name).write_bytes(jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
    [frame] = read_recording(tmp_path / name)
    assert cv2.absdiff(frame.pixels, NOISE).mean() < 3


def test_flaws_that_do_no_harm_pass_in_silence(tmp_path, capfd):
    png, jpeg = encoded(".png"), encoded(".jpg")
    (tmp_path / "a.png").write_bytes(png[:33] + png_chunk(b"iCCP", b"x") + png[33:])
    (tmp_path / "b.jpg").write_bytes(jpeg[:-2] + bytes(30) + jpeg[-2:])
    assert [frame.pixels.shape for frame in read_recording(tmp_path, fps=1)] == [NOISE.shape] * 2
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (encoded(".png")[:3000], "a damaged one"),
        (encoded(".jpg")[:3000], "a damaged one"),
        (encoded(".jpg")[:3000] + b"\xff\xd9", "a damaged JPEG"),
        (b"\0\0\0\x18ftypheic" + bytes(99), "HEIC .* export it as JPEG"),
        (encoded(".tif", NOISE.astype(np.float32)), "float32; they must be uint8 or uint16"),
        (cv2.imencodemulti(".tif", [NOISE] * 3)[1].tobytes(), "holds 3 pictures"),
    ],
    ids=["cut png", "cut jpeg", "half grey", "heic", "float", "pages"],
)
def test_a_bad_still_names_its_fault(tmp_path, content, cause):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.jpg: .*{cause}"):
        list(read_recording(tmp_path / "bad.jpg"))


def test_locate_gives_each_odd_file_one_line(tmp_path):
    png = encoded(".png")
    huge = png_chunk(b"IHDR", struct.pack(">LL", 30_000, 30_000) + png[24:29])
    files = {"bomb.png": png[:8] + huge + png[33:], "cut\n\x1b.png": png[:3000]}
    files |= {"grey.png": encoded(".png", np.full((120, 160), 90, np.uint8))}
    files |= {os.fsdecode(b"caf\xe9.png"): encoded(".png", drawn())}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    os.mkfifo(tmp_path / "pipe.png")
    strict = os.environ | {"PYTHONIOENCODING": "utf-8:strict"}
    result = lidwatch("locate", "pipe.png", *files, cwd=tmp_path, env=strict)
    assert (result.returncode, result.stdout.splitlines()[1][:14]) == (2, "caf?.png: open")
    assert result.stderr.splitlines() == [
        "lidwatch: pipe.png: a pipe or a device, not a file",
        "lidwatch: bomb.png: over the limit of 134 megapixels",
        "lidwatch: cut??.png: not a picture, or a damaged one",
        "lidwatch: grey.png: read as thermal, no face is found; if it is camera, say --sensor camera",
    ]


@pytest.mark.parametrize(
    ("run", "strays"),
    [
        (["frame1.PNG", "frame2.png", "Frame10.png"], ["notes.txt", "._frame1.png"]),
        (["1.png", "2.png", "10.png"], ["cover.png", "logo.png", "photo 3.jpg"]),
        (["f1.png", "f2.png", "f3.png"], ["f2 copy.png", "f1 (1).png", "f3.jpg"]),
        (["0.png", "0.25.png", "0.5.png", "1.png", "10.5.png"], []),
        (["take1.1.png", "take1.2.png", "take1.10.png"], []),
        (["8_open.png", "9_shut.png", "10_open.png", "11_open.png"], []),
        (["s1_f9.png", "s1_f10.png", "s2_f1.png"], []),
        (["9_a7f.png", "10_33b1.png", "11_cd.png"], []),
        (["a.png", "B.png", "c.png"], []),
    ],
)
def test_a_folder_plays_in_counting_order_past_stray_files(tmp_path, caplog, run, strays):
    frames = read_recording(fill(tmp_path, run + strays), fps=4)
    assert [(frame.pixels[0, 0], frame.t) for frame in frames] == [(n, n / 4) for n in range(len(run))]
    assert ("left out" in caplog.text) == (len(strays) == 3)


@pytest.mark.parametrize("form", ["{side}{number}.png", "{number}_{side}.png"])
def test_two_runs_in_one_folder_are_refused(tmp_path, form):
    fill(tmp_path, [form.format(side=side, number=n) for side in ("left", "right") for n in range(3)])
    assert "different runs" in read_until_refused(tmp_path, fps=4)[1]


def test_an_enlarged_8_bit_thermal_face_is_not_taken_for_a_camera_s(tmp_path):
    cv2.imwrite(str(path := tmp_path / "big.png"), cv2.resize(stretch(drawn()), (640, 480)))
    refused = lidwatch("locate", path)
    assert (refused.returncode, refused.stdout, "--sensor" in refused.stderr) == (2, "", True)
    assert ": open" in lidwatch("locate", path, "--sensor", "thermal").stdout


def test_real_grey_camera_faces_are_never_taken_for_thermal(corpus):
    frames = [Frame(grey(next(clip.frames()).pixels), 0, "camera") for clip in corpus.clips("zju")[::2]]
    for frame in frames:
        assert len(list(refusing_disguise([frame], corpus.root, SourceSettings()))) == 1
    for clip in corpus.clips("agh")[1:4]:
        enlarged = Frame(cv2.resize(next(clip.frames()).pixels, (640, 480)), 0, "camera")
        with pytest.raises(InputError, match="looks thermal"):
            list(refusing_disguise([enlarged], clip.path, SourceSettings()))


def test_a_folder_without_a_frame_rate_names_the_option(tmp_path, caplog):
    assert [frame.t for frame in read_recording(fill(tmp_path, ["1.png", "2.png"]))] == [0, 1 / 30]
    assert "assume 30 a second (--fps sets it)" in caplog.text


def test_damaged_pictures_are_unknown_at_their_own_times(tmp_path):
    for number in range(5):
        (tmp_path / f"{number}.png").write_bytes(
            encoded(".png", drawn(seed=number))[: None if number % 3 else 99]
        )
    result = lidwatch("replay", "--json", tmp_path)
    assert [line["state"] for line in json_lines(result)] == ["unknown", "open", "open", "unknown", "open"]
    assert [line["t"] for line in json_lines(result)] == pytest.approx(np.arange(5) / 8.7, abs=1e-3)
    rate, damage = result.stderr.splitlines()
    assert ("--fps" in rate, "0.png: not a picture" in damage, result.returncode) == (True, True, 2)


def test_a_dark_frame_of_a_12_bit_camera_stays_dark(tmp_path):
    for number, level in enumerate((4095, 320, 2048)):
        cv2.imwrite(str(tmp_path / f"{number}.tif"), np.full((32, 32), level, np.uint16))
    assert [frame.pixels[0, 0] for frame in read_recording(tmp_path, "camera", 30)] == [255, 20, 128]
