"""The visual words alone on a thermal frame, with no net to confirm or correct them."""

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place
from lidwatch.vision.papers.pair import thumbnail
from lidwatch.vision.thermal.clusters import Cluster, costed_pairs
from lidwatch.vision.thermal.vhdr import stretch
from lidwatch.vision.thermal.words import NO_WORDS, Dictionary, match_words, search_mask

LEPTON_ROOT_AREA = float(np.sqrt(160 * 120))


class PublishedWordFinder:
    """Without the words for other things, and the preference for warmth."""

    def __init__(self, tone_table: Array, dictionary: Dictionary, quarter_turns: int = 0) -> None:
        self._tone_table, self._dictionary = tone_table, dictionary._replace(other_words=NO_WORDS)
        self._quarter_turns = quarter_turns

    def clusters(self, stretched: Array) -> list[Cluster]:
        return match_words(cv2.LUT(stretched, self._tone_table), search_mask(stretched), self._dictionary)

    def find(self, picture: Array) -> list[Place]:
        small = thumbnail(picture, LEPTON_ROOT_AREA, self._quarter_turns)
        return [small.in_frame(pair) for _, pair in costed_pairs(self.clusters(stretch(small.picture)))[:1]]
