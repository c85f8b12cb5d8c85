"""Counts the crashes and hangs that ended the process inside the vision code.

Python's fault handler writes the stack of a segmentation fault, or of the watchdog's abort, into the bundle's
folder. A power cut writes nothing, and a stuck sensor's stack is elsewhere, so neither counts.
"""

import faulthandler
import re
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

NAME = "crashes.txt"
IN_VISION = re.compile(rb'File "[^"]*lidwatch[/\\]vision[/\\]')


def crashes_in_vision(bundle: Path) -> int:
    with suppress(OSError):
        stacks = (bundle / NAME).read_bytes().split(b"Fatal Python error")
        return sum(bool(IN_VISION.search(stack)) for stack in stacks)
    return 0


def charge_crashes_to(bundle: Path | None) -> None:
    """With None they go to standard error, and so to the journal."""
    stacks: BinaryIO | int = 2
    if bundle:
        with suppress(OSError):
            stacks = (bundle / NAME).open("ab")  # the fault handler keeps it open
    faulthandler.enable(stacks, all_threads=False)
