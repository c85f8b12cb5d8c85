"""`publish`, and the whole way from a recording to a monitor."""

import json
import shutil

import pytest
from msgspec.structs import replace

from depot import Depot, call
from helpers import drawn_clip, json_lines, lidwatch, save_npz
from lidwatch.bundle import Bundle
from lidwatch.updates.shelf import Shelf
from lidwatch.workbench.bundling import write_bundle
from lidwatch.workbench.publishing.scoring import mistakes
from logged_drives import events


@pytest.fixture
def depot(tmp_path):
    return Depot(tmp_path).create()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_record_train_publish_update_and_the_monitor_uses_it(depot, tmp_path, bundle):
    seat = save_npz(tmp_path / "seat.npz", drawn_clip(3))
    asleep = save_npz(tmp_path / "asleep.npz", drawn_clip(1.5, lambda t: True))
    with depot.serving():
        for step in (
            ("record", tmp_path / "mine.npz", "--source", seat, "--seconds", 2.5),
            ("train", tmp_path / "mine.npz", "--out", tmp_path / "mine"),
            ("publish", "add", depot.repo, tmp_path / "mine", "--keys", depot.keys),
            depot.arguments(),
        ):
            assert (result := lidwatch(*step)).returncode == 0, result.stderr
    drive = lidwatch("run", "--json", "--source", asleep, "--state", depot.state)
    assert json_lines(drive)[-1]["alert"] == "microsleep"
    assert events(depot.state / "trips.sqlite", "start")[0].detail["bundle"] == 2
    assert events(depot.state / "trips.sqlite", "problem") == []
    hashes = [
        one.manifest.sha256
        for one in (Bundle(Shelf(depot.state).usable()[0].folder), Bundle(tmp_path / "mine"))
    ]
    assert hashes[0] == hashes[1] != bundle.manifest.sha256


def test_keys_are_private_and_never_in_the_repository(depot, tmp_path):
    assert {path.stat().st_mode & 0o077 for path in (depot.keys, *depot.keys.iterdir())} == {0}
    assert not any(b"PRIVATE" in content for content in contents(depot.repo).values())
    inside = call("publish", "init", tmp_path / "new", "--keys", tmp_path / "new/keys")
    assert (inside.returncode, "outside" in inside.stderr, (tmp_path / "new").exists()) == (2, True, False)


def test_only_a_bundle_s_own_files_are_published_and_no_version_twice(depot, tmp_path, bundle):
    shutil.copytree(bundle.folder, tmp_path / "mine")
    (tmp_path / "mine/me.jpg").write_bytes(b"a picture")
    assert depot.publish("add", tmp_path / "mine").stdout.startswith("Published version 2.")
    depot.publish("withdraw", 2)
    assert depot.publish("add", tmp_path / "mine").stdout.startswith("Published version 3.")
    assert not any(b"me.jpg" in content for content in contents(depot.repo).values())
    listed = call("publish", "list", depot.repo).stdout.splitlines()
    assert [(line[:9], "withdrawn" in line) for line in listed[:2]] == [
        ("version 2", True),
        ("version 3", False),
    ]


def test_a_second_repository_may_share_the_folder_of_keys(depot, tmp_path):
    assert call("publish", "init", tmp_path / "test", "--keys", depot.keys).returncode == 0
    assert [
        call("publish", "renew", tmp_path / name, "--keys", depot.keys).returncode
        for name in ("test", "repo")
    ] == [0, 0]


@pytest.mark.parametrize(
    ("spoil", "action", "cause"),
    [
        (None, ["init"], "already there"),
        (None, ["withdraw", 7], "no version 7"),
        (None, ["add", "nowhere"], "manifest.json"),
        ("targets", ["add", Bundle().folder], "targets key"),
        ("root", ["rotate", "targets"], "root key"),
        ("snapshot", ["rotate", "targets"], "snapshot key"),
    ],
)
def test_a_refusal_changes_nothing(depot, spoil, action, cause):
    if spoil:
        next(depot.keys.glob(f"{spoil}-*")).unlink()
    before = contents(depot.folder)
    result = depot.publish(*action)
    assert (result.returncode, cause in result.stderr, contents(depot.folder) == before) == (2, True, True)


@pytest.mark.parametrize(("name", "root_key"), [("targets", True), ("targets", False), ("root", True)])
def test_metadata_that_someone_else_changed_is_not_signed(depot, name, root_key):
    if not root_key:
        next(depot.keys.glob("root-*")).unlink()
    metadata = json.loads((path := depot.repo / f"metadata/1.{name}.json").read_bytes())
    metadata["signed"]["expires"] = "2099-01-01T00:00:00Z"
    path.write_text(json.dumps(metadata))
    assert "changed after it was signed" in depot.publish("renew").stderr


@pytest.fixture
def never_closed(tmp_path, bundle):
    shutil.copytree(bundle.folder, folder := tmp_path / "never closed")
    points = {
        name: replace(getattr(bundle.manifest, name), closed=1 - 1e-12) for name in ("thermal", "camera")
    }
    write_bundle(folder, replace(bundle.manifest, **points), {}, {})
    return folder


def test_a_bundle_that_scores_worse_on_guided_clips_is_refused(depot, tmp_path, bundle, never_closed):
    frames = drawn_clip(3, lambda t: t > 2)
    clip = save_npz(
        tmp_path / "guided.npz", frames, state=["closed" if one.t > 2 else "open" for one in frames]
    )
    assert depot.publish("add", bundle.folder, "--data", clip).returncode == 0
    worse = depot.publish("add", never_closed, "--data", tmp_path)
    assert (worse.returncode, "more closed frames wrong" in worse.stderr) == (1, True)
    assert len(list((depot.repo / "targets").iterdir())) == 1
    assert "holds neither" in depot.publish("add", bundle.folder, "--data", depot.keys).stderr


def test_a_missed_sleep_in_the_public_data_counts(corpus, bundle, never_closed):
    [clip] = corpus.clips("acted/video2")
    assert [mistakes(clip, one, None)["sleeps missed"] for one in (bundle, Bundle(never_closed))] == [0, 1]
