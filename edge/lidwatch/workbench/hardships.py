"""Conditions that no recording shows, laid over real frames. Training draws its obstacles with other code."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.sources.frame import Frame
from lidwatch.vision.geometry import Place, grey
from lidwatch.workbench.corpus import Clip

Hardship = Callable[[Array, Place, float], Array]  # takes a picture, the place between its eyes, and its time


def endure(clip: Clip, hardship: Hardship) -> Iterator[Frame]:
    labels = {index: label.eyes for index, label in clip.labels().items() if label.eyes[0] != label.eyes[1]}
    for index, frame in enumerate(clip.frames()):
        left, right = labels[min(labels, key=lambda labelled: abs(labelled - index))]
        yield replace(frame, pixels=hardship(frame.pixels, Place((left + right) / 2, right - left), frame.t))


def _local(picture: Array, face: Place) -> tuple[Array, Array]:
    """Each pixel's place on the face, in eye distances."""
    turn = 1 / face.axis
    x = np.arange(picture.shape[1], dtype=np.float32) - face.centre.real
    y = np.arange(picture.shape[0], dtype=np.float32)[:, None] - face.centre.imag
    return x * turn.real - y * turn.imag, x * turn.imag + y * turn.real


def _oval(picture: Array, face: Place, centre: complex, radii: complex, level: float) -> Array:
    middle, axes = face.to_picture(centre), 2 * face.size * radii
    box = ((middle.real, middle.imag), (axes.real, axes.imag), np.angle(face.axis, deg=True))
    return np.asarray(cv2.ellipse(picture.copy(), box, (level,) * 3, -1))


def _skin(picture: Array, face: Place) -> float:
    cheek = face.to_picture(0.5 + 0.5j)
    return float(cv2.getRectSubPix(grey(picture), (9, 9), (cheek.real, cheek.imag)).mean())


def tunnel_and_flicker(picture: Array, face: Place, t: float) -> Array:
    """Sun through trees, in bands that sweep over the face, but for a tunnel in every third second."""
    if 1 < t % 3 < 2:
        return cv2.convertScaleAbs(picture, alpha=0.15)
    bands = 0.9 + 0.5 * np.sin(3 * _local(picture, face)[0] + 60 * t)
    return np.asarray(cv2.convertScaleAbs(picture * bands[:, :, None]))


def near_infrared(picture: Array, face: Place, t: float) -> Array:
    """Pale, even skin from the red channel, under a lamp that reaches only the face, and grainy."""
    x, y = _local(picture, face)
    lit = 235 * np.sqrt(picture[:, :, 2] / np.float32(255)) / (1 + (x**2 + y**2) / 4)
    grain = np.random.default_rng(round(1000 * t)).standard_normal(lit.shape, np.float32)
    return np.dstack([cv2.convertScaleAbs(lit + 3 * grain)] * 3)


def mask(picture: Array, face: Place, t: float) -> Array:
    return _oval(picture, face, 1.1j, 1.1 + 0.75j, 215)


def hand_over_the_mouth(picture: Array, face: Place, t: float) -> Array:
    skin = _skin(picture, face)
    for row in range(4):
        finger = complex(0.3 * math.sin(t), 0.75 + 0.26 * row)
        picture = _oval(picture, face, finger, 1.2 + 0.17j, 0.6 * skin)
        picture = _oval(picture, face, finger, 1.15 + 0.13j, skin)
    return picture


def hand_over_both_eyes(picture: Array, face: Place, t: float) -> Array:
    return _oval(picture, face, 0, 1.2 + 0.4j, _skin(picture, face))


def sunglasses(picture: Array, face: Place, t: float) -> Array:
    for side in (-0.5, 0.5):
        picture = _oval(picture, face, side + 0.05j, 0.43 + 0.32j, 25)
    return picture


def warm_cabin(picture: Array, face: Place, t: float) -> Array:
    """Thermal: whatever is cool, outside the face, rises to the cheeks' temperature."""
    x, y = _local(picture, face)
    from_middle = np.hypot(x / 1.1, (y - 0.3) / 1.5)
    skin = np.median(picture[from_middle < 0.7])
    warmed = picture + 0.9 * np.maximum(skin - picture, 0) * np.clip((from_middle - 0.7) / 0.3, 0, 1)
    return np.asarray(warmed.round(), picture.dtype)


EYES_SHOW: dict[str, Hardship] = {
    "a tunnel and flickering sun": tunnel_and_flicker,
    "near-infrared-like": near_infrared,
    "a mask": mask,
    "a hand over the mouth": hand_over_the_mouth,
}
EYES_HIDDEN: dict[str, Hardship] = {"a hand over both eyes": hand_over_both_eyes, "sunglasses": sunglasses}
