"""Applies the boot file, or the last good one, so that a mistake in it never locks the owner out."""

import contextlib
from collections.abc import Callable
from pathlib import Path

import msgspec

from lidwatch.appliance.identity import set_host_name, set_time_zone
from lidwatch.appliance.machine import PRIVATE, PUBLIC, STATE, Machine, put
from lidwatch.appliance.ssh_keys import set_ssh_keys
from lidwatch.appliance.wifi import set_country, set_networks
from lidwatch.config import NetworkSettings, VehicleSettings
from lidwatch.config_file import load_config
from lidwatch.errors import InputError, LidwatchError

# Beside the boot file, for an owner who cannot log in.
REPORT = "lidwatch-error.txt"


class Access(msgspec.Struct, frozen=True):
    vehicle: VehicleSettings
    network: NetworkSettings


def apply_boot_file(machine: Machine, boot_file: Path, user: str) -> list[str]:
    """Gives the problems. One step that fails does not hold up the others."""
    last_good = machine.root / STATE / "last-good.json"
    problems, steps = [], {}
    try:
        config = load_config(boot_file, may_be_empty=False)
    except InputError as error:
        problems.append(f"{error}. The name, keys and networks stay as they were")
        with contextlib.suppress(OSError, msgspec.DecodeError):
            steps = _steps(machine, msgspec.json.decode(last_good.read_bytes(), type=Access), user)
    else:
        access = Access(config.vehicle, config.network)
        steps = {"last good copy": lambda: put(last_good, msgspec.json.encode(access), PRIVATE)}
        steps |= _steps(machine, access, user)
    for what, step in steps.items():
        try:
            step()
        except (LidwatchError, OSError) as error:
            problems.append(f"{what}: {error}")
    _report(boot_file.with_name(REPORT), problems)
    return problems


def _steps(machine: Machine, access: Access, user: str) -> dict[str, Callable[[], None]]:
    return {
        "network.ssh_keys": lambda: set_ssh_keys(machine, user, access.network.ssh_keys),
        "vehicle.name": lambda: set_host_name(machine, access.vehicle.name),
        "vehicle.timezone": lambda: set_time_zone(machine, access.vehicle.timezone),
        "network.wifi_country": lambda: set_country(machine, access.network.wifi_country),
        "network.wifi": lambda: set_networks(machine, access.network.wifi),
    }


def _report(path: Path, problems: list[str]) -> None:
    with contextlib.suppress(OSError):  # the journal has them too
        if problems:
            put(path, "".join(f"{problem}\r\n" for problem in problems).encode(), PUBLIC)
        else:
            path.unlink()
