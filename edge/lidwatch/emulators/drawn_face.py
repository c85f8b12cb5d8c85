"""Draws a driver as a Lepton 3.5 would see one: 160 x 120, in centikelvin."""

from dataclasses import dataclass

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place

GRID = (np.arange(160) + 1j * np.arange(120)[:, None]).astype(np.complex64)
ZERO_CELSIUS = 273.15


@dataclass(frozen=True)
class Looks:
    """Temperatures are in Celsius, the features' relative to the skin. Lengths are in eye distances."""

    cabin: float = 21.0
    skin: float = 33.5
    clothes: float = 27.0
    hair: float = 28.0
    sockets: float = 1.3
    lashes: float = -1.3
    brows: float = -1.2
    nose: float = -2.0
    cheeks: float = -1.0
    head_width: float = 1.12
    hairline: float = -1.0
    brow_height: float = 0.33
    socket_height: float = 0.17
    blur_px: float = 0.6
    noise: float = 0.04
    glasses: bool = False


def draw_face(looks: Looks, place: Place, shut: float, random: np.random.Generator) -> Array:
    """`place` lies between the eyes, with their distance as its axis. `shut` runs from 0 to 1."""
    local = (GRID - np.complex64(place.centre)) / np.complex64(place.axis)
    x, y = np.abs(local.real), local.imag

    def glow(across: float, down: float | Array, width: float, height: float) -> Array:
        return np.asarray(np.exp(-(((x - across) / width) ** 2) - ((y - down) / height) ** 2))

    def shape(across: float, down: float, width: float, height: float) -> Array:
        return np.asarray(np.clip((1 - np.hypot((x - across) / width, (y - down) / height)) * 14, 0, 1))

    # Lashes are the coolest part of an eye. They arch over an open one and sag across a shut one.
    lash_line = -0.085 + 0.14 * shut + (1.3 - 1.9 * shut) * (x - 0.52) ** 2
    face = (
        looks.skin
        + looks.sockets
        * (shape(0.48, 0, 0.36, 1.25 * looks.socket_height) * 0.4 + glow(0.24, 0.03, 0.14, 0.17))
        + looks.sockets * 0.5 * glow(0.5, 0, 0.3, looks.socket_height)
        + looks.lashes * glow(0.52, lash_line, 0.19, 0.045)
        + looks.lashes * 0.25 * (1 - shut) * glow(0.5, 0.01, 0.09, 0.07)
        + looks.brows * glow(0.55, 0.5 * (x - 0.55) ** 2 - looks.brow_height, 0.32, 0.07)
        + looks.nose * (glow(0, 0.62, 0.24, 0.2) + 0.6 * glow(0, 0.25, 0.11, 0.35))
        + looks.cheeks * glow(0.68, 0.55, 0.34, 0.3)
        + 0.8 * glow(0, 1.12, 0.36, 0.07)
    )
    scene = looks.cabin + 0.006 * GRID.imag
    for part, temperature in (
        (shape(0, 3.9, 3.0, 2.0), looks.clothes),
        (shape(0, 1.7, 0.8, 0.9), looks.skin - 0.3),
        (shape(0, -0.1, looks.head_width + 0.14, 1.55), looks.hair),
        (shape(0, 0.2, looks.head_width, 1.7) * np.clip((y - looks.hairline) * 6, 0, 1), face),
        (shape(0.52, 0.02, 0.47, 0.3) * looks.glasses, (looks.cabin + looks.clothes) / 2),
    ):
        scene = scene + (temperature - scene) * part
    seen = cv2.GaussianBlur(scene, (0, 0), looks.blur_px) + random.normal(0, looks.noise, scene.shape)
    return np.asarray(np.round((seen + ZERO_CELSIUS) * 100), np.uint16)
