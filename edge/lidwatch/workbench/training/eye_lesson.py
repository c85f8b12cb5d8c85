"""Teaches the camera's eye net: visible or not, closed or not, how wide, and where the pupil is."""

from collections import deque

import cv2
import numpy as np
from torch import Tensor

from lidwatch.arrays import Array
from lidwatch.vision.eyes import CAMERA_EYE_WINDOW as WINDOW
from lidwatch.vision.eyes import camera_eye_view
from lidwatch.vision.geometry import Place, Window, cut
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.training import eye_data, obstacles
from lidwatch.workbench.training.augment import Augmenter
from lidwatch.workbench.training.camera_data import CameraData
from lidwatch.workbench.training.eye_data import Eye
from lidwatch.workbench.training.lids import lower_lid, thin_lashes
from lidwatch.workbench.training.network import ConvNet, Heads, Layer, distance_loss, logit_loss

MIRRORED = np.array([1, 1, 1, -1, 1])
MIRROR_LAG = 5000  # samples


class EyeLesson:
    steps = 40000
    batch_size = 128

    def __init__(self, corpus: Corpus, random: Augmenter) -> None:
        self.net = ConvNet(
            [Layer(16, 2), Layer(24), Layer(40, 2), Layer(40), Layer(56, 2), Layer(96, kernel=(3, 4))],
            {"visible": 1, "closed": 1, "aperture": 1, "pupil": 2},
        )
        self._random = random
        self._to_mirror: deque[tuple[Array, Array]] = deque()
        self._data = data = CameraData(corpus)
        stills = [
            eye for still in data.fairface + data.lfw for n in (1, 2) if (eye := eye_data.still_eye(still, n))
        ]
        zju, cabins = eye_data.video_eyes(data.zju), eye_data.cabin_eyes(corpus)
        self._wide = [eye for eye in stills if eye.aperture > 0.7]
        pools = (
            (25, [eye for eye in stills if eye.visible]),
            (2, [eye for eye in stills if eye.closed == 0 and eye.aperture < 0.6]),
            (5, [eye for eye in stills if eye.closed == 1]),
            (4, [eye for eye in stills if not eye.visible]),
            (8, [eye for eye in zju if eye.closed == 0]),
            (11, [eye for eye in zju if eye.closed == 1]),
            (3, [eye for eye in cabins if eye.closed == 0]),
            (2.5, [eye for eye in cabins if eye.closed == 1]),
            (0.5, [eye for eye in cabins if not eye.visible]),
            (14, eye_data.infrared_eyes(corpus, glasses=False)),
            (14, eye_data.infrared_eyes(corpus, glasses=True)),
            (6, eye_data.colour_eyes(corpus)),
        )
        self._weights, self._pools = zip(*pools, strict=True)

    def sample(self) -> tuple[Array, Array]:
        """Making a sample costs as much as learning from it, so each comes again later, mirrored."""
        if len(self._to_mirror) > MIRROR_LAG:
            view, target = self._to_mirror.popleft()
            return cv2.flip(view, 1), target * MIRRORED
        self._to_mirror.append(self._new_sample())
        return self._to_mirror[-1]

    def _new_sample(self) -> tuple[Array, Array]:
        random = self._random
        kind = random.choices(("real", "lowered", "elsewhere"), (83, 12, 5))[0]
        if kind == "real":
            eye = random.choice(random.choices(self._pools, self._weights)[0])
        else:
            eye = random.choice(self._wide) if kind == "lowered" else self._no_eye()
        place = random.jitter(eye.place, 0.06 if random.chance(0.25) else 0.03, 0.1, 0.1)
        # A wider view, squeezed to the net's, shows the eye as if from the side.
        width = random.randrange(30, 46) if random.chance(0.3) else WINDOW.width
        window = Window(width, WINDOW.height, width / WINDOW.pixels_per_axis)
        view = cut(eye.picture, place, window)
        if kind == "lowered":
            view, eye = self._lower(view, eye, place, window)
        view = cv2.resize(view, (WINDOW.width, WINDOW.height))
        pupil = place.to_local(eye.pupil)
        target = np.array(
            [eye.visible, eye.closed, eye.aperture, pupil.real * WINDOW.width / width, pupil.imag]
        )
        # All starts from a well-exposed eye, so that few are burnt out, or drowned by noise or a rim.
        view = cv2.normalize(view, view, random.uniform(0, 50), random.uniform(150, 230), cv2.NORM_MINMAX)
        if eye.closed == 1 and random.chance(0.3):
            view = thin_lashes(view, random.uniform(0.3, 0.85))
        view = self._dress(view)
        if random.chance(0.11):
            view, target = self._hide(view), np.array([0, *[eye_data.UNKNOWN] * 4])
        if random.chance(0.5):
            view, target = cv2.flip(view, 1), target * MIRRORED
        if random.chance(0.07):
            return camera_eye_view(obstacles.lamp_glint(random, random.relight(view, blur=1.1))), target
        return camera_eye_view(random.compress(random.relight(view, blur=1.1))), target

    def _lower(self, view: Array, eye: Eye, place: Place, window: Window) -> tuple[Array, Eye]:
        """Shut, or cast down as for a look at the dials."""
        share = 1.0 if self._random.chance(0.5) else self._random.uniform(0.2, 0.7)
        outer, inner, top, bottom = (
            window.middle + place.to_local(point) * window.pixels_per_axis for point in eye.outline
        )
        lowered = eye._replace(closed=float(share == 1), aperture=eye.aperture * (1 - share))
        return lower_lid(view, (outer, inner), top, bottom, share), lowered

    def _no_eye(self) -> Eye:
        random, data = self._random, self._data
        if random.chance(0.25):
            picture = random.choice(data.seats + data.rooms)
            return Eye(picture, random.anywhere(picture, random.log_uniform(30, 90)), visible=0)
        face = random.choice(random.choices((data.fairface, data.lfw, data.cabins), (3, 2, 1))[0])
        # Brows, foreheads and hair, or cheeks and noses.
        spot = complex(
            random.uniform(-0.9, 0.9), random.choice((random.uniform(-1.3, -0.68), random.uniform(0.1, 0.4)))
        )
        return Eye(face.picture, Place(face.place.to_picture(spot), face.place.axis), visible=0)

    def _dress(self, view: Array) -> Array:
        """What lies around an eye, or thinly over it, and leaves it to be judged."""
        random = self._random
        if random.chance(0.27):
            view = obstacles.spectacles(random, view)
        if random.chance(0.1):  # a reflection
            radii = complex(random.uniform(1, 5), random.uniform(1, 3))
            view = random.cover(view, WINDOW.middle + random.scatter(8), radii, 240, random.uniform(0.2, 0.9))
        if random.chance(0.07):
            view = obstacles.strands(random, view)
        elif random.chance(0.05):
            view = obstacles.fringe(random, view, reach=random.uniform(-10, -5))
        if random.chance(0.1):  # what is behind the head, beside the far eye
            beside = WINDOW.middle + random.choice((-1, 1)) * random.uniform(18, 25)
            level = view.mean() * random.choice((random.uniform(0, 0.4), random.uniform(1.2, 2)))
            view = random.cover(view, beside, 10 + 30j, min(level, 230))
        return view

    def _hide(self, view: Array) -> Array:
        random = self._random
        if random.chance(0.3):
            return obstacles.fringe(random, view, reach=random.uniform(2, 8))
        if random.chance(0.35):
            room = random.choice(self._data.rooms)
            scene = cut(room, random.anywhere(room, random.log_uniform(40, 200)), WINDOW)
            return obstacles.dark_lens(random, view, scene)
        centre = WINDOW.middle + random.scatter(1.5)
        if random.chance(0.15):
            return obstacles.hand(random, view, Place(centre, WINDOW.pixels_per_axis), float(view.mean()))
        skin = random.uniform(0.6, 1.6) * view.mean()
        level = random.choice((random.uniform(0, 40), skin, skin, 245))
        return random.cover(view, centre, complex(random.log_uniform(12, 45), random.uniform(8, 18)), level)

    def loss(self, heads: Heads, targets: Tensor) -> Tensor:
        return (
            0.7 * logit_loss(heads["visible"], targets[:, :1])
            + 1.3 * logit_loss(heads["closed"], targets[:, 1:2])
            + 0.6 * distance_loss(heads["aperture"], targets[:, 2:3])
            + 4 * distance_loss(heads["pupil"], targets[:, 3:])
        )
