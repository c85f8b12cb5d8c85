"""`run`: the monitor with its buzzer, its log, and all that keeps it going unattended."""

import logging
import socket
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import msgspec

from lidwatch import __version__
from lidwatch.cli.live import open_buzzer, screen
from lidwatch.cli.setup import Setup
from lidwatch.config import Config
from lidwatch.config_file import load_config
from lidwatch.driver.announcer import NOTICE_S
from lidwatch.driver.duty import Controls
from lidwatch.driver.status import Mishap
from lidwatch.errors import InputError, LidwatchError, PinError
from lidwatch.gpio import has_gpio
from lidwatch.monitor import Output, Report, judge, watch
from lidwatch.outputs.button import DriverButton
from lidwatch.outputs.light import StatusLight
from lidwatch.outputs.logbook import Logbook
from lidwatch.outputs.notices import Notices
from lidwatch.places import BOOT_CONFIG, config_file, state_folder
from lidwatch.service import last_good
from lidwatch.service.keeper import Keeper
from lidwatch.service.live_status import LiveStatus
from lidwatch.service.restarts import Restarts
from lidwatch.service.systemd import Watchdog, is_service, leave_buzzer_note
from lidwatch.sources.gps import Gps
from lidwatch.sources.vitals import Vitals
from lidwatch.triplog.clock import BootClock, uptime
from lidwatch.triplog.schema import LOG_NAME
from lidwatch.triplog.writer import LogWriter
from lidwatch.updates.shelf import Shelf

LOGGED_SETTINGS = ("closure", "drowsy", "distracted", "blind", "fault")  # what `log --why` quotes
JOURNAL_EVERY_S = 600
UNPIN_AFTER_RESTARTS = 4

log = logging.getLogger(__name__)


def run_monitor(options: dict[str, Any], as_json: bool) -> None:
    """Settings that cannot be read, or that nothing can start on, give way to the last good ones."""
    file, state = config_file(options["config"]), state_folder(options["state"])
    if file is None and last_good.recall(state, BOOT_CONFIG):  # it has gone missing
        file = BOOT_CONFIG
    options["config"], earlier = file, last_good.recall(state, file)
    run, restarts = None, Restarts()
    try:
        settings = load_config(file, may_be_empty=earlier in (None, Config())) if file else None
        run = Run(Setup(**options, settings=settings), as_json, restarts)
        run.go()
    except (InputError, PinError) as error:
        fallback = earlier or (Config() if is_service() else None)
        if fallback is None or (run and (run.started or last_good.essence(run.setup.settings) == fallback)):
            raise
        problem = f"{error}; watching on the {'last good' if earlier else 'default'} settings"
        Run(Setup(**options, settings=fallback), as_json, restarts, problem).go()


class Run:
    def __init__(
        self, setup: Setup, as_json: bool, restarts: Restarts, config_problem: str | None = None
    ) -> None:
        self.setup, self._as_json, self._config_problem = setup, as_json, config_problem
        self._config, self._restarts = setup.config, restarts
        # An installed bundle's crashes are counted in its own folder, which a named one may not allow.
        self._pinned = None if restarts.count >= UNPIN_AFTER_RESTARTS else setup.pinned_bundle
        self._keeper = Keeper(Shelf(setup.state), self._pinned, setup.config, self._tell)
        self._problems: dict[str, None] = {}  # a set that keeps its order
        self._untold: deque[tuple[Mishap, str]] = deque()
        self._gps = Gps(self._config.gps)
        self._button: DriverButton | None = None
        self.started = False

    def go(self) -> None:
        setup, config = self.setup, self._config
        if setup.bundle_is_given and not is_service():
            setup.bundle.verify()
        with ExitStack() as stack:
            stack.push(lambda _, error, __: None if _complaint(error) else self._restarts.forget())
            if self._restarts.looping:
                self._tell_of_restarts()
            frames = stack.enter_context(setup.frames())
            clock = BootClock(config.vehicle.timezone, self._gps.unix_time)
            vehicle = config.vehicle.name or socket.gethostname()
            self._writer = stack.enter_context(LogWriter(setup.state / LOG_NAME, config.log, vehicle, clock))
            stack.enter_context(closing(self._keeper))
            self._logbook = Logbook(self._writer.put, self._start_trip, uptime, Vitals())
            stack.push(lambda _, error, __: self._logbook.stop(_complaint(error)))
            if self._config_problem:
                self._tell("bad_config", self._config_problem)
            outputs: list[Output] = [
                *self._open_pins(stack),
                self._logbook,
                stack.enter_context(LiveStatus(setup.state, self._facts)),
                *([stack.enter_context(closing(Watchdog()))] if is_service() else []),
                self._note_start,
                Notices(),
                *map(
                    _despite_a_full_disk,
                    screen(stack, config, config.source.name, self._as_json, _duty, JOURNAL_EVERY_S),
                ),
            ]
            if config.gps.enabled:
                stack.enter_context(self._gps)
            watch(judge(frames, config, self._keeper, self._controls), outputs)

    def _open_pins(self, stack: ExitStack) -> list[Output]:
        outputs: list[Output] = []
        settings, controls = self._config.buzzer, self._config.controls
        if settings.kind != "none":
            leave_buzzer_note(settings)
        if buzzer := open_buzzer(stack, settings):
            outputs.append(lambda report: buzzer.sound(report.status.sound))
        if controls.light_pin is not None and has_gpio():
            with self._dispensable():
                outputs.append(stack.enter_context(closing(StatusLight(controls.light_pin))))
        if controls.button_pin is not None and has_gpio():
            with self._dispensable():
                button = DriverButton(controls.button_pin, controls.hold_s)
                self._button = stack.enter_context(closing(button))
        return outputs

    def _tell_of_restarts(self) -> None:
        """The sound cannot wait for the frame loop, which may never turn."""
        without = f"; going on without {self.setup.pinned_bundle}" * (
            self._pinned != self.setup.pinned_bundle
        )
        message = f"the monitor has failed {self._restarts.count} times in a row{without}"
        log.error("fault: %s", message)
        self._problems[message] = None
        if self._restarts.take_turn_to_sound(self._config.fault.repeat_s):
            with ExitStack() as stack:
                if buzzer := open_buzzer(stack, self._config.buzzer):
                    buzzer.play_for("fault", NOTICE_S)

    @contextmanager
    def _dispensable(self) -> Iterator[None]:
        try:
            yield
        except PinError as error:
            self._tell("bad_config", f"{error}; watching without it")

    def _controls(self) -> Controls:
        mishap, message = self._untold.popleft() if self._untold else (None, "")
        if mishap:
            self._logbook.note("problem", mishap, {"message": message, "bundle": self._keeper.version})
        return Controls(self._button.take() if self._button else None, self._gps.speed_kmh, mishap)

    def _tell(self, mishap: Mishap, message: str) -> None:
        log.error("fault (%s): %s", mishap, message)
        self._problems[message] = None
        self._untold.append((mishap, message))

    def _start_trip(self) -> dict[str, Any]:
        self._keeper.take_newest()
        settings = {name: msgspec.to_builtins(getattr(self._config, name)) for name in LOGGED_SETTINGS}
        versions: dict[str, Any] = {"program": __version__, "bundle": self._keeper.version}
        return versions | {"source": self._config.source.name, "settings": settings}

    def _note_start(self, _: Report) -> None:
        setup = self.setup
        if not self.started and setup.config_file and not self._config_problem:
            arguments = (setup.state, setup.config_file, setup.settings)
            threading.Thread(target=last_good.remember, args=arguments, name="settings").start()
        self.started = True

    def _facts(self) -> dict[str, Any]:
        problems = [*self._problems.copy(), self._writer.trouble]
        return {
            "bundle": self._keeper.version,
            "pinned": self._pinned is not None,
            "problems": [problem for problem in problems if problem],
        }


def _despite_a_full_disk(output: Output) -> Output:
    def show(report: Report) -> None:
        try:
            output(report)
        except BrokenPipeError:  # the reader has had enough
            raise
        except OSError:
            pass

    return show


def _duty(report: Report) -> str:
    return report.status.duty


def _complaint(error: BaseException | None) -> str | None:
    """A signal, or a closed pipe, is a stop and no failure."""
    if not isinstance(error, Exception) or isinstance(error, BrokenPipeError):
        return None
    return str(error) if isinstance(error, LidwatchError) else repr(error)
