import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does; small products crawl on more

import cv2
import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory, MockPWMPin
from hypothesis import settings

from lidwatch.bundle import Bundle
from lidwatch.workbench.corpus import Corpus

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
cv2.setNumThreads(1)


@pytest.fixture(scope="session")
def bundle():
    return Bundle()


@pytest.fixture(scope="session")
def corpus():
    root = Path(os.environ.get("LIDWATCH_DATA", "data")).resolve()
    if not (root / "clips" / "index.csv").exists():
        pytest.skip("needs the public recordings: set LIDWATCH_DATA (see docs/training.md)")
    return Corpus(root)


@pytest.fixture
def pins(monkeypatch):
    factory = MockFactory(pin_class=MockPWMPin)
    monkeypatch.setattr(Device, "pin_factory", factory)
    yield factory
    factory.reset()


@pytest.fixture(autouse=True)
def _own_settings_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    monkeypatch.delenv("GPIOZERO_PIN_FACTORY", raising=False)
