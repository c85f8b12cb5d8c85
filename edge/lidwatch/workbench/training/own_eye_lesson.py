"""Fine-tunes an eye net on an owner's guided recordings."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from lidwatch.arrays import Array
from lidwatch.sources.frame import Sensor
from lidwatch.vision.defaults import EYE_VIEWS
from lidwatch.vision.geometry import Place, cut
from lidwatch.workbench.own_frames import OwnFrame
from lidwatch.workbench.training.augment import Augmenter
from lidwatch.workbench.training.network import Heads, as_input, distance_loss, logit_loss
from lidwatch.workbench.training.reload import reload_net
from lidwatch.workbench.training.thermal_data import rewarm, unit_heat


class OwnEyeLesson:
    steps = 400
    batch_size = 64

    def __init__(self, model: bytes, sensor: Sensor, frames: Sequence[OwnFrame], random: Augmenter) -> None:
        torch.set_num_threads(1)  # a net this small only loses by more
        self.net = reload_net(model)
        self._before = copy.deepcopy(self.net)
        self._sensor, self._random = sensor, random
        self._by_state = [
            [
                (unit_heat(frame.picture) if sensor == "thermal" else frame.picture, frame)
                for frame in frames
                if frame.state == state
            ]
            for state in ("open", "closed")
        ]
        self._shown: list[Array] = []

    def sample(self) -> tuple[Array, Array]:
        random = self._random
        closed = random.chance(0.5)
        picture, frame = random.choice(self._by_state[closed])
        # Some views miss the eye, so that the net goes on knowing what is not one.
        astray = random.chance(0.15)
        place = random.jitter(Place(random.choice(frame.eyes), frame.axis), 0.6 if astray else 0.04, 0.1, 0.1)
        window, normalise = EYE_VIEWS[self._sensor]
        view = cut(picture, place, window, mirror=random.chance(0.5))
        view = normalise(
            rewarm(random, view, strength=0.35) if self._sensor == "thermal" else random.relight(view)
        )
        self._shown.append(view)
        return view, np.array([np.nan if astray else closed])

    def loss(self, heads: Heads, targets: Tensor) -> Tensor:
        """The recordings label closure alone, so the other heads are held to what the net said before."""
        with torch.no_grad():
            before = self._before(as_input(self._shown))
        self._shown.clear()
        kept = [distance_loss(heads[name], before[name]) for name in heads if name != "closed"]
        return logit_loss(heads["closed"], targets) + 0.3 * torch.stack(kept).sum()
