"""A flat folder as one zip file. Its checksums also show damage."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from lidwatch.bundle import LARGEST_BUNDLE
from lidwatch.errors import UpdateError

MOST_FILES = 500
PLAIN_NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)


def pack(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def unpack(path: Path, folder: Path) -> None:
    folder.mkdir()
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > MOST_FILES or sum(member.file_size for member in members) > LARGEST_BUNDLE:
                raise UpdateError(
                    f"the archive unpacks to over {LARGEST_BUNDLE // 10**6} MB or {MOST_FILES} files"
                )
            for member in members:
                if not PLAIN_NAME.fullmatch(member.filename):
                    raise UpdateError(f"the archive holds {member.filename!r}, which is no plain file name")
                # Only deflate lets `read` stop at the stated size, whatever the stream holds.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise UpdateError(
                        f"the archive packs {member.filename} with something other than deflate"
                    )
                with archive.open(member) as content:
                    (folder / member.filename).write_bytes(content.read(member.file_size + 1))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise UpdateError(f"the archive is damaged: {error}") from error
