"""Draws what gets between a camera and a face. The data has few hands, masks or fringes, and labels none."""

import cmath

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, middle_of
from lidwatch.workbench.training.augment import Augmenter, blend

SUBPIXEL_BITS = 3


def _fixed(point: complex) -> tuple[int, int]:
    return round(point.real * 2**SUBPIXEL_BITS), round(point.imag * 2**SUBPIXEL_BITS)


def _stroke(canvas: Array, start: complex, end: complex, level: float, width: float) -> None:
    cv2.line(canvas, _fixed(start), _fixed(end), (level,), max(round(width), 1), cv2.LINE_AA, SUBPIXEL_BITS)


def hand(random: Augmenter, view: Array, palm: Place, skin: float) -> Array:
    """Four fingers and the back of a hand, at any slant. `palm.size` is an eye distance."""
    along = cmath.rect(palm.size, random.choice((0, cmath.pi)) + random.gauss(0, 0.45))
    finger = random.uniform(0.21, 0.31)
    knuckles, spread = random.uniform(-1.1, 0.1), random.uniform(0, 0.06)
    level = min(skin * random.log_uniform(0.7, 1.35), 250)
    drawn, width = view.copy(), finger * palm.size
    fingers = [
        (
            palm.centre + along * complex(knuckles, row * finger),
            palm.centre + along * complex(random.uniform(0.6, 1.1), row * (finger + spread)),
        )
        for row in (-1.5, -0.5, 0.5, 1.5)
    ]
    back = (palm.centre - 2.5 * along, palm.centre + along * (knuckles - finger))
    shadow = level * random.uniform(0.25, 0.9)
    _stroke(drawn, *back, shadow, 4 * width + 1)
    for start, end in fingers:
        _stroke(drawn, start, end, level * random.uniform(0.3, 0.95), width + 1)
        _stroke(drawn, start, end, level * random.uniform(0.92, 1.05), width - 2)
    _stroke(drawn, *back, level, 4 * width - 1)
    shaded = cv2.blur(drawn, (2, 2)) * (1 + random.field(view.shape, 8) * random.uniform(0, 0.15))
    return blend(view, shaded, cv2.blur((drawn != view).astype(np.float32), (3, 3)))


def face_mask(random: Augmenter, view: Array, mouth: Place) -> Array:
    """A pleated mask, from the bridge of the nose to under the chin."""
    top, cheek = random.uniform(-0.9, -0.5), random.uniform(0.85, 1.15)
    half = [complex(0.12, top), complex(cheek, top + 0.25), complex(0.9 * cheek, 0.35), 0.35 + 0.85j]
    outline = [*half, *(-corner.conjugate() for corner in reversed(half))]
    shape = np.zeros(view.shape, np.uint8)
    corners = np.array([_fixed(mouth.to_picture(corner)) for corner in outline], np.int32)
    cv2.fillConvexPoly(shape, corners, (255,), cv2.LINE_AA, SUBPIXEL_BITS)
    folds = random.field((len(view), 1), 1) * random.uniform(0, 0.08) + random.field(view.shape, 8) * 0.08
    return blend(view, random.uniform(15, 225) * (1 + folds), shape / np.float32(255))


def spectacles(random: Augmenter, eye: Array) -> Array:
    """Glasses that have slipped, or a camera above them, put the top rim right across the eye."""
    skin = float(eye.mean())
    if random.chance(0.5):  # a lens that mirrors the cabin leaves the eye far fainter than the rim
        clear = random.uniform(0.25, 0.9)
        eye = cv2.convertScaleAbs(eye, alpha=clear, beta=skin * (1 - clear))
    height = random.uniform(20, 34)
    top = random.gauss(-2, 2.2) if random.chance(0.6) else random.uniform(-14, -4)
    centre = middle_of(eye) + complex(random.gauss(0, 3), top + height / 2)
    box = ((centre.real, centre.imag), (random.uniform(30, 70), height), random.gauss(0, 7))
    rim = np.zeros(eye.shape, np.uint8)
    cv2.ellipse(rim, box, (255,), 2 if top < -4 and random.chance(0.5) else 1, cv2.LINE_AA)
    eye = blend(eye, np.full_like(eye, 0.2 * skin), rim * np.float32(random.uniform(0.3, 1) / 255))
    if random.chance(0.4):
        return eye
    # Metal glints along one edge.
    glints = np.clip(random.field(eye.shape, 3) + 0.7, 0, 1) * np.roll(rim, random.choice((-1, 1)), 0)
    return blend(eye, np.full_like(eye, min(2 * skin, 255)), glints * np.float32(random.random() / 255))


def lamp_glint(random: Augmenter, eye: Array) -> Array:
    """An infrared lamp, mirrored in a lens. It is far brighter than the eye, and looks like an open one's."""
    eye = cv2.convertScaleAbs(eye, alpha=min(random.log_uniform(18, 110) / (eye.mean() + 1), 1))
    spot, radius = middle_of(eye) + random.scatter(3.5), random.log_uniform(0.7, 2.8)
    for _ in range(random.choice((1, 1, 2, 3))):  # each face of the lens gives one
        glow = random.blob(eye.shape, spot, radius * (1 + 1j), softness=2)
        eye = blend(eye, np.full_like(eye, 255), np.minimum(glow + cv2.blur(glow, (5, 5)) / 3, 1))
        spot, radius = spot + random.scatter(4), max(radius * random.uniform(0.4, 0.8), 0.5)
    return eye


def dark_lens(random: Augmenter, eye: Array, scene: Array) -> Array:
    """Sunglasses that mirror `scene`. Their rim, or a streak in them, can pass for shut lashes."""
    skin, middle = float(eye.mean()), middle_of(eye)
    height = random.uniform(17, 36)
    centre = middle + complex(random.gauss(0, 3), random.uniform(-0.15, 0.3) * height)
    box = ((centre.real, centre.imag), (random.uniform(28, 50), height), random.gauss(0, 10))
    mirrored = (scene / np.float32(255)) ** random.uniform(1, 4) * random.log_uniform(0.15, 1.8)
    lens = skin * (random.uniform(0.03, 0.35) + mirrored) + eye * random.uniform(0, 0.06)
    shape, rim = np.zeros(eye.shape, np.uint8), np.zeros(eye.shape, np.uint8)
    cv2.ellipse(shape, box, (255,), -1, cv2.LINE_AA)
    cv2.ellipse(rim, box, (255,), random.randrange(1, 5), cv2.LINE_AA)
    frame = np.full_like(eye, random.choice((0.1 * skin, random.uniform(0.5, 1) * 255)))
    return blend(blend(eye, lens, shape / np.float32(255)), frame, rim / np.float32(255))


def strands(random: Augmenter, eye: Array) -> Array:
    """A few loose hairs."""
    hairs, slant = np.zeros(eye.shape, np.uint8), random.gauss(0, 8)
    for _ in range(random.randrange(1, 6)):
        root = random.uniform(0, eye.shape[1])
        tip = complex(root + slant + random.gauss(0, 3), random.uniform(0.4, 1) * len(eye))
        _stroke(hairs, root, tip, random.uniform(80, 230), 1)
    return blend(eye, np.full_like(eye, 0.2 * eye.mean()), hairs / np.float32(255))


def fringe(random: Augmenter, eye: Array, reach: float) -> Array:
    """Hair or the peak of a cap, down to `reach` pixels below the eye. Its edge can pass for shut lashes."""
    middle, across = middle_of(eye), (1, eye.shape[1])
    x = np.arange(eye.shape[1], dtype=np.float32) - middle.real
    edge = middle.imag + reach + x * random.gauss(0, 0.15) - x**2 * random.uniform(-0.005, 0.015)
    edge = edge + random.field(across, random.choice((1, 3))) * random.uniform(0, 1.2)
    above = edge - np.arange(len(eye), dtype=np.float32)[:, None]
    # Hair shines where it is lit, and is darkest at its tips.
    sheen = random.field(across, 1) * random.uniform(0, 0.3) + random.field(eye.shape, 3) * random.uniform(
        0, 0.4
    )
    hair = eye.mean() * random.uniform(0.05, 0.35) * np.abs(1 + sheen + above * random.uniform(0, 0.12))
    return blend(eye, hair, np.clip(above / random.uniform(1, 4) + 0.5, 0, 1) * random.uniform(0.88, 1))
