"""`evaluate`: scores a bundle on the public data."""

import json
import math
from pathlib import Path

import cv2
from rich.console import Console

from lidwatch.cli.setup import Setup
from lidwatch.errors import InputError
from lidwatch.workbench.contact_sheet import contact_sheet
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.evaluation import Evaluation


def run_evaluate(setup: Setup, data: Path, sheet: Path | None, as_json: bool) -> None:
    if sheet and (sheet.suffix.lower() != ".png" or not sheet.parent.is_dir()):
        raise InputError(f"{sheet}: the sheet must be a .png, in a folder that exists")
    evaluation = Evaluation(Corpus(data), setup.bundle)
    lines = evaluation.lines()
    try:
        while True:
            with Console(stderr=True).status("Replaying"):
                line = next(lines, None)
            if line is None:
                break
            name, (value, basis) = line
            record = {"measure": name, "value": None if math.isnan(value) else value, "of": basis}
            print(json.dumps(record) if as_json else f"{name:76}{value:8.4g}  of {basis}", flush=True)
    except FileNotFoundError as error:
        raise InputError(f"{error.filename}: missing; docs/training.md gives the data's layout") from error
    if sheet and not cv2.imwrite(str(sheet), contact_sheet(evaluation.unseen())):
        raise InputError(f"{sheet}: cannot be written")
