"""The deployment's shell code that needs no root. scripts/check_install.sh tries the rest."""

import os
import re
import subprocess
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parent.parent / "deploy"
CONFIG = "dtparam=audio=on\r\ndtoverlay=vc4-kms-v3d\r\n[cm4]\r\notg_mode=1\r\n"


def pinctrl_calls(folder):
    (pinctrl := folder / "pinctrl").write_text('#!/bin/sh\necho "$@"')
    pinctrl.chmod(0o755)
    environment = {"PATH": f"{folder}:{os.defpath}", "RUNTIME_DIRECTORY": folder}
    command = ["bash", DEPLOY / "bin/after-stop"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=10).stdout


@pytest.mark.parametrize(
    ("note", "call"),
    [
        ("18 low\n", "set 18 op dl\n"),
        ("2 high", "set 2 op dh\n"),
        *((note, "") for note in ("", "28 low", "1 low", "2-27 low", "18 low 4", "18 low\n4 low", "18 lo")),
    ],
)
def test_the_buzzer_is_silenced_only_by_a_pin_and_a_level(tmp_path, note, call):
    (tmp_path / "buzzer").write_text(note)
    assert pinctrl_calls(tmp_path) == call


def test_no_pin_is_touched_without_a_plain_file(tmp_path):
    assert pinctrl_calls(tmp_path) == ""
    os.mkfifo(tmp_path / "buzzer")
    assert pinctrl_calls(tmp_path) == ""


def edit_firmware(boot, function):
    script = f'set -euo pipefail; source "$0"; BOOT=$1; {function}'
    subprocess.run(["bash", "-c", script, DEPLOY / "common.sh", boot], check=True)
    return [(boot / name).read_bytes().decode() for name in ("config.txt", "cmdline.txt")]


@pytest.mark.parametrize(
    ("cmdline", "added"),
    [("rootwait", True), ("spidev.bufsiz=4096 rootwait", True), ("rootwait spidev.bufsiz=655360", False)],
)
def test_the_buses_are_turned_on_once_and_the_owners_lines_stay(tmp_path, cmdline, added):
    (tmp_path / "config.txt").write_text(CONFIG)
    (tmp_path / "cmdline.txt").write_text(f"{cmdline}\n")
    config, line = edit_firmware(tmp_path, "turn_buses_on")
    assert config.index("[cm4]") < config.index("[all]") < config.index("dtparam=spi=on")
    assert line == f"{cmdline}{' spidev.bufsiz=65536' * added}\n"
    assert edit_firmware(tmp_path, "turn_buses_on") == [config, line]
    (tmp_path / "config.txt").write_text(f"{config}gpu_mem=64\n")
    assert edit_firmware(tmp_path, "restore_buses") == [f"{CONFIG}gpu_mem=64\n", f"{cmdline}\n"]


def test_a_block_without_its_end_mark_swallows_nothing(tmp_path):
    (tmp_path / "config.txt").write_text("# lidwatch: start\ndtparam=spi=on\ngpu_mem=64\n")
    (tmp_path / "cmdline.txt").write_text("rootwait")
    assert "gpu_mem=64" in edit_firmware(tmp_path, "turn_buses_on; turn_buses_on; restore_buses")[0]


def test_the_image_has_every_package_that_the_installer_adds():
    lists = re.findall(r"PACKAGES=\((.*?)\)", (DEPLOY / "install.sh").read_text(), re.DOTALL)
    layer = re.findall(r"^    - (\S+)$", (DEPLOY / "image/layer/lidwatch.yaml").read_text(), re.MULTILINE)
    assert len(lists) == 2
    assert set(" ".join(lists).split()) <= set(layer)
