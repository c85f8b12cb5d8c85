"""The measures that docs/results.md reports, over clips that have been replayed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.driver.status import SLEEP_ALERTS
from lidwatch.monitor import Report, reports
from lidwatch.workbench.corpus import Clip, Label

THERMAL_HIT_PX = 5


class Score(NamedTuple):
    value: float
    count: int  # of the frames, eyes or clips behind it


@dataclass(frozen=True)
class Replay:
    clip: Clip
    reports: list[Report]

    def labelled(self) -> Iterator[tuple[Report, Label]]:
        return ((self.reports[index], label) for index, label in self.clip.labels().items() if index < len(self.reports))

    def first_sleep_alert(self) -> float | None:
        return next((report.t for report in self.reports if report.status.alert in SLEEP_ALERTS), None)


def replay(clips: Iterable[Clip], bundle: Bundle) -> list[Replay]:
    return [
        Replay(clip, [replace(report, frame=None) for report in reports(clip.frames(), Config(), bundle)])
        for clip in clips
    ]


def share(outcomes: Iterable[bool]) -> Score:
    listed = list(outcomes)
    return Score(sum(listed) / len(listed), len(listed))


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
    hits = calls.count((True, True))
    return Score(2 * hits / (2 * hits + calls.count((True, False)) + calls.count((False, True))), len(calls))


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
    return Score(2 * hits / (found + true), true)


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
        places = [(sum(label.eyes) / 2, abs(label.eyes[1] - label.eyes[0])) for label in one.clip.labels().values()]
        outcomes += [
            any(all(abs(eye - centre) > 3 * distance for centre, distance in places) for eye in _found(report))
            for report in one.reports
        ]
    return share(outcomes)


def false_alarms(replays: Sequence[Replay]) -> Score:
    harmless = [one for one in replays if one.clip.expect in ("awake", "yawn", "no_eyes", "no_face")]
    return Score(sum(one.first_sleep_alert() is not None for one in harmless), len(harmless))
