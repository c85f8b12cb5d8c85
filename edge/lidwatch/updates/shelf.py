"""The bundles on this device. The last one installed that has not been rejected is the active one.

Installing is one rename and rejecting is one new file, so the monitor and an update need no common lock,
and a power cut leaves the old bundle or the new one.
"""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lidwatch.durable import rename_durably, sync, write_durably
from lidwatch.places import MANIFEST, SEAL, factory_folder

KEPT = 3
NAME = re.compile(r"(\d+)-(\w+)-v(\d+)-(\w+)-r(\d+)(\.rejected)?")


class Release(NamedTuple):
    repository: str
    version: int
    digest: str  # of its archive


class Installed(NamedTuple):
    order: int
    release: Release
    root_version: int  # that vouched for it
    folder: Path

    @property
    def rejection(self) -> Path:
        return self.folder.with_suffix(".rejected")


class Shelf:
    def __init__(self, state: Path) -> None:
        self.folder = state / "bundles"

    def usable(self) -> list[Installed]:
        """The active one first. After the last of them comes the factory's."""
        folders, rejected = self._listing()
        unwanted = {one.release for one in rejected}
        return [one for one in folders if one.release not in unwanted]

    def active_version(self) -> int:
        usable = self.usable()
        return usable[0].release.version if usable else factory_version()

    def rejection_of(self, release: Release) -> str | None:
        _, rejected = self._listing()
        return next((one.rejection.read_text() for one in rejected if one.release == release), None)

    def reject(self, installed: Installed, reason: str) -> None:
        write_durably(installed.rejection, reason.encode("ascii", "backslashreplace"))

    def install(self, staged: Path, release: Release, root_version: int) -> None:
        (staged / SEAL).write_text(hashlib.sha256((staged / MANIFEST).read_bytes()).hexdigest())
        for part in (*staged.iterdir(), staged):
            sync(part)
        folders, rejected = self._listing()
        order = 1 + max((one.order for one in (*folders, *rejected)), default=0)
        repository, version, digest = release
        rename_durably(staged, self.folder / f"{order:04}-{repository}-v{version}-{digest}-r{root_version}")
        sync(self.folder.parent)

    def keep_only(self, repository: str, bin: Path) -> None:
        """That repository's last bundles. A folder leaves whole, so that no part is ever taken for one."""
        folders, _ = self._listing()
        kept = [one for one in self.usable() if one.release.repository == repository][:KEPT]
        for one in folders:
            if one not in kept:
                one.folder.rename(bin / one.folder.name)

    def _listing(self) -> tuple[list[Installed], list[Installed]]:
        folders: list[Installed] = []
        rejected: list[Installed] = []
        with suppress(FileNotFoundError, NotADirectoryError):
            for path in self.folder.iterdir():
                if name := NAME.fullmatch(path.name):
                    release = Release(name[2], int(name[3]), name[4])
                    (rejected if name[6] else folders).append(
                        Installed(int(name[1]), release, int(name[5]), path.with_suffix(""))
                    )
        return sorted(folders, reverse=True), rejected


def factory_version() -> int:
    return version_in(factory_folder())


def version_in(bundle: Path) -> int:
    """Without the libraries that opening a bundle loads."""
    return int(json.loads((bundle / MANIFEST).read_bytes())["version"])
