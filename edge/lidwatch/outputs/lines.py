"""Reports as lines of text: JSON for programs, and changes only for people."""

import json
from collections import Counter

from lidwatch.driver.status import Status, plain
from lidwatch.errors import printable
from lidwatch.monitor import Report


def json_line(name: str, report: Report) -> str:
    status = report.status
    eyes = [
        None if eye is None else [round(eye.real, 1), round(eye.imag, 1)] for eye in report.observation.eyes
    ]
    return json.dumps(
        {
            "file": name,
            "frame": report.index,
            "t": round(report.t, 4),
            "eyes": eyes if any(eyes) else None,
            "state": status.state,
            "closure": status.closure,
            "perclos": None if status.perclos is None else round(status.perclos, 4),
            "yawning": status.yawning,
            "alert": status.alert,
            "cause": status.cause,
            "ms": round(report.ms, 3),
        }
    )


def still_line(name: str, report: Report) -> str:
    observation, status = report.observation, report.status
    if status.closure is None:
        verdict = f"unknown ({plain(observation.unseen)})"
    else:
        verdict = f"{status.state} ({status.closure:.0%} shut)"
    eyes = " and ".join(f"({eye.real:.0f}, {eye.imag:.0f})" for eye in observation.eyes if eye is not None)
    return f"{printable(name)}: {verdict}" + (f", eyes at {eyes}" if eyes else "")


def describe_alert(status: Status) -> str:
    return "no alert" if status.alert == "none" else f"{status.alert} ({plain(status.cause)})"


def describe_perclos(status: Status) -> str:
    return "PERCLOS not known yet" if status.perclos is None else f"PERCLOS {status.perclos:.0%}"


class Narrator:
    """Prints each change of alert, the state of things now and then, and a summary."""

    def __init__(self, every_s: float) -> None:
        self._every_s = every_s
        self._said_at = -every_s
        self._last: Report | None = None
        self._alerts: Counter[str] = Counter()
        self._states: Counter[str] = Counter()
        self._ms = 0.0

    def __call__(self, report: Report) -> None:
        status = report.status
        changed = status.alert != (self._last.status.alert if self._last else "none")
        if changed and status.alert != "none":
            self._alerts[status.alert] += 1
        if changed or report.t - self._said_at >= self._every_s:
            self._said_at = report.t
            eyes = f"eyes {status.state:7}  {describe_perclos(status):21}"
            print(f"{report.t:7.1f} s  {eyes}  {describe_alert(status)}", flush=True)
        self._last = report
        self._states[status.state] += 1
        self._ms += report.ms

    def summarise(self) -> None:
        if self._last:
            frames = self._states.total()
            alerts = ", ".join(f"{count} {alert}" for alert, count in self._alerts.items()) or "none"
            print(
                f"{frames} frames in {self._last.t:.1f} s, "
                f"eyes seen in {1 - self._states['unknown'] / frames:.0%}, "
                f"{self._ms / frames:.2f} ms a frame. Alerts: {alerts}.",
                flush=True,
            )
