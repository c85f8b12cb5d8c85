"""`demo`, and the screen and buzzer that it shares with the other live commands."""

import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack

from lidwatch.cli.setup import Setup
from lidwatch.config import BuzzerSettings, Config
from lidwatch.emulators.drowsy_drive import chapter, drowsy_drive
from lidwatch.gpio import has_gpio
from lidwatch.monitor import Output, Report, reports, watch
from lidwatch.outputs.buzzer import Buzzer
from lidwatch.outputs.lines import Narrator, json_line
from lidwatch.sources.recording import paced

DEMO_SPEED = 4.0

log = logging.getLogger(__name__)


def play_demo(setup: Setup, speed: float | None, as_json: bool) -> None:
    speed = speed or (DEMO_SPEED if sys.stdout.isatty() and not as_json else None)
    frames = paced(drowsy_drive(), speed) if speed else drowsy_drive()
    with ExitStack() as stack:
        outputs = screen(stack, setup.config, "demo", as_json, lambda report: chapter(report.t), every_s=10)
        watch(reports(frames, setup.config, setup.bundle), outputs)


def open_buzzer(stack: ExitStack, settings: BuzzerSettings) -> Buzzer | None:
    if settings.kind == "none":
        log.warning("the buzzer is turned off in the config; alerts show in the terminal only")
    elif not has_gpio():
        log.warning("no GPIO here, as this is not a Raspberry Pi; alerts show in the terminal only")
    else:
        return stack.enter_context(Buzzer(settings))
    return None


def screen(
    stack: ExitStack,
    config: Config,
    name: str,
    as_json: bool,
    caption: Callable[[Report], str],
    every_s: float,
) -> list[Output]:
    if as_json:
        return [lambda report: print(json_line(name, report), flush=True)]
    narrator = Narrator(every_s)
    stack.callback(narrator.summarise)
    return [narrator, *live_view(stack, config, caption)]


def live_view(stack: ExitStack, config: Config, caption: Callable[[Report], str]) -> list[Output]:
    if not sys.stdout.isatty():
        return []
    from lidwatch.outputs.terminal import TerminalView  # a service has no use for rich

    return [stack.enter_context(TerminalView(config, caption))]
