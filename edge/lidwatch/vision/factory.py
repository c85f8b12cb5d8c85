"""Puts each sensor's pipeline together from a bundle."""

import math
from dataclasses import replace

import numpy as np

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.sources.frame import Frame, is_low_resolution
from lidwatch.vision.camera.detector import FaceDetector
from lidwatch.vision.camera.landmarks import Landmarker, LastPlaceTracker
from lidwatch.vision.eyes import CAMERA_EYE_WINDOW, THERMAL_EYE_WINDOW, EyeJudge
from lidwatch.vision.geometry import standardise
from lidwatch.vision.pipeline import Parts, Pipeline
from lidwatch.vision.seat import Seat
from lidwatch.vision.thermal.face import FaceCheck
from lidwatch.vision.thermal.search import ThermalSearch
from lidwatch.vision.thermal.tracker import TemplateTracker
from lidwatch.vision.thermal.views import eye_view
from lidwatch.vision.thermal.words import Dictionary, WordFinder

DARK_LEVEL = 25


def build_pipeline(frame: Frame, bundle: Bundle, config: Config) -> Pipeline:
    """For frames of this one's sensor and size."""
    quarter_turns = config.source.rotate // 90
    parts = (_thermal_parts if frame.sensor == "thermal" else _camera_parts)(bundle, quarter_turns)
    if is_low_resolution(frame):
        parts = replace(parts, fewest_pixels=math.inf)
    return Pipeline(parts, Seat(config.vision, quarter_turns))


def _camera_parts(bundle: Bundle, quarter_turns: int) -> Parts:
    believe = bundle.manifest.camera
    return Parts(
        prepare=lambda pixels: pixels,
        finder=FaceDetector(bundle.net("camera_detector"), quarter_turns),
        tracker=LastPlaceTracker(),
        fitter=Landmarker(bundle.net("camera_landmarks")),
        judge=camera_eye_judge(bundle),
        too_dark=_too_dark,
        believe=believe,
        fewest_pixels=14,
    )


def camera_eye_judge(bundle: Bundle) -> EyeJudge:
    return EyeJudge(bundle.net("camera_eye"), CAMERA_EYE_WINDOW, standardise, bundle.manifest.camera.closed)


def _too_dark(picture: Array) -> bool:
    step = max(picture.shape[0] // 24, 1)
    sample = picture[::step, ::step]
    return bool(np.count_nonzero(sample > DARK_LEVEL) < 0.03 * sample.size)


def _thermal_parts(bundle: Bundle, quarter_turns: int) -> Parts:
    believe = bundle.manifest.thermal
    dictionary = Dictionary(
        bundle.table("eye_words"), bundle.table("other_words"), bundle.manifest.word_threshold
    )
    return Parts(
        prepare=lambda pixels: pixels.astype(np.float32),
        finder=ThermalSearch(WordFinder(bundle.table("vhdr"), dictionary), quarter_turns),
        tracker=TemplateTracker(),
        fitter=FaceCheck(bundle.net("thermal_face")),
        judge=EyeJudge(bundle.net("thermal_eye"), THERMAL_EYE_WINDOW, eye_view, believe.closed),
        too_dark=lambda heat: False,
        believe=believe,
        fewest_pixels=13,
    )
