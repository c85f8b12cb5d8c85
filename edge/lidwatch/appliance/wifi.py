"""Wi-Fi profiles: NetworkManager's on Raspberry Pi OS, and iwd's on the image."""

import logging
import re
import uuid
from collections.abc import Iterable
from pathlib import Path

from lidwatch.appliance.machine import PRIVATE, Machine, put
from lidwatch.config import WifiNetwork
from lidwatch.durable import sync
from lidwatch.errors import LidwatchError

NETWORK_MANAGER = "usr/sbin/NetworkManager"
NETWORK_MANAGER_RUNNING = "run/NetworkManager"
IWD = "usr/libexec/iwd"
# iwd names its files after the network, and drops comments when it saves one. It keeps a group.
IWD_MARK = "[lidwatch]"
RAW_KEY_LENGTH = 64

log = logging.getLogger(__name__)


def set_country(machine: Machine, country: str | None) -> None:
    if country is None:
        return
    machine.run("iw", "reg", "set", country.upper())
    if (machine.root / NETWORK_MANAGER_RUNNING).exists():
        machine.run("nmcli", "radio", "wifi", "on")  # Raspberry Pi OS keeps it off until it has a country


def set_networks(machine: Machine, networks: tuple[WifiNetwork, ...]) -> None:
    if (machine.root / NETWORK_MANAGER).exists():
        folder = machine.root / "etc/NetworkManager/system-connections"
        profiles = dict(map(_network_manager_profile, networks))
        changed = _keep_only(folder, profiles, folder.glob("lidwatch-*.nmconnection"))
        if changed and (machine.root / NETWORK_MANAGER_RUNNING).exists():
            machine.run("nmcli", "connection", "reload")
    elif (machine.root / IWD).exists():
        folder = machine.root / "var/lib/iwd"
        known = [*folder.glob("*.psk"), *folder.glob("*.open")]
        ours = [path for path in known if IWD_MARK.encode() in path.read_bytes().splitlines()]
        _keep_only(folder, dict(map(_iwd_profile, networks)), ours)  # iwd watches the folder
    elif networks:
        raise LidwatchError("neither NetworkManager nor iwd is installed")


def _keep_only(folder: Path, profiles: dict[str, list[str]], ours: Iterable[Path]) -> bool:
    """Adds before it removes, so that a power cut never leaves fewer networks. True if anything changed."""
    dropped = [path for path in ours if path.name not in profiles]
    changed = bool(dropped)
    for name, lines in profiles.items():
        path, content = folder / name, "".join(f"{line}\n" for line in lines).encode()
        # The daemons add lines of their own.
        if not (path.exists() and set(content.splitlines()) <= set(path.read_bytes().splitlines())):
            put(path, content, PRIVATE)
            changed = True
    for path in dropped:
        path.unlink()
        sync(folder)
        log.info("removed %s", path)
    return changed


def _network_manager_profile(network: WifiNetwork) -> tuple[str, list[str]]:
    # An open network is another profile, so that losing its password counts as a change.
    identity = uuid.uuid5(uuid.NAMESPACE_OID, f"lidwatch {network.password is None} {network.ssid}")
    lines = [
        "[connection]",
        f"id={_escaped(f'lidwatch {network.ssid}')}",
        f"uuid={identity}",
        "type=wifi",
        "autoconnect-retries=0",  # for ever: a car drives out of range and back
        "[wifi]",
        "mode=infrastructure",
        f"ssid={''.join(f'{byte};' for byte in network.ssid.encode())}",
        "[ipv4]",
        "method=auto",
        "[ipv6]",
        "method=auto",
    ]
    if network.password is not None:
        lines += ["[wifi-security]", "key-mgmt=wpa-psk", f"psk={_escaped(network.password)}"]
    return f"lidwatch-{identity}.nmconnection", lines


def _iwd_profile(network: WifiNetwork) -> tuple[str, list[str]]:
    plain = re.fullmatch("[A-Za-z0-9 _-]+", network.ssid)
    name = network.ssid if plain else f"={network.ssid.encode().hex()}"
    lines = [IWD_MARK, "Managed=true"]
    if network.password is None:
        return f"{name}.open", lines
    key = "PreSharedKey" if len(network.password) == RAW_KEY_LENGTH else "Passphrase"
    return f"{name}.psk", [*lines, "[Security]", f"{key}={_escaped(network.password)}"]


def _escaped(text: str) -> str:
    """For a key file. The config has refused control characters."""
    return re.sub("^ ", r"\\s", text.replace("\\", "\\\\"))
