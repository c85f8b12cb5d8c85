"""What lidwatch-boot.service runs."""

import logging
import sys

import click

from lidwatch.appliance.boot_file import apply_boot_file
from lidwatch.appliance.machine import Machine
from lidwatch.places import BOOT_CONFIG


@click.command()
@click.option("--user", required=True, help="Who logs in with the SSH keys.")
def main(user: str) -> None:
    """Apply the boot file's name, time zone, SSH keys and Wi-Fi to this system."""
    problems = apply_boot_file(Machine(), BOOT_CONFIG, user)
    for problem in problems:
        logging.error("%s", problem)
    sys.exit(1 if problems else 0)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    main()
