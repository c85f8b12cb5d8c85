"""R. Anil's finder: the largest Haar face, Haar eyes in it, and the centre of mass of their dark pixels."""

from functools import cache
from importlib import resources

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.vision.papers.pair import pair_of, thumbnail

ROOT_AREA = 170
FACE = Window(130, 130, span=1.0)
# In that window's pixels:
USUAL_EYES = (40 + 51j, 89 + 51j)
EYE_CORNERS, EYE_SEARCH = ((13, 23), (61, 23)), 56
IRIS_BOX = (21, 16)
DARK_SHARE = 0.25


@cache
def _cascade(name: str) -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(resources.files("cv2.data") / f"haarcascade_{name}.xml"))


def centre_of_mass(box: Array, dark_only: bool) -> complex:
    """A pixel weighs 255 less its level; or, with `dark_only`, what it lacks of the darkest quarter's."""
    level = np.sort(box, axis=None)[int(DARK_SHARE * box.size)] + 1.0 if dark_only else 255.001
    moments = cv2.moments(np.maximum(level - box, 0))
    return complex(moments["m10"], moments["m01"]) / moments["m00"]


class HaarFinder:
    def __init__(self, quarter_turns: int, as_published: bool) -> None:
        self._quarter_turns, self._as_published = quarter_turns, as_published

    def faces(self, picture: Array) -> list[Place]:
        """The largest first. The axis spans a face's box."""
        small = thumbnail(picture, ROOT_AREA, self._quarter_turns)
        boxes = _cascade("frontalface_alt2").detectMultiScale(small.picture, 1.15, 3, minSize=(26, 26))
        faces = [
            Place(complex(x + (side - 1) / 2, y + (side - 1) / 2), float(side)) for x, y, side, _ in boxes
        ]
        return sorted(map(small.in_frame, faces), key=lambda face: -face.size)

    def find(self, picture: Array) -> list[Place]:
        pairs = []
        # The smaller faces are offered too, as the largest in a car can be the passenger's.
        for face in self.faces(picture)[: 1 if self._as_published else 3]:
            view = cv2.equalizeHist(cut(picture, face, FACE))
            left, right = (self._eye(view, side) for side in (0, 1))
            if left is not None and right is not None:
                pairs.append(
                    pair_of(*(face.to_picture((eye - FACE.middle) / FACE.width) for eye in (left, right)))
                )
        return pairs

    def _eye(self, face: Array, side: int) -> complex | None:
        left, top = EYE_CORNERS[side]
        half = face[top : top + EYE_SEARCH, left : left + EYE_SEARCH]
        boxes = _cascade("eye").detectMultiScale(half, 1.1, 2, maxSize=(44, 44))
        found = [(complex(left + x + size / 2, top + y + size / 2), int(size)) for x, y, size, _ in boxes]
        if not found and self._as_published:
            return None
        # The cascade misses shut eyes and many behind glasses; these are looked for where eyes usually are.
        usual = USUAL_EYES[side]
        centre, size = min(found, key=lambda box: abs(box[0] - usual), default=(usual, 0))
        width, height = (size, size) if self._as_published else IRIS_BOX
        x, y = round(centre.real - width / 2), round(centre.imag - height / 2)
        return complex(x, y) + centre_of_mass(face[y : y + height, x : x + width], not self._as_published)
