"""The thesis's finder: two patches that move together, inside the largest patch of skin, are eyes."""

import cmath
import itertools
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place
from lidwatch.vision.papers.pair import eye_error, pair_of, thumbnail
from lidwatch.vision.papers.skin import Skin

ROOT_AREA = 160  # the lengths below are in this thumbnail's pixels
LAG = 3  # frames between the two that are compared
CHANGED = 12  # grey levels
DISK = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
SMALLEST_REGION, MOST_REGIONS = 5, 6
EYE_DISTANCES = (11, 55)
MOST_ROLL = 0.4  # radians
LONGEST_BLINK = 45  # frames
SAME_PLACE = 0.15  # eye distances
FACE_AREA = 20  # square eye distances; more skin than this is a wall
# In eye distances from between the eyes: what the face must cover.
_FACE = (np.linspace(-0.6, 0.6, 7) + 1j * np.linspace(-0.2, 1.0, 7)[:, None]).ravel()


class Region(NamedTuple):
    centre: complex
    width: int
    height: int
    area: int


def motion(before: Array, now: Array) -> Array:
    changed = cv2.threshold(cv2.absdiff(before, now), CHANGED, 1, cv2.THRESH_BINARY)[1]
    return cv2.morphologyEx(changed, cv2.MORPH_CLOSE, DISK)


def moving_regions(changed: Array) -> list[Region]:
    """The largest first."""
    if cv2.countNonZero(changed) < 2 * SMALLEST_REGION:
        return []
    _, _, stats, centres = cv2.connectedComponentsWithStats(changed)
    regions = [
        Region(complex(*centre), *stat[2:])
        for stat, centre in zip(stats[1:].tolist(), centres[1:].tolist(), strict=True)
        if stat[cv2.CC_STAT_AREA] >= SMALLEST_REGION
    ]
    return sorted(regions, key=lambda region: -region.area)


def eye_like_pair(regions: list[Region]) -> Place | None:
    """Two of the largest regions that have the size and places of eyes. Many regions mean a moving head."""
    if len(regions) > MOST_REGIONS:
        return None
    for one, other in itertools.combinations(regions[:3], 2):
        pair = pair_of(*sorted((one.centre, other.centre), key=lambda centre: centre.real))
        if (
            EYE_DISTANCES[0] <= pair.size <= EYE_DISTANCES[1]
            and abs(cmath.phase(pair.axis)) < MOST_ROLL
            and one.area < 4 * other.area
            and all(
                0.12 < eye.width / pair.size < 0.8 and eye.height < 0.5 * pair.size for eye in (one, other)
            )
        ):
            return pair
    return None


def largest_component(mask: Array) -> Array:
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
    return np.asarray(labels == (1 + stats[1:, cv2.CC_STAT_AREA].argmax() if count > 1 else -1))


class BlinkFinder:
    """Has to be shown every frame."""

    def __init__(self, skin: Skin, quarter_turns: int, as_published: bool) -> None:
        self._skin, self._quarter_turns, self._as_published = skin, quarter_turns, as_published
        self._recent: deque[Array] = deque(maxlen=LAG + 1)
        self._seen: deque[Place | None] = deque(maxlen=LONGEST_BLINK)

    def find(self, picture: Array) -> list[Place]:
        small = thumbnail(picture, ROOT_AREA, self._quarter_turns)
        self._recent.append(cv2.blur(small.picture, (2, 2), anchor=(0, 0)))
        pair = eye_like_pair(moving_regions(motion(self._recent[0], self._recent[-1])))
        self._seen.append(pair)
        if pair is None or not (self._as_published or self._moved_before(pair)):
            return []
        pair = Place(pair.centre + 0.5 + 0.5j, pair.axis)  # the blur's shift
        colours = thumbnail(picture, ROOT_AREA, self._quarter_turns, colour=True).picture
        return [small.in_frame(pair)] if _holds(self.face(colours, pair), pair) else []

    def face(self, colours: Array, pair: Place) -> Array:
        skin = (self._skin.around(colours, pair)(colours) > 0.5).astype(np.uint8)
        return largest_component(cv2.morphologyEx(skin, cv2.MORPH_CLOSE, DISK))

    def _moved_before(self, pair: Place) -> bool:
        """Lids move twice in a blink. Waiting for the second time also starts the tracker on opening eyes."""
        return any(seen and eye_error(seen, pair) < SAME_PLACE for seen in list(self._seen)[: -LAG - 1])


def _holds(face: Array, pair: Place) -> bool:
    points = pair.centre + pair.axis * _FACE
    rows, columns = (
        np.clip(part.astype(int), 0, side - 1)
        for part, side in zip((points.imag, points.real), face.shape, strict=True)
    )
    return bool(face[rows, columns].mean() > 0.5 and np.count_nonzero(face) < FACE_AREA * pair.size**2)
