"""The thesis's level-set tracker: one curve holds the skin of the face, and another the dark of the eyes."""

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.vision.papers.pair import is_plausible, pair_of
from lidwatch.vision.papers.skin import Skin
from lidwatch.vision.papers.two_lists import evolve

FACE = Window(32, 40, span=4.0)
EYES = Window(72, 72, span=2.6)
STEPS = 8
FACE_LEFT = 0.4  # of its first area; with less, the face has gone
PUPIL_SHARE = 0.1  # of the box around an eye


def local_grid(window: Window) -> Array:
    """Each pixel's place, in eye distances from the middle."""
    pixels = np.arange(window.width) + 1j * np.arange(window.height)[:, None]
    return np.asarray((pixels - window.middle) / window.pixels_per_axis, np.complex64)


def ellipse(local: Array, centre: complex, width: float, height: float) -> Array:
    return np.asarray(np.hypot((local - centre).real / width, (local - centre).imag / height) < 1, np.uint8)


_LOCAL = local_grid(EYES)
_EYE_BOXES = [ellipse(_LOCAL, side, 0.35, 0.22) for side in (-0.5, 0.5)]
_FACE_SEED = ellipse(local_grid(FACE), 0.4j, 0.7, 0.9)
_HEAD = ellipse(local_grid(FACE), 0.3j, 1.5, 2.0)
_FEATURES = ellipse(_LOCAL, 0.1j, 1.0, 0.85)
_SOCKET = np.ones((9, 9), np.uint8)


class FaceCurve:
    """Lives in the frame of the eyes, which carries it along."""

    def __init__(self, skin: Skin, picture: Array, pair: Place) -> None:
        self._model, self.inside = skin.around(picture, pair), _FACE_SEED
        self._first_area = self._evolve(picture, pair)

    def is_there(self, picture: Array, pair: Place) -> bool:
        return self._evolve(picture, pair) >= FACE_LEFT * self._first_area

    def _evolve(self, picture: Array, pair: Place) -> int:
        skin = (self._model(cut(picture, pair, FACE, colour=True)) > 0.5).view(np.uint8)
        self.inside = evolve(self.inside, skin & _HEAD, STEPS, smoothing=1)
        return cv2.countNonZero(self.inside)


class PublishedLevelSetTracker:
    """Each eye is the middle of a curve around the pixels that are as dark as its pupil first was."""

    def __init__(self, skin: Skin) -> None:
        self._skin = skin

    def start(self, picture: Array, pair: Place) -> None:
        self.pair = self._first = pair
        self.face = FaceCurve(self._skin, picture, pair)
        view = cut(picture, pair, EYES)
        self._levels = [np.quantile(view[box > 0], PUPIL_SHARE) for box in _EYE_BOXES]
        self._curves = [box & (view <= level) for box, level in zip(_EYE_BOXES, self._levels, strict=True)]
        self._centre = pair.centre

    def follow(self, picture: Array) -> Place | None:
        # The window keeps its size and moves by whole pixels, so that the curves are not resampled.
        moved = Place(self._centre, self._first.axis).to_local(self.pair.centre) * EYES.pixels_per_axis
        x, y = round(moved.real), round(moved.imag)
        self._centre += complex(x, y) / EYES.pixels_per_axis * self._first.axis
        window = Place(self._centre, self._first.axis)
        view = cut(picture, window, EYES)
        self._curves = [
            evolve(np.roll(curve, (-y, -x), (0, 1)), (view <= level).view(np.uint8), STEPS)
            for curve, level in zip(self._curves, self._levels, strict=True)
        ]
        if not all(curve.any() for curve in self._curves):
            return None
        self.pair = pair_of(*(window.to_picture(complex(_LOCAL[curve > 0].mean())) for curve in self._curves))
        there = is_plausible(self.pair, self._first, picture) and self.face.is_there(picture, self.pair)
        return self.pair if there else None


DARK_SHARE = 0.22
FITS = 4
NEAR = 1.5  # pixels
LEAST_OVERLAP = 0.5
MOMENTUM = 0.7


def signed_distance(inside: Array) -> Array:
    outside, within = (cv2.distanceTransform(part, cv2.DIST_L2, 3) for part in (inside ^ 1, inside))
    return cv2.subtract(outside, within)


class LevelSetTracker:
    """The curve holds all that is darker than the skin around it: eyes, brows, glasses and nostrils.

    The head's move is the shift, zoom and roll that lays the first curve on the present one.
    """

    def __init__(self, skin: Skin) -> None:
        self._skin = skin

    def start(self, picture: Array, pair: Place) -> None:
        self.pair = self._first = pair
        self._velocity, self.likeness = 0j, 1.0
        self.face = FaceCurve(self._skin, picture, pair)
        self.inside = self._first_inside = self._dark(picture, pair) & _FEATURES
        distance = signed_distance(self._dark(picture, pair))
        self._band = np.nonzero((np.abs(distance) < 2.5) & (_FEATURES > 0))
        self._points = (_LOCAL[self._band] * EYES.pixels_per_axis).astype(np.complex64)
        self._distances = distance[self._band]
        slope = (cv2.Sobel(distance, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(distance, cv2.CV_32F, 0, 1))[
            self._band
        ] / 8
        turning = slope * self._points.conjugate()
        self._solve = np.linalg.pinv(np.column_stack([slope.real, slope.imag, turning.real, turning.imag]))

    def follow(self, picture: Array) -> Place | None:
        guess = Place(self.pair.centre + MOMENTUM * self._velocity, self.pair.axis)
        found = self.refine(picture, guess)
        if found:
            self._velocity, self.pair = found.centre - self.pair.centre, found
        return found

    def refine(self, picture: Array, guess: Place) -> Place | None:
        if not len(self._points):
            return None
        self.inside = evolve(self._first_inside, self._dark(picture, guess), STEPS)
        if not self.inside.any():
            return None
        distance = signed_distance(self.inside)
        shift, turn = 0j, 1 + 0j
        for _ in range(FITS):
            at = (self._points * turn + (shift + EYES.middle)).astype(np.complex64)[None]
            there = cv2.remap(distance, at.real, at.imag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            misfit = there[0] - self._distances
            x, y, zoom, roll = (self._solve @ np.clip(misfit, -NEAR, NEAR)).tolist()
            shift, turn = shift - turn * complex(x, y), turn * (1 - complex(zoom, roll))
        self.likeness = float(np.count_nonzero(np.abs(misfit) < NEAR)) / len(misfit)
        pair = Place(guess.to_picture(shift / EYES.pixels_per_axis), guess.axis * turn)
        fits = self.likeness > LEAST_OVERLAP and is_plausible(pair, self._first, picture)
        return pair if fits and self.face.is_there(picture, pair) else None

    def _dark(self, picture: Array, pair: Place) -> Array:
        view = cv2.GaussianBlur(cut(picture, pair, EYES), (3, 3), 0)
        darkness = cv2.morphologyEx(view, cv2.MORPH_BLACKHAT, _SOCKET)
        levels = np.sort(darkness[_FEATURES > 0], kind="stable")
        return np.asarray(darkness > max(levels[-int(DARK_SHARE * len(levels))], 2), np.uint8)
