"""Finds the eyes by warping the projections of each partition of a picture on to those of one template."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window
from lidwatch.vision.papers.pair import resized, thumbnail
from lidwatch.vision.papers.warping import warping_distances

EYE_DISTANCE = 12
TEMPLATE = Window(24, 24, span=2.0)  # an average face from brows to mouth, as `planes` gives it
BETWEEN_EYES = 11.5 + 6j
EYE_ROWS = slice(1, 11)
EDGE_STRENGTH = 4  # times the mean of its square, as MATLAB's Sobel has it

# The root of the picture's area, in eye distances. The paper has one size of face.
USUAL_SIZE = 6.0
SIZES = np.geomspace(3.2, 13.0, 13).tolist()
STRIPS = 4
SHORTLIST = 6  # partitions of each size
FACE_LIKE = 0.9  # the least score on the screen
BAND = 1


def planes(picture: Array) -> Array:
    """The picture equalised as a whole; then its detail and its edges each way, evened locally."""
    levels = picture.astype(np.float32)
    detail = levels - cv2.blur(levels, (9, 9))
    across, down = (np.abs(cv2.Sobel(levels, cv2.CV_32F, *order, ksize=1)) for order in ((1, 0), (0, 1)))
    usual = cv2.blur(across + down, (13, 13)) / 2 + 2
    return np.stack(
        [
            cv2.equalizeHist(picture).astype(np.float32),
            detail / (cv2.blur(np.abs(detail), (11, 11)) + 2),
            2 * np.sqrt(across / usual) - 1.7,
            2 * np.sqrt(down / usual) - 1.7,
        ]
    )


def sobel_crop(picture: Array) -> tuple[int, int, int, int]:
    """The box that holds every edge: x, y, width and height."""
    strength = cv2.Sobel(picture, cv2.CV_32F, 1, 0) ** 2 + cv2.Sobel(picture, cv2.CV_32F, 0, 1) ** 2
    x, y, width, height = cv2.boundingRect((strength > EDGE_STRENGTH * strength.mean()).astype(np.uint8))
    return x, y, width, height


def joined_projections(partitions: Array) -> Array:
    """For partitions x planes x rows x columns: each strip's row means, then each band's column means."""
    count, depth, height, width = partitions.shape
    strips, bands = (
        np.eye(STRIPS, dtype=np.float32).repeat(n // STRIPS, 1) * STRIPS / n for n in (width, height)
    )
    rows = (partitions.reshape(-1, width) @ strips.T).reshape(count, depth, height, STRIPS).swapaxes(2, 3)
    return np.hstack([rows.reshape(count, -1), (bands @ partitions).reshape(count, -1)])


def screen_scores(level: Array, screen: Array) -> Array:
    """One for every partition."""
    return np.asarray(
        sum(
            cv2.matchTemplate(plane, weights, cv2.TM_CCORR)
            for plane, weights in zip(level, screen, strict=True)
        )
    )


def _sequences(partitions: Array) -> Array:
    """One a column, each without its level and contrast."""
    joined = joined_projections(partitions).T.copy()
    return np.asarray((joined - joined.mean(axis=0)) / (joined.std(axis=0) + 0.02))


class PublishedDtwFinder:
    """Every partition, at one size, against the eye band of the template. It always names a best one."""

    def __init__(self, template: Array, quarter_turns: int) -> None:
        self._eyes, self._quarter_turns = template[0, EYE_ROWS], quarter_turns

    def find(self, picture: Array) -> list[Place]:
        small = thumbnail(picture, USUAL_SIZE * EYE_DISTANCE, self._quarter_turns)
        x, y, width, height = sobel_crop(small.picture)
        if height < self._eyes.shape[0] or width < self._eyes.shape[1]:
            return []
        equalised = cv2.equalizeHist(small.picture[y : y + height, x : x + width]).astype(np.float32)
        partitions = sliding_window_view(equalised, self._eyes.shape)
        template, sequences = (
            np.concatenate([part.mean(axis=-2), part.mean(axis=-1)], axis=-1)
            for part in (self._eyes, partitions)
        )
        distances = warping_distances(sequences.reshape(-1, len(template)).T.copy(), template, band=3)
        row, column = divmod(int(distances.argmin()), partitions.shape[1])
        corner = complex(x + column, y + row - EYE_ROWS.start)
        return [small.in_frame(Place(corner + BETWEEN_EYES, EYE_DISTANCE))]


class DtwFinder:
    """Partitions of every size. A linear screen on their projections picks the few that are worth warping."""

    def __init__(self, template: Array, screen: Array, quarter_turns: int) -> None:
        self._sequence, self._screen = _sequences(template[None, 1:])[:, 0], screen
        self._quarter_turns = quarter_turns

    def find(self, picture: Array) -> list[Place]:
        small = thumbnail(picture, SIZES[-1] * EYE_DISTANCE, self._quarter_turns)
        x, y, width, height = sobel_crop(small.picture)
        if min(width, height) < TEMPLATE.height:
            return []
        cropped = cv2.equalizeHist(small.picture[y : y + height, x : x + width])
        places, partitions = [], []
        for size in SIZES:
            level = planes(resized(cropped, size / SIZES[-1]))[1:]
            if level.shape[1] < TEMPLATE.height or level.shape[2] < TEMPLATE.width:
                continue
            rows, columns = self._shortlist(level)
            partitions.append(sliding_window_view(level, self._screen.shape)[0, rows, columns])
            zoom = width / level.shape[2]
            centres = (columns + 1j * rows + BETWEEN_EYES + 0.5 + 0.5j) * zoom + complex(x - 0.5, y - 0.5)
            places += [Place(centre, EYE_DISTANCE * zoom) for centre in centres.tolist()]
        if not places:
            return []
        distances = warping_distances(_sequences(np.concatenate(partitions)), self._sequence, BAND)
        return [small.in_frame(places[int(distances.argmin())])]

    def _shortlist(self, level: Array) -> tuple[Array, Array]:
        scores = screen_scores(level, self._screen)
        rows, columns = np.nonzero(scores > FACE_LIKE)
        best = np.argsort(-scores[rows, columns])[:SHORTLIST]
        return rows[best], columns[best]
