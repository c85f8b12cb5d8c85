"""The boot file, applied to a system in a folder. Its commands are recorded, and never run."""

import base64
import json
import os
import pwd
import shutil
import subprocess
from dataclasses import dataclass, field

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lidwatch.appliance.boot_file import apply_boot_file
from lidwatch.appliance.identity import host_name
from lidwatch.appliance.machine import Machine
from lidwatch.config_file import load_config
from lidwatch.errors import InputError, LidwatchError

ME = pwd.getpwuid(os.getuid())
DAEMONS = {"networkmanager": "usr/sbin/NetworkManager", "iwd": "usr/libexec/iwd"}
PROFILES = {"networkmanager": "etc/NetworkManager/system-connections", "iwd": "var/lib/iwd"}
SECRET = "open sesame"


def key(seed):
    blob = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes([seed]) * 32
    return f"ssh-ed25519 {base64.b64encode(blob).decode()} laptop {seed}"


def boot_text(keys=(1,), wifi=(("Depot", SECRET),)):
    networks = ", ".join(
        f"{{ssid = {json.dumps(ssid)}{f', password = {json.dumps(word)}' if word else ''}}}"
        for ssid, word in wifi
    )
    return (
        '[vehicle]\nname = "Van 7"\ntimezone = "Europe/Warsaw"\n'
        f'[network]\nwifi_country = "pl"\nssh_keys = {[key(seed) for seed in keys]}\nwifi = [{networks}]\n'
    )


@dataclass(frozen=True)
class Car(Machine):
    daemon: str = ""
    commands: list = field(default_factory=list)
    failing: set = field(default_factory=set)

    def run(self, *command):
        if command[0] in self.failing:
            raise LidwatchError(f"{command[0]} failed")
        self.commands.append(command)

    def boot(self, text):
        path = self.root / "lidwatch.toml"
        path.unlink(missing_ok=True)
        if text is not None:
            path.write_text(text)
        self.commands.clear()
        return apply_boot_file(self, path, ME.pw_name)

    @property
    def keys(self):
        return self.root / ME.pw_dir.lstrip("/") / ".ssh/authorized_keys"

    @property
    def profiles(self):
        return {path.name: path.read_text() for path in (self.root / PROFILES[self.daemon]).iterdir()}

    def written(self):
        files = (path for path in self.root.rglob("*") if not path.is_dir() and "lidwatch." not in path.name)
        return {path: (path.lstat().st_ino, path.lstat().st_mtime_ns) for path in files}


@pytest.fixture(params=DAEMONS)
def car(request, tmp_path):
    car = Car(tmp_path, request.param)
    for folder in ("etc", PROFILES[car.daemon], DAEMONS[car.daemon], car.keys.parent):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    return car


def test_everything_is_applied_and_a_second_boot_writes_nothing(car, caplog):
    caplog.set_level("INFO")
    assert car.boot(boot_text()) == []
    assert car.commands == [("hostname", "van-7"), ("iw", "reg", "set", "PL")]
    assert (car.root / "etc/hostname").read_text() == "van-7\n"
    assert str((car.root / "etc/localtime").readlink()) == "/usr/share/zoneinfo/Europe/Warsaw"
    assert car.keys.read_text().startswith(key(1))
    holders = [path for path in car.written() if not path.is_symlink() and SECRET in path.read_text()]
    assert [path.stat().st_mode & 0o777 for path in holders] == [0o600, 0o600]
    assert SECRET not in caplog.text
    before = car.written()
    assert car.boot(boot_text()) == []
    assert car.written() == before


def test_only_its_own_keys_and_networks_are_removed(car):
    car.keys.write_text(f"{key(9)}\n{key(1)}")
    theirs = {"Home.psk": "[Security]\nPassphrase=[lidwatch]\n", "preconfigured.nmconnection": "[wifi]\n"}
    for name, text in theirs.items():
        (car.root / PROFILES[car.daemon] / name).write_text(text)
    car.boot(boot_text(keys=(1, 2, 3), wifi=(("Depot", SECRET), ("Cafe", None))))
    assert len(car.profiles) == 4
    car.boot(boot_text(keys=(3,), wifi=(("Depot", None),)))
    assert car.keys.read_text() == f"{key(9)}\n{key(1)}\n{key(3)} (from lidwatch.toml)\n"
    assert len(car.profiles) == 3
    assert SECRET not in str(car.profiles)
    car.boot("[vehicle]")
    assert car.keys.read_text() == f"{key(9)}\n{key(1)}\n"
    assert car.profiles == theirs


def test_a_new_password_replaces_what_the_daemon_derived_from_the_old(car):
    car.boot(boot_text())
    ((name, text),) = car.profiles.items()
    (car.root / PROFILES[car.daemon] / name).write_text(f"{text}PreSharedKey=abc\n")
    car.boot(boot_text())
    assert "PreSharedKey=abc" in car.profiles[name]
    car.boot(boot_text(wifi=(("Depot", SECRET[:-1]),)))
    assert car.profiles == {name: text.replace(SECRET, SECRET[:-1])}


@pytest.mark.parametrize(
    "text",
    [None, "", "\ufeff\r\n", "\0" * 512, boot_text()[:-9], boot_text(keys=(2,)) + "[buzzer]\npin = 99"],
)
def test_a_broken_file_leaves_the_way_in_and_says_why(car, text):
    car.boot(boot_text())
    keys, profiles = car.keys.read_text(), car.profiles
    shutil.rmtree(car.root / PROFILES[car.daemon])  # as after an upgrade of the image
    (problem,) = car.boot(text)
    assert (car.keys.read_text(), car.profiles) == (keys, profiles)
    assert ("hostname", "van-7") in car.commands
    assert (car.root / "lidwatch-error.txt").read_text().strip() == problem
    assert "sesam" not in problem
    car.boot(boot_text())
    assert not (car.root / "lidwatch-error.txt").exists()


def test_a_broken_file_and_a_damaged_copy_change_nothing(car):
    car.boot(boot_text())
    (car.root / "var/lib/lidwatch-boot/last-good.json").write_text("{")
    before = car.written()
    assert car.boot("[")
    assert before.items() <= car.written().items()


def test_one_failed_step_does_not_hold_up_the_others(car):
    car.failing.update({"hostname", "iw"})
    assert car.boot(boot_text()) == ["vehicle.name: hostname failed", "network.wifi_country: iw failed"]
    assert car.profiles
    assert key(1) in car.keys.read_text()


def test_the_image_keeps_its_time_zone_on_the_data_partition(car):
    (car.root / "etc/localtime").symlink_to("/var/lib/lidwatch-boot/localtime")
    car.boot(boot_text())
    assert (car.root / "var/lib/lidwatch-boot/localtime").readlink().name == "Warsaw"
    assert (car.root / "etc/localtime").readlink().name == "localtime"


@pytest.mark.parametrize("car", ["iwd"], indirect=True)
def test_text_stays_text_in_an_iwd_profile(car):
    car.boot(boot_text(wifi=(("../é", " a\\n $(b) "), ("My phone", "0f" * 32))))
    assert {name: text.splitlines()[-1] for name, text in car.profiles.items()} == {
        "=2e2e2fc3a9.psk": "Passphrase=\\sa\\\\n $(b) ",
        "My phone.psk": "PreSharedKey=" + "0f" * 32,
    }


@settings(derandomize=True, database=None)
@given(st.text(max_size=100))
def test_any_vehicle_name_gives_a_valid_host_name(name):
    label = host_name(name)
    assert len(label) <= 63
    assert not set(label) - set("abcdefghijklmnopqrstuvwxyz0123456789-")
    assert label == label.strip("-") == host_name(label)


def test_host_names():
    assert [host_name(name) for name in ("Zoë's Škoda", "--help", "貨車")] == ["zoe-s-skoda", "help", ""]


@pytest.mark.parametrize(
    "setting",
    [
        f'network.ssh_keys = ["{key(1)[:60]}"]',
        f'network.ssh_keys = ["{key(1)}\\n{key(2)}"]',
        f'network.ssh_keys = ["{key(1).replace("ed25519", "rsa", 1)}"]',
        'network.ssh_keys = ["-----BEGIN OPENSSH PRIVATE KEY----- sesame"]',
        'network.wifi = [{ssid = "a\\n[b]"}]',
        f'network.wifi = [{{ssid = "{"é" * 17}"}}]',
        'network.wifi = [{ssid = "a", password = "open\\nsesame"}]',
        f'network.wifi = [{{ssid = "a", password = "{"sesame!!" * 8}"}}]',
        'network.wifi = [{ssid = "a"}, {ssid = "a"}]',
        'network.wifi_country = "PL\\n"',
        'vehicle.timezone = "Europe/Warsow"',
        'vehicle.timezone = "../../../etc/passwd"',
        'vehicle.timezone = "Europe"',
    ],
)
def test_settings_that_could_not_work_are_refused_without_being_repeated(tmp_path, setting):
    (path := tmp_path / "config.toml").write_text(f"\n{setting}")
    with pytest.raises(InputError, match="line 2") as error:
        load_config(path)
    assert "sesame" not in str(error.value)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
@pytest.mark.parametrize("car", ["iwd"], indirect=True)
@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_openssh_reads_back_its_own_keys(car, kind):
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", "", "-f", car.root / "id"], check=True)
    assert car.boot(f"network.ssh_keys = ['''{(car.root / 'id.pub').read_text()}''']") == []
    made, read = (subprocess.check_output(["ssh-keygen", "-lf", p]) for p in (car.root / "id", car.keys))
    assert made.split()[:2] == read.split()[:2]
