"""`aim` and `record`: short runs that tell the person in the seat what to do."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from lidwatch.checks.aim import AimCoach
from lidwatch.cli.live import live_view, open_buzzer
from lidwatch.cli.setup import Setup
from lidwatch.errors import LidwatchError, SensorError
from lidwatch.monitor import reports
from lidwatch.outputs.buzzer import Buzzer
from lidwatch.outputs.recorder import Recorder
from lidwatch.sources.frame import Frame, Gap

PATIENCE_S = 8.0  # for a sensor that is slow to start
OPEN_S, SHUT_S = 6.0, 4.0
REACT_S = 1.2  # frames this soon after a prompt get no label


def _insisting(frames: Iterable[Frame | Gap]) -> Iterator[Frame | Gap]:
    """`run` waits for a sensor for ever. A person at a terminal wants to be told."""
    last_good = None
    for frame in frames:
        if isinstance(frame, Frame) or last_good is None:
            last_good = frame.t
        if isinstance(frame, Gap) and (
            frame.trouble in ("absent", "not_permitted") or frame.t - last_good > PATIENCE_S
        ):
            raise SensorError(frame.trouble, frame.advice)
        yield frame


def run_aim(setup: Setup) -> None:
    coach = AimCoach(setup.config.source.quarter_turns)
    said = ""
    with ExitStack() as stack:
        frames = _insisting(stack.enter_context(setup.frames()))
        buzzer = open_buzzer(stack, setup.config.buzzer)
        view = live_view(stack, setup.config, lambda report: coach.message)
        for report in reports(frames, setup.config, setup.bundle):
            coach(report)
            if coach.verdict:
                _ring(buzzer)
                if buzzer:
                    buzzer.play_for("found", 0.5)
                break
            for output in view:
                output(report)
            if not view and coach.message != said:
                print(said := coach.message, flush=True)
        else:
            raise LidwatchError(f"the recording ended before the test did. {coach.message}")
    print(coach.message)
    sys.exit(int(coach.verdict != "could_tell"))


def run_record(setup: Setup, path: Path, seconds: float, guided: bool) -> None:
    with ExitStack() as stack:
        recorder = stack.enter_context(Recorder(path))
        frames = (
            frame for frame in _insisting(stack.enter_context(setup.frames())) if isinstance(frame, Frame)
        )
        buzzer = open_buzzer(stack, setup.config.buzzer) if guided else None
        start, asked = None, ""
        for frame in frames:
            if start is None:
                start = frame.t
                print(f"Recording pictures to {path} for {seconds:g} s. Ctrl-C ends it early.", flush=True)
            if frame.t - start >= seconds:
                break
            wanted, since_s = guide(frame.t - start) if guided else ("", 0.0)
            if wanted != asked:
                asked = wanted
                print(
                    "Eyes open. Move your head a little."
                    if wanted == "open"
                    else "Now shut, until the beep.",
                    flush=True,
                )
                _ring(buzzer)
            if buzzer:
                buzzer.sound("found" if since_s < REACT_S else "none")
            recorder.add(frame, wanted if since_s >= REACT_S else "")
    print(f"Saved {recorder.count} frames.")


def guide(t: float) -> tuple[str, float]:
    """The state asked for at this time, and how long ago it was asked for."""
    into = t % (OPEN_S + SHUT_S)
    return ("open", into) if into < OPEN_S else ("closed", into - OPEN_S)


def _ring(buzzer: Buzzer | None) -> None:
    """Someone with their eyes shut cannot read. Without a buzzer, the terminal's bell calls them."""
    if buzzer is None and sys.stdout.isatty():
        print("\a", end="", file=sys.__stdout__, flush=True)
