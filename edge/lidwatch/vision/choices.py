"""Which of the papers' methods are chosen, and why a choice can make no sense. It loads none of them."""

import logging
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from lidwatch.config import VisionSettings
from lidwatch.errors import InputError
from lidwatch.sources.frame import Frame, Sensor
from lidwatch.sources.images import IMAGE_SUFFIXES
from lidwatch.sources.pixels import CODEC_TINT

STEPS = ("finder", "tracker", "judge")
DETAILS = ("skin", "lighting", "feature")
THERMAL_SOURCES = ("lepton", "purethermal")
THERMAL_DEFAULTS = {"--finder words", "--tracker template", "--feature intensity"}
NOT_THERMAL = {
    "--finder blink": "it needs a skin model, and heat has no colour",
    "--finder dtw": "its template is of faces in light",
    "--finder haar": "its cascades know only faces in light",
    "--tracker level-set": "it follows skin and dark pupils, and heat shows neither",
    "--tracker fused": "its level set follows skin and dark pupils, and heat shows neither",
    "--judge pupil": "heat shows no pupil",
    "--skin": "heat has no colour",
    "--feature skin": "it needs a skin model, and heat has no colour",
    "--feature combined": "it needs a skin model, and heat has no colour",
}
BLANK = 40  # grey levels; a frame with less range is too dark to tell whether the camera sees colour

log = logging.getLogger(__name__)


def chosen(settings: VisionSettings) -> list[str]:
    """As options of the command line."""
    named = [
        f"--{key} {value}"
        for key in STEPS + DETAILS
        if (value := getattr(settings, key)) not in (None, "default")
    ]
    return named + ["--as-published"] * settings.as_published


def uses_nets(settings: VisionSettings) -> bool:
    return any(getattr(settings, step) == "default" for step in STEPS)


def announce(settings: VisionSettings, source: str) -> None:
    """Before a drive. A source that is known to be thermal has the choice refused now."""
    if options := chosen(for_sensor(settings, "thermal") if source in THERMAL_SOURCES else settings):
        loss = "" if uses_nets(settings) else "; with no net, it notices no head drop, look away or yawn"
        whose = " for a camera" if set(options) <= THERMAL_DEFAULTS else ""
        log.warning("%s: this is not the default pipeline%s%s", " ".join(options), whose, loss)


def for_sensor(settings: VisionSettings, sensor: Sensor) -> VisionSettings:
    """The words and the template are the thermal defaults, so naming them there changes nothing."""
    if sensor == "camera":
        return settings
    for option in chosen(settings):
        if reason := next((why for start, why in NOT_THERMAL.items() if option.startswith(start)), None):
            raise InputError(f"{option} cannot read thermal frames: {reason}")
    if settings.as_published:
        return settings
    tracker = "default" if settings.tracker == "template" else settings.tracker
    return replace(settings, finder="default", tracker=tracker, feature=None)


def for_frame(settings: VisionSettings, frame: Frame) -> VisionSettings:
    settings = for_sensor(settings, frame.sensor)
    needs_colour = (
        f"--skin {settings.skin}"
        if _has_fixed_skin(settings)
        else f"--feature {settings.feature}"
        if _tracks_skin(settings)
        else None
    )
    if needs_colour and _is_grey(frame):
        raise InputError(f"{needs_colour} needs colour, and these frames are grey")
    return settings


def check_together(settings: VisionSettings) -> None:
    """Refuses a detail that none of the chosen methods would read."""
    if settings.feature and settings.tracker not in ("template", "fused"):
        raise InputError(f"--feature {settings.feature} is for --tracker template or fused")
    if settings.skin and not (
        settings.finder == "blink" or settings.tracker in ("level-set", "fused") or _tracks_skin(settings)
    ):
        raise InputError(
            f"--skin {settings.skin} is for --finder blink, --tracker level-set or fused, "
            "or --feature skin or combined"
        )
    if settings.lighting and not _has_fixed_skin(settings):
        raise InputError(
            f"--lighting {settings.lighting} is for --skin explicit, histogram or gaussian; "
            "the adaptive model learns the light with the skin"
        )
    if settings.as_published and settings.tracker == "fused":
        raise InputError("--tracker fused has no published form: the thesis only proposes it")
    if settings.as_published and all(getattr(settings, step) == "default" for step in STEPS):
        raise InputError("--as-published is for a --finder, --tracker or --judge from the papers")


def check_file(settings: VisionSettings, path: Path, still: bool = False) -> None:
    if settings.finder == "blink" and (still or (path.suffix.lower() in IMAGE_SUFFIXES and path.is_file())):
        raise InputError(f"{path}: --finder blink finds the eyes by their motion, and a still has none")


def _has_fixed_skin(settings: VisionSettings) -> bool:
    return settings.skin not in (None, "adaptive")


def _tracks_skin(settings: VisionSettings) -> bool:
    return settings.feature in ("skin", "combined")


def _is_grey(frame: Frame) -> bool:
    sample = frame.pixels[::4, ::4]
    return sample.ndim == 2 or bool(np.ptp(sample, axis=2).max() <= CODEC_TINT and np.ptp(sample) > BLANK)
