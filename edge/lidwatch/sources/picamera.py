"""A Raspberry Pi camera, through picamera2."""

import contextlib
import threading
import time
from typing import Any

from lidwatch.config import PicameraSettings
from lidwatch.errors import SensorError
from lidwatch.sources.frame import Frame

WIDTH = 640
FULL_VIEW = 0.95  # a mode that sees this share of the widest one's area is as good as uncropped
TIMEOUT_S = 2.0
LONGEST_EXPOSURE_US = 66_000  # in the dark the rate may fall to 15 a second, and no further
MANUAL_FOCUS = 0


class PiCamera:
    def __init__(self, settings: PicameraSettings) -> None:
        try:
            from picamera2 import Picamera2
        except (ImportError, ValueError) as error:  # ValueError: it was built for another numpy
            raise SensorError(
                "absent",
                f"picamera2 does not load ({error}); install python3-picamera2 with apt, "
                "and make the environment with --system-site-packages",
            ) from error
        # libcamera lists webcams too, which have no grey plane to give.
        cameras = [camera for camera in Picamera2.global_camera_info() if "/usb" not in camera["Id"]]
        if not cameras:
            raise SensorError("absent", "no Pi camera; check its ribbon cable at both ends")
        model = cameras[0]["Model"]
        self.name = f"a Pi camera ({model})"
        try:
            # A Module 3 names itself as NoIR; older modules cannot tell.
            tuning = (
                Picamera2.load_tuning_file(f"{model}_noir.json")
                if settings.noir and "noir" not in model
                else None
            )
            self._camera = Picamera2(cameras[0]["Num"], tuning=tuning)
        except (RuntimeError, IndexError) as error:
            raise SensorError(
                "busy", f"the Pi camera does not open ({error}); is another program using it?"
            ) from error
        try:
            self._start(settings)
        except BaseException:
            self.close()
            raise

    def _start(self, settings: PicameraSettings) -> None:
        camera = self._camera
        mode = _smallest_full_view(camera.sensor_modes)
        self._height = round(WIDTH * mode["size"][1] / mode["size"][0] / 2) * 2
        shortest = round(1e6 / min(settings.fps, mode["fps"]))
        controls: dict[str, Any] = {"FrameDurationLimits": (shortest, max(shortest, LONGEST_EXPOSURE_US))}
        if "AfMode" in camera.camera_controls:  # continuous focus would hunt while the driver's eyes shut
            controls |= {"AfMode": MANUAL_FOCUS, "LensPosition": 1 / settings.focus_m}
        camera.configure(
            camera.create_video_configuration(
                main={"format": "YUV420", "size": (WIDTH, self._height)},
                sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
                controls=controls,
                buffer_count=4,
                queue=False,
            )
        )
        camera.start()

    def read(self) -> Frame:
        try:
            with self._camera.captured_request(wait=TIMEOUT_S) as request:
                planes, taken_ns = request.make_array("main"), request.get_metadata()["SensorTimestamp"]
        except TimeoutError as error:
            raise SensorError(
                "no_frames", "the Pi camera gives no frames; check its ribbon cable and the power"
            ) from error
        age_s = time.clock_gettime(time.CLOCK_BOOTTIME) - taken_ns / 1e9
        return Frame(
            planes[: self._height, :WIDTH], time.monotonic() - min(max(age_s, 0), TIMEOUT_S), "camera"
        )

    def close(self) -> None:
        """A stuck driver can hang `stop()` for good, so it is left behind on a thread."""
        stopping = threading.Thread(target=self._stop, name="camera-stop", daemon=True)
        stopping.start()
        stopping.join(TIMEOUT_S)

    def _stop(self) -> None:
        for step in (self._camera.cancel_all_and_flush, self._camera.stop, self._camera.close):
            with contextlib.suppress(Exception):  # the later steps free the camera for the next try
                step()


def _smallest_full_view(modes: list[dict[str, Any]]) -> dict[str, Any]:
    """Left to itself, picamera2 answers a small picture with a mode that crops the view."""

    def view(mode: dict[str, Any]) -> int:
        return int(mode["crop_limits"][2] * mode["crop_limits"][3])

    widest = max(map(view, modes))
    return min((mode for mode in modes if view(mode) >= FULL_VIEW * widest), key=lambda mode: mode["size"][0])
