"""Checks the bundle, the sensor, and the time that a frame takes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from statistics import fmean

from lidwatch.bundle import Bundle
from lidwatch.checks.findings import Finding
from lidwatch.config import Config
from lidwatch.errors import SensorError
from lidwatch.monitor import reports
from lidwatch.sources.frame import LONGEST_STEP_S, Frame, Gap, is_low_resolution
from lidwatch.sources.repeats import Repeats
from lidwatch.sources.supervisor import Opener

SAMPLE_FRAMES = 20
SLOW_MS = 100  # beyond this even a Lepton's frames are dropped


def sample_sensor(candidates: Mapping[str, Opener]) -> tuple[list[Finding], list[Frame]]:
    """Tries each in turn, as `run` does. With none working, each gets its own finding."""
    findings = []
    for name, open_device in candidates.items():
        try:
            with closing(open_device()) as device:
                frames = [device.read() for _ in range(SAMPLE_FRAMES)]
        except SensorError as error:
            findings.append(Finding(name, "failed", str(error)))
        except Exception as error:  # a library's surprise is a finding too
            findings.append(Finding(name, "failed", f"its driver failed: {error!r}"))
        else:
            return [judge_frames(name, device.name, frames)], frames
    return findings, []


def sample_recording(name: str, recording: Iterable[Frame | Gap]) -> tuple[list[Finding], list[Frame]]:
    frames = [frame for frame in islice(recording, SAMPLE_FRAMES) if isinstance(frame, Frame)]
    return [judge_frames("recording", name, frames)], frames


def judge_frames(check: str, name: str, frames: Sequence[Frame]) -> Finding:
    repeats = Repeats()
    fresh = sum(repeats.frozen_for(frame) is None for frame in frames)
    if fresh < 2 or frames[-1].t == frames[0].t:
        return Finding(check, "failed", f"{name} gives one picture only; check its cable and power")
    height, width = frames[0].pixels.shape[:2]
    fps = (fresh - 1) / (frames[-1].t - frames[0].t)
    detail = f"{name}, {width}x{height}, {fps:.1f} frames a second"
    if fps < 1 / LONGEST_STEP_S:
        return Finding(
            check, "failed", f"{detail}: too slow to time a closure; check its wires, power and light"
        )
    if is_low_resolution(frames[0]):
        detail += "; too coarse for eye closure, so only head drops and yawns will warn"
    return Finding(check, "ok", detail)


def check_frame_time(frames: Sequence[Frame], config: Config, bundle: Bundle) -> Iterator[Finding]:
    if len(frames) < 2:
        yield Finding("frame time", "skipped", "no frames to time")
        return
    ms = fmean(report.ms for report in islice(reports(frames, config, bundle), 1, None))
    if ms > SLOW_MS:
        yield Finding(
            "frame time", "failed", f"{ms:.0f} ms; stop other programs, and check the Pi's power and heat"
        )
    else:
        yield Finding("frame time", "ok", f"{ms:.1f} ms")
