"""The measures that docs/results.md reports, over clips that have been replayed."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.driver.status import SLEEP_ALERTS
from lidwatch.monitor import Report, reports
from lidwatch.workbench.corpus import Clip, Label

THERMAL_HIT_PX = 5
LATEST_ALARM_S = 2.0


class Score(NamedTuple):
    value: float
    basis: int  # how many frames, eyes or clips stand behind it


Line = tuple[str, Score]


@dataclass(frozen=True)
class Replay:
    clip: Clip
    reports: list[Report]

    def labelled(self) -> Iterator[tuple[Report, Label]]:
        return (
            (self.reports[index], label)
            for index, label in self.clip.labels().items()
            if index < len(self.reports)
        )

    def first_sleep_alert(self) -> float | None:
        return next((report.t for report in self.reports if report.status.alert in SLEEP_ALERTS), None)

    def woken_in_time(self) -> bool:
        """For a clip with a long closure or a head drop."""
        start_s, alert_s = self.clip.start_s, self.first_sleep_alert()
        return start_s is not None and alert_s is not None and 0 < alert_s - start_s <= LATEST_ALARM_S


def replay(clip: Clip, bundle: Bundle, config: Config | None = None) -> Replay:
    watched = reports(clip.frames(), config or Config(), bundle)
    return Replay(clip, [replace(report, frame=None) for report in watched])


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def f1(hits: int, misses: int, false: int, basis: int) -> Score:
    return Score(_ratio(2 * hits, 2 * hits + misses + false), basis)


def share(outcomes: Iterable[bool]) -> Score:
    listed = list(outcomes)
    return Score(_ratio(sum(listed), len(listed)), len(listed))


def _labelled(replays: Sequence[Replay]) -> list[tuple[Report, Label]]:
    return [pair for one in replays for pair in one.labelled()]


def _found(report: Report) -> list[complex]:
    return [eye for eye in report.observation.eyes if eye is not None]


def seen(frames: Iterable[Report]) -> Score:
    return share(report.status.state != "unknown" for report in frames)


def closed_f1(replays: Sequence[Replay]) -> Score:
    """Closed is the positive class, and unknown on a closed frame is a miss."""
    calls = [
        (report.status.state == "closed", label.state == "closed")
        for report, label in _labelled(replays)
        if label.state in ("open", "closed")
    ]
    return f1(calls.count((True, True)), calls.count((False, True)), calls.count((True, False)), len(calls))


def blink_f1(replays: Sequence[Replay]) -> Score:
    """Each run of closed frames may claim one labelled blink that it overlaps."""
    hits = runs = blinks = 0
    for one in replays:
        blink_at = {index: label.blink for index, label in one.clip.labels().items() if label.blink}
        unclaimed = set(blink_at.values())
        blinks += len(unclaimed)
        for closed, run in groupby(one.reports, lambda report: report.status.state == "closed"):
            if closed:
                runs += 1
                if overlapped := [
                    blink for report in run if (blink := blink_at.get(report.index)) in unclaimed
                ]:
                    unclaimed.remove(overlapped[0])
                    hits += 1
    return f1(hits, blinks - hits, runs - hits, blinks)


def both_eyes_within(report: Report, truth: tuple[complex, complex], limit: float) -> bool:
    found = _found(report)
    reach = limit * abs(truth[1] - truth[0])
    return len(found) == 2 and all(abs(eye - true) <= reach for eye, true in zip(found, truth, strict=True))


def eyes_within(replays: Sequence[Replay], limit: float) -> Score:
    return share(both_eyes_within(report, label.eyes, limit) for report, label in _labelled(replays))


def thermal_eye_f1(replays: Sequence[Replay]) -> Score:
    hits = found = true = 0
    for report, label in _labelled([one for one in replays if one.clip.expect in ("awake", "yawn")]):
        eyes = _found(report)
        hits += sum(any(abs(eye - truth) <= THERMAL_HIT_PX for eye in eyes) for truth in label.eyes)
        found += len(eyes)
        true += 2
    return f1(hits, true - hits, found - hits, true)


def on_the_driver(replays: Sequence[Replay]) -> Score:
    def is_on(report: Report, truth: tuple[complex, complex]) -> bool:
        pairs = zip(report.observation.eyes, truth, strict=True)
        near = all(eye is None or abs(eye - true) <= abs(truth[1] - truth[0]) / 2 for eye, true in pairs)
        return near and report.status.state != "unknown"

    labelled = _labelled([one for one in replays if one.clip.expect in ("awake", "closure")])
    return share(is_on(report, label.eyes) for report, label in labelled)


def elsewhere(replays: Sequence[Replay]) -> Score:
    outcomes = []
    for one in replays:
        places = [
            (sum(label.eyes) / 2, abs(label.eyes[1] - label.eyes[0])) for label in one.clip.labels().values()
        ]
        outcomes += [
            any(
                all(abs(eye - centre) > 3 * distance for centre, distance in places) for eye in _found(report)
            )
            for report in one.reports
            if places
        ]
    return share(outcomes)


def false_alarms(replays: Sequence[Replay]) -> Score:
    harmless = [one for one in replays if one.clip.expect in ("awake", "yawn", "no_eyes", "no_face")]
    return Score(sum(one.first_sleep_alert() is not None for one in harmless), len(harmless))
