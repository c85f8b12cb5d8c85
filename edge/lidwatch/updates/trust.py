"""A repository as python-tuf lets us see it: only what the configured root vouches for."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import urllib3
from tuf.api import exceptions
from tuf.api.metadata import Metadata, Root, Targets
from tuf.ngclient import Updater

from lidwatch.bundle import LARGEST_BUNDLE
from lidwatch.durable import write_durably
from lidwatch.errors import InputError, UpdateError
from lidwatch.updates.archive import pack, unpack
from lidwatch.updates.fetching import fetcher_for
from lidwatch.updates.offers import METADATA, REPOSITORY_FIELD, TARGETS, Offer, offers
from lidwatch.updates.shelf import Release

HISTORY = "root_history"  # python-tuf's folder of the roots that it has followed
LARGEST_ROOT = 512_000


class Repository:
    def __init__(self, url: str, root: Path, memory: Path, scratch: Path) -> None:
        """`memory` is the folder that keeps what was last trusted, which is what exposes a replay."""
        self._root, self.name = _read_root(root)
        self._url, self._fetcher = fetcher_for(url)
        self._remembered, self._scratch = memory / f"trusted-{self.name}.zip", scratch

    def refresh(self) -> list[Offer]:
        # python-tuf never syncs and ignores a damaged file, so it works on a copy.
        cache = self._scratch / METADATA
        self._recall(cache)
        trusted = _files(cache, "*.json")
        with self._explained():
            self._updater = Updater(
                str(cache),
                f"{self._url}/{METADATA}",
                target_base_url=f"{self._url}/{TARGETS}",
                fetcher=self._fetcher,
                bootstrap=self._root,
            )
            try:
                self._updater.refresh()
                trusted = _files(cache, "*.json")
            finally:
                # A new root counts even if the rest fails. A thief's timestamp must not: it would block ours.
                self._remember(trusted | _files(cache, f"{HISTORY}/*.json"))
            self.root_version = Metadata.from_file(str(cache / "root.json")).signed.version
            return offers(Metadata[Targets].from_file(str(cache / "targets.json")).signed)

    def release(self, offer: Offer) -> Release:
        digest = hashlib.sha256(str(sorted(offer.archive.hashes.items())).encode()).hexdigest()
        return Release(self.name, offer.facts.version, digest[:12])

    def download(self, offer: Offer) -> Path:
        if offer.archive.length > LARGEST_BUNDLE:
            raise UpdateError(f"its archive is over the limit of {LARGEST_BUNDLE // 10**6} MB")
        with self._explained():
            return Path(self._updater.download_target(offer.archive, str(self._scratch / "bundle.zip")))

    def _recall(self, cache: Path) -> None:
        if not self._remembered.exists():
            cache.mkdir()
            return
        try:
            unpack(self._remembered, cache)
        except UpdateError as error:
            self._remembered.replace(self._remembered.with_suffix(".damaged"))
            raise UpdateError(
                f"{self._remembered}: {error}. It is set aside, and the next update starts from the root"
            ) from error
        (cache / HISTORY).mkdir()
        for root in cache.glob("*.root.json"):
            root.rename(cache / HISTORY / root.name)

    def _remember(self, files: dict[str, bytes]) -> None:
        packed = pack(files)
        if not self._remembered.exists() or self._remembered.read_bytes() != packed:
            write_durably(self._remembered, packed)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (
            exceptions.RepositoryError,
            exceptions.DownloadError,
            urllib3.exceptions.HTTPError,
            msgspec.ValidationError,
        ) as error:
            raise UpdateError(f"{self._url}: {_in_words(error)}") from error


def _files(folder: Path, pattern: str) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.glob(pattern) if not file.is_symlink()}


def _read_root(path: Path) -> tuple[bytes, str]:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_ROOT)
        root = Metadata.from_bytes(content).signed
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except exceptions.RepositoryError:
        root = None
    if not isinstance(root, Root):
        raise InputError(f"{path}: not a root.json from `lidwatch publish init`")
    name = str(root.unrecognized_fields.get(REPOSITORY_FIELD, content))
    return content, hashlib.sha256(name.encode()).hexdigest()[:8]


def _in_words(error: BaseException) -> str:
    cause = error
    while deeper := cause.__cause__:
        cause = deeper
    match error:
        case exceptions.UnsignedMetadataError():
            return f"not signed with the keys that this device's root names ({error})"
        case exceptions.ExpiredMetadataError():
            return (
                f"{error}, by this device's clock of {datetime.now(UTC):%Y-%m-%d %H:%M} UTC. "
                "If that is right, the publisher must run `lidwatch publish renew`"
            )
        case exceptions.BadVersionNumberError():
            return f"the metadata is older than before, or does not fit together ({error})"
        case exceptions.LengthOrHashMismatchError():
            return f"a file is cut short or altered: it is not the one that was signed ({error})"
        case exceptions.DownloadLengthMismatchError():
            return f"a file is longer than it may be ({error})"
        case exceptions.DownloadHTTPError(status_code=status):
            return f"a file of the repository is missing or refused (error {status})"
        case exceptions.DownloadError() | urllib3.exceptions.HTTPError():
            return f"the connection failed: {cause}"
    return f"the metadata cannot be read: {cause}"
