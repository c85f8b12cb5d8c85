"""A frame as people should see it, with the eyes marked."""

import cv2
import numpy as np

from lidwatch.arrays import Array
from lidwatch.monitor import Report
from lidwatch.vision.geometry import middle_of
from lidwatch.vision.thermal.vhdr import stretch

EYE_COLOURS = {"open": (80, 255, 80), "closed": (255, 120, 0), "unknown": (200, 200, 200)}  # BGR
SKIN_DETAIL = (255 * np.linspace(0, 1, 256) ** 3).astype(
    np.uint8
)  # spends most colours on the warmest levels


def marked_picture(report: Report, width: int, height: int, quarter_turns: int) -> Array:
    """Upright BGR of exactly this size, with black bars where the shapes differ."""
    canvas = np.zeros((height, width, 3), np.uint8)
    if report.frame is None:
        return canvas
    pixels = report.frame.pixels
    if report.frame.sensor == "thermal":
        shown = cv2.applyColorMap(SKIN_DETAIL[stretch(pixels.astype(np.float32))], cv2.COLORMAP_INFERNO)
    else:
        shown = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
    shown = np.rot90(shown, -quarter_turns)
    scale = min(width / shown.shape[1], height / shown.shape[0])
    columns, rows = (max(round(side * scale), 1) for side in shown.shape[1::-1])
    top, left = (height - rows) // 2, (width - columns) // 2
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    canvas[top : top + rows, left : left + columns] = cv2.resize(
        shown, (columns, rows), interpolation=interpolation
    )

    if face := report.observation.face:
        for eye in report.observation.eyes:
            if eye is not None:
                spot = middle_of(canvas) + (eye - middle_of(pixels)) * scale * 1j**quarter_turns
                radius = max(round(0.32 * face.place.size * scale), 2)
                colour = EYE_COLOURS[report.status.state]
                cv2.circle(canvas, (round(spot.real), round(spot.imag)), radius, colour, 1 + radius // 12)
    return canvas
