"""The boot file's lines in the user's authorized_keys. Lines without the mark are the user's own."""

import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager

from lidwatch.appliance.machine import PRIVATE, Machine, put
from lidwatch.errors import LidwatchError

MARK = b" (from lidwatch.toml)"


def set_ssh_keys(machine: Machine, user: str, keys: tuple[str, ...]) -> None:
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        raise LidwatchError(f"there is no user {user}; install again with --user") from None
    with _acting_as(account):
        path = (machine.root / account.pw_dir.lstrip("/") / ".ssh/authorized_keys").resolve()
        lines = path.read_bytes().splitlines() if path.exists() else []
        wanted = [line for line in lines if not line.endswith(MARK)]
        wanted += [key.strip().encode() + MARK for key in keys]
        if sorted(wanted) != sorted(lines):
            put(path, b"".join(line + b"\n" for line in wanted), PRIVATE)


@contextmanager
def _acting_as(account: pwd.struct_passwd) -> Iterator[None]:
    """The files get the right owner, and a link in the home folder leads nowhere that its user cannot go."""
    user, group = os.geteuid(), os.getegid()
    try:
        os.setegid(account.pw_gid)
        os.seteuid(account.pw_uid)
        yield
    finally:
        os.seteuid(user)
        os.setegid(group)
