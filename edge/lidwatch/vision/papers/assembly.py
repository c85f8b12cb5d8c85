"""Puts the chosen methods into a pipeline, so that they alone decide where the eyes are."""

from collections.abc import Callable
from dataclasses import replace

from lidwatch.arrays import Array
from lidwatch.config import VisionSettings
from lidwatch.sources.frame import Sensor
from lidwatch.vision.camera.landmarks import face_place
from lidwatch.vision.choices import uses_nets
from lidwatch.vision.defaults import Defaults
from lidwatch.vision.fitting import Fitter
from lidwatch.vision.geometry import Place
from lidwatch.vision.papers.methods import eye_finder, eye_tracker
from lidwatch.vision.papers.pair import EyeFinder, EyeTracker, eye_error, eyes_of, pair_of
from lidwatch.vision.papers.pupil import FEWEST_PIXELS, PupilJudge
from lidwatch.vision.parts import Check, Face, Judge, Verdict
from lidwatch.vision.pipeline import Parts

EYES_TO_MOUTH = 1.12j
PLAINLY_OPEN = 0.5
ASTRAY = 0.2  # eye distances


class FaceMaker:
    """Makes a face of a pair of eyes. A net, if there is one, adds only the head's size, pose and mouth."""

    def __init__(self, sensor: Sensor, fitter: Fitter | None) -> None:
        self._sensor, self._fitter = sensor, fitter
        self._yaw = self._pitch = 0.0

    def __call__(self, picture: Array, pair: Place) -> Face:
        left, right = eyes_of(pair)
        down = EYES_TO_MOUTH * pair.axis
        place = pair if self._sensor == "thermal" else face_place((left, right, left + down, right + down))
        if self._fitter and (fitted := self._fitter.fit(picture, place)).confidence > 0.5:
            self._yaw, self._pitch = fitted.yaw, fitted.pitch
            return fitted._replace(
                confidence=1.0, place=Place(place.centre, fitted.place.axis), eyes=(left, right)
            )
        return Face(1.0, place, (left, right), self._yaw, self._pitch, mouth_opening=0.0)


class AsFinder:
    def __init__(self, method: EyeFinder) -> None:
        self._method = method

    def search(self, picture: Array, check: Check) -> Face | None:
        return check(self._method.find(picture))


class AsTracker:
    def __init__(self, method: EyeTracker, make_face: Callable[[Array, Place], Face]) -> None:
        self._method, self._make_face = method, make_face
        self._doubted = False

    def start(self, picture: Array, face: Face) -> None:
        self._method.start(picture, pair_of(*face.eyes))
        self._doubted = False

    def follow(self, picture: Array) -> Face | None:
        pair = self._method.follow(picture)
        return pair and self._make_face(picture, pair)

    def has_strayed(self, found: Face, followed: Face) -> bool:
        """A track that has slid on to the brows passes its own tests. Two searches in a row end it."""
        doubted_before = self._doubted
        self._doubted = eye_error(pair_of(*followed.eyes), pair_of(*found.eyes)) > ASTRAY
        return doubted_before and self._doubted


class WatchedJudge:
    """Notes whether the eyes were last seen shut."""

    def __init__(self, judge: Judge) -> None:
        self._judge, self.shut = judge, False

    def judge(self, picture: Array, eyes: tuple[complex, complex], axis: complex) -> Verdict:
        verdict = self._judge.judge(picture, eyes, axis)
        self.shut = verdict.openness is not None and verdict.openness < PLAINLY_OPEN
        return verdict


def paper_parts(settings: VisionSettings, defaults: Defaults) -> Parts:
    sensor, bundle = defaults.sensor, defaults.bundle
    make_face = FaceMaker(sensor, defaults.fitter if uses_nets(settings) else None)
    finder = tracker = judge = None
    if settings.finder != "default":
        finder = AsFinder(eye_finder(settings, sensor, bundle, defaults.quarter_turns))
    if settings.tracker != "default":
        tracker = AsTracker(eye_tracker(settings, bundle), make_face)
    if settings.judge != "default":
        judge = PupilJudge(settings.as_published)

    parts = defaults.parts(finder, make_face if finder else None, tracker, judge)
    if tracker and finder:
        # The papers' finders take brows for shut eyes, and a new start there would end a sleep alert.
        watched = WatchedJudge(parts.judge)
        parts = replace(
            parts, judge=watched, corrects=lambda *faces: not watched.shut and tracker.has_strayed(*faces)
        )
    elif tracker:
        parts = replace(parts, corrects=tracker.has_strayed)
    elif finder:
        parts = replace(parts, corrects=lambda found, followed: False)  # the net's own fit is the closer
    if judge:
        parts = replace(parts, fewest_pixels=FEWEST_PIXELS)
    return replace(parts, searches_every_frame=settings.finder == "blink")
