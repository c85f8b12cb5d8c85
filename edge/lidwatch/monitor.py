"""The one loop: source -> vision -> driver -> outputs."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.driver.duty import Controls
from lidwatch.driver.policy import Policy
from lidwatch.driver.status import Status
from lidwatch.sources.frame import Frame, Gap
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


def reports(
    frames: Iterable[Frame | Gap], config: Config, bundle: Bundle, controls: Callable[[], Controls] = Controls
) -> Iterator[Report]:
    """Watches one stream of frames, from a fresh start."""
    policy = Policy(config)
    kind = None
    for index, frame in enumerate(frames):
        if index == 0:
            origin = frame.t
        t = frame.t - origin
        if isinstance(frame, Gap):
            status = policy.update(t, Observation(), frame.trouble, controls())
            yield Report(index, t, None, Observation(), status, 0.0, frame)
            continue
        if kind != (frame.sensor, frame.pixels.shape):
            kind = (frame.sensor, frame.pixels.shape)
            pipeline = build_pipeline(frame, bundle, config)
        started = time.perf_counter()
        observation = pipeline.observe(frame)
        status = policy.update(t, observation, None, controls())
        yield Report(index, t, frame, observation, status, (time.perf_counter() - started) * 1000)


def watch(
    frames: Iterable[Frame | Gap],
    config: Config,
    bundle: Bundle,
    outputs: Sequence[Output],
    controls: Callable[[], Controls] = Controls,
) -> None:
    for report in reports(frames, config, bundle, controls):
        for output in outputs:
            output(report)
