"""Puts each sensor's pipeline together from a bundle."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.sources.frame import Frame, Sensor, is_low_resolution
from lidwatch.vision.camera.detector import FaceDetector
from lidwatch.vision.camera.landmarks import Landmarker, LastPlaceTracker
from lidwatch.vision.eyes import CAMERA_EYE_WINDOW, THERMAL_EYE_WINDOW, EyeJudge
from lidwatch.vision.fitting import FittedTracker
from lidwatch.vision.geometry import Window, standardise
from lidwatch.vision.pipeline import Parts, Pipeline
from lidwatch.vision.seat import Seat
from lidwatch.vision.thermal.face import FaceCheck
from lidwatch.vision.thermal.search import ThermalSearch
from lidwatch.vision.thermal.tracker import TemplateTracker
from lidwatch.vision.thermal.views import eye_view
from lidwatch.vision.thermal.words import Dictionary, WordFinder

DARK_LEVEL = 25
EYE_VIEWS: dict[Sensor, tuple[Window, Callable[[Array], Array]]] = {
    "camera": (CAMERA_EYE_WINDOW, standardise),
    "thermal": (THERMAL_EYE_WINDOW, eye_view),
}


def build_pipeline(frame: Frame, bundle: Bundle, config: Config) -> Pipeline:
    """For frames of this one's sensor and size."""
    quarter_turns = config.source.quarter_turns
    parts = (_thermal_parts if frame.sensor == "thermal" else _camera_parts)(bundle, quarter_turns)
    if is_low_resolution(frame):
        parts = replace(parts, fewest_pixels=math.inf)
    return Pipeline(parts, Seat(config.vision, quarter_turns))


def _camera_parts(bundle: Bundle, quarter_turns: int) -> Parts:
    fitted = FittedTracker(
        LastPlaceTracker(), Landmarker(bundle.net("camera_landmarks")), bundle.manifest.camera
    )
    return Parts(
        prepare=lambda pixels: pixels,
        finder=FaceDetector(bundle.net("camera_detector"), quarter_turns),
        confirm=fitted.confirm,
        tracker=fitted,
        judge=eye_judge("camera", bundle),
        too_dark=_too_dark,
        fewest_pixels=14,
        steepest_pitch=-math.inf,
    )


def eye_judge(sensor: Sensor, bundle: Bundle) -> EyeJudge:
    believe = bundle.manifest.thermal if sensor == "thermal" else bundle.manifest.camera
    return EyeJudge(bundle.net(f"{sensor}_eye"), *EYE_VIEWS[sensor], believe.closed)


def _too_dark(picture: Array) -> bool:
    step = max(picture.shape[0] // 24, 1)
    sample = picture[::step, ::step]
    return bool(np.count_nonzero(sample > DARK_LEVEL) < 0.03 * sample.size)


def word_finder(bundle: Bundle) -> WordFinder:
    words = bundle.table("eye_words"), bundle.table("other_words")
    return WordFinder(bundle.table("vhdr"), Dictionary(*words, bundle.manifest.word_threshold))


def _thermal_parts(bundle: Bundle, quarter_turns: int) -> Parts:
    fitted = FittedTracker(TemplateTracker(), FaceCheck(bundle.net("thermal_face")), bundle.manifest.thermal)
    return Parts(
        prepare=lambda pixels: pixels.astype(np.float32),
        finder=ThermalSearch(word_finder(bundle), quarter_turns),
        confirm=fitted.confirm,
        tracker=fitted,
        judge=eye_judge("thermal", bundle),
        too_dark=lambda heat: False,
        fewest_pixels=13,
        steepest_pitch=-30,
    )
