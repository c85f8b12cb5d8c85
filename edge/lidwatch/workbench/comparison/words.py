"""The thermal paper's experiments, on the words alone: single frames, with no net and no tracking."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import product
from statistics import fmean
from typing import NamedTuple

import numpy as np

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.sources.frame import Frame
from lidwatch.vision.defaults import Defaults, word_finder
from lidwatch.vision.papers.pair import eyes_of
from lidwatch.vision.papers.thermal_words import PublishedWordFinder
from lidwatch.vision.thermal.clusters import Cluster, costed_pairs
from lidwatch.vision.thermal.vhdr import stretch, vhdr_table
from lidwatch.vision.thermal.words import NO_WORDS, Dictionary, WordFinder
from lidwatch.workbench.comparison.finders import confirmed
from lidwatch.workbench.comparison.table import CpuClock, Row, Table
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.measures import THERMAL_HIT_PX, Score, f1
from lidwatch.workbench.training.augment import Augmenter
from lidwatch.workbench.training.dictionary import Rule, build_dictionary
from lidwatch.workbench.training.thermal_data import ThermalData, ThermalFace

WORD_COUNTS = (10, 20, 40, 80, 160, 350)
PICTURE_COUNTS = (16, 31, 62)
DRAWS = 3  # of the training pictures, averaged
COPIES = 250  # changed copies of them in all; 16 pictures alone give too few descriptors for 350 words
EVERY = 3  # of the labelled frames, in the experiments
SETS = ("agh", "lepton")

FindEyes = Callable[[Array], list[complex]]


class Setting(NamedTuple):
    words: int = 20
    pictures: int = 62
    vhdr: bool = True
    rule: Rule = "mad"


def _best_eyes(clusters: Callable[[Array], list[Cluster]], heat: Array) -> list[complex]:
    """The best pair, or else the best eye alone."""
    found = clusters(stretch(heat))
    pairs = costed_pairs(found)
    return list(eyes_of(pairs[0][1])) if pairs else [cluster.centre for cluster in found[:1]]


class WordExperiments:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    @cached_property
    def _frames(self) -> dict[str, list[tuple[Frame, tuple[complex, complex]]]]:
        return {
            name: [
                (frame, labels[index].eyes)
                for clip in self._corpus.clips(name, trained_on=False)
                if clip.expect in ("awake", "yawn") and (labels := clip.labels())
                for index, frame in enumerate(clip.frames())
                if index in labels
            ]
            for name in SETS
        }

    def _eye_f1(self, find: FindEyes, name: str, clock: CpuClock, every: int = 1) -> Score:
        hits = found = true = 0
        for frame, truth in self._frames[name][::every]:
            with clock:
                eyes = find(frame.pixels.astype(np.float32))
            hits += sum(any(abs(eye - one) <= THERMAL_HIT_PX for eye in eyes) for one in truth)
            found, true = found + len(eyes), true + 2
        return f1(hits, true - hits, found - hits, true)

    def finder_table(self, bundle: Bundle) -> Table:
        parts = Defaults("thermal", bundle).parts()
        plain = Dictionary(bundle.table("eye_words"), NO_WORDS, bundle.manifest.word_threshold)

        def row(name: str, find: FindEyes, paper: str = "") -> Row:
            clock = CpuClock()
            return Row(name, [*(self._eye_f1(find, one, clock) for one in SETS), clock.ms], paper)

        published = PublishedWordFinder(bundle.table("vhdr"), plain)
        rows = [
            row(
                "Default: the words, confirmed by a net",
                lambda heat: list(eyes_of(pair)) if (pair := confirmed(parts, heat)) else [],
            ),
            row("The words alone", partial(_best_eyes, word_finder(bundle).find)),
            row(
                "`words --as-published`",
                partial(_best_eyes, published.clusters),
                "F1 0.901, at 105 to 190 ms",
            ),
        ]
        return Table("Thermal finder", ("AGH eye F1", "Lepton eye F1", "CPU, ms"), rows)

    def _scores(self, faces: dict[str, list[list[ThermalFace]]], setting: Setting) -> list[Score]:
        """As in the paper, a dictionary is learned from the sensor that it is tried on."""
        tones = vhdr_table() if setting.vhdr else np.arange(256, dtype=np.uint8)
        clock, runs = CpuClock(), defaultdict(list)
        for name, seed in product(SETS, range(DRAWS)):
            random = Augmenter(seed)
            pictures = [random.choice(random.choice(faces[name])) for _ in range(setting.pictures)]
            words = build_dictionary(
                partial(random.choice, pictures), random, COPIES, setting.rule, tones, setting.words
            )
            plain, improved = PublishedWordFinder(tones, words).clusters, WordFinder(tones, words).find
            runs[name, "plain"].append(self._eye_f1(partial(_best_eyes, plain), name, clock, EVERY))
            runs[name, "improved"].append(
                self._eye_f1(partial(_best_eyes, improved), name, CpuClock(), EVERY)
            )
        return [*(Score(fmean(one.value for one in run), run[0].basis) for run in runs.values()), clock.ms]

    def experiment_table(self) -> Table:
        data = ThermalData(self._corpus, Augmenter(0))
        faces = {name: [clip for clip in getattr(data, name) if not clip[0].glasses] for name in SETS}
        scores = cache(partial(self._scores, faces))
        columns = ("AGH", "AGH, improved", "Lepton", "Lepton, improved", "CPU, ms")
        rows = [
            Row(
                f"{count} words, {'with' if vhdr else 'without'} VHDR",
                scores(Setting(words=count, vhdr=vhdr)),
            )
            for vhdr, count in product((True, False), WORD_COUNTS)
        ]
        rows += [
            Row(f"{count} training pictures", scores(Setting(pictures=count))) for count in PICTURE_COUNTS
        ]
        rows += [
            Row("Sigma threshold", scores(Setting(rule="sigma"))),
            Row("MAD threshold", scores(Setting())),
        ]
        return Table("Eye F1", columns, rows)
