"""USB and Pi cameras, through the thread and the retries that `run` uses."""

import logging
import sys
import threading
import time
from contextlib import closing, contextmanager

import cv2
import pytest

from fake_cameras import FakeUsb, fake_picamera2
from helpers import EYES, eventually, near
from lepton_rig import Rig
from lidwatch.config import Config, FaultSettings, PicameraSettings, SourceSettings
from lidwatch.errors import SensorError
from lidwatch.monitor import reports
from lidwatch.outputs.notices import Notices
from lidwatch.sources import newest, picamera, supervisor, usb
from lidwatch.sources.attached import open_first, openers
from lidwatch.sources.frame import Frame
from lidwatch.sources.newest import Newest
from lidwatch.sources.picamera import PiCamera
from lidwatch.sources.supervisor import supervise
from lidwatch.sources.usb import PureThermal


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = FakeUsb(tmp_path)
    monkeypatch.setattr(usb, "BY_ID", hub.by_id)
    monkeypatch.setattr(cv2, "VideoCapture", hub.capture)
    return hub


@pytest.fixture
def camera(monkeypatch):
    def attach(model="imx708"):
        module = fake_picamera2(model)
        monkeypatch.setitem(sys.modules, "picamera2", module)
        return module.world

    return attach


@pytest.fixture
def mishap(monkeypatch, bundle, caplog):
    """Runs the loop through a fault and out of it, with short waits. Returns the cause and the log line."""
    for module, name, seconds in (
        (supervisor, "RETRY_S", 0.05),
        (supervisor, "LONGEST_FREEZE_S", 0.2),
        (newest, "STALLED_S", 0.7),
        (picamera, "TIMEOUT_S", 0.1),
        (usb, "LONGEST_FREEZE_S", 0.2),
    ):
        monkeypatch.setattr(module, name, seconds)

    def live_through(source, begin, end):
        config = Config(SourceSettings(source), fault=FaultSettings(after_s=1.2))
        candidates, notices = openers(config), Notices()
        with (
            Newest(supervise(lambda: open_first(candidates), time)) as frames,
            caplog.at_level(logging.ERROR),
        ):
            watching, seen = reports(frames, config, bundle), []

            def step():
                seen.append(next(watching))
                notices(seen[-1])
                return seen[-1]

            eventually(lambda: step().frame)
            begin()
            eventually(lambda: step().status.sound == "fault")
            cause = seen[-1].status.cause
            end()
            eventually(lambda: step().status.alert == "none")
        [line] = caplog.messages
        return cause, line

    return live_through


@pytest.mark.parametrize(
    ("sizes", "shape"),
    [([(120, 160), (122, 160)], (120, 160)), ([(120, 160)], (120, 160)), ([(60, 80), (63, 80)], (60, 80))],
    ids=["telemetry", "none", "a 3.x taken for a 2.x"],
)
def test_purethermal_gives_raw_frames_without_their_telemetry_rows(hub, bundle, sizes, shape, caplog):
    hub.sizes = sizes
    hub.plug(hub.THERMAL)
    with closing(PureThermal()) as board:
        [report] = reports([board.read()], Config(), bundle)
    Notices()(report)
    assert report.frame.pixels.shape == shape
    assert near(report.observation.eyes, [eye * shape[1] / 160 for eye in EYES], 2)
    assert ("cannot be judged" in caplog.text) == (report.status.state == "unknown") == (shape == (60, 80))


@pytest.mark.parametrize(("source", "name"), [("purethermal", FakeUsb.THERMAL), ("webcam", FakeUsb.WEBCAM)])
def test_a_usb_camera_may_be_unplugged_and_come_back_under_a_new_number(hub, mishap, source, name):
    hub.plug(name)
    cause, line = mishap(source, lambda: hub.unplug(name), lambda: hub.plug(name, 4))
    assert (cause, "check its cable" in line) == ("unplugged", True)


@pytest.mark.parametrize(
    ("what", "broken", "cause", "advice"),
    [
        ("y16", False, "wrong_format", "not raw Y16"),
        ("status", 1 << 20, "overheated", "shade"),
        ("status", 0x20, "frozen", "no new frames"),
    ],
)
def test_purethermal_faults_are_named_and_end(hub, mishap, what, broken, cause, advice):
    hub.plug(hub.THERMAL)
    sound = getattr(hub, what)
    found, line = mishap("purethermal", lambda: setattr(hub, what, broken), lambda: setattr(hub, what, sound))
    assert (found, advice in line) == (cause, True)


def test_a_read_that_blocks_does_not_block_the_fault(hub, mishap):
    hub.plug(hub.THERMAL)
    assert mishap("purethermal", hub.may_read.clear, hub.may_read.set)[0] == "no_frames"


@pytest.mark.parametrize(
    ("model", "mode", "shape"), [("imx708", (2304, 1296), (360, 640)), ("imx219", (1640, 1232), (480, 640))]
)
def test_the_pi_camera_gives_the_grey_plane_of_its_whole_view(camera, model, mode, shape):
    world = camera(model)
    with closing(PiCamera(PicameraSettings())) as device:
        pixels = device.read().pixels
    [opened] = world.opened
    assert (pixels.shape, pixels.max()) == (shape, 199)
    assert opened.configuration["sensor"]["output_size"] == mode
    assert opened.calls == ["start", "cancel", "stop", "close"]


def test_focus_is_fixed_where_the_module_has_any(camera):
    world = camera("imx708")
    PiCamera(PicameraSettings(focus_m=0.5)).close()
    controls = world.opened[0].configuration["controls"]
    assert controls == {"AfMode": 0, "LensPosition": 2, "FrameDurationLimits": (33333, 66000)}


@pytest.mark.parametrize(
    ("model", "tuning"), [("imx219", {"file": "imx219_noir.json"}), ("imx708_noir", None)]
)
def test_a_noir_module_gets_its_tuning_unless_it_names_itself(camera, model, tuning):
    world = camera(model)
    PiCamera(PicameraSettings(noir=True)).close()
    assert world.opened[0].tuning == tuning


def test_a_frame_is_timed_by_its_exposure(camera):
    camera().age_s = 1.5
    with closing(PiCamera(PicameraSettings())) as device:
        assert device.read().t <= time.monotonic() - 1.5


@pytest.mark.parametrize(
    ("what", "value", "advice"),
    [
        ("attached", False, "ribbon"),
        ("open_error", IndexError(), "does not open"),
        ("open_error", RuntimeError(), "does not open"),
    ],
)
def test_a_pi_camera_that_does_not_open_says_why(camera, what, value, advice):
    setattr(camera(), what, value)
    with pytest.raises(SensorError, match=advice):
        PiCamera(PicameraSettings())


@pytest.mark.parametrize(("what", "cause"), [("stalled", "no_frames"), ("frozen", "frozen")])
@pytest.mark.parametrize("stop_hangs", [False, True])
def test_pi_camera_faults_are_named_and_end(camera, mishap, what, cause, stop_hangs):
    world = camera()
    if stop_hangs:
        world.may_stop.clear()
    assert (
        mishap("picamera", lambda: setattr(world, what, True), lambda: setattr(world, what, False))[0]
        == cause
    )
    world.may_stop.set()


def test_a_surprise_from_a_library_is_a_fault_and_not_the_end(camera, mishap):
    world = camera()

    def fail():
        world.age_s = None

    cause, line = mishap("picamera", fail, lambda: setattr(world, "age_s", 0))
    assert (cause, "TypeError" in line) == ("driver_error", True)


def test_with_no_source_set_a_camera_is_preferred_to_a_thermal_sensor(hub, camera):
    def attached():
        with closing(open_first(openers(Config(), Rig().emulator) | {"lepton": Rig().lepton.open})) as device:
            return device.name

    names = [attached()]
    for attach in (lambda: hub.plug(hub.THERMAL), lambda: hub.plug(hub.WEBCAM, 2), camera):
        attach()
        names.append(attached())
    assert names == ["a Lepton 3.5", "a PureThermal board", "a webcam", "a Pi camera (imx708)"]


@contextmanager
def counting_source():
    made, go_on = [], threading.Semaphore(0)

    def frames():
        while go_on.acquire(timeout=0.5):
            yield Frame(None, len(made), "camera")
            made.append(True)

    with Newest(frames()) as source:
        yield iter(source), made, go_on


def test_a_slow_loop_gets_the_newest_frame():
    with counting_source() as (frames, made, go_on):
        go_on.release(5)
        eventually(lambda: len(made) == 5)
        assert next(frames).t == 4
