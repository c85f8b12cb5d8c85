"""What `doctor` reports."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    result: Literal["ok", "failed", "skipped"]
    detail: str  # for a failure, with its fix
