"""`update`, against a real web server."""

import hashlib
import io
import itertools
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
import zipfile
from contextlib import nullcontext
from datetime import datetime, timedelta

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as tflite
from msgspec.structs import replace
from tuf.ngclient._internal import trusted_metadata_set

from depot import Depot, call, files_of
from helpers import command, lidwatch
from lidwatch.bundle import Bundle
from lidwatch.config import Config, SourceSettings
from lidwatch.errors import UpdateError
from lidwatch.updates import trial, update
from lidwatch.updates.archive import pack
from lidwatch.updates.shelf import Shelf
from logged_drives import events

KILLS = int(os.environ.get("LIDWATCH_KILLS", 4))


@pytest.fixture(scope="module")
def on_version_2(tmp_path_factory):
    with Depot(tmp_path_factory.mktemp("depot")).create().serving() as depot:
        assert depot.publish("add", Bundle().folder).returncode == 0
        assert depot.update().stdout == "Installed version 2, for the next trip.\n"
    return depot.folder


@pytest.fixture
def depot(tmp_path, on_version_2):
    with Depot(shutil.copytree(on_version_2, tmp_path / "depot")).serving() as depot:
        yield depot


@pytest.fixture
def no_trial(monkeypatch):
    """For tests of other steps: it only reads, and takes half a second."""
    monkeypatch.setattr(update, "try_bundle", lambda *_: None)


def bundle_in_status(depot):
    return json.loads(call("status", "--json", "--state", depot.state).stdout)["bundle"]


def refused(depot, cause, result=None):
    result = result or depot.update()
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1), result.stderr
    assert cause in result.stderr
    assert (depot.working_version(), bundle_in_status(depot)) == (2, 2)
    assert not (depot.state / "bundles/staging").exists()


def test_an_update_installs_once_and_tells_the_server_nothing(depot):
    depot.sign_unchecked(3)
    assert json.loads(depot.update("--json").stdout)["result"] == "installed"
    assert depot.update().stdout == "Version 3 is the newest.\n"
    assert (depot.working_version(), bundle_in_status(depot)) == (3, 3)
    attempts = events(depot.state / "trips.sqlite", "update")
    assert [(one.cause, one.detail["bundle"]) for one in attempts] == [
        ("installed", 2),
        ("installed", 3),
        ("up_to_date", 3),
    ]
    assert sum(path.endswith(".zip") for path, _ in depot.server.requests) == 1
    assert {name for _, headers in depot.server.requests for name in headers} == {
        "Host",
        "Accept-Encoding",
        "User-Agent",
    }


def test_a_folder_named_in_the_config_serves_as_well(depot, no_trial):
    depot.sign_unchecked(3)
    depot.repo.rename(depot.folder / "USB stick ä#1")
    (config := depot.folder / "c.toml").write_text("[update]\nurl = 'USB stick ä#1'\nroot = 'root.json'")
    assert call("update", "--config", config, "--state", depot.state).returncode == 0
    assert depot.working_version() == 3


def test_without_a_root_there_are_no_updates(depot):
    depot.sign_unchecked(3)
    refused(depot, "no root of trust", call("update", "--url", depot.url, "--state", depot.state))
    assert call("update", "--state", depot.state).stdout.startswith("Updates are off")
    assert depot.server.requests == []


def test_rolling_back_by_hand_is_for_good(depot, no_trial):
    depot.sign_unchecked(3)
    depot.update()
    assert (depot.update("--rollback").returncode, depot.working_version()) == (0, 2)
    assert depot.update().stdout == "Version 3 is not tried again (rolled back by hand).\n"
    assert [(depot.update("--rollback").returncode, depot.working_version()) for _ in range(2)] == [
        (0, 1),
        (1, 1),
    ]
    depot.sign_unchecked(4)
    assert (depot.update().returncode, depot.working_version()) == (0, 4)


def test_a_withdrawn_release_gives_way_to_the_one_before(depot, no_trial):
    depot.sign_unchecked(3)
    depot.sign_unchecked(4)
    depot.update()
    versions = []
    for version in (4, 3, 2):
        assert depot.publish("withdraw", version).returncode == 0
        assert f"{version} is withdrawn" in depot.update().stdout
        versions.append(depot.working_version())
    assert versions == [3, 2, 1]


def test_a_new_root_ends_the_trust_in_what_the_old_one_signed(depot, tmp_path):
    fresh = Depot(tmp_path / "fresh").create()
    assert depot.update("--url", tmp_path / "nowhere", "--root", fresh.root).returncode == 1
    assert depot.working_version() == 2
    assert "another root" in depot.update("--url", fresh.repo, "--root", fresh.root).stdout
    assert depot.working_version() == 1


@pytest.mark.parametrize(
    "url",
    [
        "http://a:secret@127.0.0.1/",
        "htps://a:secret@b/",
        "https:/a:secret@b",
        "a:secret@b",
        "http://a:secret@[::1/",
    ],
)
def test_a_password_in_the_address_is_not_repeated(depot, url):
    result = depot.update("--url", url)
    assert (result.returncode > 0, "secret" in result.stderr) == (True, False)
    assert "secret" not in str(events(depot.state / "trips.sqlite"))


def test_a_broken_config_fails_an_update_in_the_log_and_does_not_block_a_rollback(depot):
    (config := depot.folder / "c.toml").write_text("[update")
    assert depot.update("--config", config).returncode == 2
    assert call("update", "--rollback", "--state", depot.state, "--config", config).returncode == 0
    assert [event.cause for event in events(depot.state / "trips.sqlite")][-2:] == ["failed", "rolled_back"]


def test_a_device_moves_to_a_test_channel_and_back(depot, tmp_path, no_trial):
    channel = Depot(tmp_path / "channel").create()
    channel.sign_unchecked(9)
    assert depot.update("--url", channel.repo, "--root", channel.root).returncode == 0
    assert depot.working_version() == 9
    assert (depot.update().returncode, depot.working_version()) == (0, 2)


def test_only_a_few_bundles_are_kept(depot, no_trial):
    for version in range(3, 8):
        depot.sign_unchecked(version)
        depot.update()
    assert [one.release.version for one in Shelf(depot.state).usable()] == [7, 6, 5]
    assert len([path for path in (depot.state / "bundles").iterdir() if path.is_dir()]) == 3


@pytest.mark.parametrize("role", ["root", "targets", "snapshot", "timestamp"])
def test_a_rotated_key_is_followed_and_the_old_one_is_then_refused(depot, role, no_trial):
    thief = Depot(shutil.copytree(depot.folder, depot.folder.parent / "thief"))
    if role != "root":
        next(depot.keys.glob(f"{role}-*")).unlink()
    assert depot.publish("rotate", role).returncode == 0
    assert (depot.update().returncode, depot.working_version()) == (0, 2)
    thief.publish("rotate", "targets") if role == "root" else thief.publish("renew")
    thief.sign_unchecked(3)
    refused(depot, "not signed with the keys", depot.update("--url", thief.repo))
    depot.sign_unchecked(3)
    assert (depot.update().returncode, depot.working_version()) == (0, 3)


def test_rotating_the_keys_takes_a_thief_s_bundle_off_the_devices(depot, no_trial):
    (thief := Depot(shutil.copytree(depot.folder, depot.folder.parent / "thief"))).sign_unchecked(10**9)
    for _ in range(9):
        thief.publish("renew")
    assert (depot.update("--url", thief.repo).returncode, depot.working_version()) == (0, 10**9)
    for role in ("targets", "snapshot", "timestamp"):
        depot.publish("rotate", role)
    assert (depot.update().returncode, depot.working_version()) == (0, 2)


def test_another_publisher_s_keys(depot, tmp_path):
    (stranger := Depot(tmp_path / "stranger").create()).sign_unchecked(3)
    shutil.rmtree(depot.repo)
    stranger.repo.rename(depot.repo)
    refused(depot, "not signed with the keys")


def test_a_root_rotation_that_the_old_root_did_not_sign(depot, tmp_path):
    (stranger := Depot(tmp_path / "stranger").create()).publish("rotate", "root")
    shutil.copy(stranger.repo / "metadata/2.root.json", depot.repo / "metadata")
    refused(depot, "not signed with the keys")


def test_expired_metadata_until_it_is_renewed_without_the_root_key(depot, no_trial):
    depot.sign_unchecked(3)
    next(depot.keys.glob("root-*")).unlink()
    depot.publish("renew", "--days", 0)
    refused(depot, "publish renew")
    depot.publish("renew")
    assert (depot.update().returncode, depot.working_version()) == (0, 3)


def test_a_clock_past_the_expiry_does_no_lasting_harm(depot, monkeypatch, no_trial):
    class Later(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + timedelta(days=2)

    depot.sign_unchecked(3)
    with monkeypatch.context() as clock:
        clock.setattr(trusted_metadata_set.datetime, "datetime", Later)
        result = depot.update()
    refused(depot, "expired, by this device's clock", result)
    assert (depot.update().returncode, depot.working_version()) == (0, 3)


def test_replayed_metadata(depot):
    old = (depot.repo / "metadata/timestamp.json").read_bytes()
    depot.publish("renew")
    depot.update()
    (depot.repo / "metadata/timestamp.json").write_bytes(old)
    refused(depot, "older than before")


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        (
            "metadata/3.targets.json",
            lambda now, path: path.with_name("2.targets.json").read_bytes(),
            "altered",
        ),
        (
            "metadata/3.snapshot.json",
            lambda now, path: path.with_name("2.snapshot.json").read_bytes(),
            "altered",
        ),
        (
            "metadata/timestamp.json",
            lambda now, path: b"<html>Log in to the hotspot</html>",
            "cannot be read",
        ),
        ("metadata/timestamp.json", lambda now, path: now + b" " * 20_000, "longer than it may be"),
        ("metadata/timestamp.json", None, "missing or refused (error 404)"),
        ("targets/*-3.zip", lambda now, path: now + b"more", "longer than it may be"),
        ("targets/*-3.zip", lambda now, path: now[:-9], "cut short or altered"),
        ("targets/*-3.zip", lambda now, path: now[::-1], "cut short or altered"),
        ("targets/*-3.zip", None, "missing or refused"),
    ],
)
def test_files_that_are_not_what_was_signed(depot, name, change, cause):
    depot.sign_unchecked(3)
    [path] = depot.repo.glob(name)
    path.write_bytes(change(path.read_bytes(), path)) if change else path.unlink()
    refused(depot, cause)
    assert events(depot.state / "trips.sqlite", "update")[-1].cause == "failed"


def sending(start, forever=None, wait_s=0.0):
    def misbehave(request):
        if not request.path.endswith(".zip"):
            return False
        request.wfile.write(start)
        while forever:
            time.sleep(wait_s)
            request.wfile.write(forever)
        return True

    return misbehave


@pytest.mark.parametrize(
    ("misbehave", "cause"),
    [
        (sending(b"HTTP/1.0 200 OK\r\nContent-Length: 99999\r\n\r\nPK"), "the connection failed"),
        (sending(b"HTTP/1.0 200 OK\r\n\r\n", b"x" * 65536), "longer than it may be"),
        (sending(b"HTTP/1.0 200 OK\r\n\r\n", b"x", 0.05), "took over 1 s"),
        (sending(b"HTTP/1.0 200 OK\r\nSlow: ", b"x", 0.05), "took over 1 s"),
        (sending(b"HTTP/1.0 500 Oops\r\n\r\n"), "error 500"),
    ],
    ids=["breaks off", "endless", "trickles", "trickles its header", "fails"],
)
def test_a_server_that_misbehaves(depot, misbehave, cause):
    depot.sign_unchecked(3)
    depot.server.misbehave = misbehave
    (config := depot.folder / "c.toml").write_text(f"[update]\ndeadline_s = {1 if 'took' in cause else 60}")
    refused(depot, cause, depot.update("--config", config))


def test_no_server(depot):
    depot.server.shutdown()
    depot.server.server_close()
    refused(depot, "the connection failed", lidwatch(*depot.arguments()))


def test_a_damaged_cache_is_told_of_and_set_aside(depot, no_trial):
    depot.sign_unchecked(3)
    [cache] = (depot.state / "bundles").glob("trusted-*")
    cache.write_bytes(cache.read_bytes().replace(cache.read_bytes()[60:64], b"\0\0\0\0"))
    refused(depot, "set aside")
    assert (depot.update().returncode, depot.working_version()) == (0, 3)


def test_a_signed_bundle_that_is_older(depot):
    depot.sign_unchecked(1, alone=True)
    refused(depot, "older than 2")


def zipped(name, content=b"x", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(
        packed := io.BytesIO(pack(files_of(Bundle(), 3))), "a", method, compresslevel=1
    ) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def lying_about_its_size():
    archive = bytearray(zipped("zeros", bytes(40_000_000)))
    entry = archive.rindex(b"PK\x01\x02")
    archive[entry + 24 : entry + 28] = (10).to_bytes(4, "little")
    return bytes(archive)


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (lambda: zipped("../../escaped"), "no plain file name"),
        (lambda: zipped("/escaped"), "no plain file name"),
        (lambda: zipped("zeros", bytes(40_000_000)), "unpacks to over 32 MB"),
        (lambda: zipped("zeros", method=zipfile.ZIP_BZIP2), "other than deflate"),
        (lying_about_its_size, "damaged"),
        (lambda: bytes(33_000_000), "over the limit of 32 MB"),
        (lambda: b"not a zip", "damaged"),
        (lambda: pack(files_of(Bundle(), 2)), "holds version 2"),
        (lambda: pack({"readme": b"hello"}), "manifest.json"),
        (lambda: pack(files_of(Bundle(), 3) | {"vhdr.npy": b""}), "does not match"),
    ],
)
def test_a_signed_archive_that_is_no_good(depot, archive, cause):
    depot.sign_unchecked(3, archive())
    refused(depot, cause)
    assert list(depot.folder.rglob("escaped")) == []


def test_a_bundle_for_a_newer_program(depot):
    depot.sign_unchecked(3, format=2)
    refused(depot, "needs a newer lidwatch")


def changed(bundle, **parts):
    """The factory's bundle with other parts, and hashes to match, but the factory's answers."""
    files = bundle.verify() | {name.replace("__", "."): content for name, content in parts.items()}
    files = {name: content for name, content in files.items() if content is not None}
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return pack(files | {"manifest.json": replace(bundle.manifest, version=3, sha256=hashes).text()})


def as_npy(table):
    np.save(file := io.BytesIO(), table)
    return file.getvalue()


def with_other_weights(model):
    net = tflite.ModelT.InitFromPackedBuf(model)
    for buffer in net.buffers:
        if buffer.data is not None and len(buffer.data) > 1000:
            buffer.data = buffer.data[::-1].copy()
    builder = flatbuffers.Builder()
    builder.Finish(net.Pack(builder), b"TFL3")
    return bytes(builder.Output())


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (lambda old: {"thermal_eye__tflite": old.net("thermal_eye")[:999]}, "thermal_eye does not load"),
        (lambda old: {"camera_eye__tflite": old.net("thermal_eye")}, "camera_eye has the wrong shape"),
        (
            lambda old: {"camera_eye__tflite": with_other_weights(old.net("camera_eye"))},
            "fails the self-test",
        ),
        (lambda old: {"thermal_face__tflite": None}, "lacks thermal_face.tflite"),
        (
            lambda old: {"eye_words__npy": as_npy(np.zeros((9, 64), np.uint8))},
            "eye_words has the wrong shape",
        ),
        (lambda old: {"vhdr__npy": as_npy(np.array([{}]))}, "not a table of numbers"),
    ],
)
def test_a_signed_bundle_that_this_program_cannot_run(depot, bundle, parts, cause):
    depot.sign_unchecked(3, changed(bundle, **parts(bundle)))
    refused(depot, cause)


@pytest.mark.parametrize(
    ("load", "factory_load", "passes"),
    [(0.9, 0.1, True), (1.1, 0.1, False), (1.5, 1.4, True), (2, 1.4, False)],
)
def test_a_bundle_must_keep_up_with_the_sensor_or_with_the_factory_s(
    bundle, monkeypatch, load, factory_load, passes
):
    monkeypatch.setattr(trial, "_load", lambda one, *_: load if one is bundle else factory_load)
    with nullcontext() if passes else pytest.raises(UpdateError, match=r"too slow: .* thermal frames"):
        trial._examine(bundle, trial.frame_rates(Config(SourceSettings("lepton"))))


def test_a_full_disk(depot):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    depot.sign_unchecked(3)
    refused(depot, "File too large", lidwatch(*depot.arguments(), preexec_fn=limit, restore_signals=False))


def test_two_updates_at_once(depot):
    downloading, go_on = threading.Event(), threading.Event()
    depot.sign_unchecked(3)
    depot.server.misbehave = lambda request: (
        request.path.endswith(".zip") and (downloading.set() or not go_on.wait())
    )
    with subprocess.Popen(command(*depot.arguments()), stdout=subprocess.DEVNULL) as first:
        assert downloading.wait(30)
        second = depot.update()
        assert (second.returncode, second.stderr, depot.working_version()) == (
            1,
            "another update is running",
            2,
        )
        go_on.set()
    assert (first.returncode, depot.working_version()) == (0, 3)


def whole_and_mended_by_the_next_update(depot, old, new):
    for installed in Shelf(depot.state).usable():
        Bundle(installed.folder).verify()
    found = depot.working_version()
    assert found == bundle_in_status(depot) in (old, new)
    assert (depot.update().returncode, bundle_in_status(depot)) == (0, new)
    return found


def update_killed_at(step, depot):
    """Dies just before its nth change to the state folder. Says whether it lived."""
    if (child := os.fork()) == 0:
        steps = itertools.count()

        def hook(event, arguments):
            writes = event == "open" and arguments[2] & os.O_WRONLY and not str(arguments[0]).endswith("npy")
            changes = writes or event in ("os.rename", "os.mkdir", "os.rmdir", "sqlite3.connect")
            if (changes or (event == "os.remove" and "manifest" in str(arguments[0]))) and next(
                steps
            ) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(hook)
        os._exit(depot.update().returncode)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_each_step_leaves_the_old_bundle_or_the_new(depot, no_trial):
    for version in (3, 4):  # so that the oldest has to be moved out too
        depot.sign_unchecked(version)
        depot.update()
    depot.sign_unchecked(5)
    before, found = depot.state.rename(depot.folder / "before"), []
    for step in range(200):
        shutil.copytree(before, depot.state)
        lived = update_killed_at(step, depot)
        found.append(whole_and_mended_by_the_next_update(depot, 4, 5))
        shutil.rmtree(depot.state)
        if lived:
            break
    assert (lived, found == sorted(found), found.count(4) > 10, found.count(5) > 3) == (True,) * 4


def test_killed_at_random_moments_an_update_leaves_the_old_bundle_or_the_new(depot, no_trial):
    depot.sign_unchecked(3)
    before, found = shutil.copytree(depot.state, depot.folder / "before"), []
    started = time.monotonic()
    assert lidwatch(*depot.arguments()).returncode == 0
    whole_s, dice = time.monotonic() - started, random.Random(0)
    for _ in range(KILLS):
        shutil.rmtree(depot.state)
        shutil.copytree(before, depot.state)
        with subprocess.Popen(
            command(*depot.arguments()), stdout=subprocess.DEVNULL, start_new_session=True
        ) as run:
            time.sleep(whole_s * dice.uniform(0.2, 1.1))
            os.killpg(run.pid, signal.SIGKILL)
        found.append(whole_and_mended_by_the_next_update(depot, 2, 3))
    print(f"{KILLS} kills: {found.count(2)} left the old bundle, {found.count(3)} the new")


def test_the_bundle_is_on_the_disk_before_the_switch_and_the_switch_after(depot, no_trial, monkeypatch):
    depot.sign_unchecked(3)
    synced, fsync = [], os.fsync
    monkeypatch.setattr(
        os,
        "fsync",
        lambda fd: (synced.append((os.fstat(fd).st_ino, Shelf(depot.state).active_version())), fsync(fd)),
    )
    depot.update()
    folder = Shelf(depot.state).usable()[0].folder
    assert {(path.stat().st_ino, 2) for path in (*folder.iterdir(), folder)} <= set(synced)
    assert (folder.parent.stat().st_ino, 3) in synced
