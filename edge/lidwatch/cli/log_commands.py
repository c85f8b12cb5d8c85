"""The commands that tell what the monitor is doing, and what it has seen."""

import re
import time
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from pathlib import Path

import click

from lidwatch.cli.options import json_option, place_options
from lidwatch.places import config_file, state_folder

UNITS_S = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
DAYS_BACK = {"today": 0, "yesterday": 1}
NUMBER = click.IntRange(1, 2**62)


def _unix_time(text: str) -> float:
    text = text.strip().lower()
    if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+)", text):
        if ago[2] in UNITS_S:
            return time.time() - float(ago[1]) * UNITS_S[ago[2]]
    elif text in DAYS_BACK:
        text = str(date.today() - timedelta(DAYS_BACK[text]))
    try:
        return datetime.fromisoformat(text.upper()).timestamp()
    except (ValueError, OverflowError):
        raise ValueError(
            "give 2027-01-31, '2027-01-31 18:00', today, yesterday, 90m, 12h, 7d or 2w"
        ) from None


def _checked_time(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    try:
        return None if text is None else _unix_time(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


since_option = click.option(
    "--since", metavar="WHEN", callback=_checked_time, help="A date such as 2027-01-31, or 12h or 7d ago."
)


@click.command()
@click.option("--watch", is_flag=True, help="Keep it live.")
@json_option
@place_options
def status(watch: bool, as_json: bool, config: Path | None, state: Path | None) -> None:
    """Say whether the monitor is watching. The exit status is 1 if it is dead or hung."""
    from lidwatch.cli.status import show_status

    show_status(state_folder(state), config_file(config), watch, as_json)


@click.command()
@click.argument("trip", required=False, type=NUMBER)
@since_option
@click.option("--follow", "-f", is_flag=True, help="Print events as they happen.")
@click.option(
    "--why", is_flag=False, flag_value="last", metavar="[EVENT]", help="Explain an alert, or the last one."
)
@click.option("--perclos", is_flag=True, help="Print PERCLOS and frame time every 5 s, instead of events.")
@click.option("--erase", is_flag=True, help="Erase the trip, or without one the whole log.")
@click.option(
    "--copy", type=click.Path(path_type=Path), metavar="OUT", help="Save the whole log as one file."
)
@click.option("--file", type=click.Path(exists=True, path_type=Path), metavar="LOG", help="Read this log.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
@place_options
def log(
    trip: int | None,
    since: float | None,
    follow: bool,
    why: str | None,
    perclos: bool,
    erase: bool,
    copy: Path | None,
    file: Path | None,
    as_csv: bool,
    as_json: bool,
    config: Path | None,
    state: Path | None,
) -> None:
    """List the trips, or the events of one."""
    from lidwatch.cli.log import Form, copy_log, erase_log, explain, follow_log, show_log
    from lidwatch.triplog.schema import LOG_NAME

    actions = {"--follow": follow, "--why": why, "--perclos": perclos, "--erase": erase, "--copy": copy}
    _at_most_one(actions)
    _at_most_one({"--csv": as_csv, "--json": as_json})
    _at_most_one({"TRIP": trip, "--follow": follow, "--why": why, "--copy": copy})
    _at_most_one({"--since": since is not None, "--why": why, "--erase": erase, "--copy": copy})
    _at_most_one({"--file": file, "--erase": erase})
    form: Form = "json" if as_json else "csv" if as_csv else "text"
    path = file or state_folder(state)
    path = path if file and not file.is_dir() else path / LOG_NAME
    if follow:
        follow_log(path, since, form)
    elif why:
        explain(path, None if why == "last" else NUMBER(why), form)
    elif erase:
        erase_log(path, trip, form)
    elif copy:
        copy_log(path, copy)
    else:
        show_log(path, trip, since, form, perclos)


def _at_most_one(options: Mapping[str, object]) -> None:
    if len(given := [name for name, value in options.items() if value]) > 1:
        raise click.UsageError(f"{given[0]} does not go with {given[1]}")


@click.command()
@click.argument("logs", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--out",
    "-o",
    type=click.Path(path_type=Path),
    metavar="PAGE.html",
    help="[default: lidwatch-report.html; piped, standard output]",
)
@since_option
@place_options
def report(
    logs: tuple[Path, ...], out: Path | None, since: float | None, config: Path | None, state: Path | None
) -> None:
    """Make one HTML page of the trips. Logs or state folders may be given, one for each vehicle."""
    from lidwatch.cli.report import write_report
    from lidwatch.triplog.schema import LOG_NAME

    write_report(logs or [state_folder(state) / LOG_NAME], since, out)
