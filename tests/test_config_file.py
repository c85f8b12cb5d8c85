"""Configs: as people save them, and broken."""

import re
from pathlib import Path

import msgspec
import pytest

from lidwatch.config import Config
from lidwatch.config_file import load_config
from lidwatch.errors import InputError

ROOT = Path(__file__).parent.parent


def test_the_sample_config_lists_every_setting_at_its_default(tmp_path):
    sample = ROOT / "deploy" / "lidwatch.toml"
    assert load_config(sample) == Config()
    settings = [key for section in msgspec.to_builtins(Config()).values() for key in section]
    assert re.findall(r"^(?:# )?(\w+) = ", sample.read_text(), re.MULTILINE) == settings


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# mine\n[blind]\nafter_s = 9\n\n[fault]\nafter_s = 1", 6),
        ("[buzzer]\r\npin = 4\r\npinn = 4", 3),
        ("[buzzer]\npin = 4\n[buzer]", 3),
        ("[closure]\nwake_s = 1\nsleep_s = 0.9", 3),
        ("[gps]\n[controls]\nlight_pin = 18", 3),
        ("\nbuzzer.pin = 99", 2),
        ("[network]\nwifi = [{ssid = 'a', password = 'short'}]", 2),
        ("[[network.wifi]]\nssid = 'a'\n[[network.wifi]]\nssid = 'b'\npassword = 'short'", 5),
        ("[buzzer]\npin = 4\nkind = passive\n", 3),
    ],
)
def test_a_bad_config_names_the_line(tmp_path, text, line):
    (path := tmp_path / "config.toml").write_bytes(text.encode())
    with pytest.raises(InputError, match=rf"line {line}\b") as error:
        load_config(path)
    assert "short" not in str(error.value)


def test_a_config_saved_by_notepad(tmp_path):
    (path := tmp_path / "config.toml").write_bytes("\ufeff[closure]\r\nmicrosleep_s = 2\r\n".encode())
    assert load_config(path).closure.microsleep_s == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[buzer]\npin = 4", "unknown key `buzer`"),
        ("[buzzer]\npinn = 4", "buzzer: unknown key `pinn`"),
        ("[buzzer]\ntone_hz = 20000", "buzzer.tone_hz: .*<= 8000"),
        ("[drowsy]\nperclos = 12", "drowsy.perclos: .*< 1"),
        ("[drowsy]\nperclos = nan", "drowsy.perclos"),
        ("[source]\nrotate = 45", "source.rotate"),
        ("[closure]\nsleep_s = '3'", "closure.sleep_s: Expected `float`"),
        ("[closure]\nmicrosleep_s = 4", "`microsleep_s` must not be more than `sleep_s`"),
        ("[drowsy]\nwindow_s = 20", "`seen_s`"),
        ("[controls]\nlight_pin = 18", "`buzzer.pin` and `controls.light_pin` are both GPIO18"),
        ("[buzzer]\npin = ", "not valid TOML"),
    ],
)
def test_a_bad_config_names_the_setting(tmp_path, text, message):
    (path := tmp_path / "config.toml").write_text(text)
    with pytest.raises(InputError, match=f"config.toml: .*{message}"):
        load_config(path)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "cp1252"])
def test_a_config_in_another_of_notepad_s_encodings_says_how_to_save_it(tmp_path, encoding):
    mark = "\ufeff" * encoding.endswith("be")
    (path := tmp_path / "config.toml").write_text(mark + '[vehicle]\nname = "Citroën"', encoding)
    with pytest.raises(InputError, match="save it as UTF-8"):
        load_config(path)
