"""A USB webcam, or a laptop's own."""

import time

import cv2

from lidwatch.errors import SensorError
from lidwatch.sources.frame import Frame


class Webcam:
    def __init__(self, number: int) -> None:
        self._capture = cv2.VideoCapture(number)
        if not self._capture.isOpened():
            raise SensorError("absent", f"webcam {number} cannot be opened: it is unplugged, in use or not permitted")
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, 640)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, 480)

    def read(self) -> Frame:
        grabbed, pixels = self._capture.read()
        if not grabbed:
            raise SensorError("unplugged", "the webcam stopped giving frames; check its cable")
        return Frame(pixels, time.monotonic(), "camera")

    def close(self) -> None:
        self._capture.release()
