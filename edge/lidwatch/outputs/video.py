"""Draws reports into a video file, one frame for each."""

from pathlib import Path
from typing import Self

import cv2
import numpy as np

from lidwatch.driver.status import SLEEP_ALERTS
from lidwatch.errors import InputError
from lidwatch.monitor import Report
from lidwatch.outputs.lines import describe_alert, describe_perclos
from lidwatch.outputs.picture import marked_picture

CODECS = {".avi": "MJPG", ".mkv": "mp4v", ".mov": "mp4v", ".mp4": "mp4v"}
WIDTH, HEIGHT, BANNER = 800, 600, 36
FRAMES_FOR_RATE = 8  # a file's rate is fixed when it opens, so the first few frames wait


class VideoOut:
    def __init__(self, path: Path, quarter_turns: int) -> None:
        if path.suffix.lower() not in CODECS:
            raise InputError(f"{path}: a video's name must end in one of {', '.join(CODECS)}")
        self._path, self._quarter_turns = path, quarter_turns
        self._waiting: list[Report] = []
        self._writer = cv2.VideoWriter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._flush()
        self._writer.release()

    def __call__(self, report: Report) -> None:
        self._waiting.append(report)
        if self._writer.isOpened() or len(self._waiting) == FRAMES_FOR_RATE:
            self._flush()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        if waiting and not self._writer.isOpened():
            fps = (len(waiting) - 1) / waiting[-1].t if waiting[-1].t else 1
            codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
            size = (WIDTH, HEIGHT + BANNER)
            if not self._writer.open(str(self._path.resolve()), codec, round(min(max(fps, 1), 240), 2), size):
                raise InputError(f"{self._path}: cannot be written; check the folder and its permissions")
        for report in waiting:
            status = report.status
            colour = (
                (0, 0, 0)
                if status.alert == "none"
                else (0, 0, 200)
                if status.alert in SLEEP_ALERTS
                else (0, 110, 170)
            )
            banner = np.full((BANNER, WIDTH, 3), colour, np.uint8)
            text = (
                f"{report.t:.1f} s   {status.state}   {describe_perclos(status)}   {describe_alert(status)}"
            )
            cv2.putText(banner, text, (8, 25), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 1, cv2.LINE_AA)
            self._writer.write(
                np.vstack([marked_picture(report, WIDTH, HEIGHT, self._quarter_turns), banner])
            )
