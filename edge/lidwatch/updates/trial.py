"""Tries a bundle before it is trusted with a driver: in a process of its own, which it may crash or hang."""

import math
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import get_args

import msgspec
import numpy as np

from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.emulators.drawn_face import Looks, draw_face
from lidwatch.errors import LidwatchError, UpdateError
from lidwatch.sources.frame import LEPTON_FPS, Frame, Sensor
from lidwatch.vision.factory import build_pipeline
from lidwatch.vision.geometry import Place
from lidwatch.vision.net import Net
from lidwatch.vision.thermal.vhdr import stretch

TOLERANCE = (
    8  # int8 steps. Kernels round differently: LiteRT's own two differ by up to 3 on the factory's nets
)
NETS_A_FRAME: dict[Sensor, tuple[str, ...]] = {
    "camera": ("camera_landmarks", "camera_eye", "camera_eye"),
    "thermal": ("thermal_face", "thermal_eye", "thermal_eye"),
}
WEBCAM_FPS = 30.0
LIKE_THE_FACTORY = 1.25  # a board too slow even for the factory's bundle can still take its like
TIMINGS = 3


def frame_rates(config: Config) -> dict[Sensor, float]:
    """Of the sensors that the config may choose."""
    name = config.source.name
    rates: dict[Sensor, float] = {}
    if name not in ("lepton", "purethermal"):
        rates["camera"] = WEBCAM_FPS if name == "webcam" else config.picamera.fps
    if name not in ("picamera", "webcam"):
        rates["thermal"] = LEPTON_FPS
    return rates


def _examine(bundle: Bundle, rates: Mapping[Sensor, float]) -> None:
    factory = Bundle()
    bundle.verify()
    for part in map(Path, factory.manifest.sha256):
        if str(part) not in bundle.manifest.sha256:
            raise UpdateError(f"it lacks {part}")
        (_check_net if part.suffix == ".tflite" else _check_table)(part.stem, bundle, factory)
    for sensor in get_args(Sensor):
        load = _load(bundle, sensor, rates.get(sensor, 0))
        if sensor in rates and load > 1 and load > LIKE_THE_FACTORY * _load(factory, sensor, rates[sensor]):
            raise UpdateError(
                f"it is too slow: a second's {rates[sensor]:g} {sensor} frames take {load:.1f} s"
            )


def _check_net(name: str, bundle: Bundle, factory: Bundle) -> None:
    try:
        net = Net(bundle.net(name))
        answers = net.self_test()
    except (ValueError, RuntimeError) as error:
        raise UpdateError(f"its net {name} does not load: {error}") from error
    if net.shapes() != (wanted := Net(factory.net(name)).shapes()):
        raise UpdateError(f"its net {name} has the wrong shape: {net.shapes()}, for this program's {wanted}")
    stored = bundle.manifest.self_test.get(name, {})
    for head, answer in answers.items():
        found, expected = (np.frombuffer(one, np.int8).astype(int) for one in (answer, stored.get(head, b"")))
        if found.shape != expected.shape or np.abs(found - expected).max() > TOLERANCE:
            raise UpdateError(f"its net {name} fails the self-test: `{head}` is not what the manifest stores")


def _check_table(name: str, bundle: Bundle, factory: Bundle) -> None:
    """A dictionary may have any number of words."""
    table, like = bundle.table(name), factory.table(name)
    shapes = {
        (*one.shape[:-2], one.shape[-1:]) if name.endswith("words") else one.shape for one in (table, like)
    }
    if len(shapes) > 1 or (table.dtype, table.ndim) != (like.dtype, like.ndim) or not table.size:
        raise UpdateError(f"its table {name} has the wrong shape: {table.dtype} {table.shape}")


def _load(bundle: Bundle, sensor: Sensor, fps: float) -> float:
    """The seconds of CPU that a second of following a face takes, with its one search."""
    heat = draw_face(Looks(), Place(80 + 48j, 24), 0.0, np.random.default_rng(0))
    frame = Frame(heat if sensor == "thermal" else stretch(heat), 0.0, sensor)
    pipelines = [build_pipeline(frame, bundle, Config()) for _ in range(TIMINGS)]
    search_s = _least_cpu(lambda: pipelines.pop().observe(frame))
    return search_s + fps * sum(_least_cpu(Net(bundle.net(name)).self_test) for name in NETS_A_FRAME[sensor])


def _least_cpu(work: Callable[[], object]) -> float:
    least = math.inf
    for _ in range(TIMINGS):
        started = time.process_time()
        work()
        least = min(least, time.process_time() - started)
    return least


if __name__ == "__main__":
    try:
        _examine(Bundle(Path(sys.argv[1])), msgspec.json.decode(sys.argv[2]))
    except Exception as error:
        print(error if isinstance(error, LidwatchError) else f"it fails in the vision code: {error!r}")
        sys.exit(1)
