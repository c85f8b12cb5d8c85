"""How `status` reaches a running monitor: an abstract socket, which needs no disk and dies with its owner."""

import hashlib
import json
import os
import socket
import sys
from pathlib import Path
from typing import Any

AVAILABLE = sys.platform == "linux"
ANSWER_S = 2.0


def address(state: Path) -> str:
    return f"\0lidwatch-{hashlib.sha256(os.fsencode(os.path.realpath(state))).hexdigest()[:24]}"


def ask(state: Path) -> dict[str, Any] | None:
    """None if no monitor runs. Raises TimeoutError if one does and gives no answer."""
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
    return dict(json.loads(answer)) if answer else None
