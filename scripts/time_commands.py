"""Times the commands as a user calls them, each the best of a few runs."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from lidwatch.places import factory_folder

LIDWATCH = str(Path(sys.executable).with_name("lidwatch"))
RUNS = 5


def seconds(*words: object, first_line: bool = False) -> float:
    started = time.perf_counter()
    with subprocess.Popen(
        [LIDWATCH, *map(str, words)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        assert run.stdout
        answer = run.stdout.readline() if first_line else run.stdout.read()
        elapsed = time.perf_counter() - started
        run.terminate()
    if not answer:
        raise click.ClickException(f"no answer from: lidwatch {' '.join(map(str, words))}")
    return elapsed


@click.command()
@click.argument("recordings", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(recordings: tuple[Path, ...]) -> None:
    """RECORDINGS are timed under `run`, to its first judged frame, and under `replay`."""
    with tempfile.TemporaryDirectory() as scratch:
        state = ("--state", Path(scratch, "state"))
        repository = (Path(scratch, "repo"), "--keys", Path(scratch, "keys"))
        update = ("--url", repository[0], "--root", repository[0] / "root.json")

        def show(name: str, *words: object, runs: int = RUNS, first_line: bool = False) -> None:
            print(
                f"{min(seconds(*words, first_line=first_line) for _ in range(runs)):6.2f} s  {name}",
                flush=True,
            )

        show("--help", "--help")
        for recording in recordings:
            show(
                f"run, first frame: {recording.name}",
                "run",
                "--json",
                "--source",
                recording,
                *state,
                first_line=True,
            )
            show(f"replay: {recording.name}", "replay", recording, *state, runs=2)
        for command in ("status", "log", "report", "doctor", "demo"):
            show(command, command, *state)
        show("publish init", "publish", "init", *repository, runs=1)
        show("publish add", "publish", "add", *repository, factory_folder())
        show("update, installing", "update", *update, *state, runs=1)
        show("update, with nothing new", "update", *update, *state)


if __name__ == "__main__":
    main()
