"""A data folder that may have only some of the sets."""

from pathlib import Path

from lidwatch.errors import InputError
from lidwatch.workbench.corpus import Clip, Corpus

CLIP_SETS = ("zju", "cabin", "grid", "negatives", "agh", "lepton")
STILL_SETS = ("bioid", "fairface", "mrl")


class SetsAtHand(Corpus):
    """Reads the clips' labels at once, so that a bad one is met before minutes of replaying."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        listed = super().clips() if (root / "clips").is_dir() else []
        self._present = {clip.name for clip in listed if clip.path.exists()}
        if not self._present and not any(map(self.has_stills, STILL_SETS)):
            raise InputError(f"{root}: no stills, and no clip of a clips/index.csv; see docs/training.md")
        for clip in self.clips():
            clip.labels()
        sets = set(map(_set_of, self._present))
        self.absent = sorted({*CLIP_SETS, *(_set_of(clip.name) for clip in listed)} - sets)
        self.absent += [name for name in STILL_SETS if not self.has_stills(name)]
        if gone := [
            one.name for one in listed if _set_of(one.name) in sets and one.name not in self._present
        ]:
            self.absent.append(gone[0] + f" and {len(gone) - 1} more clips" * (len(gone) > 1))

    def clips(self, prefix: str | tuple[str, ...] = "", trained_on: bool | None = None) -> list[Clip]:
        listed = super().clips(prefix, trained_on) if self._present else []
        return [clip for clip in listed if clip.name in self._present]


def _set_of(clip_name: str) -> str:
    return clip_name.partition("/")[0]
