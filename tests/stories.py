"""Drivers' stories: what a pipeline would observe, told to the policy at a given frame rate."""

import random
from dataclasses import dataclass

from helpers import runs
from lidwatch.config import Config
from lidwatch.driver.duty import Controls
from lidwatch.driver.policy import Policy
from lidwatch.driver.status import SLEEP_ALERTS
from lidwatch.vision.geometry import Place
from lidwatch.vision.observation import Observation
from lidwatch.vision.parts import Face

CHIRPS = ("started", "found")


def seen(openness=1.0, yaw=0, pitch=0, shift=0j, mouth=0.0, covered=False):
    """`openness` None is a face whose eyes are hidden. `shift` is in eye distances."""
    place = Place(300 + 200j + 60 * shift, 60)
    face = Face(1.0, place, (place.to_picture(-0.5), place.to_picture(0.5)), yaw, pitch, mouth, covered)
    if openness is None:
        return Observation(unseen="eyes_hidden", face=face)
    return Observation(face.eyes, openness, face=face)


OPEN, SHUT, HIDDEN = seen(), seen(0.02), seen(None)
NOBODY = Observation(unseen="no_face")


def blinking(t, wide=1.0, every=4.0, lasts=0.2):
    return SHUT if t % every > every - lasts else seen(wide)


@dataclass
class Drive:
    moments: list

    def alerts(self):
        return [alert for alert in runs(status.alert for _, status in self.moments) if alert != "none"]

    def sounds(self):
        return [
            sound
            for sound in runs(status.sound for _, status in self.moments)
            if sound not in ("none", *CHIRPS)
        ]

    def first(self, alert, after=0):
        return next((t for t, status in self.moments if status.alert == alert and t >= after), None)

    def heard(self, sound):
        pairs = zip(self.moments, self.moments[1:], strict=False)
        return [t for (_, before), (t, status) in pairs if status.sound == sound != before.sound]

    def at(self, when):
        return next(status for t, status in self.moments if t >= when)

    def slept(self):
        return any(alert in SLEEP_ALERTS for alert in self.alerts())


def drive(story, seconds, pace=(15, 0), controls=lambda t: Controls(), config=None):
    """`story` gives an observation for each time, a word for the sensor's trouble, or None for no frame."""
    fps, dropped_share = pace
    policy, dice, moments = Policy(config or Config()), random.Random(1), []
    for index in range(round(seconds * fps)):
        t = index / fps
        if dice.random() < dropped_share or (told := story(t)) is None:
            continue
        observation, trouble = (Observation(), told) if isinstance(told, str) else (told, None)
        moments.append((t, policy.update(t, observation, trouble, controls(t))))
    return Drive(moments)
