"""Drawn recordings, and ways to run the product."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import groupby

import numpy as np
import pytest

from lidwatch.emulators.drawn_face import Looks, draw_face
from lidwatch.errors import InputError
from lidwatch.sources.frame import LEPTON_FPS, Frame
from lidwatch.sources.recording import read_recording
from lidwatch.vision.geometry import Place

HEAD = Place(80 + 48j, 24)
EYES = (68 + 48j, 92 + 48j)
LOOKS = Looks()


def drawn(shut=0.0, head=HEAD, looks=LOOKS, seed=0):
    return draw_face(looks, head, shut, np.random.default_rng(seed))


def drawn_clip(seconds, shut=lambda t: False, **options):
    times = np.arange(0, seconds, 1 / LEPTON_FPS).tolist()
    return [Frame(drawn(shut(t), seed=index, **options), t, "thermal") for index, t in enumerate(times)]


def save_npz(path, frames, **more):
    np.savez(path, frames=[frame.pixels for frame in frames], t=[frame.t for frame in frames], **more)
    return path


def read_until_refused(path, **options):
    frames = []
    with pytest.raises(InputError) as refusal:
        frames.extend(read_recording(path, **options))
    return frames, str(refusal.value)


def command(*arguments):
    return [sys.executable, "-m", "lidwatch", *map(str, arguments)]


def lidwatch(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, timeout=120, **options)


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def runs(values):
    """Without the repeats."""
    return [value for value, _ in groupby(values)]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def near(found, truth, pixels):
    return all(eye is not None and abs(eye - true) <= pixels for eye, true in zip(found, truth, strict=True))


@contextmanager
def running(*arguments, before=None, **options):
    """`before` is Python that runs first, in the same process."""
    start = (
        [sys.executable, "-c", f"{before}\nfrom lidwatch.cli.main import main\nmain()"]
        if before
        else command()
    )
    words = [*start, "run", "--json", *map(str, arguments)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **options) as process:
        try:
            process.lines = map(json.loads, process.stdout)
            yield process
        finally:
            process.kill()


def status(state, *more):
    result = lidwatch("status", "--json", "--state", state, *more)
    return result.returncode, json.loads(result.stdout)
