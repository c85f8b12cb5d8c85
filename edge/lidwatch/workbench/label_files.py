"""Reads the data folder's CSV files, also as a spreadsheet saves them. Every cell is checked."""

import csv
import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from lidwatch.errors import InputError
from lidwatch.sources.files import blaming

Row = dict[str, str]
Cell = Callable[[str], str]  # gives a cell's plain form, or raises ValueError with what it must be


def name(cell: str) -> str:
    if not cell:
        raise ValueError("a name")
    return cell.replace("\\", "/")


def number(cell: str) -> str:
    """A comma is a decimal one, unless it could mark thousands."""
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell):
        raise ValueError("a number with a decimal point, as this comma could mark thousands")
    try:
        if math.isfinite(float(plain := cell.replace(",", "."))):
            return plain
    except ValueError:
        pass
    raise ValueError("a number")


def count(cell: str) -> str:
    whole, _, fraction = cell.partition(".")
    if not whole.isdecimal() or fraction not in ("", "0"):
        raise ValueError("a whole number from 0")
    return str(int(whole))


def one_of(*words: str) -> Cell:
    def word(cell: str) -> str:
        if cell.lower() not in words:
            raise ValueError(f"one of {', '.join(words)}")
        return cell.lower()

    return word


def optional(kind: Cell) -> Cell:
    return lambda cell: cell and kind(cell)


EYE_COLUMNS = dict.fromkeys(("x1", "y1", "x2", "y2"), number)
CLIP_INDEX: dict[str, Cell] = {
    "file": name,
    "sensor": one_of("camera", "thermal"),
    "expect": one_of("awake", "closure", "yawn", "head_drop", "no_eyes", "no_face"),
    "start_s": optional(number),
    "note": str,
}
CLIP_LABELS: dict[str, Cell] = dict.fromkeys(EYE_COLUMNS, optional(number)) | {
    "frame": count,
    "state": optional(one_of("open", "closed", "partial", "open?", "closed?", "partial?")),
    "blink": optional(count),
    "yawn": optional(lambda cell: one_of("0", "1")(count(cell))),
}
STILL_LABELS: dict[str, Mapping[str, Cell]] = {
    "bioid": EYE_COLUMNS,
    "fairface": {"race": name, "blink1": number, "blink2": number},
}


def read_still_labels(path: Path) -> list[Row]:
    return read_rows(path, {"file": name, **STILL_LABELS.get(path.parent.name, {})}, key="file")


def read_rows(path: Path, columns: Mapping[str, Cell], key: str | None = None) -> list[Row]:
    """`columns` must be there, and no two rows may share a `key`."""
    try:
        with blaming(path):
            lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error
    skipped, separator = _find_header(path, lines, set(columns))
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    keys: set[str] = set()
    try:
        header = _header(next(reader))
        if twice := [column for column in columns if header.count(column) > 1]:
            raise ValueError(f"two columns are named `{twice[0]}`")
        kinds = [(column, columns.get(column, str)) for column in header]
        for cells in reader:
            if "".join(cells).strip():
                rows.append(row := _row(cells, kinds))
                if key and row[key] in keys:
                    raise ValueError(f"`{key}` {row[key]} comes twice")
                keys.add(row[key] if key else "")
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: line {skipped + reader.line_num}: {error}") from error
    return rows


def _header(cells: list[str]) -> list[str]:
    return [cell.strip(' \t\r\n\xa0"').lower() for cell in cells]


def _find_header(path: Path, lines: list[str], wanted: set[str]) -> tuple[int, str]:
    """The number of lines above it, and its separator."""
    lacking, skipped, separator = min(
        (
            (sorted(wanted.difference(_header(line.split(separator)))), skipped, separator)
            for skipped, line in enumerate(lines[:10] or [""])
            for separator in ",;\t"
        ),
        key=lambda found: len(found[0]),
    )
    if lacking:
        raise InputError(f"{path}: line {skipped + 1}: the header lacks {', '.join(lacking)}")
    return skipped, separator


def _row(cells: list[str], kinds: list[tuple[str, Cell]]) -> Row:
    if "".join(cells[len(kinds) :]).strip():
        raise ValueError(f"{len(cells)} cells under {len(kinds)} columns; a cell with a comma needs quotes")
    row = {}
    for (column, kind), cell in zip(kinds, cells + [""] * len(kinds), strict=False):
        try:
            row[column] = kind(cell.strip())
        except ValueError as error:
            raise ValueError(f"`{column}` is {cell!r}; it must be {error}") from error
    return row
