"""How `status` reaches a running monitor: an abstract socket, which needs no disk and dies with its owner."""

import hashlib
import json
import os
import socket
import stat
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

AVAILABLE = sys.platform == "linux"
ANSWER_S = 2.0
REFUSAL = b"refused"


def address(state: Path) -> str:
    return f"\0lidwatch-{hashlib.sha256(os.fsencode(os.path.realpath(state))).hexdigest()[:24]}"


def may_ask(connection: socket.socket, state: Path) -> bool:
    """Such a socket has no permissions, so it borrows those of the state folder."""
    import pwd  # POSIX only

    _, user, group = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    if user in (0, os.geteuid()):
        return True
    groups = [group]
    with suppress(KeyError):
        groups = os.getgrouplist(pwd.getpwuid(user).pw_name, group)
    with suppress(OSError):
        folder = state.stat()
        mask = (
            stat.S_IRUSR
            if user == folder.st_uid
            else stat.S_IRGRP
            if folder.st_gid in groups
            else stat.S_IROTH
        )
        return bool(folder.st_mode & mask)
    return False


def ask(state: Path) -> dict[str, Any] | None:
    """None if no monitor runs. Raises TimeoutError if one does and gives no answer, and PermissionError."""
    if not AVAILABLE:
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(ANSWER_S)
        try:
            connection.connect(address(state))
            answer = connection.makefile("rb").read()
        except ConnectionError:
            return None
        except BlockingIOError as error:  # earlier callers are still in the queue
            raise TimeoutError from error
    if answer == REFUSAL:
        raise PermissionError
    return dict(json.loads(answer)) if answer else None
