"""Counts a bundle's mistakes on labelled clips, so that a worse one is not released."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.errors import InputError
from lidwatch.monitor import reports
from lidwatch.sources.npz import asked_states, read_npz
from lidwatch.workbench.corpus import Clip, Corpus
from lidwatch.workbench.measures import false_alarms, replay

SLACK = 0.002  # of the labelled frames, for the few that any retraining tips either way


def labelled_clips(data: Path) -> list[Clip | Path]:
    """The public data's clips of people kept out of training, or clips from `record --guided`."""
    if (data / "clips" / "index.csv").exists():
        return [*Corpus(data).clips(trained_on=False)]
    files = sorted(data.rglob("*")) if data.is_dir() else [data]
    if guided := [path for path in files if path.suffix.lower() == ".npz" and any(asked_states(path))]:
        return [*guided]
    raise InputError(f"{data}: holds neither clips/index.csv nor clips from `lidwatch record --guided`")


def mistakes(clip: Clip | Path, bundle: Bundle, config: Config) -> Counter[str]:
    """Also counts the labelled frames, as "open" and "closed"."""
    counts: Counter[str] = Counter()
    if isinstance(clip, Path):
        judged = (report.status.state for report in reports(read_npz(clip, None), config, bundle))
        pairs: Iterator[tuple[str, str]] = zip(asked_states(clip), judged, strict=False)
    else:
        replayed = replay(clip, bundle)
        pairs = ((label.state, report.status.state) for report, label in replayed.labelled())
        counts["false alarms"] = int(false_alarms([replayed]).value)
        counts["sleeps missed"] = int(clip.start_s is not None and not replayed.woken_in_time())
    for truth, state in pairs:
        if truth in ("open", "closed"):
            counts[truth] += 1
            counts[f"{truth} frames wrong"] += state != truth
    return counts


def compare(old: Counter[str], new: Counter[str]) -> dict[str, tuple[int, int, bool]]:
    """Each kind of mistake: the old count, the new, and whether that is worse."""
    allowed = {f"{state} frames wrong": SLACK * old[state] for state in ("closed", "open")}
    allowed |= dict.fromkeys(("sleeps missed", "false alarms"), 0)
    # Guided clips are scored by the frame alone.
    return {
        kind: (old[kind], new[kind], new[kind] > old[kind] + slack)
        for kind, slack in allowed.items()
        if kind in old
    }
