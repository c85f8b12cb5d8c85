"""Scores each tracker alone: started once on the true eyes, with no finder to help it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.config import VisionSettings
from lidwatch.vision.defaults import Defaults
from lidwatch.vision.geometry import Place
from lidwatch.vision.papers.assembly import FaceMaker
from lidwatch.vision.papers.methods import eye_tracker
from lidwatch.vision.papers.pair import EyeTracker, eye_error, pair_of
from lidwatch.workbench.comparison.motion import FPS, Shot, held, moved, true_pairs, without_head
from lidwatch.workbench.comparison.table import NOT_MEASURED, CpuClock, Row, Table, name_of
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.measures import Score, share
from lidwatch.workbench.training.paper_tables import empty_rooms

KEPT = 0.15  # eye distances
GONE_WITHIN_S = 0.5
LEAD_IN = 10  # frames that are followed before the face goes
CHOICES = (
    (VisionSettings(tracker="template"), ""),
    (VisionSettings(tracker="template", as_published=True), "13 to 52 a second"),
    (VisionSettings(tracker="template", feature="skin"), ""),
    (VisionSettings(tracker="template", feature="skin", as_published=True), "9 a second"),
    (VisionSettings(tracker="template", feature="combined"), ""),
    (VisionSettings(tracker="template", feature="combined", as_published=True), "9 a second"),
    (VisionSettings(tracker="level-set"), ""),
    (VisionSettings(tracker="level-set", as_published=True), "14 to 50 a second"),
    (VisionSettings(tracker="fused"), "Not built"),
    (VisionSettings(tracker="projection"), ""),
    (VisionSettings(tracker="projection", as_published=True), "10 a second"),
)


class NeverMoves:
    def start(self, picture: Array, pair: Place) -> None:
        self._pair = pair

    def follow(self, picture: Array) -> Place | None:
        return self._pair


class LandmarkNet:
    def __init__(self, bundle: Bundle) -> None:
        self._tracker = Defaults("camera", bundle).tracker()

    def start(self, picture: Array, pair: Place) -> None:
        self._tracker.start(picture, FaceMaker("camera", None)(picture, pair))

    def follow(self, picture: Array) -> Place | None:
        face = self._tracker.follow(picture)
        return pair_of(*face.eyes) if face else None


@dataclass
class Trial:
    name: str
    tracker: EyeTracker
    paper: str = ""
    clock: CpuClock = field(default_factory=CpuClock)
    kept: list[bool] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)

    def follow(self, shots: Sequence[Shot]) -> None:
        """Every frame after a loss is a miss."""
        pair = shots[0].truth
        assert pair
        self.tracker.start(shots[0].picture, pair)
        for picture, truth in shots[1:]:
            if pair:
                with self.clock:
                    pair = self.tracker.follow(picture)
            if truth:
                self.kept.append(pair is not None and eye_error(pair, truth) <= KEPT)

    def lose(self, shots: Sequence[Shot], empty: Iterable[Array]) -> None:
        """Starts again wherever it must, so that it has the face at the moment when the face goes."""
        following = False
        for picture, truth in shots[-LEAD_IN:]:
            following = following and self.tracker.follow(picture) is not None
            if truth and not following:
                self.tracker.start(picture, truth)
                following = True
        lost = (count / FPS for count, picture in enumerate(empty, 1) if self.tracker.follow(picture) is None)
        self.delays.append(next(lost, math.inf))

    def row(self) -> Row:
        gone = share(delay <= GONE_WITHIN_S for delay in self.delays)
        speed: Score = NOT_MEASURED if isinstance(self.tracker, NeverMoves) else self.clock.a_second
        return Row(self.name, [share(self.kept), gone, speed], self.paper)


def tracker_table(corpus: Corpus, bundle: Bundle) -> Table:
    trials = [Trial("Default", LandmarkNet(bundle)), Trial("One that never moves", NeverMoves())]
    trials += [Trial(name_of(settings), eye_tracker(settings, bundle), paper) for settings, paper in CHOICES]
    random, rooms = np.random.default_rng(0), empty_rooms(corpus, trained_on=False)
    for number, clip in enumerate(corpus.clips("zju", trained_on=False)):
        shots = moved([frame.pixels for frame in clip.frames()], true_pairs(clip), random)
        last, truth = shots[-1]
        assert truth
        room = cv2.cvtColor(cv2.resize(rooms[number % len(rooms)], last.shape[1::-1]), cv2.COLOR_GRAY2BGR)
        endings = [list(held(empty, GONE_WITHIN_S, random)) for empty in (without_head(last, truth), room)]
        for trial in trials:
            trial.follow(shots)
            for ending in endings:
                trial.lose(shots, ending)
    columns = ("Frames at e ≤ 0.15", "Unknown within 0.5 s", "Frames a second")
    return Table("Tracker", columns, [trial.row() for trial in trials])
