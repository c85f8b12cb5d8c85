"""The host name and the time zone."""

import os
import re
import unicodedata
from pathlib import Path

from lidwatch.appliance.machine import PUBLIC, STATE, Machine, put
from lidwatch.config import ZONES
from lidwatch.durable import rename_durably

LONGEST_LABEL = 63


def host_name(vehicle: str) -> str:
    """`Van 7` answers as van-7.local. Empty if the name has no Latin letter or digit."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", vehicle) if not unicodedata.combining(c))
    return "-".join(re.findall("[a-z0-9]+", plain.lower()))[:LONGEST_LABEL].rstrip("-")


def set_host_name(machine: Machine, vehicle: str | None) -> None:
    if not (name := host_name(vehicle or "")):
        return
    machine.run("hostname", name)
    saved = machine.root / "etc/hostname"
    # On the read-only image the name is set anew at each boot, before the network starts.
    if os.access(saved.parent, os.W_OK) and not (saved.exists() and saved.read_text().strip() == name):
        put(saved, f"{name}\n".encode(), PUBLIC)
        if (machine.root / "run/avahi-daemon/pid").exists():
            machine.run("systemctl", "--no-block", "try-restart", "avahi-daemon.service")


def set_time_zone(machine: Machine, zone: str | None) -> None:
    if zone is None:
        return
    link = machine.root / "etc/localtime"
    # The read-only image points this at a second link, on the data partition.
    if _points_to(link, Path("/", STATE, link.name)):
        link = machine.root / STATE / link.name
    if not _points_to(link, ZONES / zone):
        draft = link.with_name(f".{link.name}.draft")
        draft.unlink(missing_ok=True)
        draft.symlink_to(ZONES / zone)
        rename_durably(draft, link)


def _points_to(link: Path, target: Path) -> bool:
    return link.is_symlink() and link.readlink() == target
