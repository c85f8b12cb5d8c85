"""What a repository's signed list says, for the publisher that writes it and the device that reads it."""

from typing import Annotated, NamedTuple

import msgspec
from tuf.api.metadata import TargetFile, Targets

METADATA, TARGETS = "metadata", "targets"
REPOSITORY_FIELD = "x-lidwatch-repository"  # in the root: a name that outlasts every key


class Facts(msgspec.Struct, frozen=True):
    """A target's `custom` field."""

    version: Annotated[int, msgspec.Meta(ge=1, le=10**9)]
    format: int
    withdrawn: bool = False


class Offer(NamedTuple):
    facts: Facts
    archive: TargetFile


def offers(targets: Targets) -> list[Offer]:
    """The oldest first, withdrawn ones included."""
    listed = [Offer(msgspec.convert(target.custom, Facts), target) for target in targets.targets.values()]
    return sorted(listed, key=lambda offer: offer.facts.version)


def newest(listed: list[Offer]) -> Offer | None:
    return next((offer for offer in reversed(listed) if not offer.facts.withdrawn), None)
