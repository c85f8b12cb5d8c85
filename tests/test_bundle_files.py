"""Bundles that are damaged."""

import hashlib
import io
import json
import os
import shutil

import numpy as np
import pytest

from helpers import drawn_clip, lidwatch, save_npz
from lidwatch.bundle import LARGEST_BUNDLE, Bundle
from lidwatch.errors import InputError


def with_part(folder, name, content):
    """And with a hash to match."""
    (folder / name).write_bytes(content)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["sha256"][name] = hashlib.sha256(content).hexdigest()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def npy(table):
    np.save(file := io.BytesIO(), table)
    return file.getvalue()


@pytest.fixture
def copied(tmp_path, bundle):
    return shutil.copytree(bundle.folder, tmp_path / "bundle")


def test_a_damaged_net_is_never_loaded(copied):
    (copied / "thermal_eye.tflite").write_bytes((copied / "thermal_eye.tflite").read_bytes()[:-1])
    with pytest.raises(InputError, match=r"thermal_eye\.tflite: damaged"):
        Bundle(copied).net("thermal_eye")


def test_a_bundle_of_a_newer_format_is_refused(copied):
    (copied / "manifest.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="has format 2; this program reads 1"):
        Bundle(copied)


def test_every_shipped_net_is_int8(bundle):
    from ai_edge_litert.interpreter import Interpreter

    nets = sorted(bundle.folder.glob("*.tflite"))
    kinds = {tensor["dtype"] for net in nets for tensor in Interpreter(str(net)).get_tensor_details()}
    assert (len(nets), kinds) == (5, {np.int8, np.int32})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b'{"format": 1}', "missing required field `version`"),
        (b'{"format": 1, "camera": {"closed": NaN}}', "malformed"),
        (b'{"format": 1, "camera": {"closed": 1.0}}', "camera.closed"),
        (b'{"format": 1, "sha256": {"a.npy": "\xff"}}', "UTF-8"),
        (b'{"more": ' + b"[" * 100_000, "recursion"),
        (b"", "truncated"),
    ],
    ids=range(6),
)
def test_a_bad_manifest_names_its_fault(tmp_path, text, cause):
    (tmp_path / "manifest.json").write_bytes(text)
    with pytest.raises(InputError, match=f"manifest.json: .*{cause}"):
        Bundle(tmp_path)


@pytest.mark.parametrize(
    "content",
    [b"", npy([1, 2])[:-3], npy([np.nan]), npy(["a"]), npy(np.array([{}]))],
    ids=["empty", "cut", "nan", "text", "pickled"],
)
def test_a_table_that_was_bad_when_it_was_hashed(copied, content):
    with pytest.raises(InputError, match=r"vhdr\.npy: not a table of numbers"):
        Bundle(with_part(copied, "vhdr.npy", content)).table("vhdr")


def test_a_net_that_was_bad_when_it_was_hashed_gets_one_line(tmp_path, copied, bundle):
    with_part(copied, "thermal_eye.tflite", bundle.net("thermal_eye")[:5000])
    result = lidwatch("replay", "--bundle", copied, save_npz(tmp_path / "clip.npz", drawn_clip(0.3)))
    assert (result.returncode, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert line.startswith(f"lidwatch: {copied}: not a usable bundle: its net thermal_eye")


def test_a_part_that_is_huge_or_endless_is_not_read(copied):
    os.truncate(copied / "vhdr.npy", LARGEST_BUNDLE + 1)
    with pytest.raises(InputError, match="limit of 32 MB"):
        Bundle(copied).verify()
    (copied / "vhdr.npy").unlink()
    os.mkfifo(copied / "vhdr.npy")
    with pytest.raises(InputError, match="not a file"):
        Bundle(copied).verify()
