"""The commands that carry a bundle from its publisher to a device."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lidwatch.cli.options import Command, json_option, place_options
from lidwatch.errors import LidwatchError
from lidwatch.places import config_file, state_folder

if TYPE_CHECKING:
    from lidwatch.workbench.publishing.repository import Repository

PATH = click.Path(path_type=Path)
repository_argument = click.argument("repo", type=PATH)


@click.command()
@click.option("--url", metavar="URL", help="The repository's web address or folder.  [default: update.url]")
@click.option("--root", type=PATH, metavar="ROOT.json", help="Its root of trust.  [default: update.root]")
@click.option("--rollback", is_flag=True, help="Go back to the bundle before, for good.")
@json_option
@place_options
def update(
    url: str | None, root: Path | None, rollback: bool, as_json: bool, config: Path | None, state: Path | None
) -> None:
    """Fetch, verify and try the newest bundle, for the next trip."""
    from lidwatch.cli.update import run_update

    run_update(state_folder(state), config_file(config), url, root, rollback, as_json)


@click.group()
def publish() -> None:
    """Sign bundles into a folder that any static web host can serve."""
    if not find_spec("cryptography"):
        raise LidwatchError(
            'signing needs more than a device has; in the checkout, run: pip install ".[publish]"'
        )


def signing(command: Command) -> Command:
    keys = click.option(
        "--keys", required=True, type=PATH, metavar="KEYS", help="The folder of private keys."
    )
    days = click.option(
        "--days", type=click.FloatRange(0, 3000), default=180, show_default=True, help="Until it expires."
    )
    return repository_argument(keys(days(command)))


def _load(repo: Path, keys: Path) -> "Repository":
    from lidwatch.workbench.publishing.keys import Keys
    from lidwatch.workbench.publishing.repository import load

    return load(repo, Keys(keys, repo))


def _signed(repository: "Repository") -> None:
    print(f"Upload {repository.folder}. Renew it before {repository.expires:%Y-%m-%d}.")


@publish.command()
@signing
def init(repo: Path, keys: Path, days: float) -> None:
    """Make the keys, and an empty repository."""
    from lidwatch.workbench.publishing.keys import Keys
    from lidwatch.workbench.publishing.repository import create

    create(repo, Keys(keys, repo), days)
    print(f"Give each device {repo / 'root.json'}. Keep {keys} secret, with a copy of the root key offline.")


@publish.command()
@signing
@click.argument("bundle", type=PATH)
@click.option(
    "--data",
    type=click.Path(exists=True, path_type=Path),
    help="Labelled clips. A bundle that does worse on them than the last is refused.",
)
@click.option(
    "--config", type=PATH, metavar="FILE", help="The settings that guided clips were recorded with."
)
def add(repo: Path, bundle: Path, keys: Path, days: float, data: Path | None, config: Path | None) -> None:
    """Check a bundle, give it the next version, and sign it."""
    from lidwatch.cli import publish
    from lidwatch.config import Config
    from lidwatch.config_file import load_config

    publish.add(
        repository := _load(repo, keys), bundle, data, load_config(config) if config else Config(), days
    )
    _signed(repository)


@publish.command()
@signing
def renew(repo: Path, keys: Path, days: float) -> None:
    """Sign again before the metadata expires. It needs no root key."""
    (repository := _load(repo, keys)).renew(days)
    _signed(repository)
    if repository.expires == repository.root.expires:
        print("That is when the root expires: renew with the root key at hand.")


@publish.command()
@signing
@click.argument("role", type=click.Choice(["root", "targets", "snapshot", "timestamp"]))
def rotate(repo: Path, role: str, keys: Path, days: float) -> None:
    """Replace a key that is lost or has leaked. It needs the root key."""
    (repository := _load(repo, keys)).rotate(role, days)
    _signed(repository)


@publish.command()
@signing
@click.argument("version", type=int)
def withdraw(repo: Path, version: int, keys: Path, days: float) -> None:
    """Take a bad release back, from the devices that have it too."""
    from lidwatch.cli import publish

    publish.withdraw(repository := _load(repo, keys), version, days)
    _signed(repository)


@publish.command("list")
@repository_argument
def list_releases(repo: Path) -> None:
    """List the releases."""
    from lidwatch.cli import publish

    publish.list_releases(repo)
