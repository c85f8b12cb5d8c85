"""Fills a trip log with a simulated year of daily two-hour trips, and times the commands on it."""

import random
import subprocess
import sys
import time
from pathlib import Path

import click
import msgspec

from lidwatch.config import Config
from lidwatch.triplog.clock import Boot
from lidwatch.triplog.records import Entry, Event, FrameNumbers, Record, Sample, Trace
from lidwatch.triplog.schema import LOG_NAME
from lidwatch.triplog.writer import LogWriter

TRIP_S, FPS, DAY_S = 7200, 30, 86_400
ALERTS = {
    "distracted": "long_glance",
    "drowsy": "perclos",
    "microsleep": "eyes_closed",
    "blind": "eyes_hidden",
}
COMMANDS = ("status", "log", "log 200", "log --why", "log --since 400d", "log --json", "log --csv", "report")


def trip(dice: random.Random, alerts: int) -> list[Record]:
    """Its numbers are noise, which packs worse than a real driver's."""
    start = {"program": "0.1.0", "bundle": 1, "source": "auto", "settings": msgspec.to_builtins(Config())}
    records: list[Record] = [Event(20, "start", detail=start)]
    perclos = 0.02
    for second in range(25, TRIP_S, 5):
        perclos = min(abs(perclos + dice.gauss(0, 0.003)), 0.3)
        records.append(Sample(second + dice.random(), round(perclos, 4), 0.98, 29.9, 6.12, 21.4, 61.3))
    for at in sorted(dice.uniform(40, TRIP_S - 200) for _ in range(alerts)):
        [alert] = dice.choices(list(ALERTS), (20, 3, 1, 2))
        frames = [
            FrameNumbers(round(1000 * (at + step / FPS)), *dice.choices(range(16), k=6))
            for step in range(-10 * FPS, 5 * FPS)
        ]
        length = dice.uniform(1, 3 if alert in ("distracted", "microsleep") else 90)
        records += [Trace(at, frames), Event(at, "alert", alert, ALERTS[alert], length)]
    return [*records, Event(dice.uniform(100, 6000), "pause", cause="parked", length=dice.uniform(30, 500))]


@click.command()
@click.argument("state", type=click.Path(path_type=Path))
@click.option("--days", default=365, show_default=True)
@click.option("--alerts", default=30, show_default=True, help="On each trip.")
@click.option("--vehicle", default="Van", show_default=True)
def main(state: Path, days: int, alerts: int, vehicle: str) -> None:
    """STATE is a new folder."""
    state.mkdir(parents=True)
    dice = random.Random(vehicle)
    for day in range(days):
        boot = Boot(str(day), time.time() - (days - day + dice.random()) * DAY_S, day % 9 > 0, 3600)
        with LogWriter(state / LOG_NAME, Config().log, vehicle, boot._replace) as writer:
            for record in trip(dice, alerts):
                writer.put(Entry(20, TRIP_S, record, urgent=False))
    print(f"{(state / LOG_NAME).stat().st_size / 1e6:.0f} MB, of a cap of {Config().log.max_mb:g}")
    for words in COMMANDS:
        command, times = [sys.executable, "-m", "lidwatch", *words.split(), "--state", str(state)], []
        for _ in range(3):
            started = time.perf_counter()
            result = subprocess.run(command, capture_output=True)
            times.append(time.perf_counter() - started)
        print(f"{words:18}{min(times):5.2f} s {len(result.stdout.splitlines()):7} lines")


if __name__ == "__main__":
    main()
