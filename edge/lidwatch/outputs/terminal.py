"""The live view in a terminal: picture, eyes, PERCLOS gauge and alert."""

import math
import time
from collections.abc import Callable
from typing import Self

from rich.color import Color
from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from lidwatch.arrays import Array
from lidwatch.config import Config
from lidwatch.driver.status import SLEEP_ALERTS
from lidwatch.monitor import Report
from lidwatch.outputs.lines import describe_alert, describe_perclos
from lidwatch.outputs.patterns import PATTERNS
from lidwatch.outputs.picture import marked_picture

REDRAW_S = 0.1
DRAWING_SHARE = 0.3  # of the time at most, so that a slow board or link still gets its frames judged
TEXT_ROWS = 7
GAUGE_WIDTH = 30


class TerminalView:
    def __init__(self, config: Config, caption: Callable[[Report], str]) -> None:
        self._config, self._caption = config, caption
        self._live = Live(auto_refresh=False, transient=True)
        self._redraw_at = -math.inf

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def __call__(self, report: Report) -> None:
        started = time.monotonic()
        if started >= self._redraw_at:
            self._live.update(self._render(report), refresh=True)
            self._redraw_at = started + max(REDRAW_S, (time.monotonic() - started) / DRAWING_SHARE)

    def _render(self, report: Report) -> RenderableType:
        console, status = self._live.console, report.status
        rows = max(min(console.height - TEXT_ROWS, 30), 4)
        picture = marked_picture(
            report, min(console.width, rows * 8 // 3), 2 * rows, self._config.source.quarter_turns
        )
        level = self._config.drowsy.perclos
        gauges = Table.grid(padding=(0, 2))
        gauges.add_row(_gauge(status.closure, 1, status.state == "closed"), f"eyes {status.state}")
        gauges.add_row(
            _gauge(status.perclos, 2 * level, (status.perclos or 0) > level),
            f"{describe_perclos(status)} (drowsy above {level:.0%})",
        )
        colour = "green" if status.alert == "none" else "red" if status.alert in SLEEP_ALERTS else "yellow"
        alert = Text.assemble((f" {describe_alert(status)} ", f"bold reverse {colour}"))
        if status.sound != "none":
            alert.append(f"  buzzer: {PATTERNS[status.sound].description}")
        return Group(_half_blocks(picture), Text(f"{report.t:.1f} s  {self._caption(report)}"), gauges, alert)


def _gauge(value: float | None, full: float, alarming: bool) -> ProgressBar:
    colour = "red" if alarming else "green"
    return ProgressBar(full, value or 0, GAUGE_WIDTH, complete_style=colour, finished_style=colour)


def _half_blocks(picture: Array) -> Segments:
    """Each character shows two pixels: the upper as its ink, the lower as its paper."""
    rgb = picture[:, :, ::-1].tolist()
    segments = []
    for upper_row, lower_row in zip(rgb[::2], rgb[1::2], strict=True):
        segments += [
            Segment("▀", Style.from_color(Color.from_rgb(*upper), Color.from_rgb(*lower)))
            for upper, lower in zip(upper_row, lower_row, strict=True)
        ]
        segments.append(Segment.line())
    return Segments(segments)
