"""Learns every table that the papers' methods read. Their only faces are FairFace's, which is CC BY."""

import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.papers.skin import bayes_table, chromaticity, hue_saturation_bins
from lidwatch.workbench.corpus import HELD_OUT_STILLS, Corpus
from lidwatch.workbench.training.augment import Augmenter
from lidwatch.workbench.training.camera_data import still_portraits
from lidwatch.workbench.training.camera_dictionary import camera_word_tables
from lidwatch.workbench.training.dtw_template import dtw_tables

HELD_OUT_COLOURS = 4  # every fourth


def skin_colours(corpus: Corpus, trained_on: bool) -> tuple[Array, Array]:
    """UCI's colours as a picture of one row, and which of them are skin."""
    with np.load(corpus.root / "stills" / "skin" / "uci.npz") as uci:
        kept = (np.arange(len(uci["skin"])) % HELD_OUT_COLOURS != 0) == trained_on
        return uci["bgr"][None, kept], uci["skin"][None, kept]


def empty_rooms(corpus: Corpus, trained_on: bool) -> list[Array]:
    rooms = corpus.stills("backgrounds").values()
    return [room for index, room in enumerate(rooms) if (index % HELD_OUT_STILLS != 0) == trained_on]


def skin_tables(colours: Array, is_skin: Array) -> dict[str, Array]:
    bins, tints = hue_saturation_bins(colours), chromaticity(colours)[is_skin]
    return {
        "skin_histogram": bayes_table(bins[is_skin], bins[~is_skin], float(is_skin.mean())),
        "skin_gaussian": np.vstack([tints.mean(axis=0), np.cov(tints.T)]),
    }


def paper_tables(corpus: Corpus, seed: int) -> dict[str, Array]:
    portraits = still_portraits(corpus, "fairface")
    rooms = empty_rooms(corpus, trained_on=True)
    return (
        skin_tables(*skin_colours(corpus, trained_on=True))
        | dtw_tables(portraits, rooms, Augmenter(seed))
        | camera_word_tables(portraits, rooms, Augmenter(seed))
    )
