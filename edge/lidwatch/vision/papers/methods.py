"""Makes the method that the settings name."""

from lidwatch.bundle import Bundle
from lidwatch.config import VisionSettings
from lidwatch.sources.frame import Sensor
from lidwatch.vision.papers.blink import BlinkFinder
from lidwatch.vision.papers.camera_words import CameraWordFinder
from lidwatch.vision.papers.dtw import DtwFinder, PublishedDtwFinder
from lidwatch.vision.papers.fused import FusedTracker
from lidwatch.vision.papers.haar import HaarFinder
from lidwatch.vision.papers.level_set import LevelSetTracker
from lidwatch.vision.papers.pair import EyeFinder, EyeTracker
from lidwatch.vision.papers.projection import ProjectionTracker
from lidwatch.vision.papers.pupil_curves import PublishedLevelSetTracker
from lidwatch.vision.papers.skin import Skin
from lidwatch.vision.papers.template import ThesisTemplateTracker
from lidwatch.vision.papers.thermal_words import PublishedWordFinder
from lidwatch.vision.thermal.words import FAR, NO_WORDS, Dictionary


def _skin(settings: VisionSettings, bundle: Bundle) -> Skin:
    return Skin(
        settings.skin or "adaptive", settings.lighting or "dichromatic", bundle, settings.as_published
    )


def eye_finder(settings: VisionSettings, sensor: Sensor, bundle: Bundle, quarter_turns: int = 0) -> EyeFinder:
    table, as_published = bundle.table, settings.as_published
    if settings.finder == "haar":
        return HaarFinder(quarter_turns, as_published)
    if settings.finder == "blink":
        return BlinkFinder(_skin(settings, bundle), quarter_turns, as_published)
    if settings.finder == "dtw" and as_published:
        return PublishedDtwFinder(table("dtw_template"), quarter_turns)
    if settings.finder == "dtw":
        return DtwFinder(table("dtw_template"), table("dtw_screen"), quarter_turns)
    if sensor == "thermal":
        plain = Dictionary(table("eye_words"), NO_WORDS, bundle.manifest.word_threshold)
        return PublishedWordFinder(table("vhdr"), plain, quarter_turns)
    if as_published:
        plain = Dictionary(table("camera_plain_words"), NO_WORDS, int(table("camera_plain_threshold")))
        return CameraWordFinder(table("vhdr"), plain, None, quarter_turns)
    eye_words, other_words = table("camera_eye_words")
    return CameraWordFinder(
        table("vhdr"), Dictionary(eye_words, other_words, FAR), table("camera_face_words"), quarter_turns
    )


def eye_tracker(settings: VisionSettings, bundle: Bundle) -> EyeTracker:
    if settings.tracker == "projection":
        return ProjectionTracker(settings.as_published)
    skin, feature = _skin(settings, bundle), settings.feature or "intensity"
    if settings.tracker == "level-set":
        return PublishedLevelSetTracker(skin) if settings.as_published else LevelSetTracker(skin)
    template = ThesisTemplateTracker(feature, None if feature == "intensity" else skin, settings.as_published)
    return FusedTracker(template, LevelSetTracker(skin)) if settings.tracker == "fused" else template
