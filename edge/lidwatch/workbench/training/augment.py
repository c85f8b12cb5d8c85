"""Seeded random changes that make a clean picture look as a car's sensor would give it."""

import cmath
import random

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place

FIELD_SIDE = 512
LEVELS = np.linspace(0, 1, 256, dtype=np.float32)


class Augmenter(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        # Slicing ready-made fields is many times faster than drawing new ones for each sample.
        self._white = np.random.default_rng(seed).standard_normal((FIELD_SIDE, FIELD_SIDE), np.float32)
        self._smooth = {}
        for grain in (1, 3, 8, 20):
            field = cv2.GaussianBlur(self._white, (0, 0), grain)
            self._smooth[grain] = field / field.std()

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def scatter(self, spread: float) -> complex:
        return complex(self.gauss(0, spread), self.gauss(0, spread))

    def log_uniform(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self.random())

    def field(self, shape: tuple[int, ...], grain: int = 0) -> Array:
        """Noise of unit deviation, smooth over `grain` pixels."""
        top, left = (int(self.random() * (FIELD_SIDE - side)) for side in shape)
        return (self._smooth[grain] if grain else self._white)[top : top + shape[0], left : left + shape[1]]

    def jitter(self, place: Place, shift: float, zoom: float, roll: float) -> Place:
        turn = cmath.exp(complex(self.gauss(0, zoom), self.gauss(0, roll)))
        return Place(place.to_picture(self.scatter(shift)), place.axis * turn)

    def anywhere(self, picture: Array, size: float, roll: float = 0.3) -> Place:
        centre = complex(self.random() * picture.shape[1], self.random() * picture.shape[0])
        return Place(centre, cmath.rect(size, self.gauss(0, roll)))

    def relight(self, view: Array, blur: float = 1.2) -> Array:
        """Gamma, shadows, defocus, over- and under-exposure, and sensor noise."""
        gain = self.log_uniform(0.12, 1.0) if self.chance(0.35) else self.log_uniform(0.7, 1.6)
        lit = cv2.LUT(view, LEVELS ** self.log_uniform(0.55, 1.8) * np.float32(255 * gain))
        if self.chance(0.6):
            lit = lit * cv2.exp(self.field(view.shape, self.choice((8, 20, 20))) * self.uniform(0, 0.35))
        if self.chance(0.4):
            lit = cv2.GaussianBlur(lit, (5, 5), self.uniform(0.3, blur), sigmaY=self.uniform(0.3, blur))
        noise = self.field(view.shape, self.choice((0, 0, 1)))
        strength = self.random() ** 2 * (1.5 + 6 * gain)
        return cv2.addWeighted(lit, 1, noise, strength, self.uniform(0, 20), dtype=cv2.CV_8U)

    def compress(self, view: Array) -> Array:
        """Now and then, the blocks and smears of a video codec."""
        if not self.chance(0.2):
            return view
        _, encoded = cv2.imencode(".jpg", view, [cv2.IMWRITE_JPEG_QUALITY, self.randrange(35, 85)])
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))

    def blob(self, shape: tuple[int, ...], centre: complex, radii: complex, softness: int = 3) -> Array:
        """A soft elliptical mask, from 0 to 1."""
        mask = np.zeros(shape, np.float32)
        box = ((centre.real, centre.imag), (2 * radii.real, 2 * radii.imag), self.gauss(0, 15))
        cv2.ellipse(mask, box, (1.0,), -1)
        return cv2.blur(mask, (softness, softness))

    def cover(
        self, view: Array, centre: complex, radii: complex, level: float, opacity: float = 1.0
    ) -> Array:
        """Puts something of about this brightness in front of the view: a hand, a lens, a reflection."""
        surface = level * (1 + self.field(view.shape, self.choice((3, 8))) * self.uniform(0, 0.2))
        return blend(view, surface, self.blob(view.shape, centre, radii) * opacity)


def blend(under: Array, over: Array, mask: Array) -> Array:
    mixed = under + (over.astype(np.float32) - under) * mask
    return cv2.convertScaleAbs(mixed) if under.dtype == np.uint8 else mixed
