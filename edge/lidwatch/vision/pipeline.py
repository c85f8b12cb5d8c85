"""Finds the driver, follows them from frame to frame and judges their eyes, with either sensor's parts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lidwatch.arrays import Array
from lidwatch.bundle import OperatingPoints
from lidwatch.sources.frame import Frame
from lidwatch.vision.eyes import EyeJudge
from lidwatch.vision.geometry import Place, inside
from lidwatch.vision.observation import Observation
from lidwatch.vision.parts import Face, Finder, Fitter, Tracker
from lidwatch.vision.seat import Seat

CHECK_EVERY_S = 1.0  # that the face being followed is the driver's
EAGER_S = 2.0  # for this long after a loss every frame is searched
IDLE_SEARCH_EVERY_S = 0.2
MAX_FITS = 3
SETTLED = 0.12  # a fit that moves less than this many eye distances needs no second look
HOPELESS = 0.03


@dataclass(frozen=True)
class Parts:
    prepare: Callable[[Array], Array]
    finder: Finder
    tracker: Tracker
    fitter: Fitter
    judge: EyeJudge
    too_dark: Callable[[Array], bool]
    believe: OperatingPoints
    fewest_pixels: float  # between the eyes; with fewer, a shut eye looks like an open one
    steepest_pitch: float  # the same for a head that is pitched further down


class Pipeline:
    def __init__(self, parts: Parts, seat: Seat) -> None:
        self._parts, self._seat = parts, seat
        self._place: Place | None = None
        self._searched_at = -math.inf
        self._eager_until: float | None = None

    def observe(self, frame: Frame) -> Observation:
        parts = self._parts
        picture = parts.prepare(frame.pixels)
        face = self._locate(picture, frame.t)
        if face is None:
            return Observation(unseen="too_dark" if parts.too_dark(picture) else "no_face")
        left, right = sorted(face.eyes, key=lambda eye: eye.real)
        eyes, openness = parts.judge.judge(picture, (left, right), face.place.axis)
        if face.place.size < parts.fewest_pixels:
            return Observation(eyes, unseen="too_far", face=face)
        if openness is None or face.pitch < parts.steepest_pitch:
            return Observation(unseen="too_dark" if parts.too_dark(picture) else "eyes_hidden", face=face)
        return Observation(eyes, openness, face=face)

    def _locate(self, picture: Array, t: float) -> Face | None:
        parts = self._parts
        followed = None
        if self._place:
            followed = self._settle(
                picture, parts.tracker.predict(picture, self._place), parts.believe.keep_face
            )
        face = followed
        if self._search_is_due(t, following=followed is not None):
            self._searched_at = t
            found = parts.finder.search(picture, lambda guesses: self._best_claim(picture, t, guesses))
            if found and (followed is None or self._displaces(found, followed, picture, t)):
                face = found
        self._place = face.place if face else None
        if face:
            self._seat.take(face.place, t, followed=face is followed)
            parts.tracker.remember(picture, face.place)
        return face

    def _search_is_due(self, t: float, following: bool) -> bool:
        if following or self._eager_until is None:
            self._eager_until = t + EAGER_S
        pause = CHECK_EVERY_S if following else 0 if t < self._eager_until else IDLE_SEARCH_EVERY_S
        return t - self._searched_at >= pause

    def _displaces(self, found: Face, followed: Face, picture: Array, t: float) -> bool:
        if _same_head(found.place, followed.place):
            return found.confidence > followed.confidence
        return self._seat.claim(found.place, picture, t) > self._seat.claim(followed.place, picture, t)

    def _best_claim(self, picture: Array, t: float, guesses: Sequence[Place]) -> Face | None:
        faces: list[Face] = []
        for guess in guesses:
            if any(_same_head(guess, face.place) for face in faces):
                continue
            face = self._settle(picture, guess, self._parts.believe.find_face, least_fits=2)
            if face and self._seat.claim(face.place, picture, t):
                faces.append(face)
        return max(faces, key=lambda face: self._seat.claim(face.place, picture, t), default=None)

    def _settle(self, picture: Array, guess: Place, confidence: float, least_fits: int = 1) -> Face | None:
        for fits in range(1, MAX_FITS + 1):
            face = self._parts.fitter.fit(picture, guess)
            if face.confidence < HOPELESS or face.place.size < 4 or not inside(face.place.centre, picture):
                return None
            moved = abs(guess.to_local(face.place.centre)) + abs(face.place.axis / guess.axis - 1)
            if fits >= least_fits and moved < SETTLED:
                break
            guess = face.place
        return face if face.confidence >= confidence else None


def _same_head(one: Place, other: Place) -> bool:
    return abs(one.centre - other.centre) < 1.5 * max(one.size, other.size)
