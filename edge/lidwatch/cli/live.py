"""The screen and the buzzer, as the live commands share them."""

import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack

from lidwatch.config import BuzzerSettings, Config
from lidwatch.gpio import has_gpio
from lidwatch.monitor import Output, Report
from lidwatch.outputs.buzzer import Buzzer
from lidwatch.outputs.lines import Narrator, json_line

log = logging.getLogger(__name__)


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
