"""`publish`: releases bundles into a repository."""

import tempfile
from collections import Counter
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console
from rich.progress import track

from lidwatch.bundle import FORMAT, Bundle
from lidwatch.config import Config
from lidwatch.errors import InputError, LidwatchError, UpdateError
from lidwatch.places import MANIFEST
from lidwatch.updates.archive import pack, unpack
from lidwatch.updates.offers import Facts, newest, offers
from lidwatch.updates.shelf import factory_version
from lidwatch.updates.trial_process import try_bundle
from lidwatch.workbench.publishing.repository import Repository, listed_targets
from lidwatch.workbench.publishing.scoring import compare, labelled_clips, mistakes


def add(repository: Repository, folder: Path, data: Path | None, config: Config, days: float) -> None:
    repository.require_keys()
    bundle = Bundle(folder)
    parts = bundle.verify()
    try:
        try_bundle(folder, rates={})
    except UpdateError as error:
        raise InputError(f"{folder}: {error}") from error
    if data:
        _refuse_if_worse(bundle, _last_release(repository), data, config)
    version = 1 + max([factory_version(), *(offer.facts.version for offer in repository.offers)])
    parts[MANIFEST] = replace(bundle.manifest, version=version).text()
    repository.add(pack(parts), Facts(version, FORMAT))
    repository.sign(days)
    print(f"Published version {version}.")


def withdraw(repository: Repository, version: int, days: float) -> None:
    offer = next((offer for offer in repository.offers if offer.facts.version == version), None)
    if offer is None:
        raise InputError(f"{repository.folder}: there is no version {version}")
    repository.withdraw(offer)
    repository.sign(days)
    left = newest(repository.offers)
    print(
        f"Withdrew version {version}. Devices get {f'version {left.facts.version}' if left else 'no bundle'}."
    )


def list_releases(folder: Path) -> None:
    targets = listed_targets(folder)
    for facts, archive in offers(targets):
        print(f"version {facts.version}  {archive.length / 1000:.0f} kB{'  withdrawn' * facts.withdrawn}")
    print(f"Valid until {targets.expires:%Y-%m-%d}.")


def _last_release(repository: Repository) -> Bundle:
    if not (offer := newest(repository.offers)):
        return Bundle()
    with tempfile.TemporaryDirectory() as scratch:
        unpack(repository.archive_path(offer.archive), folder := Path(scratch, "bundle"))
        (bundle := Bundle(folder)).verify()
    return bundle


def _refuse_if_worse(new: Bundle, old: Bundle, data: Path, config: Config) -> None:
    before: Counter[str] = Counter()
    after: Counter[str] = Counter()
    console = Console(stderr=True)
    for clip in track(labelled_clips(data), "Scoring", console=console, disable=not console.is_terminal):
        before.update(mistakes(clip, old, config))  # unlike +=, this keeps a count of 0
        after.update(mistakes(clip, new, config))
    verdicts = compare(before, after)
    print(
        f"{before['closed']} closed and {before['open']} open frames, against version {old.manifest.version}:"
    )
    for kind, (was, now, _) in verdicts.items():
        print(f"  {kind}: {was} before, {now} now")
    if worse := [kind for kind, (_, _, is_worse) in verdicts.items() if is_worse]:
        raise LidwatchError(
            f"{new.folder}: not published, as it scores worse: more {' and more '.join(worse)}"
        )
