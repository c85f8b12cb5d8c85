import errno
import logging
import os
import struct
from contextlib import closing
from itertools import islice, pairwise

import numpy as np
import pytest

from helpers import EYES, drawn, drawn_clip, near, runs
from lepton_rig import RAMP, Rig, is_whole, numbered
from lidwatch.config import Config, LeptonSettings
from lidwatch.emulators import lepton as bus
from lidwatch.emulators.lepton import EmulatedLepton, clip_scene
from lidwatch.emulators.lepton_state import AGC, TELEMETRY, TLINEAR_FINE, Fault, LeptonState
from lidwatch.errors import SensorError
from lidwatch.monitor import reports
from lidwatch.outputs.notices import Notices
from lidwatch.sources.attached import _reset_line
from lidwatch.sources.frame import Frame
from lidwatch.sources.lepton.assembly import FrameAssembler
from lidwatch.sources.lepton.driver import Lepton
from lidwatch.sources.system import Linux


def times(items):
    return [item.t for item in items if isinstance(item, Frame)]


def longest_wait(items):
    return max(after - before for before, after in pairwise(times(items)))


def watched(frames, bundle, caplog):
    notices, seen = Notices(), []
    with caplog.at_level(logging.WARNING):
        for report in reports(frames, Config(), bundle):
            notices(report)
            seen.append(report)
    return seen


@pytest.mark.parametrize("bufsiz", [65536, 4096])
def test_a_lepton_3_5_gives_every_frame_whole(bufsiz):
    rig = Rig(bufsiz=bufsiz)
    frames = list(rig.frames(5))
    assert all(is_whole(frame.pixels) for frame in frames)
    assert set(np.diff([int(frame.pixels[0, 0]) for frame in frames])) == {12}
    assert len(frames) >= 40
    assert rig.lepton.name == "a Lepton 3.5"


def test_a_lepton_2_gives_each_frame_once():
    frames = list(Rig(model="2.5").frames(5))
    assert {frame.pixels.shape for frame in frames} == {(60, 80)}
    assert np.diff(times(frames)).mean() == pytest.approx(3 / 26, abs=0.003)


def test_a_lepton_3_0_has_no_radiometry_and_its_counts_show_the_eyes(bundle):
    frames = list(Rig(clip_scene(drawn_clip(1)), model="3.0").frames(2))
    assert frames[0].pixels.max() < 2**14
    assert all(near(report.observation.eyes, EYES, 2) for report in reports(frames, Config(), bundle))


def test_an_unknown_part_number_is_named_and_still_read():
    rig = Rig(part_number="500-9999-01")
    assert all(is_whole(frame.pixels) for frame in rig.frames(1))
    assert "unknown part number '500-9999-01'" in rig.lepton.name


def test_settings_left_by_another_program_are_put_right_even_if_a_set_is_ignored():
    rig = Rig(faults={Fault.IGNORES_ONE_SET})
    rig.state.settings |= {0x4828: 3, AGC: 1, TLINEAR_FINE: 0}
    assert is_whole(next(rig.frames(2)).pixels)
    assert [rig.state.settings[key] for key in (0x4828, AGC, TLINEAR_FINE, TELEMETRY)] == [7, 0, 1, 1]


def test_tenths_of_a_kelvin_become_centikelvin():
    rig = Rig(lambda t: numbered(t) // 10 * 10)
    frames = list(rig.frames(3, {1: lambda: rig.state.settings.update({TLINEAR_FINE: 0})}))
    assert abs(int(frames[-1].pixels[0, 0]) - RAMP[0, 0]) < 400


def test_agc_that_comes_on_by_itself_is_turned_off_again():
    rig = Rig()
    frames = [
        item
        for item in rig.frames(4, {1: lambda: rig.state.settings.update({AGC: 1})})
        if isinstance(item, Frame)
    ]
    assert all(is_whole(frame.pixels) for frame in frames)
    assert frames[-1].t > 3.8


def test_a_lepton_that_is_still_booting_is_waited_for():
    rig = Rig()
    rig.state.reboot()
    assert isinstance(next(rig.frames(3)), Frame)


def test_the_frame_counter_may_wrap():
    assert longest_wait(Rig(first_frame_counter=2**32 - 30, first_uptime_ms=2**32 - 2000).frames(4)) < 0.15


@pytest.mark.parametrize("model", ["3.5", "2.5"])
@pytest.mark.parametrize(
    "fault", [Fault.BAD_CRC, Fault.MISSING_PACKET, Fault.MISSING_SEGMENT, Fault.BYTE_SLIP]
)
def test_a_glitch_costs_a_few_frames_and_tears_none(fault, model):
    rig = Rig(model=model)
    frames = list(rig.frames(6, {2: lambda: rig.state.faults.update({fault, Fault.START_MID_SEGMENT})}))
    assert fault not in rig.state.faults
    assert longest_wait(frames) < 1.3
    assert frames[-1].t > 5.8
    assert rig.state.restarts == []
    if model == "3.5":
        assert all(is_whole(frame.pixels) for frame in frames)


def test_a_late_read_loses_sync_and_the_driver_regains_it():
    rig = Rig()
    frames = list(rig.frames(5, {2: lambda: rig.emulator.sleep(0.02)}))
    assert rig.emulator.vospi.late_reads == 1
    assert 0.2 < longest_wait(frames) < 0.7
    assert all(is_whole(frame.pixels) for frame in frames)


@pytest.mark.parametrize(("idle_s", "recovers"), [(0.18, False), (0.19, True)])
def test_the_emulator_regains_sync_only_after_185_ms(idle_s, recovers):
    emulator = Rig().emulator
    spi = emulator.open(bus.SPI, os.O_RDWR)
    emulator.ioctl(spi, bus.WR_MODE, b"\3")
    emulator.ioctl(spi, bus.WR_MAX_SPEED_HZ, struct.pack("=I", 20_000_000))
    for pause in (0.02, idle_s):
        emulator.read(spi, 164 * 300)
        emulator.sleep(pause)
    assert bool(FrameAssembler().feed(b"".join(emulator.read(spi, 164 * 300) for _ in range(30)))) == recovers


def test_the_emulator_refuses_a_read_beyond_its_buffer():
    emulator = Rig(bufsiz=4096).emulator
    with pytest.raises(OSError, match=os.strerror(errno.EMSGSIZE)):
        emulator.read(emulator.open(bus.SPI, os.O_RDWR), 164 * 25)


@pytest.mark.parametrize(
    ("faults", "cause", "advice"),
    [
        ([Fault.UNPLUGGED], "unplugged", "MISO"),
        ([Fault.MISO_LOW], "unplugged", "MISO"),
        ([Fault.MISO_HIGH], "unplugged", "MISO"),
        ([Fault.NOISY_WIRES], "rubbish", "wires"),
        ([Fault.OVERHEATED], "overheated", "85 C"),
        ([Fault.WEDGED, Fault.BUSY_FOR_EVER], "rubbish", "wires"),
        ([Fault.FROZEN, Fault.IGNORES_SETS], "frozen", "no new frames"),
    ],
    ids=str,
)
def test_a_lasting_fault_is_announced_once_within_10_s_and_ends_by_itself(
    faults, cause, advice, bundle, caplog
):
    rig = Rig(clip_scene(drawn_clip(1)), with_gaps=True)
    events = {
        2: lambda: rig.state.faults.update(faults),
        25: lambda: rig.state.faults.difference_update(faults),
    }
    seen = watched(rig.frames(40, events), bundle, caplog)
    began = next(report for report in seen if report.status.alert == "fault")
    assert runs(report.status.alert for report in seen) == ["none", "fault", "none"]
    assert (began.t < 12, began.status.cause, began.status.sound) == (True, cause, "fault")
    assert [advice in message for message in caplog.messages] == [True]
    assert seen[-1].status.state == "open"


@pytest.mark.parametrize(
    ("fault", "cause", "advice"),
    [
        (Fault.UNPLUGGED, "absent", "no Lepton answers"),
        (Fault.BUSY_FOR_EVER, "busy", "stays busy"),
        (Fault.REFUSES_COMMANDS, "setup", "error -3"),
        (Fault.IGNORES_SETS, "setup", "ignores its telemetry"),
    ],
)
def test_a_lepton_that_cannot_be_set_up_is_a_fault_until_it_can(fault, cause, advice, bundle, caplog):
    rig = Rig(clip_scene(drawn_clip(1)), with_gaps=True, faults={fault})
    seen = watched(rig.frames(30, {15: rig.state.faults.clear}), bundle, caplog)
    assert runs(report.status.cause for report in seen) == [None, cause, None]
    assert [advice in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("fault", [Fault.WEDGED, Fault.FROZEN])
def test_what_a_resync_cannot_cure_a_reboot_does(fault):
    rig = Rig(reset_line=True)
    frames = list(rig.frames(12, {2: lambda: rig.state.faults.add(fault)}))
    assert rig.state.restarts == ["command"]
    assert longest_wait(frames) < 6.5
    assert frames[-1].t > 11.8


def test_what_a_reboot_cannot_cure_the_reset_line_does():
    rig = Rig(reset_line=True)
    frames = list(rig.frames(15, {2: lambda: rig.state.faults.update({Fault.WEDGED, Fault.BUSY_FOR_EVER})}))
    assert rig.state.restarts == ["reset line"]
    assert is_whole(frames[-1].pixels)


def test_the_reset_line_is_pulled_low_and_let_go(pins):
    pin = pins.pin(22)
    pin.drive_high()
    pin.clear_states()
    _reset_line(22)()
    assert [bool(change.state) for change in pin.states] == [True, False]
    assert pin.function == "input"


def test_settings_are_applied_again_after_a_brown_out():
    rig = Rig()
    frames = list(rig.frames(14, {2: rig.state.reboot}))
    assert rig.state.settings[TELEMETRY] == 1
    assert longest_wait(frames) < 6.5
    assert is_whole(frames[-1].pixels)


@pytest.mark.parametrize("calibration", ["frozen", "silent"])
@pytest.mark.parametrize("seconds", [0.9, 3])
def test_a_blink_before_a_calibration_is_no_microsleep(calibration, seconds, bundle, caplog):
    def scene(t):
        if 3.2 < t < 3.35:
            rig.state.calibrate(seconds)
        return drawn(shut=3 < t < 3.35, seed=round(t * 106))

    rig = Rig(scene, with_gaps=True, calibration=calibration)
    seen = watched(rig.frames(12), bundle, caplog)
    assert runs(report.status.state for report in seen if report.t > 1) == [
        "open",
        "closed",
        "unknown",
        "open",
    ]
    assert longest_wait(report.frame for report in seen) > seconds - 0.15
    assert {report.status.alert for report in seen} == {"none"}
    assert rig.state.restarts == caplog.messages == []


def test_a_locked_shutter_is_logged_once_and_watching_goes_on(caplog):
    assert longest_wait(Rig(faults={Fault.SHUTTER_LOCKOUT}).frames(3)) < 0.15
    assert sum("cannot calibrate" in message for message in caplog.messages) == 1


@pytest.mark.parametrize(
    ("node", "code", "advice"),
    [
        (bus.SPI, errno.ENOENT, "dtparam=spi=on"),
        (bus.I2C, errno.ENOENT, "dtparam=i2c_arm=on"),
        (bus.SPI, errno.EACCES, "spi group"),
        (bus.I2C, errno.EACCES, "i2c group"),
    ],
)
def test_a_bus_that_does_not_open_names_its_fix(node, code, advice):
    rig = Rig()
    rig.emulator.nodes[node] = code
    with pytest.raises(SensorError, match=advice):
        rig.lepton.open()
    assert rig.emulator.open_files == {}


def test_the_reader_thread_gives_whole_frames_in_real_time_and_lets_go_of_the_bus():
    emulator = EmulatedLepton(
        LeptonState(Linux(), model="2.5"), lambda t: np.full((120, 160), 29_000 + t * 100 % 999, np.uint16)
    )
    with closing(Lepton(emulator, LeptonSettings()).open()) as lepton:
        frames = list(islice(iter(lepton.read, None), 5))
    assert [np.ptp(frame.pixels) for frame in frames] == [0] * 5
    assert emulator.open_files == {}
