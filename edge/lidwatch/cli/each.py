"""One bad file does not stop the others."""

import logging
import sys
from collections.abc import Callable, Iterable
from typing import TypeVar

from lidwatch.errors import InputError

Name = TypeVar("Name")

log = logging.getLogger(__name__)


def for_each(names: Iterable[Name], handle: Callable[[Name], None]) -> bool:
    """Says whether all went well."""
    well = True
    for name in names:
        try:
            handle(name)
        except InputError as error:
            log.error("%s", error)
            well = False
        sys.stdout.flush()
    return well
