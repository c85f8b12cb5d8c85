"""A folder of pictures, played as a recording."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from lidwatch.errors import InputError
from lidwatch.sources.files import Expect
from lidwatch.sources.frame import Frame, Gap, Sensor
from lidwatch.sources.images import IMAGE_SUFFIXES, read_pixels
from lidwatch.sources.pixels import Framer, rate_of

USUAL_FPS = 30.0  # many folders are sets of stills, whose eyes and states need no rate
DECIMAL, WHOLE = re.compile(r"\d+(?:\.\d+)?"), re.compile(r"\d+")

log = logging.getLogger(__name__)


def read_folder(
    folder: Path, sensor: Sensor | None, fps: float | None, expect: Expect
) -> Iterator[Frame | Gap]:
    """A damaged picture is a gap at its own time, and is reported after the last frame."""
    names = _numbered_run(folder)
    expect(len(names))
    framer = Framer(folder, sensor)
    first_damage, damaged = "", 0
    for index, name in enumerate(names):
        try:
            pixels = read_pixels(folder / name)
        except InputError as error:
            first_damage, damaged = first_damage or str(error), damaged + 1
            if fps:
                yield Gap(index / fps, "damaged", str(error))
            continue
        frame = framer(pixels, 0.0)
        if not fps and len(names) > 1:
            fps = rate_of(frame, folder, "pictures carry no frame rate", USUAL_FPS)
            yield from (Gap(earlier / fps, "damaged", first_damage) for earlier in range(index))
        yield Frame(frame.pixels, index / (fps or 1), frame.sensor)
    if damaged:
        raise InputError(first_damage + f"; {damaged} pictures of the folder cannot be read" * (damaged > 1))


def picture_names(folder: Path) -> list[str]:
    """In counting order."""
    names = (path.name for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
    return sorted(
        (name for name in names if not name.startswith(".") and not (folder / name).is_dir()),
        key=lambda name: (_numbers(name, WHOLE), name.lower()),
    )


def _numbered_run(folder: Path) -> list[str]:
    """The pictures that start as most of them do, one for each number. Without numbers, all of them."""
    names = picture_names(folder)
    if not names:
        raise InputError(f"{folder}: no pictures in this folder")
    numbered = [name for name in names if WHOLE.search(name)]
    if len(numbered) < 2:
        return sorted(names, key=str.lower)
    start = Counter(_form(name).partition("#")[0] for name in numbered).most_common(1)[0][0] + "#"
    usual = Counter(form for form in map(_form, numbered) if form.startswith(start)).most_common(1)[0][0]
    alike = sorted(
        (name for name in numbered if _form(name).startswith(start)), key=lambda name: _form(name) != usual
    )
    run: dict[tuple[Decimal | int, ...], str] = {}
    for name in alike:
        run.setdefault(_numbers(name, DECIMAL)[: usual.count("#")], name)
    kept = [run[numbers] for numbers in sorted(run)]
    plain = [name for name in alike if _form(name) == usual]
    if len({_numbers(name, DECIMAL) for name in plain}) < len({_numbers(name, WHOLE) for name in plain}):
        kept = plain  # with both 1.1 and 1.10, the dot is no decimal point
    _account_for(folder, kept, sorted(set(names).difference(kept)))
    return kept


def _account_for(folder: Path, run: list[str], strays: list[str]) -> None:
    if not strays:
        return
    form, count = Counter(map(_form, strays)).most_common(1)[0]
    if len(run) == 1 or count >= max(len(run) / 2, 2):
        other = next(name for name in strays if _form(name) == form)
        raise InputError(
            f"{folder}: {run[0]} and {other} are of different runs; give each run its own folder"
        )
    more = f" and {len(strays) - 1} more" * (len(strays) > 1)
    log.warning("%s: left out %s%s, as not of the numbered run", folder, strays[0], more)


def _form(name: str) -> str:
    return DECIMAL.sub("#", name.lower().replace("#", "_").replace(".jpeg", ".jpg"))


def _numbers(name: str, kind: re.Pattern[str]) -> tuple[Decimal | int, ...]:
    return tuple(Decimal(number) if "." in number else int(number) for number in kind.findall(name))
