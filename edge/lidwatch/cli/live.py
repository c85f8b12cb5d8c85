"""`run` and `demo`: the monitor at the pace of its source."""

import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing

from lidwatch.cli.setup import Setup
from lidwatch.config import BuzzerSettings, Config
from lidwatch.driver.duty import Controls
from lidwatch.emulators.drowsy_drive import chapter, drowsy_drive
from lidwatch.gpio import has_gpio
from lidwatch.monitor import Output, Report, reports, watch
from lidwatch.outputs.button import DriverButton
from lidwatch.outputs.buzzer import Buzzer
from lidwatch.outputs.light import StatusLight
from lidwatch.outputs.lines import Narrator, json_line
from lidwatch.outputs.notices import Notices
from lidwatch.sources.gps import Gps
from lidwatch.sources.recording import paced

DEMO_SPEED = 4.0

log = logging.getLogger(__name__)


def run_monitor(setup: Setup, as_json: bool) -> None:
    config, bundle, name = setup.config, setup.bundle, setup.config.source.name
    with ExitStack() as stack:
        frames = stack.enter_context(setup.frames())
        outputs: list[Output] = []
        if buzzer := open_buzzer(stack, config.buzzer):
            outputs.append(lambda report: buzzer.sound(report.status.sound))
        if config.controls.light_pin is not None and has_gpio():
            outputs.append(stack.enter_context(closing(StatusLight(config.controls.light_pin))))
        outputs += [
            Notices(),
            *_screen(stack, config, name, as_json, lambda report: report.status.duty, every_s=600),
        ]
        watch(reports(frames, config, bundle, _controls(stack, config)), outputs)


def play_demo(setup: Setup, speed: float | None, as_json: bool) -> None:
    speed = speed or (DEMO_SPEED if sys.stdout.isatty() and not as_json else None)
    frames = paced(drowsy_drive(), speed) if speed else drowsy_drive()
    with ExitStack() as stack:
        screen = _screen(stack, setup.config, "demo", as_json, lambda report: chapter(report.t), every_s=10)
        watch(reports(frames, setup.config, setup.bundle), screen)


def open_buzzer(stack: ExitStack, settings: BuzzerSettings) -> Buzzer | None:
    if settings.kind == "none":
        log.warning("the buzzer is turned off in the config; alerts show in the terminal only")
    elif not has_gpio():
        log.warning("no GPIO here, as this is not a Raspberry Pi; alerts show in the terminal only")
    else:
        return stack.enter_context(Buzzer(settings))
    return None


def _controls(stack: ExitStack, config: Config) -> Callable[[], Controls]:
    button = None
    if config.controls.button_pin is not None and has_gpio():
        button = stack.enter_context(
            closing(DriverButton(config.controls.button_pin, config.controls.hold_s))
        )
    gps = stack.enter_context(Gps(config.gps)) if config.gps.enabled else None
    return lambda: Controls(button.take() if button else None, gps.speed_kmh if gps else None)


def _screen(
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
