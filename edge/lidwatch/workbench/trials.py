"""The part of an evaluation that stages what no recording shows, from unseen people's real frames."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import cv2

from lidwatch.monitor import Report
from lidwatch.sources.frame import Frame
from lidwatch.workbench import hardships, measures, splices
from lidwatch.workbench.corpus import Clip, Corpus
from lidwatch.workbench.measures import Line, Replay, Score, share

EMPTY_S = 3  # long enough for the search to have slowed down
FOUND_WITHIN_S = 0.5
HABIT_S = 70


class Trials:
    def __init__(self, corpus: Corpus, watch: Callable[[Iterator[Frame]], list[Report]]) -> None:
        self._corpus, self._watch = corpus, watch

    def _unseen(self, prefix: str | tuple[str, ...], expect: str = "awake") -> list[Clip]:
        return [clip for clip in self._corpus.clips(prefix, trained_on=False) if clip.expect == expect]

    def _endure(self, clips: list[Clip], hardship: hardships.Hardship) -> list[Replay]:
        return [Replay(clip, self._watch(hardships.endure(clip, hardship))) for clip in clips]

    def hardships(self) -> Iterator[Line]:
        people = self._unseen("zju")[1::4]  # one clip of each
        cases = [(f"camera, {name}", people, hardship) for name, hardship in hardships.EYES_SHOW.items()]
        cases.append(("thermal, a cabin as warm as skin", self._unseen("agh"), hardships.warm_cabin))
        for name, clips, hardship in cases:
            replays = self._endure(clips, hardship)
            yield f"{name}: closed F1", measures.closed_f1(replays)
            yield f"{name}: seen", measures.seen(report for one in replays for report in one.reports)
        for name, hardship in hardships.EYES_HIDDEN.items():
            states = [r.status.state for one in self._endure(people, hardship) for r in one.reports]
            yield f"camera, {name}: unknown", share(state == "unknown" for state in states)

    def habits(self) -> Iterator[Line]:
        """A clip is too short for PERCLOS, so each is looped, as if its driver kept on like that."""
        clips = [clip for clip in self._corpus.clips(("cabin", "grid", "agh")) if clip.expect == "awake"]
        drowsy = []
        for clip in clips:
            if any(report.status.alert == "drowsy" for report in self._watch(splices.looped(clip, HABIT_S))):
                drowsy.append(clip.path.stem)
        named = f" ({', '.join(drowsy)})" if drowsy else ""
        yield f"awake clips, all, looped for {HABIT_S} s: drowsy{named}", Score(len(drowsy), len(clips))

    def arrivals(self) -> Iterator[Line]:
        for sensor, empty, faces in (
            ("camera", "negatives", "cabin"),
            ("thermal", "lepton", ("agh", "lepton")),
        ):
            scenes, clips = (
                self._unseen(empty, "no_face"),
                [one for one in self._unseen(faces) if one.labels()],
            )
            if not scenes or not clips:
                continue
            scene = list(islice(scenes[0].frames(), 20))
            waits = [wait for clip in clips for wait in self._waits(scene, clip)]
            name = f"{sensor}, a face after an empty scene"
            yield f"{name}: found within {FOUND_WITHIN_S} s", share(wait <= FOUND_WITHIN_S for wait in waits)
            yield f"{name}: longest wait in s", Score(max(waits), len(waits))

    def _waits(self, scene: list[Frame], clip: Clip) -> Iterator[float]:
        """For arrivals at each moment of the search's rhythm, from the clip's first labelled frame."""
        fps, first = splices.FPS[clip.sensor], min(clip.labels())
        frames = list(islice(clip.frames(), first, first + round(3 * fps)))
        fitted = [replace(one, pixels=cv2.resize(one.pixels, frames[0].pixels.shape[1::-1])) for one in scene]
        for later in range(4):
            count = round(EMPTY_S * fps) + later * math.ceil(fps / 20)
            drive = self._watch(splices.arrival(fitted, count, iter(frames)))[count:]
            yield next((report.t - drive[0].t for report in drive if report.observation.face), math.inf)
