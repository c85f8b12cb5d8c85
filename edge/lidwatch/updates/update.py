"""Brings the shelf in line with a repository. Nothing changes on it before every check has passed."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from lidwatch.bundle import FORMAT, Bundle
from lidwatch.config import Config
from lidwatch.errors import InputError, UpdateError
from lidwatch.updates.archive import unpack
from lidwatch.updates.fetching import deadline
from lidwatch.updates.offers import Offer, newest
from lidwatch.updates.shelf import Shelf
from lidwatch.updates.trial import frame_rates
from lidwatch.updates.trial_process import try_bundle
from lidwatch.updates.trust import Repository


class Outcome(NamedTuple):
    result: Literal["installed", "up_to_date", "withdrawn", "rolled_back", "off", "failed"]
    message: str


def update(shelf: Shelf, url: str, root: Path, config: Config) -> Outcome:
    with _working_on(shelf) as scratch:
        repository = Repository(url, root, shelf.folder, scratch)
        outcome = _follow(repository, shelf, scratch, config)
        active = shelf.usable()[:1]
        # Only now, so that a failure changes nothing. An earlier root may have been given up as stolen.
        with suppress(OSError):  # tidying up may fail, but the update has not
            shelf.keep_only(repository.name, scratch)
        if shelf.usable()[:1] != active:
            left = f"left version {active[0].release.version}, which another root vouched for"
            return Outcome("withdrawn", f"{left}; back on version {shelf.active_version()}")
        return outcome


def _follow(repository: Repository, shelf: Shelf, scratch: Path, config: Config) -> Outcome:
    with deadline(config.update.deadline_s):
        offers = repository.refresh()
        withdrawn = _drop_withdrawn(shelf, repository, offers)
        offer = newest(offers)
        reason = _reason_to_stay(shelf, repository, offer) if offer else "the repository offers no bundle"
        if reason:
            if withdrawn:
                return Outcome("withdrawn", f"{withdrawn}; back on version {shelf.active_version()}")
            return Outcome("up_to_date", reason)
        assert offer
        with _refusing(offer, withdrawn):
            if offer.facts.format != FORMAT:
                raise UpdateError(f"it has format {offer.facts.format}, and needs a newer lidwatch")
            archive = repository.download(offer)
    with _refusing(offer, withdrawn):
        unpack(archive, staged := scratch / "bundle")
        if (inside := Bundle(staged).manifest.version) != offer.facts.version:
            raise UpdateError(f"its archive holds version {inside}")
        try_bundle(staged, frame_rates(config))
    shelf.install(staged, repository.release(offer), repository.root_version)
    installed = f"installed version {offer.facts.version}, for the next trip"
    return Outcome("installed", "; ".join(filter(None, (withdrawn, installed))))


def roll_back(shelf: Shelf) -> Outcome:
    with _working_on(shelf):
        if not (usable := shelf.usable()):
            raise UpdateError("there is nothing to roll back: the factory's bundle is the active one")
        shelf.reject(usable[0], "rolled back by hand")
        left = usable[0].release.version
        return Outcome("rolled_back", f"left version {left} for {shelf.active_version()}, from the next trip")


def _drop_withdrawn(shelf: Shelf, repository: Repository, offers: list[Offer]) -> str | None:
    """Says so if the active bundle was among them."""
    withdrawn = {repository.release(offer): offer.facts.withdrawn for offer in offers}
    usable, news = shelf.usable(), None
    for installed in reversed(usable):
        release = installed.release
        # A publisher's list never loses an entry. One that is gone after a change of keys was a thief's.
        disowned = release.repository == repository.name and installed.root_version < repository.root_version
        if withdrawn.get(release, disowned):
            shelf.reject(installed, "withdrawn by its publisher")
            news = f"version {release.version} is withdrawn" if installed == usable[0] else None
    return news


def _reason_to_stay(shelf: Shelf, repository: Repository, offer: Offer) -> str | None:
    release, held = repository.release(offer), [installed.release for installed in shelf.usable()]
    if release in held[:1]:
        return f"version {release.version} is the newest"
    others = [one.version for one in held if one.repository == release.repository and one != release]
    if (highest := max(others, default=0)) >= release.version:
        raise UpdateError(
            f"refused version {release.version}: it is older than {highest}, which is installed"
        )
    if rejection := shelf.rejection_of(release):
        return f"version {release.version} is not tried again ({rejection})"
    return None


@contextmanager
def _refusing(offer: Offer, withdrawn: str | None) -> Iterator[None]:
    try:
        yield
    except (UpdateError, InputError) as error:
        refusal = f"refused version {offer.facts.version}: {error}"
        raise UpdateError("; ".join(filter(None, (withdrawn, refusal)))) from error


@contextmanager
def _working_on(shelf: Shelf) -> Iterator[Path]:
    """Gives an empty scratch folder, to one update at a time."""
    shelf.folder.mkdir(exist_ok=True)
    lock, scratch = os.open(shelf.folder, os.O_RDONLY), shelf.folder / "staging"
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UpdateError("another update is running") from None
        shutil.rmtree(scratch, ignore_errors=True)  # what a power cut left
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    finally:
        os.close(lock)
