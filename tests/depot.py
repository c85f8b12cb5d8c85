"""A publisher, a web server on loopback and a device, for the update tests."""

import logging
import shutil
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from click.testing import CliRunner
from msgspec.structs import replace

from helpers import EYES, drawn_clip, near
from lidwatch.bundle import FORMAT, Bundle
from lidwatch.cli.main import lidwatch
from lidwatch.cli.setup import Setup
from lidwatch.errors import LidwatchError, in_one_line
from lidwatch.monitor import reports
from lidwatch.updates.archive import pack
from lidwatch.updates.offers import Facts
from lidwatch.workbench.publishing.keys import Keys
from lidwatch.workbench.publishing.repository import load


def call(*arguments):
    """A command in this process, which is quicker than a new one."""
    result = CliRunner().invoke(lidwatch, list(map(str, arguments)))
    error = result.exception
    if isinstance(error, LidwatchError | OSError):
        return subprocess.CompletedProcess(
            arguments, getattr(error, "exit_status", 1), "", in_one_line(error)
        )
    if error and not isinstance(error, SystemExit):
        raise error
    return subprocess.CompletedProcess(arguments, result.exit_code, result.stdout, result.stderr)


def files_of(bundle, version):
    return bundle.verify() | {"manifest.json": replace(bundle.manifest, version=version).text()}


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        if not self.server.misbehave(self):
            super().do_GET()

    def log_message(self, *_):
        pass


class Depot:
    def __init__(self, folder):
        self.folder, self.repo, self.keys, self.state = (
            folder / name for name in ("", "repo", "keys", "state")
        )
        self.root = folder / "root.json"

    def create(self):
        assert self.publish("init").returncode == 0
        shutil.copy(self.repo / "root.json", self.root)
        return self

    @contextmanager
    def serving(self):
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=self.repo)) as self.server:
            self.server.requests, self.server.misbehave = [], lambda request: False
            self.server.handle_error = lambda *_: logging.debug("the client hung up")
            self.url = f"http://127.0.0.1:{self.server.server_port}"
            threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
            yield self
            self.server.shutdown()

    def publish(self, action, *arguments):
        return call("publish", action, self.repo, *arguments, "--keys", self.keys)

    def sign_unchecked(self, version, archive=None, format=FORMAT, alone=False):
        """As a careless publisher's own tools might."""
        repository = load(self.repo, Keys(self.keys, self.repo))
        if alone:
            repository._targets.targets.clear()
        repository.add(archive or pack(files_of(Bundle(), version)), Facts(version, format))
        repository.sign(days=1)

    def arguments(self, *more):
        return ("update", "--url", self.url, "--root", self.root, "--state", self.state, *more)

    def update(self, *more):
        return call(*self.arguments(*more))

    def working_version(self):
        """Of the bundle that a monitor would load, once it has found a face with it."""
        setup = Setup(None, self.state, None, None)
        [report] = reports(drawn_clip(0.1), setup.config, setup.bundle)
        assert near(report.observation.eyes, EYES, 2)
        return setup.bundle.manifest.version
