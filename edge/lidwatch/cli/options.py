"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

Command = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, and nothing else.")
source_option = click.option(
    "--source",
    metavar="S",
    help="lepton, purethermal, picamera, webcam, or a recording to play in real time.  "
    "[default: the config's, else what is attached]",
)

_COMMON = (
    click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="Settings, as TOML."),
    click.option(
        "--state", type=click.Path(path_type=Path), metavar="DIR", help="Where the monitor keeps its files."
    ),
    click.option(
        "--bundle", type=click.Path(path_type=Path), metavar="DIR", help="Models other than the factory's."
    ),
    click.option("--sensor", type=click.Choice(["thermal", "camera"]), help="For a file that cannot tell."),
    click.option(
        "--rotate", type=int, metavar="DEGREES", help="The clockwise turn that sets the picture upright."
    ),
    click.option("--fps", type=click.FloatRange(0.1, 1000), help="The frame rate of a folder of pictures."),
)


def common_options(command: Command) -> Command:
    for option in reversed(_COMMON):
        command = option(command)
    return command
