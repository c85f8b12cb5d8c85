"""A picture of the frames that a bundle gets most wrong. A score alone hides what went wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.monitor import Report
from lidwatch.outputs.picture import marked_picture
from lidwatch.workbench.corpus import Label
from lidwatch.workbench.measures import Replay

TILE_WIDTH, TILE_HEIGHT, COLUMNS, TILES = 320, 240, 6, 36
TILES_PER_CLIP = 2


def _wrongness(one: Replay, report: Report, label: Label | None) -> tuple[float, str]:
    status = report.status
    if one.clip.expect in ("no_face", "no_eyes"):
        return float(status.state != "unknown"), one.clip.expect
    if label is None:
        return 0, ""
    if status.closure is None:
        return 0.5, "eyes show"
    if label.state in ("open", "closed") and label.state != status.state:
        return 1 + abs(status.closure - 0.8), label.state
    pairs = zip(report.observation.eyes, label.eyes, strict=True)
    error = max(abs(eye - true) for eye, true in pairs if eye is not None) / max(
        abs(label.eyes[1] - label.eyes[0]), 1
    )
    return min(error, 1), f"e {error:.2f}"


def _worst(one: Replay) -> Iterator[tuple[float, str, Replay, Report]]:
    labels = one.clip.labels()
    ranked = sorted(
        ((*_wrongness(one, r, labels.get(r.index)), r) for r in one.reports), key=lambda item: -item[0]
    )
    return (
        (wrongness, truth, one, report) for wrongness, truth, report in ranked[:TILES_PER_CLIP] if wrongness
    )


def contact_sheet(replays: Sequence[Replay]) -> Array:
    sheet = np.zeros((TILES // COLUMNS * TILE_HEIGHT, COLUMNS * TILE_WIDTH, 3), np.uint8)
    worst = sorted((item for one in replays for item in _worst(one)), key=lambda item: -item[0])[:TILES]
    for number, (_, truth, one, report) in enumerate(worst):
        frame = next(frame for index, frame in enumerate(one.clip.frames()) if index == report.index)
        tile = marked_picture(replace(report, frame=frame), TILE_WIDTH, TILE_HEIGHT, 0)
        tile[:34] //= 4
        for line, text in enumerate(
            (f"{one.clip.name} #{report.index}", f"said {report.status.state}; label: {truth}")
        ):
            cv2.putText(
                tile,
                text,
                (3, 13 + 15 * line),
                cv2.FONT_HERSHEY_SIMPLEX,
                0.42,
                (255, 255, 255),
                1,
                cv2.LINE_AA,
            )
        top, left = number // COLUMNS * TILE_HEIGHT, number % COLUMNS * TILE_WIDTH
        sheet[top : top + TILE_HEIGHT, left : left + TILE_WIDTH] = tile
    return sheet
