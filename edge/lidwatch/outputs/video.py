"""Draws reports into a video file, one frame for each."""

import shutil
from functools import partial
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.driver.status import SLEEP_ALERTS
from lidwatch.errors import InputError, LidwatchError
from lidwatch.library_noise import overhear
from lidwatch.monitor import Report
from lidwatch.outputs.lines import describe_alert, describe_perclos
from lidwatch.outputs.picture import marked_picture
from lidwatch.sources.files import blaming, name_for_opencv
from lidwatch.sources.video import open_video

CODECS = {".avi": "MJPG", ".mkv": "mp4v", ".mov": "mp4v", ".mp4": "mp4v"}
WIDTH, HEIGHT, BANNER = 800, 600, 36
FRAMES_FOR_RATE = 8  # a file's rate is fixed when it opens, so the first few frames wait
RESERVE = 4 << 20  # bytes, for the buffers and the index; and more for each frame
INDEX_BYTES = 32


class VideoOut:
    def __init__(self, path: Path, quarter_turns: int) -> None:
        if path.suffix.lower() not in CODECS:
            raise InputError(f"{path}: a video's name must end in one of {', '.join(CODECS)}")
        if path.exists():
            raise InputError(f"{path}: already there; --video needs a new name")
        with blaming(path):
            path.touch(exist_ok=False)
        self._path, self._quarter_turns = path, quarter_turns
        self._waiting: list[Report] = []
        self._writer = cv2.VideoWriter()
        self._written = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            self._flush()
        finally:
            overhear(self._writer.release)
            if not self._written:
                self._path.unlink(missing_ok=True)
        if self._written and not failure:
            self._check_whole()

    def __call__(self, report: Report) -> None:
        self._waiting.append(report)
        if self._writer.isOpened() or len(self._waiting) == FRAMES_FOR_RATE:
            self._flush()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting and not self._writer.isOpened():
            self._open((len(waiting) - 1) / waiting[-1].t if waiting[-1].t else 1)
        for report in waiting:
            if shutil.disk_usage(self._path).free < RESERVE + INDEX_BYTES * self._written:
                raise LidwatchError(f"{self._path}: the disk is nearly full, so the video ends here")
            picture = np.vstack([marked_picture(report, WIDTH, HEIGHT, self._quarter_turns), _banner(report)])
            overhear(partial(self._writer.write, picture))
            self._written += 1

    def _open(self, fps: float) -> None:
        codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
        fps, size = round(min(max(fps, 1), 240), 2), (WIDTH, HEIGHT + BANNER)
        with name_for_opencv(self._path) as name:
            if not overhear(lambda: self._writer.open(name, cv2.CAP_FFMPEG, codec, fps, size))[0]:
                raise LidwatchError(f"{self._path}: cannot be written; the disk may be full")

    def _check_whole(self) -> None:
        """OpenCV does not report a write that failed, but the length is the last thing written."""
        with open_video(self._path) as (capture, _):
            if abs(capture.get(cv2.CAP_PROP_FRAME_COUNT) - self._written) > 1 or not capture.isOpened():
                raise LidwatchError(f"{self._path}: not written whole; a quota or a limit on size stopped it")


def _banner(report: Report) -> Array:
    status = report.status
    colour = (
        (0, 0, 0)
        if status.alert == "none"
        else (0, 0, 200)
        if status.alert in SLEEP_ALERTS
        else (0, 110, 170)
    )
    banner = np.full((BANNER, WIDTH, 3), colour, np.uint8)
    text = f"{report.t:.1f} s   {status.state}   {describe_perclos(status)}   {describe_alert(status)}"
    cv2.putText(banner, text, (8, 25), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 1, cv2.LINE_AA)
    return banner
