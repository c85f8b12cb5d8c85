"""Videos: as phones and cameras write them, and broken."""

import json
import os
import pty
import resource
import shutil
import struct
import subprocess

import cv2
import numpy as np
import pytest

from helpers import command, drawn_clip, lidwatch, read_until_refused, save_npz
from lidwatch.config import Config
from lidwatch.errors import LidwatchError
from lidwatch.monitor import reports, watch
from lidwatch.outputs.video import VideoOut
from lidwatch.sources.recording import read_recording

NOISE = np.random.default_rng(0).integers(0, 255, (50, 64, 96, 3), np.uint8)


def video(path, codec="MJPG"):
    """50 frames at 20 a second."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 20, (96, 64))
    for pixels in NOISE:
        writer.write(pixels)
    writer.release()
    return path


def overwrite(path, mark, offset, content):
    whole = path.read_bytes()
    at = whole.rindex(mark) + offset
    path.write_bytes(whole[:at] + content + whole[at + len(content) :])
    return path


def times(path, **options):
    return [frame.t for frame in read_recording(path, **options)]


@pytest.mark.parametrize("name", ["Mön: a %d clip.AVI", "clip", "clip.jpg", os.fsdecode(b"caf\xe9.avi")])
def test_a_video_is_timed_by_its_own_rate_under_any_name(tmp_path, name):
    assert times(video(tmp_path / "a.avi").rename(tmp_path / name)) == pytest.approx(np.arange(50) / 20)


@pytest.mark.parametrize(("turns", "cos", "sin"), [(1, 0, 1), (2, -1, 0), (3, 0, -1)])
def test_a_phone_s_rotation_is_applied(tmp_path, turns, cos, sin):
    stored = next(read_recording(path := video(tmp_path / "a.mov", "mp4v"))).pixels
    overwrite(path, b"tkhd", 44, struct.pack(">5l", *(one << 16 for one in (cos, sin, 0, -sin, cos))))
    assert np.array_equal(next(read_recording(path)).pixels, np.rot90(stored, -turns))


def test_a_variable_frame_rate_keeps_its_own_times(tmp_path):
    content = bytearray(video(path := tmp_path / "a.mp4", "mp4v").read_bytes())
    table = content.rindex(b"stts")
    (step,) = struct.unpack_from(">L", content, table + 16)
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stts"):
        at = content.rindex(box, 0, table + 4) - 4
        struct.pack_into(">L", content, at, struct.unpack_from(">L", content, at)[0] + 8)
    content[table + 8 : table + 20] = struct.pack(">5L", 2, 40, step // 2, 10, 3 * step)
    path.write_bytes(content)
    assert np.diff(times(path)) == pytest.approx([0.025] * 40 + [0.15] * 9)


def test_a_file_that_outlasts_its_pictures_as_with_sound_is_whole(tmp_path):
    path = video(tmp_path / "a.mkv")
    path.write_bytes(path.read_bytes().replace(struct.pack(">d", 2500), struct.pack(">d", 9000), 1))
    assert (cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_COUNT), len(times(path))) == (180, 50)


@pytest.mark.parametrize("suffix", [".avi", ".mkv"])
def test_a_video_cut_short_gives_its_frames_and_then_says_so(tmp_path, capfd, suffix):
    path = video(tmp_path / f"cut{suffix}")
    os.truncate(path, path.stat().st_size * 4 // 5)
    frames, error = read_until_refused(path)
    assert (39 <= len(frames) <= 43, "cut short at" in error, capfd.readouterr().err) == (True, True, "")


def test_an_mp4_without_its_index_says_so(tmp_path):
    os.truncate(path := video(tmp_path / "cut.mp4", "mp4v"), 20_000)
    assert "before its index" in read_until_refused(path)[1]


def test_a_bad_packet_does_not_end_a_video(tmp_path):
    content = video(path := tmp_path / "a.avi").read_bytes()
    start = content.index(b"\xff\xd8", len(content) // 2)
    end = content.index(b"\xff\xd9", start)
    path.write_bytes(content[:start] + bytes(end - start) + content[end:])
    frames, error = read_until_refused(path)
    assert (len(frames), frames[-1].t, "frames are missing" in error) == (49, pytest.approx(2.45), True)


def test_a_bare_stream_needs_a_rate(tmp_path):
    (path := tmp_path / "a.mjpeg").write_bytes(b"".join(cv2.imencode(".jpg", one)[1] for one in NOISE[:3]))
    assert "--fps" in read_until_refused(path)[1]
    assert times(path, fps=4) == [0, 0.25, 0.5]


def test_text_is_no_video(tmp_path):
    (tmp_path / "notes.txt").write_text("a line of notes\n" * 3000)
    assert "not a video" in read_until_refused(tmp_path / "notes.txt")[1]


def test_replay_draws_over_no_file_and_leaves_no_empty_one(tmp_path):
    (earlier := tmp_path / "1.mp4").write_bytes(b"precious")
    for out in (earlier, tmp_path / "new.mp4"):
        assert lidwatch("replay", "--video", out, tmp_path / "2.mp4").returncode == 2
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"precious"]


def test_a_video_that_could_not_be_written_whole_is_an_error(tmp_path):
    clip, out = save_npz(tmp_path / "clip.npz", drawn_clip(2)), tmp_path / "out.avi"
    result = lidwatch(
        "replay",
        clip,
        "--video",
        out,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99_000,) * 2),
    )
    assert (result.returncode, ["not written whole" in line for line in result.stderr.splitlines()]) == (
        1,
        [True],
    )


def test_a_video_ends_playable_before_the_disk_is_full(tmp_path, bundle, monkeypatch):
    usage, free = shutil.disk_usage(tmp_path), iter([10**9] * 10)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=next(free, 10**6)))
    with pytest.raises(LidwatchError, match="nearly full"), VideoOut(tmp_path / "out.mp4", 0) as out:
        watch(reports(drawn_clip(2), Config(), bundle), [out])
    assert len(times(tmp_path / "out.mp4")) == 10


def test_replay_shows_progress_on_a_terminal_and_keeps_it_out_of_the_results(tmp_path):
    ours, theirs = pty.openpty()
    arguments = command("replay", "--json", video(tmp_path / "[b]clip.avi"))
    with (tmp_path / "results").open("w") as results:
        subprocess.run(
            arguments, stdout=results, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True
        )
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        assert b"[b]clip.avi" in terminal.read(1 << 16)
    assert [json.loads(line)["frame"] for line in (tmp_path / "results").read_text().splitlines()] == [
        *range(50)
    ]
