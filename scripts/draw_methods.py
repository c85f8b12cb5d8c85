"""Draws the pictures in docs/methods.md: each method at work on the drawn driver."""

import cmath
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args

import click
import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.config import FinderName, SkinName, TrackerName, VisionSettings
from lidwatch.emulators.drawn_colour import draw_colour
from lidwatch.emulators.drawn_face import Looks, draw_face
from lidwatch.vision.defaults import word_finder
from lidwatch.vision.geometry import Place, Window, cut, grey
from lidwatch.vision.papers import blink, dtw, haar, level_set, projection, pupil, template
from lidwatch.vision.papers.face_curve import FACE
from lidwatch.vision.papers.methods import eye_finder, eye_tracker
from lidwatch.vision.papers.pair import eyes_of
from lidwatch.vision.papers.skin import Skin
from lidwatch.vision.papers.two_lists import inner_list
from lidwatch.vision.thermal.clusters import pair_up
from lidwatch.vision.thermal.vhdr import stretch

Panel = tuple[str, Array]

BUNDLE = Bundle()
HEAD, MOVED = Place(160 + 100j, 52), Place(178 + 108j, cmath.rect(58, 0.12))
OPEN, SHUT = draw_colour(HEAD, 0), draw_colour(HEAD, 1)
PATH = [
    draw_colour(Place(*(np.array(HEAD) * (1 - k) + np.array(MOVED) * k).tolist()), 0)
    for k in np.linspace(0, 1, 9)
]
SKIN = Skin("adaptive", "none", BUNDLE, as_published=False)
HEIGHT, CAPTION = 144, 18
GREEN, YELLOW = (60, 255, 60), (0, 220, 255)


def shown(values: Array) -> Array:
    if values.ndim == 3:
        return values.copy()
    levels = (values - float(values.min())) * 255 / np.ptp(values * 1.0)
    return np.dstack([levels.astype(np.uint8)] * 3)


def marked(picture: Array, pair: Place | None, colour: Sequence[int] = GREEN) -> Array:
    assert pair, "the method has lost the drawn driver"
    picture = shown(picture)
    for eye in eyes_of(pair):
        centre = round(eye.real), round(eye.imag)
        cv2.circle(picture, centre, round(pair.size / 4), colour, max(round(pair.size / 26), 1), cv2.LINE_AA)
    return picture


def outlined(view: Array, inside: Array) -> Array:
    view = shown(view)
    view[inner_list(inside) > 0] = YELLOW
    return view


def plot(*curves: Array) -> Array:
    """The first in yellow, and the second in green."""
    canvas, low, span = np.full((HEIGHT, 192, 3), 32, np.uint8), np.min(curves), np.ptp(curves)
    for curve, colour in zip(curves, (YELLOW, GREEN), strict=True):
        points = np.column_stack(
            [np.linspace(4, 188, len(curve)), HEIGHT - 6 - (curve - low) / span * (HEIGHT - 12)]
        )
        cv2.polylines(canvas, [points.astype(np.int32)], False, colour, 1, cv2.LINE_AA)
    return canvas


def found(name: FinderName) -> Place:
    return eye_finder(VisionSettings(finder=name), "camera", BUNDLE).find(OPEN)[0]


def followed(name: TrackerName) -> Place | None:
    tracker = eye_tracker(VisionSettings(tracker=name), BUNDLE)
    tracker.start(PATH[0], HEAD)
    return [tracker.follow(picture) for picture in PATH[1:]][-1]


def words() -> list[Panel]:
    heat = stretch(
        draw_face(Looks(noise=0), Place(80 + 48j, 24), 0, np.random.default_rng(0)).astype(np.float32)
    )
    toned = cv2.LUT(heat, BUNDLE.table("vhdr"))
    pair = pair_up(word_finder(BUNDLE).find(heat))[0]
    return [
        ("Thermal", heat),
        ("VHDR", toned),
        ("The best pair", marked(toned, pair)),
        ("On a camera", marked(OPEN, found("words"))),
    ]


def blinking() -> list[Panel]:
    finder = blink.BlinkFinder(SKIN, 0, as_published=False)
    pair = next(pairs[0] for picture in [OPEN] * 4 + [SHUT] * 5 + [OPEN] if (pairs := finder.find(picture)))
    return [
        ("A blink", SHUT),
        ("Motion", blink.motion(grey(OPEN), grey(SHUT))),
        ("The largest skin region", finder.face(OPEN, pair)),
        ("The eyes", marked(OPEN, pair)),
    ]


def skin() -> list[Panel]:
    models = {name: Skin(name, "none", BUNDLE, False).around(OPEN, HEAD) for name in get_args(SkinName)}
    return [
        ("The driver", OPEN[:, 60:260]),
        *((name, model(OPEN)[:, 60:260]) for name, model in models.items()),
    ]


def warping() -> list[Panel]:
    pair, model = found("dtw"), BUNDLE.table("dtw_template")
    middle = Place(pair.to_picture((dtw.TEMPLATE.middle - dtw.BETWEEN_EYES) / dtw.EYE_DISTANCE), pair.axis)
    partition = dtw.planes(cut(OPEN, middle, dtw.TEMPLATE))
    curves = dtw.joined_projections(np.stack([model[1:2], partition[1:2]]))[:, : 2 * dtw.TEMPLATE.height]
    return [
        ("Template's detail", model[1]),
        ("Best partition", partition[1]),
        ("Their first projections", plot(*curves)),
        ("The eyes", marked(OPEN, pair)),
    ]


def cascades() -> list[Panel]:
    face = haar.HaarFinder(0, as_published=False).faces(OPEN)[0]
    corners = [
        (round(corner.real), round(corner.imag)) for corner in map(face.to_picture, (-0.5 - 0.5j, 0.5 + 0.5j))
    ]
    boxed = cv2.rectangle(OPEN.copy(), corners[0], corners[1], YELLOW, 2)
    return [
        ("The largest face", boxed),
        ("Mass: dark is heavy", 255 - cv2.equalizeHist(cut(OPEN, face, haar.FACE))),
        ("Centres of mass", marked(OPEN, found("haar"))),
    ]


def templates() -> list[Panel]:
    panels, eye = [], Place(eyes_of(HEAD)[0], HEAD.axis)
    for feature in ("intensity", "skin", "combined"):
        tracker = template.ThesisTemplateTracker(feature, None if feature == "intensity" else SKIN, False)
        tracker.start(OPEN, HEAD)
        panels.append((feature, tracker.view(OPEN, eye, template.IMPROVED.template)))
    scores = cv2.matchTemplate(
        tracker.view(PATH[2], eye, template.IMPROVED.search), panels[-1][1], cv2.TM_CCOEFF_NORMED
    )
    return [*panels, ("Correlation", scores), ("After a move", marked(PATH[-1], followed("template")))]


def level_sets() -> list[Panel]:
    tracker = level_set.LevelSetTracker(SKIN)
    tracker.start(PATH[0], HEAD)
    pair = [tracker.follow(picture) for picture in PATH[1:]][-1]
    assert pair

    def curve(window: Window, inside: Array) -> Array:
        large = window._replace(width=window.width * HEIGHT // window.height, height=HEIGHT)
        return outlined(cut(PATH[-1], pair, large, colour=True), cv2.resize(inside, large[:2]))

    return [
        ("Face curve", curve(FACE, tracker.face.inside)),
        ("Features' curve", curve(level_set.EYES, tracker.inside)),
        ("After a move", marked(PATH[-1], pair)),
    ]


def fusion() -> list[Panel]:
    jump = PATH[-1]

    def after_jump(name: TrackerName) -> Panel:
        tracker = eye_tracker(VisionSettings(tracker=name), BUNDLE)
        tracker.start(PATH[2], Place(*(np.array(HEAD) * 0.75 + np.array(MOVED) * 0.25).tolist()))
        pair = tracker.follow(jump)
        return (f"{name}, after a jump", marked(jump, pair)) if pair else (f"{name}: lost", jump)

    return [("Before", PATH[2]), after_jump("level-set"), after_jump("fused")]


def projections() -> list[Panel]:
    tracker, eye = projection.ProjectionTracker(as_published=False), Place(eyes_of(HEAD)[0], HEAD.axis)
    before, after = (tracker.curves(picture, [eye]) for picture in (PATH[0], PATH[2]))
    return [
        ("Integral along x, moving", plot(before[0].real, after[0].real)),
        ("Deviation along y, moving", plot(before[1].imag, after[1].imag)),
        ("After a move", marked(PATH[-1], followed("projection"))),
    ]


def pupils() -> list[Panel]:
    panels = []
    for shut in (0, 0.5, 0.7, 1):
        picture, eye = draw_colour(HEAD, shut), Place(eyes_of(HEAD)[0], HEAD.axis)
        view = cut(picture, eye, pupil.EYE, colour=True)
        share = np.clip(2 * pupil.pupil_map(pupil.eye_view(picture, eye)), 0, 1)[..., None]
        view[pupil.MIDDLE] = view[pupil.MIDDLE] * (1 - share) + share * GREEN
        panels.append((f"Height {pupil.pupil_height(picture, eye):.1f}", view))
    return panels


PICTURES: dict[str, Callable[[], list[Panel]]] = {
    "words": words,
    "blink": blinking,
    "skin": skin,
    "dtw": warping,
    "haar": cascades,
    "template": templates,
    "level-set": level_sets,
    "fused": fusion,
    "projection": projections,
    "pupil": pupils,
}


def strip(panels: list[Panel]) -> Array:
    tiles = []
    for caption, values in panels:
        picture = shown(values)
        size = round(picture.shape[1] * HEIGHT / picture.shape[0]), HEIGHT
        picture = cv2.resize(
            picture, size, interpolation=cv2.INTER_AREA if len(picture) > HEIGHT else cv2.INTER_NEAREST
        )
        tile = cv2.copyMakeBorder(picture, 0, CAPTION, 0, 4, cv2.BORDER_CONSTANT, value=(255, 255, 255))
        tiles.append(
            cv2.putText(
                tile, caption, (2, HEIGHT + 13), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0), 1, cv2.LINE_AA
            )
        )
    return np.asarray(np.bitwise_or(np.hstack(tiles), 7))  # fewer levels make a smaller file


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="docs/methods")
def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, panels in PICTURES.items():
        cv2.imwrite(str(folder / f"{name}.png"), strip(panels()), [cv2.IMWRITE_PNG_COMPRESSION, 9])


if __name__ == "__main__":
    main()
