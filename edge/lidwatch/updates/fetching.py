"""Where a repository's files come from, and how long they may take."""

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from tuf.api.exceptions import DownloadHTTPError
from tuf.ngclient import FetcherInterface, Urllib3Fetcher

from lidwatch.errors import InputError, UpdateError

SILENCE_S = 15
CHUNK = 1 << 16


class FolderFetcher(FetcherInterface):
    def _fetch(self, url: str) -> Iterator[bytes]:
        path = Path(url2pathname(urlsplit(url).path))
        if not path.is_file():
            raise DownloadHTTPError(f"{path}: no such file", 404)
        return self._chunks(path)

    def _chunks(self, path: Path) -> Iterator[bytes]:
        with path.open("rb") as file:
            yield from iter(lambda: file.read(CHUNK), b"")


def fetcher_for(url: str) -> tuple[str, FetcherInterface]:
    """Returns the repository's address with it."""
    # A mistyped address may hold a password anywhere before its @, or a token after its ?.
    shown = re.split("[?#]", url.rpartition("@")[2])[0] if ":" in url else url
    try:
        parts = urlsplit(url)
    except ValueError:
        raise InputError(f"{shown}: not a valid address") from None
    if parts.scheme in ("http", "https"):
        if re.search("[@?#]", url) or not parts.hostname:
            raise InputError(
                f"{shown}: the address needs a host, and cannot carry a password, or an @, ? or #"
            )
        return url.rstrip("/"), Urllib3Fetcher(SILENCE_S, CHUNK)
    if parts.scheme != "file" and "://" in url:
        raise InputError(f"{shown}: updates come from an http or https address, or a folder")
    folder = Path(url2pathname(parts.path) if parts.scheme == "file" else url)
    if not folder.is_dir():
        raise UpdateError(f"{shown}: no such folder; a web address starts with https://")
    return folder.resolve().as_uri(), FolderFetcher()


class _TimeIsUp(BaseException):
    """No library takes this for an error to try again after."""


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """A timeout on the socket does not stop a server that sends a byte now and then."""

    def ring(*_: object) -> None:
        raise _TimeIsUp

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    except _TimeIsUp:
        raise UpdateError(f"the download took over {seconds:g} s (update.deadline_s)") from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
