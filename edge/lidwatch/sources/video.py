"""Video files, timed by their own timestamps."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from lidwatch.arrays import Array
from lidwatch.errors import InputError
from lidwatch.library_noise import overhear
from lidwatch.sources.files import Expect, blaming, expect_nothing, first_bytes, name_for_opencv
from lidwatch.sources.frame import Frame, Sensor
from lidwatch.sources.images import JPEG
from lidwatch.sources.pixels import Framer, check_size, rate_of

BARE_STREAMS = (b"\0\0\0\1", JPEG)  # H.264 or H.265, as from rpicam-vid, and MJPEG
TEXT_AS_VIDEO = cv2.VideoWriter.fourcc(*"ansi")  # FFmpeg would play a .txt
MOST_BAD_PACKETS = 10_000  # in a row
AVI_SLACK_S = 0.3
# Only FFmpeg's complaints tell these. A stated length does not: it also covers sound, and trimmed frames.
CUT_SHORT = re.compile(r"partial file|ended prematurely")
NO_INDEX = "moov atom not found"
INTERLACED = "Cannot convert interlaced"  # OpenCV then passes on a buffer that it never filled


@contextmanager
def open_video(path: Path) -> Iterator[tuple[cv2.VideoCapture, str]]:
    """Also gives FFmpeg's complaints. Its own threads would make them while nobody listens."""
    with name_for_opencv(path) as name:
        capture, heard = overhear(lambda: cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]))
    try:
        yield capture, heard
    finally:
        overhear(capture.release)


def has_second_frame(path: Path) -> bool:
    with open_video(path) as (capture, _):
        return overhear(lambda: capture.grab() and capture.grab())[0]


def read_video(
    path: Path, sensor: Sensor | None, fps: float | None = None, expect: Expect = expect_nothing
) -> Iterator[Frame]:
    """`fps` is for a bare stream, which has no timestamps."""
    with blaming(path):
        head = first_bytes(path)
    with open_video(path) as (capture, heard):
        if NO_INDEX in heard and head[4:8] == b"ftyp":
            raise InputError(f"{path}: cut short before its index, without which no frame can be read")
        if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == TEXT_AS_VIDEO:
            raise InputError(f"{path}: not a video, or a damaged one")
        if width := int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)):
            check_size(width, int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)), path)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        count, period = capture.get(cv2.CAP_PROP_FRAME_COUNT), 1 / max(capture.get(cv2.CAP_PROP_FPS), 1.0)
        if count > 0:
            expect(int(count))
        bare = head.startswith(BARE_STREAMS) and count <= 0
        framer, decoder = Framer(path, sensor), _Decoder(capture, path, heard)
        start, t, damaged_at = None, 0.0, None
        for pixels in decoder:
            stamp = 0.0 if bare else capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if decoder.lost_frames and damaged_at is None:
                damaged_at = t
            if start is None:
                start = stamp
                if bare:
                    period = 1 / (fps or rate_of(framer(pixels, t), path, "a bare stream has no timestamps"))
            else:  # the last frames that a decoder flushes may carry no timestamp either
                t = stamp - start if stamp - start > t else t + period
            yield framer(pixels, t)
    if start is None:
        raise InputError(f"{path}: no frame can be read; it is damaged, or this OpenCV lacks its codec")
    if decoder.cut_short or (head[8:12] == b"AVI " and (count - 1) * period - t > AVI_SLACK_S):
        raise InputError(f"{path}: cut short at {t:.1f} s")
    if decoder.lost_frames:
        raise InputError(
            f"{path}: damaged; frames are missing after {t if damaged_at is None else damaged_at:.1f} s"
        )


class _Decoder:
    """OpenCV answers a bad packet as it does the end. This reads on past it."""

    def __init__(self, capture: cv2.VideoCapture, path: Path, heard: str) -> None:
        self._capture, self._path = capture, path
        self.cut_short, self.lost_frames = bool(CUT_SHORT.search(heard)), False

    def __iter__(self) -> Iterator[Array]:
        failures = 0
        while failures < MOST_BAD_PACKETS:
            (grabbed, pixels), heard = overhear(self._capture.read)
            if INTERLACED in heard:
                raise InputError(
                    f"{self._path}: interlaced, which this OpenCV cannot read; deinterlace it first"
                )
            self.cut_short |= bool(CUT_SHORT.search(heard))
            if grabbed:
                failures = 0
                yield pixels
            elif heard:
                failures, self.lost_frames = failures + 1, True
            else:
                return
