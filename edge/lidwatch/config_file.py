"""Reads the settings from a TOML file, and names the line at fault."""

import re
import tomllib
from collections import Counter
from pathlib import Path

import msgspec

from lidwatch.config import Config
from lidwatch.errors import InputError

LARGEST_FILE = 1 << 18


def load_config(path: Path, may_be_empty: bool = True) -> Config:
    """An empty file is valid TOML, but it is also what a card that was pulled out too early leaves."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE + 1)
        if len(text) > LARGEST_FILE:
            raise InputError(f"{path}: over {LARGEST_FILE >> 10} kB, which is too large for a config")
        if not may_be_empty and not text.strip():
            raise InputError(f"{path}: the file is empty")
        return msgspec.convert(tomllib.loads(text), Config)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `$.")
        problem, where = problem.replace("Object contains unknown field", "unknown key"), where.rstrip("`")
        line = _line_of(text, where, re.findall(r"`(.+?)`", problem))
        raise InputError(
            ": ".join(filter(None, (str(path), f"line {line}" if line else "", where, problem)))
        ) from error


def _line_of(text: str, where: str, named: list[str]) -> int | None:
    """The line of a setting that a message names within `where`, or else of the nearest thing around it."""
    lines: dict[str, int] = {}
    arrays: Counter[str] = Counter()
    table = ""
    for number, line in enumerate(text.split("\n"), 1):
        if header := re.match(r"\s*\[(\[?)\s*([\w.-]+)\s*\]", line):
            table = header[2] + (f"[{arrays[header[2]]}]" if header[1] else "")
            arrays[header[2]] += 1
            lines[table] = number
        elif key := re.match(r"""\s*["']?([\w.-]+)["']?\s*=""", line):
            lines[f"{table}.{key[1]}".lstrip(".")] = number
    around = [where[: edge.start()] for edge in re.finditer(r"[.\[]|$", where)]
    candidates = [*(f"{where}.{name}".lstrip(".") for name in named), *reversed(around)]
    return next((lines[name] for name in candidates if name in lines), None)
