"""Scores each finder alone. No net sees a paper's guess before it is scored."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import get_args

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.config import SkinName, VisionSettings
from lidwatch.sources.images import read_image
from lidwatch.vision.defaults import Defaults
from lidwatch.vision.geometry import Place
from lidwatch.vision.papers.methods import eye_finder
from lidwatch.vision.papers.pair import eye_error, pair_of
from lidwatch.vision.papers.skin import fixed_model
from lidwatch.vision.parts import Face
from lidwatch.vision.pipeline import Parts
from lidwatch.workbench.comparison.motion import true_pairs
from lidwatch.workbench.comparison.table import NOT_MEASURED, CpuClock, Row, Table, name_of
from lidwatch.workbench.corpus import Corpus, point
from lidwatch.workbench.measures import Score, share
from lidwatch.workbench.training.paper_tables import empty_rooms, skin_colours

Find = Callable[[Array], Place | None]

FOUND = 0.25  # eye distances
PAPERS = {
    "words": "Thermal only",
    "dtw": "States no figure",
    "haar": "States no figure",
    "blink": "States no figure",
}
SKIN_PAPER = {"explicit": "63% of faces segmented", "histogram": "81% of faces segmented"}


def confirmed(parts: Parts, picture: Array) -> Place | None:
    """The first of a default finder's guesses that its net accepts."""

    def first(guesses: Sequence[Place]) -> Face | None:
        return next(filter(None, (parts.confirm(picture, guess) for guess in guesses)), None)

    face = parts.finder.search(picture, first)
    return pair_of(*face.eyes) if face else None


def _finder(settings: VisionSettings, bundle: Bundle) -> Find:
    if settings.finder != "default":
        method = eye_finder(settings, "camera", bundle)
        return lambda picture: next(iter(method.find(picture)), None)
    return partial(confirmed, Defaults("camera", bundle).parts())


def first_find_is_right(settings: VisionSettings, corpus: Corpus, bundle: Bundle, clock: CpuClock) -> Score:
    """Of ZJU's clips. Only the first answer counts, as the tracker would start from it."""
    outcomes = []
    for clip in corpus.clips("zju", trained_on=False):
        find, labels, right = _finder(settings, bundle), true_pairs(clip), False
        for index, frame in enumerate(clip.frames()):
            with clock:
                pair = find(frame.pixels)
            if pair:
                nearest = labels[min(labels, key=lambda labelled: abs(labelled - index))]
                right = eye_error(pair, nearest) <= FOUND
                break
        outcomes.append(right)
    return share(outcomes)


def finder_table(corpus: Corpus, bundle: Bundle) -> Table:
    bioid = [
        (
            read_image(corpus.root / "stills/bioid" / row["file"], "camera").pixels,
            pair_of(point(row, "x1", "y1"), point(row, "x2", "y2")),
        )
        for row in corpus.still_labels("bioid")
    ]
    rooms = empty_rooms(corpus, trained_on=False)

    def row(settings: VisionSettings) -> Row:
        clock, find, on_stills = CpuClock(), _finder(settings, bundle), [NOT_MEASURED] * 3
        clips = first_find_is_right(settings, corpus, bundle, clock)
        if settings.finder != "blink":
            clock, found = CpuClock(), []
            for picture, truth in bioid:
                with clock:
                    found.append((find(picture), truth))
            on_stills = [
                share(pair is not None and eye_error(pair, truth) <= limit for pair, truth in found)
                for limit in (FOUND, 0.1)
            ]
            on_stills.append(share(find(room) is not None for room in rooms))
        return Row(
            name_of(settings),
            [*on_stills, clips, clock.ms],
            PAPERS[settings.finder] if settings.as_published else "",
        )

    choices = [
        VisionSettings(finder=finder, as_published=as_published)
        for finder in ("words", "haar", "dtw", "blink")
        for as_published in (False, True)
    ]
    columns = ("BioID, e ≤ 0.25", "BioID, e ≤ 0.10", "Eyes in an empty room", "ZJU clips", "CPU, ms")
    return Table("Camera finder", columns, [row(settings) for settings in (VisionSettings(), *choices)])


def skin_table(corpus: Corpus, bundle: Bundle) -> Table:
    colours, is_skin = skin_colours(corpus, trained_on=False)

    def row(skin: SkinName) -> Row:
        def clips(settings: VisionSettings) -> Score:
            return first_find_is_right(settings, corpus, bundle, CpuClock())

        unlit = clips(VisionSettings(finder="blink", skin=skin, lighting="none"))
        if skin == "adaptive":
            return Row(f"`{skin}`", [NOT_MEASURED, NOT_MEASURED, unlit, NOT_MEASURED])
        called = fixed_model(skin, bundle)(colours) > 0.5
        on_colours = share(called[is_skin].tolist()), share((~called[~is_skin]).tolist())
        return Row(
            f"`{skin}`",
            [*on_colours, unlit, clips(VisionSettings(finder="blink", skin=skin))],
            SKIN_PAPER.get(skin, ""),
        )

    columns = ("Skin colours right", "Other colours right", "`blink`, ZJU clips", "With compensation")
    return Table("Skin model", columns, [row(skin) for skin in get_args(SkinName)])
