"""Each sensor's default parts, from a bundle."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.sources.frame import Sensor
from lidwatch.vision.camera.detector import FaceDetector
from lidwatch.vision.camera.landmarks import Landmarker, LastPlaceTracker
from lidwatch.vision.camera.legibility import is_legible
from lidwatch.vision.eyes import CAMERA_EYE_WINDOW, THERMAL_EYE_WINDOW, EyeJudge, camera_eye_view
from lidwatch.vision.fitting import FittedTracker, Fitter
from lidwatch.vision.geometry import Place, Window
from lidwatch.vision.parts import Face, Finder, Judge, Tracker
from lidwatch.vision.pipeline import Parts
from lidwatch.vision.thermal.face import FaceCheck
from lidwatch.vision.thermal.search import ThermalSearch
from lidwatch.vision.thermal.tracker import TemplateTracker
from lidwatch.vision.thermal.views import eye_view
from lidwatch.vision.thermal.words import Dictionary, WordFinder

DARK_LEVEL = 25
EYE_VIEWS: dict[Sensor, tuple[Window, Callable[[Array], Array]]] = {
    "camera": (CAMERA_EYE_WINDOW, camera_eye_view),
    "thermal": (THERMAL_EYE_WINDOW, eye_view),
}


def eye_judge(sensor: Sensor, bundle: Bundle, seeks_pupil: bool = False) -> EyeJudge:
    net, view = bundle.net(f"{sensor}_eye"), EYE_VIEWS[sensor]
    if sensor == "thermal":
        return EyeJudge(net, *view, bundle.manifest.thermal.closed)
    return EyeJudge(net, *view, bundle.manifest.camera.closed, is_legible, seeks_pupil)


def _too_dark(picture: Array) -> bool:
    step = max(picture.shape[0] // 24, 1)
    sample = picture[::step, ::step]
    return bool(np.count_nonzero(sample > DARK_LEVEL) < 0.03 * sample.size)


def word_finder(bundle: Bundle) -> WordFinder:
    words = bundle.table("eye_words"), bundle.table("other_words")
    return WordFinder(bundle.table("vhdr"), Dictionary(*words, bundle.manifest.word_threshold))


@dataclass(frozen=True)
class Defaults:
    """A net is loaded only when a step is left to it."""

    sensor: Sensor
    bundle: Bundle
    quarter_turns: int = 0

    @cached_property
    def fitter(self) -> Fitter:
        if self.sensor == "thermal":
            return FaceCheck(self.bundle.net("thermal_face"))
        return Landmarker(self.bundle.net("camera_landmarks"))

    def finder(self) -> Finder:
        if self.sensor == "thermal":
            return ThermalSearch(word_finder(self.bundle), self.quarter_turns)
        return FaceDetector(self.bundle.net("camera_detector"), self.quarter_turns)

    def tracker(self) -> FittedTracker:
        if self.sensor == "thermal":
            return FittedTracker(TemplateTracker(), self.fitter, self.bundle.manifest.thermal)
        return FittedTracker(LastPlaceTracker(), self.fitter, self.bundle.manifest.camera)

    def parts(
        self,
        finder: Finder | None = None,
        confirm: Callable[[Array, Place], Face | None] | None = None,
        tracker: Tracker | None = None,
        judge: Judge | None = None,
    ) -> Parts:
        thermal = self.sensor == "thermal"
        return Parts(
            prepare=lambda pixels: pixels.astype(np.float32) if thermal else pixels,
            finder=finder or self.finder(),
            confirm=confirm or self.tracker().confirm,
            tracker=tracker or self.tracker(),
            # A chosen finder or tracker has the last word on where the eyes are.
            judge=judge or eye_judge(self.sensor, self.bundle, seeks_pupil=not (finder or tracker)),
            too_dark=lambda picture: not thermal and _too_dark(picture),
            fewest_pixels=13 if thermal else 14,
            steepest_pitch=-30 if thermal else -math.inf,
        )
