"""The real Lepton driver against the emulator, on a simulated clock."""

from itertools import takewhile

import numpy as np

from lidwatch.config import LeptonSettings
from lidwatch.emulators.clock import SimulatedClock
from lidwatch.emulators.lepton import EmulatedLepton
from lidwatch.emulators.lepton_state import LeptonState
from lidwatch.sources.frame import LONGEST_STEP_S, Gap
from lidwatch.sources.lepton.driver import Lepton
from lidwatch.sources.lepton.spi import SpiBus
from lidwatch.sources.newest import overdue
from lidwatch.sources.supervisor import supervise

RAMP = (29_000 + np.arange(160) + 8 * np.arange(120)[:, None]).astype(np.uint16)


def numbered(t):
    """Every pixel carries its frame's number, so a torn frame shows."""
    return RAMP + np.uint16(round(t * 106) % 5000)


def is_whole(pixels):
    return pixels.shape == RAMP.shape and np.ptp(pixels.astype(int) - RAMP) == 0


class Rig:
    def __init__(self, scene=numbered, bufsiz=65536, reset_line=False, with_gaps=False, **state):
        self._with_gaps = with_gaps
        self.state = LeptonState(SimulatedClock(), **state)
        self.emulator = EmulatedLepton(self.state, scene, bufsiz)
        pulse = self.state.pull_reset_line if reset_line else None
        self.lepton = Lepton(self.emulator, LeptonSettings(), pulse, SpiBus)

    def frames(self, seconds, events=None):
        """`events` maps a time to something that happens then."""
        pending = sorted((events or {}).items())
        now = last_frame_at = 0.0
        failure = None
        for item in takewhile(lambda item: item.t < seconds, supervise(self.lepton.open, self.emulator)):
            # In `run` the loop has its own thread, and gets these gaps while the driver is busy.
            while self._with_gaps and item.t - now > LONGEST_STEP_S:
                now += LONGEST_STEP_S
                yield overdue(now, now - last_frame_at, failure)
            now = item.t
            if isinstance(item, Gap):
                failure = item
            else:
                failure, last_frame_at = None, now
            yield item
            while pending and item.t >= pending[0][0]:
                pending.pop(0)[1]()
