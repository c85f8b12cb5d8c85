"""These compare a pin's whole history: gpiozero's `assert_states` passes on a pin that never moved."""

import json
import signal
import subprocess
import sys
import threading
from typing import get_args

import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockPin

from helpers import drawn_clip, eventually, lidwatch, runs, save_npz
from lidwatch import gpio
from lidwatch.config import BuzzerSettings
from lidwatch.driver.announcer import CHIRP_S, NOTICE_S
from lidwatch.driver.status import SLEEP_ALERTS, Alert, Chirp
from lidwatch.errors import LidwatchError
from lidwatch.outputs.buzzer import Buzzer
from lidwatch.outputs.patterns import PATTERNS

# `lidwatch`, but it prints the pin's history as it ends.
WITH_PIN_HISTORY = """
import json, sys
from gpiozero import Device
from gpiozero.pins.mock import MockFactory
from lidwatch.cli.main import main
Device.pin_factory = MockFactory()
pin = Device.pin_factory.pin(18)
try:
    main()
finally:
    print(json.dumps([int(change.state) for change in pin.states]), file=sys.stderr)
"""


def history(pin):
    return [float(change.state) for change in pin.states]


def test_every_sound_has_a_rhythm_of_its_own():
    assert set(PATTERNS) == {*get_args(Alert), *get_args(Chirp)} - {"none"}
    assert len({pattern.beeps for pattern in PATTERNS.values()}) == len(PATTERNS)


@pytest.mark.parametrize("name", sorted(set(PATTERNS) - set(SLEEP_ALERTS)))
def test_a_notice_plays_whole_and_once(name):
    beeps = PATTERNS[name].beeps
    length = sum(map(sum, beeps))
    assert length - beeps[-1][1] <= (CHIRP_S if name in get_args(Chirp) else NOTICE_S) < length


@pytest.mark.parametrize(("kind", "level"), [("active", 1), ("passive", 0.5)])
def test_a_pattern_is_played_beep_for_beep(pins, kind, level):
    pin = pins.pin(18)
    with Buzzer(BuzzerSettings(kind=kind)) as buzzer:
        eventually(lambda: buzzer.sound("distracted") or len(pin.states) >= 7)
        assert pin.frequency == (2430 if kind == "passive" else None)
    assert history(pin) == [0, level, 0, level, 0, level, 0]


def test_a_low_level_trigger_module_rests_high(pins):
    pin = pins.pin(18)
    with Buzzer(BuzzerSettings(active_high=False)) as buzzer:
        assert pin.state == 1
        eventually(lambda: buzzer.sound("unresponsive") or history(pin) == [0, 1, 0])
        buzzer.sound("none")
        eventually(lambda: history(pin) == [0, 1, 0, 1])


def test_the_loop_goes_on_during_a_beep_and_can_cut_it_short(pins):
    pin = pins.pin(18)
    with Buzzer(BuzzerSettings()) as buzzer:
        buzzer.sound("unresponsive")
        eventually(lambda: pin.state == 1)
        buzzer.sound("none")
        eventually(lambda: pin.state == 0)
    assert history(pin) == [0, 1, 0]


def test_an_error_in_the_middle_of_a_beep_leaves_it_off(pins):
    pin = pins.pin(18)

    def fail_while_sounding():
        with Buzzer(BuzzerSettings()) as buzzer:
            eventually(lambda: buzzer.sound("unresponsive") or pin.state == 1)
            raise KeyError

    with pytest.raises(KeyError):
        fail_while_sounding()
    assert history(pin) == [0, 1, 0]


def test_a_hung_loop_falls_silent_and_sounds_again_when_it_wakes(pins):
    pin = pins.pin(18)
    with Buzzer(BuzzerSettings()) as buzzer:
        buzzer.sound("sleep")
        threading.Event().wait(2.2)
        hung = history(pin)
        threading.Event().wait(0.4)
        assert history(pin) == hung
        assert (1 in hung, hung[-1]) == (True, 0)
        eventually(lambda: buzzer.sound("sleep") or len(pin.states) > len(hung))


def test_a_pin_left_high_by_a_killed_monitor_goes_low_when_the_next_starts(pins):
    pin = pins.pin(18)
    pin.function, pin.state = "output", 1
    with Buzzer(BuzzerSettings()):
        assert history(pin) == [0, 1, 0]


def test_a_pin_that_fails_while_playing_is_an_error(pins, monkeypatch):
    def refuse(self, value):
        raise OSError("bad PWM frequency")

    with Buzzer(BuzzerSettings(kind="passive")) as buzzer, monkeypatch.context() as broken:
        broken.setattr(type(pins.pin(18)), "_set_frequency", refuse)
        with pytest.raises(LidwatchError, match="GPIO18 failed: bad PWM frequency"):
            eventually(lambda: buzzer.sound("sleep"))


def test_a_pin_without_pwm_cannot_be_a_passive_buzzer(pins):
    pins.pin_class = MockPin
    with pytest.raises(LidwatchError, match="cannot drive the buzzer on GPIO18"):
        Buzzer(BuzzerSettings(kind="passive"))


@pytest.mark.parametrize("factory", [None, "lgpio", "mock"])
def test_on_a_pi_a_buzzer_that_cannot_be_driven_is_an_error(tmp_path, monkeypatch, factory):
    (tmp_path / "model").write_bytes(b"Raspberry Pi 4 Model B Rev 1.4\0")
    monkeypatch.setattr(gpio, "BOARD_MODEL", tmp_path / "model")
    monkeypatch.setattr(Device, "pin_factory", None)
    if factory:
        monkeypatch.setenv("GPIOZERO_PIN_FACTORY", factory)
    assert gpio.has_gpio()
    with pytest.raises(LidwatchError, match="cannot drive the buzzer"):
        Buzzer(BuzzerSettings())


def test_off_a_pi_run_says_so_and_shows_the_alert(tmp_path):
    result = lidwatch("run", "--source", save_npz(tmp_path / "asleep.npz", drawn_clip(2, lambda t: True)))
    assert result.returncode == 0
    assert "no GPIO" in result.stderr
    assert "microsleep (eyes closed)" in result.stdout


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 130), (signal.SIGHUP, 129)]
)
def test_a_signal_during_an_alarm_leaves_the_pin_low(tmp_path, stop, status):
    clip = save_npz(tmp_path / "asleep.npz", drawn_clip(30, lambda t: True))
    arguments = [sys.executable, "-c", WITH_PIN_HISTORY, "run", "--json", "--source", clip]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        arguments, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL), **options
    ) as run:
        alarming = (line for line in run.stdout if json.loads(line)["alert"] != "none")
        assert [next(alarming) for _ in range(5)]
        run.send_signal(stop)
        _, errors = run.communicate(timeout=20)
    levels = json.loads(errors)
    assert run.returncode == status
    assert levels == runs(levels)
    assert (levels.count(1) >= 3, levels[-1]) == (True, 0)
