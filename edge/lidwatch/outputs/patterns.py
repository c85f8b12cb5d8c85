"""What each sound is. Rhythm alone tells them apart, since an active buzzer has one pitch."""

from typing import NamedTuple


class Pattern(NamedTuple):
    description: str
    beeps: tuple[tuple[float, float], ...]  # seconds on, then seconds off; repeated while the sound lasts
    pitch: float  # of a passive buzzer, against its `tone_hz`


REST = 3.0  # outlasts a notice, which is therefore heard once

PATTERNS = {
    "unresponsive": Pattern("one almost unbroken tone", ((0.95, 0.05),), 1.1),
    "sleep": Pattern("a fast rattle", ((0.09, 0.04),), 1.05),
    "microsleep": Pattern("steady beeps, three a second", ((0.2, 0.13),), 1.0),
    "fault": Pattern(
        "one long beep and three short", ((0.8, 0.2), (0.1, 0.15), (0.1, 0.15), (0.1, REST)), 0.6
    ),
    "distracted": Pattern("three quick beeps", ((0.15, 0.1), (0.15, 0.1), (0.15, REST)), 0.9),
    "drowsy": Pattern("two long beeps", ((0.75, 0.35), (0.75, REST)), 0.8),
    "blind": Pattern("two pairs of short beeps", ((0.08, 0.1), (0.08, 0.7), (0.08, 0.1), (0.08, REST)), 0.7),
    "started": Pattern("one chirp", ((0.06, REST),), 1.0),
    "found": Pattern("two chirps", ((0.04, 0.08), (0.04, REST)), 1.0),
    "resting": Pattern("a beep, then a chirp", ((0.35, 0.12), (0.05, REST)), 0.8),
    "resumed": Pattern("a chirp, then a beep", ((0.05, 0.12), (0.45, REST)), 1.0),
}
