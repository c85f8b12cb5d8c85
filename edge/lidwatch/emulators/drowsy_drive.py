"""The demo's story: a drawn driver blinks, grows drowsy and falls asleep."""

import cmath
import math
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from lidwatch.arrays import Array
from lidwatch.config import LeptonSettings
from lidwatch.emulators.clock import SimulatedClock
from lidwatch.emulators.drawn_face import Looks, draw_face
from lidwatch.emulators.lepton import EmulatedLepton
from lidwatch.emulators.lepton_state import LeptonState
from lidwatch.sources.frame import Frame, Gap
from lidwatch.sources.lepton.driver import Lepton
from lidwatch.sources.lepton.spi import SpiBus
from lidwatch.sources.supervisor import supervise
from lidwatch.vision.geometry import Place

TIRED_AT, ASLEEP_AT, WOKEN_AT, ENDS_AT = 32.0, 77.0, 85.0, 90.0


def chapter(t: float) -> str:
    if t < TIRED_AT:
        return "Awake, and blinking as usual."
    if t < ASLEEP_AT:
        return "Tiring: the blinks grow long."
    return "Asleep." if t < WOKEN_AT else "Woken by the buzzer."


def eyes_shut(t: float) -> bool:
    if t < TIRED_AT:
        return t % 4 > 3.8
    if t < ASLEEP_AT:
        return (t - TIRED_AT) % 3 < 0.75
    return t < WOKEN_AT


def drowsy_drive() -> Iterator[Frame | Gap]:
    """The story, through an emulated Lepton 3.5 and the real driver, on a simulated clock."""
    random = np.random.default_rng(0)

    def scene(t: float) -> Array:
        sway = complex(5 * math.sin(t / 2.3), 2 * math.sin(t / 1.1))
        head = Place(80 + 48j + sway, cmath.rect(24, 0.06 * math.sin(t / 3.1)))
        return draw_face(Looks(), head, eyes_shut(t), random)

    emulator = EmulatedLepton(LeptonState(SimulatedClock()), scene)
    lepton = Lepton(emulator, LeptonSettings(), bus_kind=SpiBus)
    return takewhile(lambda frame: frame.t < ENDS_AT, supervise(lepton.open, emulator))
