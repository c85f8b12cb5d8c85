"""Draws the driver as a colour camera would see one: 320 x 240, in BGR."""

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place

GRID = (np.arange(320) + 1j * np.arange(240)[:, None]).astype(np.complex64)
CABIN, HEAD_REST, CLOTHES, HAIR = (128, 120, 106), (84, 78, 72), (120, 78, 48), (34, 40, 52)
SKIN, LIPS, WHITE, IRIS, LASHES = (
    (132, 160, 208),
    (100, 105, 175),
    (215, 220, 226),
    (30, 38, 52),
    (32, 36, 48),
)
NOISE = 1.5


def draw_colour(
    place: Place, shut: float, random: np.random.Generator | None = None, present: bool = True
) -> Array:
    """`place` lies between the eyes, with their distance as its axis. `shut` runs from 0 to 1."""
    local = (GRID - np.complex64(place.centre)) / np.complex64(place.axis)
    x, y = np.abs(local.real), local.imag

    def glow(across: float, down: float | Array, width: float, height: float) -> Array:
        return np.asarray(np.exp(-np.minimum(((x - across) / width) ** 2 + ((y - down) / height) ** 2, 20)))

    def shape(across: float, down: float | Array, width: float, height: float) -> Array:
        inside = (1 - np.hypot((x - across) / width, (y - down) / height)) * min(width, height)
        return np.asarray(np.clip(inside * place.size + 0.5, 0, 1))

    arch = 1 - ((x - 0.5) / 0.22) ** 2
    upper_lid, lower_lid = (-0.085 + 0.15 * shut) * arch, 0.065 * arch
    gap = np.clip(np.minimum(y - upper_lid, lower_lid - y) * place.size, 0, 1) * (arch > 0)
    shade = (
        0.26 * glow(0.42, -0.06, 0.32, 0.19)
        + 0.16 * glow(0.19, 0.42, 0.07, 0.26)
        + 0.3 * glow(0, 0.68, 0.24, 0.07)
        + 0.2 * glow(0, 1.3, 0.26, 0.07)
        + 0.3 * glow(1.1, 0.6, 0.3, 1.2)
    )
    face = shape(0, 0.25, 1.06, 1.5) * np.clip((y + 1.0 - 0.25 * x**2) * place.size, 0, 1)
    driver = (
        (shape(0, 3.6, 2.8, 1.7), CLOTHES),
        (shape(0, 1.6, 0.66, 0.8), tuple(0.72 * level for level in SKIN)),
        (shape(0, -0.25, 1.2, 1.3), HAIR),
        (face, SKIN),
        (face * shade, HAIR),
        (0.8 * shape(0.53, 0.9 * (x - 0.56) ** 2 - 0.32, 0.3, 0.045), HAIR),
        (0.7 * shape(0.13, 0.64, 0.065, 0.035), HAIR),
        (shape(0, 1.07, 0.38, 0.1), LIPS),
        (0.7 * shape(0, 1.06, 0.39, 0.018), HAIR),
        (gap, WHITE),
        (gap * shape(0.5, -0.005, 0.092, 0.092), IRIS),
        (shape(0.5, upper_lid, 0.235, 0.022), LASHES),
    )
    scene = np.full((*GRID.shape, 3), CABIN, np.float32)
    cv2.ellipse(scene, (160, 110), (88, 96), 0, 0, 360, HEAD_REST, -1)
    for cover, colour in driver if present else ():
        rows = np.flatnonzero(cover.max(axis=1) > 0.01)
        scene[rows] += (np.array(colour, np.float32) - scene[rows]) * cover[rows, :, None]
    noise = random.normal(0, NOISE, (*GRID.shape, 1)) if random else 0
    return np.asarray(np.clip(cv2.GaussianBlur(scene, (0, 0), 0.6) + noise, 0, 255), np.uint8)
