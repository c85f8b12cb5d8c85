"""The real eyes that the camera's eye net learns from."""

import math
from pathlib import Path
from typing import NamedTuple

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place, Window, cut, grey
from lidwatch.workbench import label_files
from lidwatch.workbench.corpus import Corpus, close_up_place, point
from lidwatch.workbench.training.camera_data import Portrait, landmark

UNKNOWN = math.nan
CABIN_EYES = Path(__file__).with_name("cabin_eyes.csv")  # model-labelled, clear cases only
CABIN_COLUMNS = {
    "clip": label_files.name,
    "frame": label_files.count,
    "size": label_files.number,
    **label_files.EYE_COLUMNS,
    **dict.fromkeys(("state1", "state2"), label_files.one_of("open", "closed", "hidden")),
}
TYPICAL_GAP = 0.125  # between open lids, in eye distances
SHUT_BELOW, OPEN_ABOVE = 0.17, 0.42  # apertures; the model-made labels are unreliable in between
NARROW_ABOVE, SURELY_OPEN = 0.25, 0.3  # an aperture, and the blink score that vouches for it


class Eye(NamedTuple):
    picture: Array
    place: Place
    visible: float = 1
    closed: float = UNKNOWN
    aperture: float = UNKNOWN
    outline: tuple[complex, ...] = ()  # corners, top and bottom
    pupil: complex = complex(UNKNOWN, UNKNOWN)


def still_eye(still: Portrait, number: int) -> Eye | None:
    """None where the labels leave it in doubt whether the eye shows."""
    assert still.row
    place = Place(still.points[number - 1], still.place.axis)
    turned_away = float(still.row["yaw"]) * (1 if number == 2 else -1)
    if turned_away > 48:  # behind the nose
        return Eye(still.picture, place, visible=0)
    brightness, other = (_brightness(still, eye) for eye in (number, 3 - number))
    # One dark eye is in shadow, or against the background. Sunglasses darken both.
    if brightness < 0.3 and other < 0.4:
        return Eye(still.picture, place, visible=0)
    if turned_away > 38 or brightness < 0.25 or max(brightness, other) < 0.5:
        return None
    aperture = _aperture(still, number)
    narrow_but_open = aperture > NARROW_ABOVE and float(still.row[f"blink{number}"]) < SURELY_OPEN
    closed = 0 if aperture > OPEN_ABOVE or narrow_but_open else UNKNOWN
    if aperture < SHUT_BELOW:
        # The labelling model also takes tinted lenses, and eyes that it cannot make out, for shut ones.
        agreed = _aperture(still, 3 - number) < 0.3 and float(still.row[f"blink{number}"]) > 0.45
        if not agreed or brightness < 0.55:
            return None
        closed = 1
    pupil = landmark(still.row, f"iris{number}") if closed == 0 else place.centre
    return Eye(still.picture, place, 1, closed, aperture, _outline(still, number), pupil)


def _brightness(still: Portrait, number: int) -> float:
    """Of an eye, against the cheeks."""
    axis = still.place.axis
    cheeks = cut(still.picture, Place(still.place.to_picture(0.3j), axis), Window(8, 4, 1.0))
    eye = cut(still.picture, Place(still.points[number - 1], axis), Window(8, 6, 0.55))
    return float(eye.mean() / (cheeks.mean() + 1))


def _outline(still: Portrait, number: int) -> tuple[complex, ...]:
    assert still.row
    return tuple(landmark(still.row, f"eye{number}_{part}") for part in ("outer", "inner", "top", "bottom"))


def _aperture(still: Portrait, number: int) -> float:
    _, _, top, bottom = _outline(still, number)
    return abs(((bottom - top) / still.place.axis).imag) / TYPICAL_GAP


def _known_eye(picture: Array, place: Place, closed: bool) -> Eye:
    return Eye(picture, place, 1, float(closed), 0 if closed else UNKNOWN)


def video_eyes(frames: list[Portrait]) -> list[Eye]:
    return [
        _known_eye(frame.picture, Place(eye, frame.place.axis), frame.state == "closed")
        for frame in frames
        if frame.state in ("open", "closed")
        for eye in frame.points
    ]


def cabin_eyes(corpus: Corpus) -> list[Eye]:
    rows = {(row["clip"], int(row["frame"])): row for row in label_files.read_rows(CABIN_EYES, CABIN_COLUMNS)}
    eyes = []
    for clip in corpus.clips("cabin", trained_on=True):
        for index, frame in enumerate(clip.frames()):
            if row := rows.get((clip.name, index)):
                picture, left, right = grey(frame.pixels), point(row, "x1", "y1"), point(row, "x2", "y2")
                axis = (right - left) / abs(right - left) * float(row["size"])
                eyes += [
                    Eye(picture, Place(eye, axis), visible=0)
                    if state == "hidden"
                    else _known_eye(picture, Place(eye, axis), state == "closed")
                    for eye, state in ((left, row["state1"]), (right, row["state2"]))
                ]
    return eyes


def infrared_eyes(corpus: Corpus, glasses: bool) -> list[Eye]:
    return [
        _known_eye(picture, close_up_place(picture), not state)
        for picture, state, worn in zip(*corpus.infrared_eyes(trained_on=True), strict=True)
        if bool(worn) == glasses
    ]


def colour_eyes(corpus: Corpus) -> list[Eye]:
    return [
        _known_eye(picture, close_up_place(picture), name.startswith("closed"))
        for name, picture in corpus.stills("colour-eyes").items()
    ]
