"""`run` as an unattended service, in real processes."""

import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from helpers import command, drawn_clip, eventually, json_lines, lidwatch, running, runs, save_npz, status
from lidwatch.driver.duty import Controls
from lidwatch.places import factory_folder
from lidwatch.service.live_status import LiveStatus
from logged_drives import events, trips
from stories import NOBODY, SHUT, blinking, drive

KILLS = int(os.environ.get("LIDWATCH_KILLS", 4))


@pytest.fixture(scope="module")
def nodding(tmp_path_factory):
    """A microsleep every 2 s."""
    return save_npz(tmp_path_factory.mktemp("clips") / "nodding.npz", drawn_clip(40, lambda t: t % 2 < 1.4))


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return save_npz(tmp_path_factory.mktemp("clips") / "short.npz", drawn_clip(2.5, lambda t: t > 1.2))


@pytest.fixture
def systemd(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(name := f"\0lidwatch-test-{os.getpid()}")
        listener.settimeout(30)
        given = {
            "NOTIFY_SOCKET": f"@{name[1:]}",
            "WATCHDOG_USEC": "800000",
            "RUNTIME_DIRECTORY": str(tmp_path),
        }
        yield listener, os.environ | given


HANG_ON_SIGNAL = "import signal, time; signal.signal(signal.SIGUSR1, lambda *_: time.sleep(99))"


def test_only_a_turning_loop_feeds_the_watchdog_and_status_sees_it_hang(tmp_path, nodding, systemd):
    listener, env = systemd
    (config := tmp_path / "c.toml").write_text("[buzzer]\npin = 12\nactive_high = false")
    with running(
        "--source", nodding, "--state", tmp_path, "--config", config, before=HANG_ON_SIGNAL, env=env
    ) as run:
        messages = [listener.recv(200).decode() for _ in range(4)]
        assert messages == ["READY=1\nSTATUS=watching", *["WATCHDOG=1\nSTATUS=watching"] * 3]
        assert (tmp_path / "buzzer").read_text() == "12 high\n"
        code, live = status(tmp_path)
        assert (code, live["watching"], live["sensor"], live["bundle"]) == (0, True, "thermal", 1)
        assert (live["fps"] > 0, "road" in live["learning"]) == (True, True)

        run.send_signal(signal.SIGUSR1)
        listener.settimeout(1)
        with pytest.raises(TimeoutError):
            [listener.recv(200) for _ in range(30)]
        eventually(lambda: status(tmp_path)[0] == 1)
        assert status(tmp_path)[1]["why"] == "hung"
        run.terminate()
        listener.settimeout(30)
        assert (listener.recv(200), run.wait()) == (b"STOPPING=1", 0)
    assert "NOT WATCHING, not running: it stopped at" in lidwatch("status", "--state", tmp_path).stdout


def test_status_tells_a_stopped_process_from_a_killed_one(tmp_path, nodding):
    with running("--source", nodding, "--state", tmp_path) as run:
        next(line for line in run.lines if line["alert"] != "none")
        eventually(lambda: status(tmp_path)[1]["last_alert"])
        run.send_signal(signal.SIGSTOP)
        assert status(tmp_path)[1]["why"] == "hung"
    code, dead = status(tmp_path)
    assert (code, dead["why"], dead["bundle"], dead["last_alert"]["alert"]) == (
        1,
        "not_running",
        1,
        "microsleep",
    )
    assert "without a stop" in dead["advice"]


def test_without_a_sensor_the_service_is_ready_and_says_why_it_is_not_watching(tmp_path, systemd):
    listener, env = systemd
    (config := tmp_path / "c.toml").write_text(
        f"[source]\nname = 'lepton'\n[lepton]\ni2c = '{tmp_path}/none'"
    )
    with running("--state", tmp_path, "--config", config, env=env):
        assert listener.recv(200).startswith(b"READY=1\nSTATUS=not watching")
        eventually(lambda: status(tmp_path)[1]["why"] == "absent")
        with subprocess.Popen(
            command("status", "--watch", "--state", tmp_path), stdout=subprocess.PIPE
        ) as watch:
            headlines = (line for line in watch.stdout if line.startswith(b"Monitor"))
            assert all(b"NOT WATCHING, absent" in next(headlines) for _ in range(2))
            watch.kill()


@pytest.mark.parametrize(
    ("broken", "named"),
    [
        ("[closure]\n\nmicrosleep_s = 'soon'", "line 3"),
        ("[vision]\nskin = 'gaussian'", "--skin"),
        ("", "empty"),
    ],
)
def test_a_broken_config_sounds_the_fault_and_leaves_the_last_good_one(tmp_path, nodding, broken, named):
    good = "[closure]\nmicrosleep_s = 0.5\n[network]\nwifi_country = 'PL'\n"
    good += "wifi = [{ssid = 'a', password = 'a secret'}]"
    (config := tmp_path / "c.toml").write_text(good)
    arguments = ("--source", nodding, "--state", state := tmp_path / "state", "--config", config)
    with running(*arguments):
        eventually((state / "last-good-config.json").exists)
    config.write_text(broken)
    with running(*arguments) as run:
        assert next(run.lines)["cause"] == "bad_config"
        assert next(line["t"] for line in run.lines if line["alert"] == "microsleep") < 0.7
        [problem] = status(state)[1]["problems"]
    assert (named in problem, "last good" in problem) == (True, True)
    assert not any(b"a secret" in file.read_bytes() for file in state.iterdir())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pin = ", "bad_config"),
        ("[vision]\nbundle = 'nowhere'", "bad_bundle"),
        ("[vision]\nfinder = 'haar'", "bad_config"),
    ],
)
def test_with_no_good_config_yet_a_service_goes_on_with_the_defaults(tmp_path, short, systemd, text, cause):
    (config := tmp_path / "c.toml").write_text(text)
    result = lidwatch(
        "run", "--json", "--source", short, "--state", tmp_path, "--config", config, env=systemd[1]
    )
    assert (result.returncode, runs(line["cause"] for line in json_lines(result))[-1]) == (0, "eyes_closed")
    assert [event.cause for event in events(tmp_path / "trips.sqlite", "problem")] == [cause]


def test_a_boot_file_that_has_gone_missing_leaves_the_last_good_one(tmp_path, nodding):
    (config := tmp_path / "boot.toml").write_text("[closure]\nmicrosleep_s = 0.5")
    as_boot_file = f"import lidwatch.places as places; places.BOOT_CONFIG = places.Path({str(config)!r})"
    with running("--source", nodding, "--state", tmp_path, before=as_boot_file):
        eventually((tmp_path / "last-good-config.json").exists)
    config.unlink()
    with running("--source", nodding, "--state", tmp_path, before=as_boot_file) as run:
        assert next(run.lines)["cause"] == "bad_config"
        assert next(line["t"] for line in run.lines if line["alert"] == "microsleep") < 0.7


CRASH_AT_THE_FIRST_FRAME = """
import os, lidwatch.vision.eyes as eyes, lidwatch.outputs.buzzer as buzzer
eyes.sigmoid = lambda _: os.abort()
buzzer.Buzzer.play_for = lambda _, name, seconds: print(f'"{name}"', flush=True)
"""


def test_a_service_that_keeps_crashing_sounds_the_fault_and_then_leaves_a_named_bundle(
    tmp_path, short, systemd
):
    env = systemd[1] | {"GPIOZERO_PIN_FACTORY": "mock"}
    arguments = ("--source", short, "--state", tmp_path, "--bundle", factory_folder())
    heard = []
    for _ in range(4):
        with running(*arguments, before=CRASH_AT_THE_FIRST_FRAME, env=env, cwd=tmp_path) as run:
            heard.append(list(run.lines))
    assert heard == [[], [], ["fault"], []]
    recovered, next_start = (lidwatch("run", *arguments, env=env).stderr for _ in range(2))
    assert ("failed 4 times in a row; going on without" in recovered, "failed" in next_start) == (True, False)


def test_a_full_disk_under_standard_output_does_not_stop_detection(tmp_path, short):
    with Path("/dev/full").open("w") as full:
        subprocess.run(
            command("run", "--json", "--source", short, "--state", tmp_path), stdout=full, timeout=60
        )
    assert [event.alert for event in events(tmp_path / "trips.sqlite", "alert")] == ["microsleep"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to become another user")
@pytest.mark.parametrize(("group", "told"), [(65534, True), (0, False)])
def test_status_answers_only_those_who_may_read_the_log(tmp_path, group, told):
    os.chown(tmp_path, 0, group)
    tmp_path.chmod(0o770)
    ask = "import os, pathlib, sys; from lidwatch.service.status_socket import ask"
    ask += "; os.setgid(65534); os.setuid(65534)"
    ask += "\ntry: print(ask(pathlib.Path(sys.argv[1]))['why'])\nexcept PermissionError: print('refused')"
    with LiveStatus(tmp_path, dict):
        answer = subprocess.check_output([sys.executable, "-c", ask, tmp_path], text=True)
    assert answer == ("starting\n" if told else "refused\n")


def test_a_light_that_cannot_be_driven_does_not_cost_the_alarm(tmp_path, nodding):
    (config := tmp_path / "c.toml").write_text("[controls]\nlight_pin = 24")
    pin_in_use = "import gpiozero; held = gpiozero.LED(24)"
    mock_pins = os.environ | {"GPIOZERO_PIN_FACTORY": "mock"}
    with running(
        "--source", nodding, "--state", tmp_path, "--config", config, before=pin_in_use, env=mock_pins
    ) as run:
        assert next(run.lines)["cause"] == "bad_config"
        assert any(line["alert"] == "microsleep" for line in run.lines)


def test_by_hand_a_config_that_was_never_good_is_an_error(tmp_path, short):
    (config := tmp_path / "c.toml").write_text("pin = ")
    assert lidwatch("run", "--source", short, "--state", tmp_path, "--config", config).returncode == 2
    assert "not valid TOML" in status(tmp_path, "--config", config)[1]["problems"][0]


def test_a_mishap_is_heard_once_and_does_not_mute_a_real_fault():
    def controls(t):
        return Controls(mishap="bad_config" if t == 0 else None)

    assert drive(blinking, 130, controls=controls).sounds() == ["fault"]
    assert drive(lambda t: "absent" if t > 5 else NOBODY, 20, controls=controls).at(12.5).sound == "fault"


def test_a_mishap_waits_for_a_sleep_alert_to_end():
    story = drive(
        lambda t: SHUT if t < 5 else blinking(t),
        12,
        controls=lambda t: Controls(mishap="bad_bundle" * (t == 2)),
    )
    assert story.sounds() == ["microsleep", "sleep", "fault"]


def test_a_state_folder_that_cannot_be_written_does_not_stop_detection(tmp_path, short):
    (tmp_path / "file").touch()
    result = lidwatch("run", "--source", short, "--state", tmp_path / "file" / "state")
    assert (result.returncode, "microsleep (eyes closed)" in result.stdout) == (0, True)
    assert result.stderr.count("still watching") == 1


def killed_at_random(seed, clip, state):
    """Returns how many alerts had begun over a second before the kill."""
    with running("--source", clip, "--state", state) as run:
        next(run.lines)
        started = time.monotonic()
        time.sleep(random.Random(seed).uniform(0, 4.5))
        run.kill()
        safe_t = time.monotonic() - started - 1
        lines = [json.loads(line) for line in run.stdout if line.endswith(b"\n")]
    return runs(line["alert"] for line in lines if line["t"] < safe_t).count("microsleep")


def test_killed_at_random_moments_the_log_opens_and_holds_each_alert(tmp_path, nodding):
    def one_car(car):
        state, held, due = tmp_path / str(car), 0, 0
        for seed in range(car, KILLS, 4):
            begun = killed_at_random(seed, nodding, state)
            result = lidwatch("log", "--json", "--state", state)
            before, held = held, sum(line.get("alert") == "microsleep" for line in json_lines(result))
            assert (result.returncode, held - before >= begun, list(state.glob("*aside*"))) == (0, True, [])
            due += begun
        return due

    with ThreadPoolExecutor(4) as pool:
        due = sum(pool.map(one_car, range(4)))
    print(f"{KILLS} kills, {due} alerts due, none lost")
    assert due
    assert len(trips(tmp_path / "0" / "trips.sqlite")) == 1


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_an_alert_is_synced_to_the_disk_and_not_by_the_frame_loop(tmp_path, nodding):
    trace = ["strace", "-f", "-y", "--seccomp-bpf", "-s", "300", "-e", "trace=write,fsync,fdatasync"]
    run = command("run", "--json", "--source", nodding, "--state", tmp_path)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen([*trace, "-o", tmp_path / "calls", *run], **options) as traced:
        next(line for line in traced.stdout if json.loads(line)["t"] > 5)
        os.killpg(traced.pid, signal.SIGKILL)
    calls = (tmp_path / "calls").read_text()
    steps = re.findall(r"^(\d+) +(?:write\(1<.*alert\W+(\w+)|f\w*sync\(.*(sqlite-wal))", calls, re.MULTILINE)
    loop = next(thread for thread, alert, _ in steps if alert)
    assert all(thread != loop for thread, _, synced in steps if synced)
    story = "".join("s" if synced else "A" if alert == "microsleep" else "-" for _, alert, synced in steps)
    # The second alert, when the start's writes are long over. The sync may even beat the frame's line.
    assert re.search(r"A[As]*-[-s]*-(sA|A+s)", story), story
