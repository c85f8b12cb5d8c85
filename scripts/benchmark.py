"""Times lidwatch beside MediaPipe and dlib, on the same frames in one run. See docs/results.md.

Each contender runs in a process of its own, the peers under the Python named by --peers.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.bundle import Bundle
from lidwatch.driver.status import EyeState
from lidwatch.vision.thermal.vhdr import stretch
from lidwatch.workbench import measures
from lidwatch.workbench.corpus import Corpus

WORKER = Path(__file__).with_name("benchmark_worker.py")
PEERS = ("facemesh", "landmarker", "dlib")
BLINK_THRESHOLD = 0.37  # Face Landmarker's best on ZJU
MOST_FRAMES = 300  # of a clip
# Each set: its clips' folders, what they expect, and the height that they are scaled to.
SETS = {
    "camera": (("cabin", "acted", "zju/02M", "zju/14F"), ("awake", "yawn", "closure", "head_drop"), None),
    "thermal": (("agh", "lepton"), ("awake", "yawn", "no_eyes"), None),
    "camera, nobody": (("negatives",), ("no_face",), None),
    "thermal, nobody": (("lepton",), ("no_face",), None),
    "480p": (("cabin/day_man_071",), ("awake",), 480),
    "1080p": (("cabin/day_man_071",), ("awake",), 1080),
}


def _scaled(pixels: Array, height: int | None) -> Array:
    return cv2.resize(pixels, (pixels.shape[1] * height // pixels.shape[0], height)) if height else pixels


def _for_peers(pixels: Array) -> Array:
    if pixels.ndim == 3:
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    return cv2.cvtColor(stretch(pixels.astype(np.float32)), cv2.COLOR_GRAY2RGB)


def _store(corpus: Corpus, name: str, folder: Path) -> None:
    """Decoded beforehand, so that no contender pays for decoding or for colour order."""
    prefixes, expected, height = SETS[name]
    for number, clip in enumerate(clip for clip in corpus.clips(prefixes) if clip.expect in expected):
        frames = [frame for _, frame in zip(range(MOST_FRAMES), clip.frames(), strict=False)]
        pixels = [_scaled(frame.pixels, height) for frame in frames]
        np.save(folder / f"{number}.t.npy", [frame.t for frame in frames])
        np.save(folder / f"{number}.own.npy", pixels)
        np.save(folder / f"{number}.rgb.npy", [_for_peers(picture) for picture in pixels])


def _work(python: Path, *arguments: object) -> dict[str, Any]:
    done = subprocess.run([python, WORKER, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(done.stderr)
    return dict(json.loads(done.stdout.splitlines()[-1]))


def _compare_closures(corpus: Corpus, peers: Path, task: Path) -> None:
    ours = [measures.replay(clip, Bundle()) for clip in corpus.clips("zju", trained_on=False)]
    scores = _work(peers, "blinks", "landmarker", task, *(one.clip.path for one in ours))
    theirs = []
    for one in ours:
        states: list[EyeState] = [
            "unknown" if score is None else "closed" if score > BLINK_THRESHOLD else "open"
            for score in scores[str(one.clip.path)]
        ]
        judged = [
            replace(r, status=replace(r.status, state=state))
            for r, state in zip(one.reports, states, strict=True)
        ]
        theirs.append(replace(one, reports=judged))
    print(f"{'zju, unseen':17}{'contender':12}{'closed F1':>10}{'blink F1':>10}")
    for who, replays in (("lidwatch", ours), ("landmarker", theirs)):
        print(
            f"{'':17}{who:12}{measures.closed_f1(replays).value:10.3f}{measures.blink_f1(replays).value:10.3f}"
        )


def _compare_times(corpus: Corpus, pythons: dict[str, Path], task: Path, rounds: int) -> None:
    """Each figure is the median of the rounds, as a shared machine's speed drifts from minute to minute."""
    results: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for name in SETS:
            Path(scratch, name).mkdir()
            _store(corpus, name, Path(scratch, name))
        with click.progressbar(list(product(range(rounds), pythons, SETS)), file=sys.stderr) as jobs:
            for _, who, name in jobs:
                results[name, who].append(_work(pythons[who], "time", who, task, Path(scratch, name)))

    def median(name: str, who: str, figure: str) -> float:
        return float(statistics.median(result[figure] for result in results[name, who]))

    print(f"\n{'frames':17}{'contender':12}{'count':>6}{'CPU ms':>9}{'p99 ms':>9}{'ours/theirs':>13}")
    for name, who in product(SETS, pythons):
        count, cpu_ms, p99_ms = (median(name, who, figure) for figure in ("count", "cpu_ms", "p99_ms"))
        ratio = median(name, "lidwatch", "cpu_ms") / cpu_ms
        print(f"{name:17}{who:12}{count:6.0f}{cpu_ms:9.3f}{p99_ms:9.2f}{ratio:13.3f}")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--peers", type=click.Path(exists=True, path_type=Path), required=True, help="The peers' Python."
)
@click.option(
    "--task", type=click.Path(exists=True, path_type=Path), required=True, help="face_landmarker.task"
)
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
def main(data: Path, peers: Path, task: Path, rounds: int) -> None:
    corpus = Corpus(data)
    pythons = {"lidwatch": Path(sys.executable)} | dict.fromkeys(PEERS, peers)
    _compare_closures(corpus, peers, task)
    _compare_times(corpus, pythons, task, rounds)
    video = corpus.clips("zju/02M")[0].path
    print(f"\n{'320x240 video':17}{'contender':12}{'peak MB':>9}{'start-up s':>12}")
    for who, python in pythons.items():
        result = _work(python, "footprint", who, task, video)
        print(f"{'':17}{who:12}{result['peak_mb']:9.0f}{result['start_s']:12.2f}")


if __name__ == "__main__":
    main()
