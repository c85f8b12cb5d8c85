"""`.npz` recordings: as people save them, and broken."""

import resource
import zipfile
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import drawn, json_lines, lidwatch, read_until_refused
from lidwatch.errors import InputError
from lidwatch.outputs.recorder import Recorder
from lidwatch.sources.frame import Frame, Gap
from lidwatch.sources.npz import asked_states
from lidwatch.sources.recording import read_recording

FRAMES = np.stack([drawn(seed=seed) for seed in range(4)])
TIMES = [0, 0.1, 0.25, 0.3]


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
        ({"frames": FRAMES.astype(object), "t": TIMES}, "'frames' holds pickled"),
        ({"frames": FRAMES, "t": np.array(TIMES, object)}, "'t' holds pickled"),
        ({"frames": FRAMES, "t": [0, 33, 67, 100]}, "milliseconds"),
        ({"frames": FRAMES, "t": np.float32(1.7e9) + np.float32(TIMES)}, "float32"),
        ({"frames": FRAMES, "t": np.array([0, 2, 1, 3], np.uint8)}, "backwards at frame 2"),
        ({"frames": FRAMES, "t": list("0123")}, "numbers of seconds"),
        ({"pictures": FRAMES, "t": TIMES}, "no array named 'frames'"),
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


def cut(path, share):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    return path


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2])
def test_an_npz_of_another_writer(tmp_path, version, compression):
    with zipfile.ZipFile(tmp_path / "CLIP.NPZ", "w", compression) as archive:
        for name, array in (("frames", FRAMES), ("t", np.array(TIMES))):
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, array, version)
    assert np.array_equal([frame.pixels for frame in read_recording(tmp_path / "CLIP.NPZ")], FRAMES)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_npz_cut_short_gives_its_whole_frames_first(tmp_path, save):
    save(tmp_path / "cut.npz", t=TIMES, frames=FRAMES)
    frames, error = read_until_refused(cut(tmp_path / "cut.npz", 0.9))
    assert np.array_equal([frame.pixels for frame in frames], FRAMES[:3])
    assert [frame.t for frame in frames] == TIMES[:3]
    assert error.endswith("cut.npz: cut short, after 3 of 4 frames")


def test_a_camera_s_npz_that_has_lost_its_times_needs_a_rate(tmp_path):
    np.savez(path := tmp_path / "cut.npz", frames=np.stack([FRAMES] * 3, -1), t=TIMES)
    frames, error = read_until_refused(cut(path, 0.6))
    assert (frames, "--fps" in error) == ([], True)
    assert [frame.t for frame in read_until_refused(path, fps=4)[0]] == [0, 0.25]


def test_our_own_recording_keeps_its_times_and_labels_when_cut_short(tmp_path):
    with Recorder(path := tmp_path / "me.npz") as recorder:
        for pixels, t in zip(FRAMES, TIMES, strict=True):
            recorder.add(Frame(pixels, t, "thermal"), "open")
    assert [frame.t for frame in read_until_refused(cut(path, 0.9))[0]] == TIMES[:3]
    assert asked_states(path) == ["open"] * 4


@pytest.mark.parametrize(
    ("shape", "transposed", "count", "cause"),
    [
        ((4, 20_000, 20_000), False, 4, "134 megapixels"),
        ((4, 8000, 8000, 3), True, 4, "transposed .* 500 MB"),
        ((10**9, 120, 160), False, 10**9, "10,000,000 frames"),
    ],
)
def test_an_npz_over_a_limit_is_refused_by_its_headers(tmp_path, shape, transposed, count, cause):
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        for name, size in (("frames", shape), ("t", (count,))):
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array_header_1_0(
                    member, {"descr": "|u1", "fortran_order": transposed, "shape": size}
                )
                member.write(bytes(range(4)))
    with pytest.raises(InputError, match=cause):
        list(read_recording(tmp_path / "huge.npz"))


@pytest.mark.parametrize(
    ("state", "cause"), [(["open"], "one entry for each"), ([0, 0, 1, 1], "'open', 'closed' or empty")]
)
def test_labels_that_cannot_be_read_are_refused(tmp_path, state, cause):
    np.savez(tmp_path / "me.npz", frames=FRAMES, t=TIMES, state=state)
    with pytest.raises(InputError, match=cause):
        asked_states(tmp_path / "me.npz")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@given(
    changes=st.dictionaries(st.integers(-200, 400), st.integers(0, 255), max_size=6), lost=st.integers(0, 300)
)
def test_no_damage_to_an_npz_gets_past_as_a_crash_or_as_other_pixels(tmp_path_factory, save, changes, lost):
    small = FRAMES[:, :16, :16]
    save(path := tmp_path_factory.getbasetemp() / "damaged.npz", t=TIMES, frames=small)
    content = bytearray(path.read_bytes())
    for at, value in changes.items():
        content[at] = value
    path.write_bytes(content[: len(content) - lost * (lost % 2)])
    with suppress(InputError):
        assert np.array_equal([frame.pixels for frame in read_recording(path)], small)


def test_a_frame_too_large_for_the_memory_does_not_stop_the_other_files(tmp_path):
    np.savez_compressed(huge := tmp_path / "huge.npz", frames=np.zeros((1, 9000, 9000), np.uint8), t=[0])
    np.savez(small := tmp_path / "small.npz", frames=FRAMES, t=TIMES)
    cap = partial(resource.setrlimit, resource.RLIMIT_DATA, (350 << 20,) * 2)
    result = lidwatch("replay", "--json", huge, small, preexec_fn=cap)
    assert (result.returncode, len(json_lines(result))) == (2, 4)
    assert result.stderr == f"lidwatch: {huge}: too large for the memory that is free\n"
