"""`run` and `demo`: the monitor at the pace of its source."""

import logging
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack

from lidwatch.cli.setup import Setup
from lidwatch.emulators.drowsy_drive import chapter, drowsy_drive
from lidwatch.monitor import Output, Report, watch
from lidwatch.outputs.buzzer import Buzzer
from lidwatch.outputs.gpio import has_gpio
from lidwatch.outputs.lines import Narrator, json_line
from lidwatch.sources.frame import Frame, Gap
from lidwatch.sources.live import LiveSource
from lidwatch.sources.recording import paced
from lidwatch.sources.webcam import Webcam

DEMO_SPEED = 4.0

log = logging.getLogger(__name__)


def run_monitor(setup: Setup, as_json: bool) -> None:
    config, name = setup.config, setup.config.source.name
    with ExitStack() as stack:
        outputs: list[Output] = []
        if config.buzzer.kind == "none":
            log.warning("the buzzer is turned off in the config; alerts show in the terminal only")
        elif has_gpio():
            buzzer = stack.enter_context(Buzzer(config.buzzer))
            outputs.append(lambda report: buzzer.sound(report.status.sound))
        else:
            log.warning("no GPIO here, as this is not a Raspberry Pi; alerts show in the terminal only")
        frames: Iterable[Frame | Gap]
        if name in ("auto", "webcam"):
            frames = stack.enter_context(LiveSource(lambda: Webcam(config.source.webcam)))
        else:
            frames = paced(setup.recording(name))
        outputs += _screen(stack, setup, name, as_json, lambda report: name, every_s=600)
        watch(frames, config, setup.bundle, outputs)


def play_demo(setup: Setup, speed: float | None, as_json: bool) -> None:
    speed = speed or (DEMO_SPEED if sys.stdout.isatty() and not as_json else None)
    frames = paced(drowsy_drive(), speed) if speed else drowsy_drive()
    with ExitStack() as stack:
        screen = _screen(stack, setup, "demo", as_json, lambda report: chapter(report.t), every_s=10)
        watch(frames, setup.config, setup.bundle, screen)


def _screen(
    stack: ExitStack, setup: Setup, name: str, as_json: bool, caption: Callable[[Report], str], every_s: float
) -> list[Output]:
    if as_json:
        return [lambda report: print(json_line(name, report), flush=True)]
    narrator = Narrator(every_s)
    stack.callback(narrator.summarise)
    if not sys.stdout.isatty():
        return [narrator]
    from lidwatch.outputs.terminal import TerminalView  # the service has no use for rich

    return [narrator, stack.enter_context(TerminalView(setup.config, caption))]
