"""Long drives made of a short clip's real frames. The data has no continuous minute of driving."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.emulators.head_turn import turn_head
from lidwatch.sources.frame import LEPTON_FPS, Frame
from lidwatch.vision.geometry import Place
from lidwatch.workbench.corpus import Clip

AWAKE_S, DROWSY_S = 30, 60
DROP_AT_S = 6.0
FPS = {"thermal": LEPTON_FPS, "camera": 30.0}


def frames_in_state(clip: Clip, state: str) -> list[Frame]:
    labels = clip.labels()
    return [
        frame for index, frame in enumerate(clip.frames()) if index in labels and labels[index].state == state
    ]


def _to_and_fro(frames: Sequence[Frame]) -> Iterator[Frame]:
    return itertools.cycle([*frames, *frames[-2:0:-1]])


def splice(clip: Clip, shut: Callable[[float], bool], seconds: float) -> Iterator[Frame]:
    """The clip's open or closed frames, as `shut` says for each time."""
    pools = {state == "closed": _to_and_fro(frames_in_state(clip, state)) for state in ("open", "closed")}
    for t in np.arange(0, seconds, 1 / FPS[clip.sensor]).tolist():
        frame = next(pools[shut(t)])
        yield Frame(frame.pixels, t, frame.sensor)


def drowsy_splice(clip: Clip) -> Iterator[Frame]:
    """Awake at first, then shut for 0.8 s in every 4: a PERCLOS of 0.20."""
    return splice(clip, lambda t: t >= AWAKE_S and (t - AWAKE_S) % 4 < 0.8, AWAKE_S + DROWSY_S)


def looped(clip: Clip, seconds: float) -> Iterator[Frame]:
    frames = list(clip.frames())
    times = np.arange(0, seconds, (frames[-1].t - frames[0].t) / (len(frames) - 1)).tolist()
    return (
        Frame(frame.pixels, t, frame.sensor) for t, frame in zip(times, _to_and_fro(frames), strict=False)
    )


def held(frame: Frame, seconds: float, random: np.random.Generator) -> Iterator[Frame]:
    """One frame, with noise of a level or so and up to 2 pixels of drift."""
    height, width = frame.pixels.shape[:2]
    spread = 1 if frame.pixels.dtype == np.uint8 else 4
    noise: Array = random.normal(0, spread, (5, *frame.pixels.shape)).astype(np.float32)
    for index, t in enumerate(np.arange(0, seconds, 1 / FPS[frame.sensor]).tolist()):
        drift = np.array([[1, 0, 2 * np.sin(t)], [0, 1, 1.5 * np.sin(0.7 * t)]])
        moved = cv2.warpAffine(frame.pixels, drift, (width, height), borderMode=cv2.BORDER_REPLICATE)
        noisy = np.clip(np.round(moved + noise[index % len(noise)]), 0, np.iinfo(frame.pixels.dtype).max)
        yield Frame(noisy.astype(moved.dtype), t, frame.sensor)


def arrival(empty: Sequence[Frame], count: int, frames: Iterator[Frame]) -> Iterator[Frame]:
    """`count` frames of an empty scene, then the others."""
    scene = itertools.islice(_to_and_fro(empty), count)
    for index, frame in enumerate(itertools.chain(scene, frames)):
        yield Frame(frame.pixels, index / FPS[frame.sensor], frame.sensor)


def head_drop(clip: Clip, size: tuple[int, int]) -> Iterator[Frame]:
    """A thermal clip whose head is warped 45 degrees down, over half a second from DROP_AT_S."""
    labels = clip.labels()
    label = labels[min(labels)]
    for index, frame in enumerate(itertools.islice(clip.frames(), 100)):
        label = labels.get(index, label)
        face = Place(sum(label.eyes) / 2, label.eyes[1] - label.eyes[0])
        dropped = turn_head(frame.pixels, face, 0, -45 * min(max(2 * (frame.t - DROP_AT_S), 0), 1))
        yield Frame(cv2.resize(dropped, size, interpolation=cv2.INTER_AREA), frame.t, frame.sensor)
