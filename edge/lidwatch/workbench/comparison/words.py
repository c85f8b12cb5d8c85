"""The thermal paper's experiments, on the words alone: single frames, with no net and no tracking."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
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
from lidwatch.workbench.training.thermal_data import ThermalData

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

    def _eye_f1(self, find: FindEyes, names: tuple[str, ...], clock: CpuClock, every: int = 1) -> Score:
        hits = found = true = 0
        for frame, truth in [one for name in names for one in self._frames[name][::every]]:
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
            return Row(name, [*(self._eye_f1(find, (one,), clock) for one in SETS), clock.ms], paper)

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

    def tables(self, draws: int = DRAWS) -> Iterator[Table]:
        data = ThermalData(self._corpus, Augmenter(0))
        pictures = [[data.any_face(drawn_share=0) for _ in range(max(PICTURE_COUNTS))] for _ in range(draws)]

        def row(name: str, setting: Setting, paper: str = "") -> Row:
            tones = vhdr_table() if setting.vhdr else np.arange(256, dtype=np.uint8)
            clock, published, improved = CpuClock(), [], []
            for seed, faces in enumerate(pictures):
                random = Augmenter(seed)
                any_face = partial(random.choice, faces[: setting.pictures])
                words = build_dictionary(any_face, random, COPIES, setting.rule, tones, setting.words)
                plain, full = PublishedWordFinder(tones, words).clusters, WordFinder(tones, words).find
                published.append(self._eye_f1(partial(_best_eyes, plain), SETS, clock, EVERY))
                improved.append(self._eye_f1(partial(_best_eyes, full), SETS, CpuClock(), EVERY))
            means = [Score(fmean(one.value for one in runs), runs[0].basis) for runs in (published, improved)]
            return Row(name, [*means, clock.ms], paper)

        columns = ("Eye F1, as published", "Eye F1, improved", "CPU, ms")
        for vhdr, title, paper in (
            (True, "Words, with VHDR", "0.901 over all sizes"),
            (False, "Words, without VHDR", "0.888 over all sizes"),
        ):
            yield Table(
                title,
                columns,
                [
                    row(str(count), Setting(words=count, vhdr=vhdr), paper * (count == WORD_COUNTS[0]))
                    for count in WORD_COUNTS
                ],
            )
        yield Table(
            "Training pictures",
            columns,
            [row(str(count), Setting(pictures=count)) for count in PICTURE_COUNTS],
        )
        yield Table(
            "Threshold",
            columns,
            [row("Sigma", Setting(rule="sigma"), "No measurable effect"), row("MAD", Setting(rule="mad"))],
        )
