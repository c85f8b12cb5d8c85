"""The `lidwatch` command. Each command imports its own work, so that `--help` stays quick."""

import logging
import os
import signal
import sys
from pathlib import Path
from types import FrameType
from typing import Any

import click

from lidwatch.cli.options import common_options, json_option, source_option
from lidwatch.errors import LidwatchError

# Read by the libraries as they load. Frames this small are quickest on one thread.
LIBRARY_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "OPENCV_LOG_LEVEL": "SILENT",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
}


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lidwatch")
def lidwatch() -> None:
    """Watches a driver's eyes and sounds a buzzer when they grow drowsy."""


@lidwatch.command()
@click.option("--speed", type=click.FloatRange(0.1, 1000), help="Times real time.  [default: 4; piped, unlimited]")
@json_option
@common_options
def demo(speed: float | None, as_json: bool, **options: Any) -> None:
    """Watch a drawn driver doze off in front of a thermal sensor."""
    from lidwatch.cli.live import play_demo
    from lidwatch.cli.setup import Setup

    play_demo(Setup(**options), speed, as_json)


@lidwatch.command()
@source_option
@json_option
@common_options
def run(as_json: bool, **options: Any) -> None:
    """Watch the driver, and sound the buzzer."""
    from lidwatch.cli.live import run_monitor
    from lidwatch.cli.setup import Setup

    run_monitor(Setup(**options), as_json)


@lidwatch.command()
@click.argument("files", nargs=-1, required=True, type=click.Path())
@click.option("--video", type=click.Path(path_type=Path), metavar="OUT", help="Draw the result into this video.")
@json_option
@common_options
def replay(files: tuple[str, ...], video: Path | None, as_json: bool, **options: Any) -> None:
    """Judge recordings as fast as possible, each from a fresh start.

    A recording is a video, a folder of pictures or an .npz file.
    """
    from lidwatch.cli.setup import Setup
    from lidwatch.cli.stored import replay_files

    replay_files(Setup(**options), files, video, as_json)


@lidwatch.command()
@click.argument("images", nargs=-1, required=True, type=click.Path())
@json_option
@common_options
def locate(images: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find the eyes, and their state, in stills."""
    from lidwatch.cli.setup import Setup
    from lidwatch.cli.stored import locate_in_images

    locate_in_images(Setup(**options), images, as_json)


def _leave(number: int, _: FrameType | None) -> None:
    """Unwinds, so that the buzzer is switched off. A service that is told to stop has not failed."""
    sys.exit(0 if number == signal.SIGTERM else 128 + number)


def main() -> None:
    for name, value in LIBRARY_SETTINGS.items():
        os.environ.setdefault(name, value)
    logging.basicConfig(level=logging.INFO, format="lidwatch: %(message)s")
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"):
        number = getattr(signal, name, None)  # Windows lacks the last two
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _leave)
    try:
        lidwatch()
    except LidwatchError as error:
        logging.error("%s", error)
        sys.exit(error.exit_status)
