"""The publisher's private keys: one PEM file each, named for its role."""

from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from securesystemslib.signer import CryptoSigner
from tuf.api.metadata import Root

from lidwatch.durable import write_durably
from lidwatch.errors import InputError

ROLES = ("root", "targets", "snapshot", "timestamp")


class Keys:
    def __init__(self, folder: Path, repository: Path) -> None:
        if folder.resolve().is_relative_to(repository.resolve()):
            raise InputError(f"{folder}: the keys must be kept outside the repository, which is public")
        self._folder = folder

    def create(self, role: str) -> CryptoSigner:
        signer = CryptoSigner.generate_ed25519()
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        write_durably(self._folder / f"{role}-{signer.public_key.keyid[:8]}.pem", signer.private_bytes, 0o600)
        return signer

    def held(self, role: str) -> list[CryptoSigner]:
        """Retired keys, and other repositories', included."""
        signers = []
        for path in self._folder.glob(f"{role}-*.pem"):
            try:
                signers.append(CryptoSigner(load_pem_private_key(path.read_bytes(), None)))
            except (ValueError, TypeError) as error:
                raise InputError(f"{path}: not a private key, or a damaged one") from error
        return signers

    def find(self, role: str, root: Root) -> CryptoSigner | None:
        return next((one for one in self.held(role) if one.public_key.keyid in root.roles[role].keyids), None)

    def signer(self, role: str, root: Root) -> CryptoSigner:
        if signer := self.find(role, root):
            return signer
        wanted = f"{role}-{root.roles[role].keyids[0][:8]}.pem"
        raise InputError(
            f"{self._folder}: this needs the repository's {role} key, {wanted}, which is not there"
        )
