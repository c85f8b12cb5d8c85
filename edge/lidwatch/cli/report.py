"""`report`: the logs as one page."""

import sys
from collections.abc import Sequence
from pathlib import Path

from lidwatch.cli.each import for_each
from lidwatch.errors import InputError
from lidwatch.triplog.schema import LOG_NAME
from lidwatch.workbench.report import Vehicle, page, read_vehicle

DEFAULT_PAGE = Path("lidwatch-report.html")


def write_report(logs: Sequence[Path], since: float | None, out: Path | None) -> None:
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: the page's name must end in .html")
    out = out or (DEFAULT_PAGE if sys.stdout.isatty() else None)
    vehicles: list[Vehicle] = []
    all_read = for_each(
        logs, lambda log: vehicles.append(read_vehicle(log / LOG_NAME if log.is_dir() else log, since))
    )
    if vehicles and out:
        try:
            out.write_text(page(vehicles), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{out}: {error.strerror}") from error
        print(f"Wrote {out}")
    elif vehicles:
        sys.stdout.buffer.write(page(vehicles).encode())
    sys.exit(0 if all_read else InputError.exit_status)
