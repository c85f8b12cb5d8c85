"""Video files, timed by their own timestamps."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from lidwatch.errors import InputError
from lidwatch.sources.frame import Frame, Sensor
from lidwatch.sources.pixels import as_frame, guess_sensor

# A container's frame count and rate are estimates, so a short tail is no sign of damage.
MISSING_TAIL_S = 1.0


def read_video(path: Path, sensor: Sensor | None) -> Iterator[Frame]:
    # An absolute path keeps FFmpeg from reading a name with a colon as a protocol.
    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    try:
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        grabbed, pixels = capture.read()
        if not grabbed:
            raise InputError(f"{path}: not a video, or a damaged one")
        sensor = sensor or guess_sensor(pixels, path)
        period = 1 / max(capture.get(cv2.CAP_PROP_FPS), 1.0)
        start = capture.get(cv2.CAP_PROP_POS_MSEC)
        t = -period
        while grabbed:
            stamp = (capture.get(cv2.CAP_PROP_POS_MSEC) - start) / 1000
            # Raw streams, and the last frames that a decoder flushes, carry no timestamp.
            t = stamp if stamp > t else t + period
            yield as_frame(pixels, t, sensor, path)
            grabbed, pixels = capture.read()
        promised = capture.get(cv2.CAP_PROP_FRAME_COUNT) * period
        if promised - t > MISSING_TAIL_S + 0.1 * promised:
            raise InputError(f"{path}: cut short or damaged at {t:.1f} s of {promised:.1f} s")
    finally:
        capture.release()
