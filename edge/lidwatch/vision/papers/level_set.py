"""The level-set tracker: one curve holds the skin of the face, and another its dark features."""

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.vision.papers.face_curve import FaceCurve
from lidwatch.vision.papers.pair import ellipse, is_plausible, local_grid
from lidwatch.vision.papers.skin import Skin
from lidwatch.vision.papers.two_lists import evolve

EYES = Window(72, 72, span=2.6)
DARK_SHARE = 0.22  # of the face
FITS = 4
NEAR = 1.5  # pixels
LEAST_OVERLAP = 0.5  # the share of the first curve that must lie near the present one
MOMENTUM = 0.7
_LOCAL = local_grid(EYES)
_FEATURES = ellipse(EYES, 0.1j, 1.0, 0.85)
_SOCKET = np.ones((9, 9), np.uint8)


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
        self._velocity = 0j
        self.face = FaceCurve(self._skin, picture, pair)
        dark = self._dark(picture, pair)
        self.inside = self._first_inside = dark & _FEATURES
        # The fit is Gauss-Newton on the distance from the curve, with slopes that are taken once, here.
        distance = signed_distance(dark)
        band = np.nonzero((np.abs(distance) < 2.5) & (_FEATURES > 0))
        self._points = (_LOCAL[band] * EYES.pixels_per_axis).astype(np.complex64)
        self._distances = distance[band]
        slope = (cv2.Sobel(distance, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(distance, cv2.CV_32F, 0, 1))[band] / 8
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
        self.inside = evolve(self._first_inside, self._dark(picture, guess))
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
        overlap = float(np.count_nonzero(np.abs(misfit) < NEAR)) / len(misfit)
        pair = Place(guess.to_picture(shift / EYES.pixels_per_axis), guess.axis * turn)
        fits = overlap > LEAST_OVERLAP and is_plausible(pair, self._first, picture)
        return pair if fits and self.face.is_there(picture, pair) else None

    def _dark(self, picture: Array, pair: Place) -> Array:
        view = cv2.GaussianBlur(cut(picture, pair, EYES), (3, 3), 0)
        darkness = cv2.morphologyEx(view, cv2.MORPH_BLACKHAT, _SOCKET)
        levels = np.sort(darkness[_FEATURES > 0], kind="stable")
        return np.asarray(darkness > max(levels[-int(DARK_SHARE * len(levels))], 2), np.uint8)
