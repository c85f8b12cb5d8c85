"""The `lidwatch` command. Each command imports its own work, so that `--help` stays quick."""

import logging
import os
import signal
import sys
from pathlib import Path
from types import FrameType
from typing import Any, Literal

import click

from lidwatch import __version__
from lidwatch.cli.log_commands import log, report, status
from lidwatch.cli.options import common_options, json_option, method_options, source_option
from lidwatch.cli.streams import prepare_streams
from lidwatch.cli.update_commands import publish, update
from lidwatch.errors import LidwatchError, in_one_line
from lidwatch.sources.limits import MOST_PIXELS

# Read by the libraries as they load. Frames this small are quickest on one thread.
LIBRARY_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT": "3",  # seconds, for a stalled USB camera
    "LIBCAMERA_LOG_LEVELS": "ERROR",
    "OPENCV_LOG_LEVEL": "SILENT",
    "OPENCV_IO_MAX_IMAGE_PIXELS": str(MOST_PIXELS),
}


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def lidwatch() -> None:
    """Watches a driver's eyes and sounds a buzzer when they grow drowsy."""


@lidwatch.command()
@click.option(
    "--speed", type=click.FloatRange(0.1, 1000), help="Times real time.  [default: 4; piped, unlimited]"
)
@json_option
@method_options
@common_options
def demo(speed: float | None, as_json: bool, **options: Any) -> None:
    """Watch a drawn driver doze off in front of a thermal sensor."""
    from lidwatch.cli.demo import play_demo
    from lidwatch.cli.setup import Setup

    play_demo(Setup(**options), speed, as_json)


@lidwatch.command()
@source_option
@json_option
@method_options
@common_options
def run(as_json: bool, **options: Any) -> None:
    """Watch the driver, and sound the buzzer."""
    from lidwatch.cli.run import run_monitor

    run_monitor(options, as_json)


@lidwatch.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "--video", type=click.Path(path_type=Path), metavar="OUT", help="Draw the result into this video."
)
@json_option
@method_options
@common_options
def replay(files: tuple[str, ...], video: Path | None, as_json: bool, **options: Any) -> None:
    """Judge recordings as fast as possible, each from a fresh start.

    A recording is a video, a folder of pictures, an .npz file or a .vospi capture.
    """
    from lidwatch.cli.setup import Setup
    from lidwatch.cli.stored import replay_files

    replay_files(Setup(**options), files, video, as_json)


@lidwatch.command()
@click.argument("images", nargs=-1, required=True, type=click.Path(readable=False))
@json_option
@method_options
@common_options
def locate(images: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find the eyes, and their state, in stills."""
    from lidwatch.cli.setup import Setup
    from lidwatch.cli.stored import locate_in_images

    locate_in_images(Setup(**options), images, as_json)


@lidwatch.command()
@source_option
@common_options
def aim(**options: Any) -> None:
    """Aim the sensor, and test it on your shut eyes. Only while parked."""
    from lidwatch.cli.guided import run_aim
    from lidwatch.cli.setup import Setup

    run_aim(Setup(**options))


@lidwatch.command()
@click.option(
    "--capture", type=click.Path(path_type=Path), metavar="OUT.vospi", help="Save 3 s of a Lepton's SPI bus."
)
@click.option("--sounds", is_flag=True, help="Play and name each sound, instead of checking.")
@source_option
@json_option
@common_options
def doctor(capture: Path | None, sounds: bool, as_json: bool, **options: Any) -> None:
    """Check each part, and say how to mend what fails."""
    from lidwatch.cli.doctor import play_sounds, run_doctor
    from lidwatch.cli.setup import Setup

    if sounds:
        play_sounds(Setup(**options))
    else:
        run_doctor(Setup(**options), capture, as_json)


@lidwatch.command()
@click.argument("out", type=click.Path(path_type=Path), metavar="OUT.npz")
@click.option("--seconds", type=click.FloatRange(0.1, 3600), default=30, show_default=True)
@click.option(
    "--guided", is_flag=True, help="Ask for open and shut eyes in turn, to label the frames for `train`."
)
@source_option
@common_options
def record(out: Path, seconds: float, guided: bool, **options: Any) -> None:
    """Save a clip that `replay` reads. It holds pictures of whoever is in view."""
    from lidwatch.cli.guided import run_record
    from lidwatch.cli.setup import Setup

    run_record(Setup(**options), out, seconds, guided)


@lidwatch.command()
@click.argument("data", type=click.Path(path_type=Path))
@click.option(
    "--sheet", type=click.Path(path_type=Path), metavar="OUT.png", help="Save the worst frames as a picture."
)
@click.option("--compare", is_flag=True, help="Print tables of all the papers' methods, beside the defaults.")
@click.option("--experiments", is_flag=True, help="Repeat the thermal paper's experiments on visual words.")
@json_option
@method_options
@common_options
def evaluate(
    data: Path, sheet: Path | None, compare: bool, experiments: bool, as_json: bool, **options: Any
) -> None:
    """Score a bundle on the labelled public data."""
    from lidwatch.cli.evaluate import run_evaluate, run_tables
    from lidwatch.cli.setup import Setup

    if not compare and not experiments:
        run_evaluate(Setup(**options), data, sheet, as_json)
    elif sheet or "methods" in options:
        raise click.UsageError("--compare and --experiments choose their own methods, and draw no sheet")
    else:
        run_tables(Setup(**options), data, compare, experiments, as_json)


@lidwatch.command()
@click.argument("recordings", nargs=-1, required=True, type=click.Path(readable=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="BUNDLE", help="A new folder.")
@click.option(
    "--threshold",
    type=click.Choice(["mad", "sigma"]),
    default="mad",
    show_default=True,
    help="How the dictionary's distance limit is set.",
)
@common_options
def train(
    recordings: tuple[Path, ...], out: Path, threshold: Literal["mad", "sigma"], **options: Any
) -> None:
    """Make a bundle from your own recordings, with no labelling.

    Thermal frames give a new dictionary. Clips from `record --guided` also fine-tune the eye net.
    """
    from lidwatch.cli.retrain import run_train
    from lidwatch.cli.setup import Setup

    run_train(Setup(**options), recordings, out, threshold)


for command in (status, log, report, update, publish):
    lidwatch.add_command(command)


def _leave(number: int, _: FrameType | None) -> None:
    """Unwinds, so that the buzzer is switched off. A service that is told to stop has not failed."""
    sys.exit(0 if number == signal.SIGTERM else 128 + number)


def main() -> None:
    for name, value in LIBRARY_SETTINGS.items():
        os.environ.setdefault(name, value)
    prepare_streams()
    for library in ("securesystemslib", "tuf", "urllib3"):  # their errors reach the user in our words
        logging.getLogger(library).setLevel(logging.ERROR)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"):
        number = getattr(signal, name, None)  # Windows lacks the last two
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _leave)
    try:
        lidwatch(prog_name="lidwatch")
    except (LidwatchError, OSError) as error:
        logging.error("%s", in_one_line(error))
        sys.exit(getattr(error, "exit_status", 1))
