"""The template and the level set together, which the thesis proposes and leaves unbuilt."""

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place
from lidwatch.vision.papers.level_set import LevelSetTracker
from lidwatch.vision.papers.pair import eye_error
from lidwatch.vision.papers.template import ThesisTemplateTracker

AGREEMENT = 0.15  # eye distances


class FusedTracker:
    """The template has the longer reach, so the curve starts from its answer. Either carries the other."""

    def __init__(self, template: ThesisTemplateTracker, level_set: LevelSetTracker) -> None:
        self._template, self._level_set = template, level_set

    def start(self, picture: Array, pair: Place) -> None:
        self._template.start(picture, pair)
        self._level_set.start(picture, pair)

    def follow(self, picture: Array) -> Place | None:
        last = self._template.pair
        matched = self._template.follow(picture)
        outlined = self._level_set.refine(picture, matched or last)
        pair = matched or outlined
        if matched and outlined and eye_error(outlined, matched) < AGREEMENT:
            pair = Place((matched.centre + outlined.centre) / 2, (matched.axis + outlined.axis) / 2)
        if pair:
            self._template.pair = pair
        return pair
