"""Stand-ins for picamera2 and for OpenCV's V4L2 capture, written from their documented behaviour."""

import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import cv2
import numpy as np

from helpers import drawn
from vospi_streams import telemetry_words

FRAME_S = 0.01
MODES = {
    "imx708": [
        ((1536, 864), (3072, 1728), 120),
        ((2304, 1296), (4608, 2592), 56),
        ((4608, 2592), (4608, 2592), 14),
    ],
    "imx219": [
        ((640, 480), (1280, 960), 206),
        ((1640, 1232), (3280, 2464), 41),
        ((1920, 1080), (1920, 1080), 47),
    ],
}


def fake_picamera2(model="imx708"):
    """The module, with `world` holding what a test can break."""
    world = SimpleNamespace(
        attached=True,
        open_error=None,
        stalled=False,
        frozen=False,
        age_s=0.0,
        count=0,
        opened=[],
        may_stop=threading.Event(),
    )
    world.may_stop.set()

    class Picamera2:
        def __init__(self, camera_num=0, tuning=None):
            if world.open_error:
                raise world.open_error
            self.tuning, self.calls = tuning, []
            self.camera_controls = {"FrameDurationLimits": ()} | (
                {"AfMode": (), "LensPosition": ()} if "708" in model else {}
            )
            self.sensor_modes = [
                {"size": size, "crop_limits": (0, 0, *view), "fps": fps, "bit_depth": 10}
                for size, view, fps in MODES[model[:6]]
            ]
            world.opened.append(self)

        @staticmethod
        def global_camera_info():
            webcam = {"Model": "C270", "Id": "/base/scb/pcie/usb@0,0-1.1:1.0-046d:0825", "Num": 1}
            return [{"Model": model, "Id": f"/base/soc/i2c@1/{model}@1a", "Num": 0}] * world.attached + [
                webcam
            ]

        @staticmethod
        def load_tuning_file(name):
            return {"file": name}

        def create_video_configuration(self, **wanted):
            return wanted

        def configure(self, configuration):
            if unknown := configuration["controls"].keys() - self.camera_controls.keys():
                raise RuntimeError(f"Control {unknown} is not advertised by libcamera")
            self.configuration = configuration

        def start(self):
            self.calls.append("start")

        @contextmanager
        def captured_request(self, wait=None):
            assert wait, "without a time limit a capture can block for ever"
            time.sleep(FRAME_S)
            if world.stalled:
                raise TimeoutError
            width, height = self.configuration["main"]["size"]
            assert self.configuration["main"]["format"] == "YUV420"
            world.count += not world.frozen
            planes = np.full(
                (height * 3 // 2, width + 64), 255, np.uint8
            )  # padded rows, then the colour planes
            planes[:height, :width] = (np.arange(width) + world.count) % 200
            taken = round((time.clock_gettime(time.CLOCK_BOOTTIME) - world.age_s) * 1e9)
            yield SimpleNamespace(
                make_array=lambda stream: planes, get_metadata=lambda: {"SensorTimestamp": taken}
            )

        def cancel_all_and_flush(self):
            self.calls.append("cancel")

        def stop(self):
            self.calls.append("stop")
            world.may_stop.wait()

        def close(self):
            self.calls.append("close")

    return SimpleNamespace(Picamera2=Picamera2, world=world)


class FakeUsb:
    """A /dev/v4l/by-id folder, and the devices behind it."""

    THERMAL, WEBCAM = "usb-GroupGets_PureThermal__fw:v1.3.0__8001-video-index0", "usb-046d_C270-video-index0"

    def __init__(self, folder):
        self.by_id = folder / "by-id"
        self.by_id.mkdir()
        self.sizes = [(120, 160), (122, 160)]
        self.y16 = True
        self.status = 0x30
        self.may_read = threading.Event()
        self.may_read.set()
        self._count = 0

    def plug(self, name, number=0):
        (node := self.by_id.parent / f"video{number}").touch()
        (self.by_id / name).symlink_to(node)

    def unplug(self, name):
        (self.by_id / name).resolve().unlink()
        (self.by_id / name).unlink()

    def capture(self, where, backend=None):
        assert backend == cv2.CAP_V4L2
        node, asked = (self.by_id / where).resolve(), {}

        def read():
            time.sleep(FRAME_S)
            self.may_read.wait()
            return (True, self._frame(where, asked)) if node.exists() else (False, None)

        return SimpleNamespace(isOpened=node.exists, set=asked.__setitem__, read=read, release=lambda: None)

    def _frame(self, where, asked):
        self._count += 1
        if where.endswith(self.WEBCAM):
            return np.random.default_rng(self._count).integers(0, 255, (48, 64, 3), np.uint8)
        rows, columns = min(
            self.sizes, key=lambda size: abs(size[0] - asked.get(cv2.CAP_PROP_FRAME_HEIGHT, 120))
        )
        raw = (
            asked.get(cv2.CAP_PROP_FOURCC) == int.from_bytes(b"Y16 ", "little")
            and asked.get(cv2.CAP_PROP_CONVERT_RGB) == 0
        )
        if not (raw and self.y16):
            return np.zeros((rows, columns, 3), np.uint8)
        pixels = cv2.resize(drawn(seed=self._count), (columns, columns * 3 // 4))
        footer = telemetry_words(115 * self._count, self._count, self.status)[
            : (rows - len(pixels)) * columns
        ]
        return np.vstack([pixels, footer.reshape(-1, columns)])
