"""Advises on the sensor's aim, then tests whether this driver's shut eyes can be told from open ones."""

from collections import deque
from typing import Literal

import numpy as np

from lidwatch.monitor import Report
from lidwatch.sources.frame import Frame
from lidwatch.vision.eyes import CAMERA_EYE_WINDOW
from lidwatch.vision.geometry import Place, cut, upright_offset
from lidwatch.vision.parts import Face

GOOD = "The aim is good. Look at the road."
SHUT_EYES = "Now shut your eyes until the beep."
ENOUGH_PIXELS = {"thermal": 17, "camera": 30}  # between the eyes
EDGE = 0.28  # of the picture, from its middle
GLARE_LEVEL, GLARE_SHARE = 245, 0.06
DIM_LEVEL = 35
STEEP_DEGREES = 35
SETTLE_S, REACT_S, SHUT_S = 3.0, 2.0, 3.0
CONVINCING = 0.8


def advise(report: Report, quarter_turns: int) -> str:
    observation, face, frame = report.observation, report.observation.face, report.frame
    if frame is None:
        return "No picture."
    if observation.unseen == "too_dark":
        return "Too dark: a camera needs an infrared lamp at night."
    if face is None:
        return "No face: point the sensor at the driver, move it closer, or set the rotation."
    if frame.sensor == "camera" and (lighting := _lighting(frame, face)):
        return lighting
    if face.place.size < ENOUGH_PIXELS[frame.sensor] or observation.unseen == "too_far":
        return "Too far: move the sensor closer."
    offset = upright_offset(face.place.centre, frame.pixels, quarter_turns)
    if abs(offset.imag) > EDGE:
        return "Aimed too low: tilt it up." if offset.imag < 0 else "Aimed too high: tilt it down."
    if abs(offset.real) > EDGE:
        side = "left" if offset.real < 0 else "right"
        return f"The face is at the picture's {side} edge: turn the sensor that way."
    if face.pitch > STEEP_DEGREES:
        return "Mounted too low: it looks up the driver's nose."
    if None in observation.eyes:
        why = (
            "a thermal sensor cannot see through glasses"
            if frame.sensor == "thermal"
            else "sunglasses, hair or a steep angle"
        )
        return f"Eyes hidden: {why}."
    return GOOD


def _lighting(frame: Frame, face: Face) -> str | None:
    eyes = np.stack([cut(frame.pixels, Place(eye, face.place.axis), CAMERA_EYE_WINDOW) for eye in face.eyes])
    if (eyes > GLARE_LEVEL).mean(axis=(1, 2)).max() > GLARE_SHARE:
        return "Glare on the eyes: move the lamp or the camera, or tilt the glasses."
    return "Too dark: add an infrared lamp, or move it closer." if eyes.mean() < DIM_LEVEL else None


class AimCoach:
    """Give it each report, and show its `message`, until it has a `verdict`."""

    def __init__(self, quarter_turns: int) -> None:
        self._quarter_turns = quarter_turns
        self._recent: deque[tuple[float, str, str]] = deque()
        self._asked_at: float | None = None
        self._shut: list[bool] = []
        self.message = ""
        self.verdict: Literal["could_tell", "could_not_tell"] | None = None

    def __call__(self, report: Report) -> None:
        if self._asked_at is None:
            self._aim(report)
        elif report.t - self._asked_at < REACT_S + SHUT_S:
            if report.t - self._asked_at >= REACT_S:
                self._shut.append(report.status.state == "closed")
        else:
            share = sum(self._shut) / max(len(self._shut), 1)
            self.verdict = "could_tell" if share >= CONVINCING else "could_not_tell"
            self.message = f"Your eyes read as shut for {share:.0%} of that time. " + (
                "The monitor can tell."
                if self.verdict == "could_tell"
                else "The monitor could not tell: do not rely on it. Move it closer or more to the front."
            )

    def _aim(self, report: Report) -> None:
        recent = self._recent
        recent.append((report.t, advise(report, self._quarter_turns), report.status.state))
        while len(recent) > 1 and recent[1][0] <= report.t - SETTLE_S:
            recent.popleft()
        lately = [advice for t, advice, _ in recent if t > report.t - 1]
        self.message = max(lately, key=lately.count)
        if self.message == GOOD and report.t - recent[0][0] >= SETTLE_S:
            # Eyes that always read as shut would pass the test that follows.
            ready = sum(advice == GOOD and state == "open" for _, advice, state in recent) / len(recent)
            if ready >= CONVINCING:
                self._asked_at, self.message = report.t, SHUT_EYES
            elif sum(state == "closed" for *_, state in recent) > len(recent) / 2:
                self.message = "Your eyes read as shut. If they are open, move the sensor lower or closer."
