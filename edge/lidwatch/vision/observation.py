"""What a pipeline reports about one frame."""

from dataclasses import dataclass
from typing import Literal

from lidwatch.vision.parts import EyePair, Face

Unseen = Literal["no_face", "eyes_hidden", "too_dark", "too_far"]

SHUT_OPENNESS = 0.2  # P80: an eye is closed when a fifth of its opening is left


@dataclass(frozen=True, slots=True)
class Observation:
    eyes: EyePair = (None, None)  # those that show, in the frame's pixels, the picture's left first
    openness: float | None = None  # 0 is shut and 1 a typical open eye; None where it cannot be judged
    unseen: Unseen | None = None  # why it cannot
    face: Face | None = None
