"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click
from click.shell_completion import CompletionItem

Command = Callable[..., None]

SENSOR_NAMES = ("lepton", "purethermal", "picamera", "webcam")


def _complete_source(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    sensors = [CompletionItem(name) for name in SENSOR_NAMES if name.startswith(typed)]
    return sensors or [CompletionItem(typed, type="file")]


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, and nothing else.")
source_option = click.option(
    "--source",
    metavar="S",
    shell_complete=_complete_source,
    help="lepton, purethermal, picamera, webcam, or a recording to play in real time.  "
    "[default: the config's, else what is attached]",
)

_PLACES = (
    click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="Settings, as TOML."),
    click.option(
        "--state", type=click.Path(path_type=Path), metavar="DIR", help="Where the monitor keeps its files."
    ),
)
_COMMON = (
    *_PLACES,
    click.option(
        "--bundle", type=click.Path(path_type=Path), metavar="DIR", help="Models other than the active ones."
    ),
    click.option("--sensor", type=click.Choice(["thermal", "camera"]), help="For a file that cannot tell."),
    click.option(
        "--rotate", type=int, metavar="DEGREES", help="The clockwise turn that sets the picture upright."
    ),
    click.option(
        "--fps", type=click.FloatRange(0.1, 1000), help="The frame rate of a folder or a bare stream."
    ),
)


def _choose(context: click.Context, option: click.Parameter, value: str | bool | None) -> None:
    if value:
        context.params.setdefault("methods", {})[option.name] = value


def _method(name: str, choices: str, text: str) -> Callable[[Command], Command]:
    kind = click.Choice(choices.split())
    return click.option(name, type=kind, callback=_choose, expose_value=False, help=text)


_METHODS = (
    _method("--finder", "default words blink dtw haar", "How the eyes are found."),
    _method("--tracker", "default template level-set fused projection", "How they are followed."),
    _method("--judge", "default pupil", "How their closure is read."),
    _method(
        "--skin",
        "adaptive explicit histogram gaussian",
        "For a method with a skin model.  [default: adaptive]",
    ),
    _method(
        "--lighting", "dichromatic none", "Compensation, for a fixed skin model.  [default: dichromatic]"
    ),
    _method("--feature", "intensity skin combined", "What the template matches.  [default: intensity]"),
    click.option(
        "--as-published",
        is_flag=True,
        callback=_choose,
        expose_value=False,
        help="Leave out this project's improvements to the chosen methods.",
    ),
)


def method_options(command: Command) -> Command:
    """Those that are given arrive together, as `methods`."""
    for option in reversed(_METHODS):
        command = option(command)
    return command


def common_options(command: Command) -> Command:
    for option in reversed(_COMMON):
        command = option(command)
    return command


def place_options(command: Command) -> Command:
    for option in reversed(_PLACES):
        command = option(command)
    return command
