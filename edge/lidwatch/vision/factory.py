"""Puts a pipeline together: the defaults, but for the methods that the settings choose."""

import math
from dataclasses import replace

from lidwatch.bundle import Bundle
from lidwatch.config import Config
from lidwatch.sources.frame import Frame, is_low_resolution
from lidwatch.vision.choices import chosen, for_frame
from lidwatch.vision.defaults import Defaults
from lidwatch.vision.pipeline import Pipeline
from lidwatch.vision.seat import Seat


def build_pipeline(frame: Frame, bundle: Bundle, config: Config) -> Pipeline:
    """For frames of this one's sensor and size."""
    settings = for_frame(config.vision, frame)
    defaults = Defaults(frame.sensor, bundle, config.source.quarter_turns)
    if chosen(settings):
        from lidwatch.vision.papers.assembly import paper_parts  # a default run never loads the papers' code

        parts = paper_parts(settings, defaults)
    else:
        parts = defaults.parts()
    if is_low_resolution(frame):
        parts = replace(parts, fewest_pixels=math.inf)
    return Pipeline(parts, Seat(settings, defaults.quarter_turns))
