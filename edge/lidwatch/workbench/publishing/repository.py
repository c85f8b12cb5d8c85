"""A TUF repository in a folder. Devices start from the timestamp, so it is always written last."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from securesystemslib.signer import Signer
from tuf.api.exceptions import RepositoryError
from tuf.api.metadata import Metadata, MetaFile, Root, Snapshot, TargetFile, Targets, Timestamp
from tuf.api.serialization.json import JSONSerializer

from lidwatch.durable import write_durably
from lidwatch.errors import InputError
from lidwatch.updates.offers import METADATA, REPOSITORY_FIELD, TARGETS, Facts, Offer, offers
from lidwatch.workbench.publishing.keys import ROLES, Keys

Signed = TypeVar("Signed", Root, Targets)

ROOT_DAYS = 3650
ONLINE_ROLES = ROLES[1:]


def create(folder: Path, keys: Keys, days: float) -> "Repository":
    if folder.exists() and (not folder.is_dir() or any(not p.name.startswith(".") for p in folder.iterdir())):
        raise InputError(f"{folder}: already there; name a new folder")
    root = Root(unrecognized_fields={REPOSITORY_FIELD: secrets.token_hex(16)})
    for role in ROLES:
        root.add_key(keys.create(role).public_key, role)
    for part in (METADATA, TARGETS):
        (folder / part).mkdir(parents=True)
    repository = Repository(folder, keys, root, Targets())
    repository.sign(days, root_signers=[keys.signer("root", root)])
    return repository


def load(folder: Path, keys: Keys) -> "Repository":
    """Signing vouches for what is there, so it must be what these keys signed before."""
    root, targets = _latest(folder, Root), _latest(folder, Targets)
    root_key = keys.find("root", root.signed)
    if root_key:
        # A rotation that was cut short leaves the list signed with the key before.
        vouching = [root, _read(folder, Root, max(root.signed.version - 1, 1))]
        intact = any(
            _signed_by(one, keys.held("root")) and _vouches(one.signed, targets) for one in vouching
        ) and _signed_by(root, [root_key])
    else:
        intact = _signed_by(targets, [keys.signer("targets", root.signed)])
    if not intact:
        raise InputError(f"{folder}: its metadata was changed after it was signed; restore it from a copy")
    return Repository(folder, keys, root.signed, targets.signed)


def listed_targets(folder: Path) -> Targets:
    return _latest(folder, Targets).signed


class Repository:
    def __init__(self, folder: Path, keys: Keys, root: Root, targets: Targets) -> None:
        self.folder, self._keys, self.root, self._targets = folder, keys, root, targets

    @property
    def offers(self) -> list[Offer]:
        return offers(self._targets)

    @property
    def expires(self) -> datetime:
        return min(self._targets.expires, self.root.expires)

    def require_keys(self) -> None:
        for role in ONLINE_ROLES:
            self._keys.signer(role, self.root)

    def archive_path(self, target: TargetFile) -> Path:
        return self.folder / TARGETS / target.get_prefixed_paths()[0]

    def add(self, archive: bytes, facts: Facts) -> None:
        target = TargetFile.from_data(f"bundle-{facts.version}.zip", archive)
        write_durably(self.archive_path(target), archive)
        self._list(target, facts)

    def withdraw(self, offer: Offer) -> None:
        """It stays on the list, which is how a device that has it learns to drop it."""
        self._list(offer.archive, msgspec.structs.replace(offer.facts, withdrawn=True))

    def rotate(self, role: str, days: float) -> None:
        """Needs the root key, but not the key that it replaces, which may be lost."""
        old_root_key = self._keys.signer("root", self.root)
        for other in set(ONLINE_ROLES) - {role}:
            self._keys.signer(other, self.root)
        for keyid in list(self.root.roles[role].keyids):
            self.root.revoke_key(keyid, role)
        new_key = self._keys.create(role)
        self.root.add_key(new_key.public_key, role)
        self.sign(days, root_signers=[old_root_key, new_key] if role == "root" else [old_root_key])

    def renew(self, days: float) -> None:
        """The root too, if it would run out first and its key is at hand."""
        root_key = self._keys.find("root", self.root) if self.root.expires < _in(days) else None
        self.sign(days, root_signers=[root_key] if root_key else [])

    def sign(self, days: float, root_signers: Sequence[Signer] = ()) -> None:
        self.require_keys()
        root, targets, folder = self.root, self._targets, self.folder / METADATA
        targets.version, targets.expires = _last_version(self.folder, "targets") + 1, _in(days)
        # One number serves all three, as they are always signed together.
        version, expires = targets.version, targets.expires
        listed = self._signed(targets)
        snapshot = self._signed(Snapshot(version, None, expires, {"targets.json": _meta(version, listed)}))
        timestamp = self._signed(Timestamp(version, None, expires, _meta(version, snapshot)))
        if root_signers:
            root.version, root.expires = _last_version(self.folder, "root") + 1, _in(ROOT_DAYS)
            content = _serialised(root, root_signers)
            write_durably(folder / f"{root.version}.root.json", content)
            write_durably(self.folder / "root.json", content)
        write_durably(folder / f"{version}.targets.json", listed)
        write_durably(folder / f"{version}.snapshot.json", snapshot)
        write_durably(folder / "timestamp.json", timestamp)

    def _list(self, target: TargetFile, facts: Facts) -> None:
        target.unrecognized_fields["custom"] = msgspec.to_builtins(facts)
        self._targets.targets[target.path] = target

    def _signed(self, signed: Targets | Snapshot | Timestamp) -> bytes:
        return _serialised(signed, [self._keys.signer(signed.type, self.root)])


def _serialised(signed: Any, signers: Sequence[Signer]) -> bytes:
    metadata = Metadata(signed)
    for signer in signers:
        metadata.sign(signer, append=True)
    return metadata.to_bytes(JSONSerializer())


def _meta(version: int, content: bytes) -> MetaFile:
    return MetaFile.from_data(version, content, ["sha256"])


def _in(days: float) -> datetime:
    return datetime.now(UTC) + timedelta(days)


def _last_version(folder: Path, role: str) -> int:
    numbers = (path.name.partition(".")[0] for path in (folder / METADATA).glob(f"*.{role}.json"))
    return max((int(number) for number in numbers if number.isdecimal()), default=0)


def _latest(folder: Path, kind: type[Signed]) -> Metadata[Signed]:
    if not (version := _last_version(folder, kind.type)):
        raise InputError(f"{folder}: not a repository; `lidwatch publish init` makes one")
    return _read(folder, kind, version)


def _read(folder: Path, kind: type[Signed], version: int) -> Metadata[Signed]:
    path = folder / METADATA / f"{version}.{kind.type}.json"
    with suppress(RepositoryError):
        if isinstance((metadata := Metadata[Signed].from_bytes(path.read_bytes())).signed, kind):
            return metadata
    raise InputError(f"{path}: damaged; restore it from a copy")


def _vouches(root: Root, targets: Metadata[Targets]) -> bool:
    return bool(root.get_verification_result("targets", targets.signed_bytes, targets.signatures))


def _signed_by(metadata: Metadata[Any], signers: Sequence[Signer]) -> bool:
    """An Ed25519 signature is the same each time."""
    return any(signer.sign(metadata.signed_bytes) in metadata.signatures.values() for signer in signers)
