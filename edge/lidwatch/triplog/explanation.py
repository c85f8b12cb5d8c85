"""Why an alert sounded, in words, by the settings that were in force."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lidwatch.triplog.reader import Logged
from lidwatch.triplog.records import TRACE_AFTER_S, TRACE_BEFORE_S, FrameNumbers
from lidwatch.triplog.wording import UNKNOWN, clock_time, describe, sparkline

COLUMN_S = 0.25

# By alert and cause, by the alert alone, or by the cause alone: the words, then the settings that they quote.
REASONS: dict[str, tuple[str, ...]] = {
    "eyes_closed": ("The eyes were at least 80% shut for {0:g} s.", "closure.{alert}_s"),
    "head_drop": ("The head hung forward for {0:g} s, and the eyes were not seen open.", "closure.{alert}_s"),
    "out_of_view": (
        "The eyes shut and then went out of sight, as a slumping driver's do, for {0:g} s in all.",
        "closure.{alert}_s",
    ),
    "drowsy perclos": (
        "The eyes were shut for over {0:.0%} of the last {1:g} s, without counting blinks under {2:g} s.",
        *("drowsy.perclos", "drowsy.window_s", "closure.blink_s"),
    ),
    "drowsy yawns": (
        "There were {0} yawns within {1:g} s, and PERCLOS was over {2:.0%} or could not be measured.",
        *("drowsy.yawns", "drowsy.yawn_window_s", "drowsy.perclos_after_yawns"),
    ),
    "long_glance": ("The head was turned from the road for {0:g} s.", "distracted.glance_s"),
    "many_glances": (
        "The head was turned from the road for {0:g} s in all, within {1:g} s.",
        *("distracted.total_s", "distracted.window_s"),
    ),
    "no_face": (
        "No driver's face was in view for {0:g} s. `lidwatch aim` checks the mount.",
        "blind.after_s",
    ),
    "eyes_hidden": (
        "The face was in view, but for {0:g} s not its eyes. Glasses can do that.",
        "blind.after_s",
    ),
    "too_dark": ("For {0:g} s it was too dark. A camera needs an infrared lamp at night.", "blind.after_s"),
    "too_far": ("For {0:g} s the face had too few pixels to tell shut eyes from open.", "blind.after_s"),
    "no_blinks": ("No blink was seen for {0:g} s, so a closure might not show either.", "blind.no_blinks_s"),
    "bad_config": ("The settings could not be used, so the monitor went on with earlier ones.",),
    "bad_bundle": ("A bundle of models could not be used, so the monitor went on with an earlier one.",),
    "fault": ("For {0:g} s no frames could be judged. `lidwatch doctor` checks the sensor.", "fault.after_s"),
}


def reason(alert: Logged, settings: Mapping[str, Mapping[str, float]]) -> tuple[str, dict[str, Any]]:
    """The words, and the settings behind them."""
    keys = (f"{alert.alert} {alert.cause}", alert.cause or "", alert.alert)
    words, *names = next((REASONS[key] for key in keys if key in REASONS), ("",))
    quoted = {}
    for name in (name.format(alert=alert.alert) for name in names):
        section, _, key = name.partition(".")
        if key not in settings.get(section, {}):
            return "The log no longer holds the settings of that time.", {}
        quoted[name] = settings[section][key]
    return words.format(*quoted.values()), quoted


def explanation(
    alert: Logged, settings: Mapping[str, Mapping[str, float]], frames: Sequence[FrameNumbers]
) -> Iterator[str]:
    words, quoted = reason(alert, settings)
    yield f"Event {alert.id}, on trip {alert.trip} at {clock_time(alert.when)}: {describe(alert)}"
    yield words
    yield from (f"  {name} = {value:g}" for name, value in quoted.items())
    if frames:
        perclos = min(frames, key=lambda frame: abs(frame.t_ms)).perclos_permille
        yield "PERCLOS was not known." if perclos is None else f"PERCLOS was {perclos / 1000:.1%}."
        yield ""
        yield f"How far shut the eyes were ({UNKNOWN} is unknown):"
        yield sparkline(_closure_by_column(frames), 100)
        before, after = round(TRACE_BEFORE_S / COLUMN_S), round(TRACE_AFTER_S / COLUMN_S)
        yield f"-{TRACE_BEFORE_S:g} s".ljust(before) + "^ alert" + f"+{TRACE_AFTER_S:g} s".rjust(after - 7)


def _closure_by_column(frames: Sequence[FrameNumbers]) -> list[float | None]:
    columns: list[list[int]] = [[] for _ in range(round((TRACE_BEFORE_S + TRACE_AFTER_S) / COLUMN_S))]
    for frame in frames:
        column = int((frame.t_ms / 1000 + TRACE_BEFORE_S) // COLUMN_S)
        if frame.closure_percent is not None and 0 <= column < len(columns):
            columns[column].append(frame.closure_percent)
    return [max(column, default=None) for column in columns]
