"""Lighting compensation: from some pixels of skin, the gain for each channel that undoes the light's tint."""

import numpy as np

from lidwatch.arrays import Array

METRES = np.array([450e-9, 550e-9, 610e-9])
SECOND_RADIATION_CONSTANT = 1.4388e-2
WHITE_KELVIN = 5000.0


def glow(kelvin: Array) -> Array:
    """The colours of black bodies, one a row, for a camera that is balanced for daylight."""
    radiance = 1 / np.expm1(SECOND_RADIATION_CONSTANT / (METRES * kelvin[:, None]))
    colours = radiance * np.expm1(SECOND_RADIATION_CONSTANT / (METRES * WHITE_KELVIN))
    return np.asarray(colours / np.linalg.norm(colours, axis=1, keepdims=True))


LIGHTS = glow(1e6 / np.linspace(100, 385, 58))  # 10,000 to 2,600 K


def dichromatic_gains(skin: Array) -> Array:
    """Skin's colours lie in the plane of its pigment and the light, so the light is the one nearest to it."""
    colours = skin.astype(np.float64)
    normal = np.linalg.eigh(colours.T @ colours)[1][:, 0]
    light = LIGHTS[np.abs(LIGHTS @ normal).argmin()]
    return np.asarray(light.mean() / light)
