"""The one loop: source -> vision -> driver -> outputs."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.driver.duty import Controls
from lidwatch.driver.policy import Policy
from lidwatch.driver.status import Status
from lidwatch.sources.frame import Frame, Gap, Sensor
from lidwatch.vision.factory import build_pipeline
from lidwatch.vision.observation import Observation


@dataclass(frozen=True, slots=True)
class Report:
    index: int
    t: float  # since the first frame
    frame: Frame | None
    observation: Observation
    status: Status
    ms: float
    gap: Gap | None = None  # in place of the frame


Output = Callable[[Report], None]


class Seen(NamedTuple):
    observation: Observation
    ms: float = 0.0
    gap: Gap | None = None  # why there was nothing to observe


class Observer:
    """Runs a bundle's pipeline for whichever sensor and size the frames have."""

    def __init__(self, bundle: Bundle, config: Config) -> None:
        self._bundle, self._config = bundle, config
        self._kind: tuple[Sensor, tuple[int, ...]] | None = None

    def __call__(self, frame: Frame) -> Seen:
        if self._kind != (frame.sensor, frame.pixels.shape):
            self._pipeline = build_pipeline(frame, self._bundle, self._config)
            self._kind = (frame.sensor, frame.pixels.shape)
        started = time.perf_counter()
        return Seen(self._pipeline.observe(frame), (time.perf_counter() - started) * 1000)


def judge(
    frames: Iterable[Frame | Gap],
    config: Config,
    observe: Callable[[Frame], Seen],
    controls: Callable[[], Controls] = Controls,
) -> Iterator[Report]:
    """Watches one stream of frames, from a fresh start."""
    policy = Policy(config)
    for index, frame in enumerate(frames):
        if index == 0:
            origin = frame.t
        t = frame.t - origin
        observation, ms, gap = Seen(Observation(), gap=frame) if isinstance(frame, Gap) else observe(frame)
        started = time.perf_counter()
        status = policy.update(t, observation, gap.trouble if gap else None, controls())
        if isinstance(frame, Gap) or gap:
            yield Report(index, t, None, observation, status, 0.0, gap)
        else:
            yield Report(index, t, frame, observation, status, ms + (time.perf_counter() - started) * 1000)


def reports(
    frames: Iterable[Frame | Gap], config: Config, bundle: Bundle, controls: Callable[[], Controls] = Controls
) -> Iterator[Report]:
    return judge(frames, config, Observer(bundle, config), controls)


def watch(stream: Iterable[Report], outputs: Sequence[Output]) -> None:
    for report in stream:
        for output in outputs:
            output(report)
