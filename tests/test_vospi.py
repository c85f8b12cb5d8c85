import base64
import json
import os

import numpy as np
import pytest

from helpers import EYES, drawn, json_lines, lidwatch, near
from lepton_rig import Rig, is_whole
from lidwatch.config import LeptonSettings
from lidwatch.errors import InputError
from lidwatch.sources.lepton.spi import capture_bus
from lidwatch.sources.lepton.telemetry import Telemetry
from lidwatch.sources.lepton.vospi import intact
from lidwatch.sources.recording import read_recording
from vospi_streams import frame_packets, fuzz, parse, picture, stream, telemetry_words


@pytest.fixture
def random():
    return np.random.default_rng(0)


def capture(tmp_path, packets):
    (path := tmp_path / "bus.vospi").write_bytes(b"".join(packets))
    return path


def real_frame(corpus, name):
    fields = json.loads((corpus.root / "lepton-telemetry" / f"{name}.tjsn").read_text())
    pixels, words = (
        np.frombuffer(base64.b64decode(fields[key]), "<u2") for key in ("radiometric", "telemetry")
    )
    return pixels.reshape(120, 160), words


@pytest.mark.parametrize(("head", "valid"), [("001407b6", True), ("301407b6", True), ("001507b6", False)])
def test_the_crc_covers_all_but_the_segment_number(head, valid):
    assert intact(np.frombuffer(bytes.fromhex(head) + bytes(range(160)), np.uint8)[None]) == valid


def test_a_line_stuck_low_passes_the_crc_and_is_refused_all_the_same():
    assert not intact(np.zeros((1, 164), np.uint8))


@pytest.mark.parametrize("segmented", [True, False])
@pytest.mark.parametrize("telemetry", [None, "header", "footer"])
@pytest.mark.parametrize("count", [1, 5])
def test_model_and_telemetry_are_found_from_the_stream(random, segmented, telemetry, count):
    frames = parse(b"".join(stream(count, random, segmented, telemetry)), random)
    assert [frame.pixels.tolist() for frame in frames] == [
        picture(n, segmented).tolist() for n in range(count)
    ]
    counters = [frame.telemetry and frame.telemetry.frame_counter for frame in frames]
    assert counters == [3 * n if telemetry else None for n in range(count)]


@pytest.mark.parametrize("telemetry", [None, "footer"])
def test_a_capture_may_start_inside_a_packet(random, telemetry):
    frames = parse(b"".join(stream(4, random, True, telemetry))[164 * 30 + 77 :], random)
    assert [frame.pixels[0, 0] for frame in frames] == [29_001, 29_002, 29_003]


def test_a_slipped_byte_costs_one_frame(random):
    raw = b"".join(stream(5, random, True, "footer"))
    at = len(raw) * 2 // 5 + 164 * 100
    assert [frame.pixels[0, 0] - 29_000 for frame in parse(raw[:at] + raw[at + 1 :], random)] == [0, 1, 3, 4]


def test_fuzzed_streams_give_no_crash_and_no_torn_frame():
    _, frames, torn = fuzz(int(os.environ.get("LIDWATCH_FUZZ_PACKETS", "300000")), seed=0)
    assert torn == 0
    assert frames > 300


@pytest.mark.parametrize(("telemetry", "step"), [("footer", 0.115), (None, 12 / 106)])
def test_a_capture_is_timed_by_uptime_across_its_wrap_or_else_by_counting(tmp_path, random, telemetry, step):
    path = capture(tmp_path, stream(6, random, True, telemetry, first_uptime_ms=2**32 - 300))
    assert [frame.t for frame in read_recording(path)] == pytest.approx(np.arange(6) * step)


def test_frames_frozen_by_a_calibration_are_left_out_of_a_capture(tmp_path, random):
    statuses = [0x30, 0x10, 0x20, 0x20, 0x30]
    packets = [
        one
        for n, status in enumerate(statuses)
        for one in frame_packets(picture(n, True), random, telemetry_words(100 * n, n, status))
    ]
    assert [frame.t for frame in read_recording(capture(tmp_path, packets))] == pytest.approx([0, 0.1, 0.4])


@pytest.mark.parametrize("byte", [b"\0", b"\xff", b"ab"])
def test_a_capture_without_a_frame_says_so(tmp_path, byte):
    with pytest.raises(InputError, match="no whole Lepton frame"):
        list(read_recording(capture(tmp_path, [byte * 200_000])))


def test_a_capture_of_the_emulators_bus_reads_back(tmp_path):
    frames = list(read_recording(capture(tmp_path, [capture_bus(Rig().emulator, LeptonSettings(), 2)])))
    assert len(frames) >= 16
    assert all(is_whole(frame.pixels) for frame in frames)


def test_replay_finds_the_eyes_in_a_capture(tmp_path, random):
    packets = [one for n in range(3) for one in frame_packets(drawn(seed=n), random)]
    lines = json_lines(lidwatch("replay", "--json", capture(tmp_path, packets)))
    assert [near([complex(*eye) for eye in line["eyes"]], EYES, 2) for line in lines] == [True] * 3


@pytest.mark.parametrize(
    ("name", "uptime_ms", "counter", "agc", "celsius"),
    [
        ("agc_off", 6_829_926, 59_884, False, 32.98),
        ("agc_on", 6_786_699, 59_505, True, 33.16),
        ("fox", 56_767, 499, False, 21.13),
    ],
)
def test_real_telemetry(corpus, name, uptime_ms, counter, agc, celsius):
    expected = Telemetry(uptime_ms, counter, False, agc, False, False, pytest.approx(celsius), False)
    assert Telemetry.parse(real_frame(corpus, name)[1]) == expected


@pytest.mark.parametrize("name", ["agc_off", "agc_on", "fox"])
@pytest.mark.parametrize("header", [True, False])
def test_real_telemetry_is_told_from_real_pixels(corpus, random, name, header):
    pixels, words = real_frame(corpus, name)
    [frame] = parse(b"".join(frame_packets(pixels, random, np.resize(words, 320), header)), random)
    assert np.array_equal(frame.pixels, pixels)
    assert frame.telemetry == Telemetry.parse(words)
