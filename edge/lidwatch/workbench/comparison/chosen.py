"""`evaluate` for a pipeline with one of the papers' methods in it."""

from collections.abc import Iterator
from functools import cached_property

from lidwatch.errors import InputError
from lidwatch.sources.frame import Frame
from lidwatch.sources.images import read_image
from lidwatch.vision.choices import for_frame
from lidwatch.workbench import measures
from lidwatch.workbench.comparison.finders import FOUND
from lidwatch.workbench.comparison.judges import balanced_accuracy
from lidwatch.workbench.corpus import point
from lidwatch.workbench.evaluation import Evaluation
from lidwatch.workbench.measures import Line, Replay, share


class ChosenEvaluation(Evaluation):
    """Scores the real clips and stills, less those that the choice makes no sense for."""

    @cached_property
    def replays(self) -> list[Replay]:
        clips = [clip for clip in self._corpus.clips() if self._suits(next(clip.frames()))]
        return [measures.replay(clip, self._bundle, self._config) for clip in clips]

    def lines(self) -> Iterator[Line]:
        thermal = [self.thermal] if self.unseen("agh") else []
        for part in (self.zju, self._states, self.cabin, *thermal, self.nobody, self.alerts, self._bioid):
            yield from ((name, score) for name, score in part() if score.basis)

    def _states(self) -> Iterator[Line]:
        yield "zju: right, open and closed weighted equally", balanced_accuracy(self.unseen("zju"))

    def _bioid(self) -> Iterator[Line]:
        rows = self._corpus.still_labels("bioid") if self._corpus.has_stills("bioid") else []
        stills = [read_image(self._corpus.root / "stills/bioid" / row["file"], "camera") for row in rows]
        if self._config.vision.finder == "blink" or not stills or not self._suits(stills[0]):
            return
        located = [self._locate(still.pixels) for still in stills]
        truths = [(point(row, "x1", "y1"), point(row, "x2", "y2")) for row in rows]
        for limit in (FOUND, 0.10):
            within = (measures.both_eyes_within(*one, limit) for one in zip(located, truths, strict=True))
            yield f"bioid: eyes at e <= {limit:.2f}", share(within)

    def _suits(self, frame: Frame) -> bool:
        try:
            for_frame(self._config.vision, frame)
        except InputError:
            return False
        return True
