"""Trains a bundle from the public data. See docs/training.md."""

from pathlib import Path

import click

from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.training.factory import LESSONS, train_bundle


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option(
    "--only", type=click.Choice(list(LESSONS)), multiple=True, help="Train this net, and keep the others."
)
@click.option("--seed", default=0, show_default=True)
@click.option("--effort", default=1.0, show_default=True, help="Scales the number of steps.")
def main(data: Path, out: Path, only: tuple[str, ...], seed: int, effort: float) -> None:
    train_bundle(Corpus(data), out, only or LESSONS, seed, effort)


if __name__ == "__main__":
    main()
