"""A table of scores, and the clock that times what goes in it."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lidwatch.config import VisionSettings
from lidwatch.vision.choices import chosen
from lidwatch.workbench.measures import Line, Score

NOT_MEASURED = Score(math.nan, 0)


class Row(NamedTuple):
    name: str
    scores: Sequence[Score]
    paper: str = ""  # the paper's own figure, on its own data and computer


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Row]

    def lines(self) -> Iterator[Line]:
        for row in self.rows:
            for column, score in zip(self.columns, row.scores, strict=True):
                if score.basis:
                    yield f"{self.title}, {row.name.replace('`', '')}: {column}", score

    def markdown(self) -> str:
        cells = [[self.title, *self.columns, "The paper"], ["---"] * (len(self.columns) + 2)]
        cells += [[row.name, *map(_figure, row.scores, self.columns), row.paper] for row in self.rows]
        width = None if any(row.paper for row in self.rows) else -1
        return "".join(f"| {' | '.join(line[:width])} |\n" for line in cells)


def _figure(score: Score, column: str) -> str:
    if math.isnan(score.value):
        return ""
    if column.endswith(("ms", "in s")):
        return f"{score.value:.2f}"
    return f"{score.value:,.0f}" if column.endswith("a second") else f"{score.value:.3f}"


def name_of(settings: VisionSettings) -> str:
    """By its options, less the name of the first."""
    options = " ".join(chosen(settings))
    return f"`{options.partition(' ')[2]}`" if options else "Default"


class CpuClock:
    """Adds up the CPU time spent inside `with`."""

    def __init__(self) -> None:
        self._total_s, self._count = 0.0, 0

    def __enter__(self) -> None:
        self._started = time.process_time()

    def __exit__(self, *_: object) -> None:
        self._total_s += time.process_time() - self._started
        self._count += 1

    @property
    def ms(self) -> Score:
        return Score(1000 * self._total_s / self._count, self._count) if self._count else NOT_MEASURED

    @property
    def a_second(self) -> Score:
        return Score(1000 / self.ms.value, self._count)
