"""Scores thermal closure with one person left out of training at a time. See docs/results.md."""

import shutil
import tempfile
from pathlib import Path

import click

from lidwatch.bundle import Bundle
from lidwatch.workbench import measures
from lidwatch.workbench.bundling import write_bundle
from lidwatch.workbench.corpus import TRAINING_CLIPS, Corpus
from lidwatch.workbench.training.factory import train_net

PEOPLE = ("agh/1_Man", "agh/1_Woman", "agh/3_Woman")  # all whose clips have a clear closed frame
NETS = ("thermal_face", "thermal_eye")


def _show(name: str, replays: list[measures.Replay]) -> None:
    closed = measures.closed_f1(replays)
    seen = measures.seen(report for one in replays for report in one.reports)
    print(f"{name:14}closed F1 {closed.value:.3f} of {closed.basis:4}   seen {seen.value:.3f}", flush=True)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--only", type=click.Choice(NETS), multiple=True, help="Train this net, and keep the factory's other."
)
@click.option("--effort", default=1.0, show_default=True, help="Scales the number of steps.")
def main(data: Path, only: tuple[str, ...], effort: float) -> None:
    factory, everyone = Bundle(), []
    for person in PEOPLE:
        corpus = Corpus(data, tuple(name for name in (*TRAINING_CLIPS, *PEOPLE) if name != person))
        nets = {name: train_net(name, corpus, 0, effort) for name in only or NETS}
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(factory.folder, folder, dirs_exist_ok=True)
            write_bundle(Path(folder), factory.manifest, nets, {})
            clips = [clip for clip in corpus.clips(person) if clip.expect != "no_eyes"]
            replays = [measures.replay(clip, Bundle(Path(folder))) for clip in clips]
        _show(person, replays)
        everyone += replays
    _show("together", everyone)


if __name__ == "__main__":
    main()
