"""`evaluate`: scores a bundle, or the papers' methods, on the public data."""

import json
import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import cv2
from msgspec.structs import replace
from rich.console import Console

from lidwatch.bundle import Bundle
from lidwatch.cli.setup import Setup
from lidwatch.config import Config, VisionSettings
from lidwatch.errors import InputError
from lidwatch.vision.choices import chosen
from lidwatch.workbench.comparison.chosen import ChosenEvaluation
from lidwatch.workbench.comparison.finders import finder_table, skin_table
from lidwatch.workbench.comparison.judges import judge_table, pipeline_table
from lidwatch.workbench.comparison.table import Table
from lidwatch.workbench.comparison.trackers import tracker_table
from lidwatch.workbench.comparison.words import WordExperiments
from lidwatch.workbench.contact_sheet import contact_sheet
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.evaluation import Evaluation
from lidwatch.workbench.measures import Line
from lidwatch.workbench.sets_at_hand import SetsAtHand

Result = TypeVar("Result")

log = logging.getLogger(__name__)


def run_evaluate(setup: Setup, data: Path, sheet: Path | None, as_json: bool) -> None:
    if sheet and (sheet.suffix.lower() != ".png" or not sheet.parent.is_dir()):
        raise InputError(f"{sheet}: the sheet must be a .png, in a folder that exists")
    # Of the owner's settings only the methods count, as the rest suit one car.
    usual = VisionSettings()
    vision = replace(setup.config.vision, driver_side=usual.driver_side, smallest_face=usual.smallest_face)
    corpus = SetsAtHand(data)
    if corpus.absent:
        log.warning("%s: scoring without %s", data, ", ".join(corpus.absent))
    evaluation = (ChosenEvaluation if chosen(vision) else Evaluation)(
        corpus, setup.bundle, Config(vision=vision)
    )
    for line in _waited_for(evaluation.lines()):
        _print_line(line, as_json)
    if sheet:
        sheet.write_bytes(cv2.imencode(".png", contact_sheet(evaluation.unseen()))[1].tobytes())


def run_tables(setup: Setup, data: Path, compare: bool, experiments: bool, as_json: bool) -> None:
    for table in _waited_for(_tables(_whole(data), setup.bundle, compare, experiments)):
        if as_json:
            for line in table.lines():
                _print_line(line, as_json)
        else:
            print(table.markdown(), flush=True)


def _whole(data: Path) -> Corpus:
    if absent := SetsAtHand(data).absent:
        raise InputError(f"{data}: the tables need every set, and it lacks {', '.join(absent)}")
    return Corpus(data)


def _tables(corpus: Corpus, bundle: Bundle, compare: bool, experiments: bool) -> Iterator[Table]:
    words = WordExperiments(corpus)
    if compare:
        yield finder_table(corpus, bundle)
        yield words.finder_table(bundle)
        for table in (skin_table, tracker_table, judge_table, pipeline_table):
            yield table(corpus, bundle)
    if experiments:
        yield words.experiment_table()


def _waited_for(results: Iterator[Result]) -> Iterator[Result]:
    try:
        while True:
            with Console(stderr=True).status("Replaying"):
                result = next(results, None)
            if result is None:
                return
            yield result
    except FileNotFoundError as error:
        raise InputError(f"{error.filename}: missing; docs/training.md gives the data's layout") from error


def _print_line(line: Line, as_json: bool) -> None:
    name, (value, basis) = line
    record = {"measure": name, "value": None if math.isnan(value) else value, "of": basis}
    print(json.dumps(record) if as_json else f"{name:76}{value:8.4g}  of {basis}", flush=True)
