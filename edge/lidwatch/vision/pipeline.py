"""Finds the driver, follows them from frame to frame and judges their eyes, with either sensor's parts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lidwatch.arrays import Array
from lidwatch.sources.frame import Frame
from lidwatch.vision.geometry import Place
from lidwatch.vision.observation import Observation
from lidwatch.vision.parts import Face, Finder, Judge, Tracker
from lidwatch.vision.seat import Seat

CHECK_EVERY_S = 1.0  # that the face being followed is the driver's
EAGER_S = 2.0  # for this long after a loss every frame is searched
IDLE_SEARCH_EVERY_S = 0.13  # every second frame of a Lepton


def _more_confident(found: Face, followed: Face) -> bool:
    return found.confidence > followed.confidence


@dataclass(frozen=True)
class Parts:
    prepare: Callable[[Array], Array]
    finder: Finder
    confirm: Callable[[Array, Place], Face | None]  # makes a face of a finder's guess, or rejects it
    tracker: Tracker
    judge: Judge
    too_dark: Callable[[Array], bool]
    fewest_pixels: float  # between the eyes; with fewer, a shut eye looks like an open one
    steepest_pitch: float  # the same for a head that is pitched further down
    corrects: Callable[[Face, Face], bool] = _more_confident  # does a find replace the track of its own head
    searches_every_frame: bool = False  # for a finder that reads motion


class Pipeline:
    def __init__(self, parts: Parts, seat: Seat) -> None:
        self._parts, self._seat = parts, seat
        self._following = False
        self._searched_at = -math.inf
        self._eager_until = -math.inf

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
        face = followed = parts.tracker.follow(picture) if self._following else None
        if parts.searches_every_frame or self._search_is_due(t, following=followed is not None):
            self._searched_at = t
            found = parts.finder.search(picture, lambda guesses: self._best_claim(picture, t, guesses))
            if found and (followed is None or self._displaces(found, followed, picture, t)):
                face = found
                parts.tracker.start(picture, face)
        self._following = face is not None
        if face:
            self._seat.take(face.place, t, followed=face is followed)
        return face

    def _search_is_due(self, t: float, following: bool) -> bool:
        if following:
            self._eager_until = t + EAGER_S
        pause = CHECK_EVERY_S if following else 0 if t < self._eager_until else IDLE_SEARCH_EVERY_S
        return t - self._searched_at >= pause

    def _displaces(self, found: Face, followed: Face, picture: Array, t: float) -> bool:
        if _same_head(found.place, followed.place):
            return self._parts.corrects(found, followed)
        return self._seat.claim(found.place, picture, t) > self._seat.claim(followed.place, picture, t)

    def _best_claim(self, picture: Array, t: float, guesses: Sequence[Place]) -> Face | None:
        faces: list[Face] = []
        for guess in guesses:
            if any(_same_head(guess, face.place) for face in faces):
                continue
            face = self._parts.confirm(picture, guess)
            if face and self._seat.claim(face.place, picture, t):
                faces.append(face)
        return max(faces, key=lambda face: self._seat.claim(face.place, picture, t), default=None)


def _same_head(one: Place, other: Place) -> bool:
    return abs(one.centre - other.centre) < 1.5 * max(one.size, other.size)
