"""Starts a bundle's trial, and loads none of its code."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import msgspec

from lidwatch.errors import UpdateError
from lidwatch.sources.frame import Sensor

TRIAL = "lidwatch.updates.trial"
LONGEST_S = 120


def try_bundle(folder: Path, rates: Mapping[Sensor, float]) -> None:
    command = [sys.executable, "-P", "-m", TRIAL, str(folder), msgspec.json.encode(rates).decode()]
    try:
        trial = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=LONGEST_S)
    except subprocess.TimeoutExpired:
        raise UpdateError(f"its self-test had not ended after {LONGEST_S} s") from None
    if trial.returncode:
        raise UpdateError(trial.stdout.strip() or f"its self-test crashed, with status {trial.returncode}")
