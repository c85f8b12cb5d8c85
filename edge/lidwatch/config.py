"""Every setting, with its default and its limits. deploy/lidwatch.toml explains them."""

import re
from itertools import combinations, pairwise
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from lidwatch.credentials import is_ssh_public_key, is_wifi_password

Share = Annotated[float, Meta(gt=0, lt=1)]
Moment = Annotated[float, Meta(ge=0.05, le=5)]
Seconds = Annotated[float, Meta(ge=0.5, le=60)]
Period = Annotated[float, Meta(ge=5, le=3600)]
Pin = Annotated[int, Meta(ge=2, le=27)]
ZONES = Path("/usr/share/zoneinfo")
LIVE_SOURCES = ("auto", "picamera", "webcam", "purethermal", "lepton")

Side = Literal["auto", "left", "right"]
FinderName = Literal["default", "words", "blink", "dtw", "haar"]
TrackerName = Literal["default", "template", "level-set", "fused", "projection"]
JudgeName = Literal["default", "pupil"]
SkinName = Literal["adaptive", "explicit", "histogram", "gaussian"]
Lighting = Literal["dichromatic", "none"]
Feature = Literal["intensity", "skin", "combined"]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    def _require_order(self, *names: str) -> None:
        for lower, higher in pairwise(names):
            if getattr(self, lower) > getattr(self, higher):
                raise ValueError(f"`{lower}` must not be more than `{higher}`")


class SourceSettings(Section, frozen=True):
    name: str = "auto"
    sensor: Literal["thermal", "camera"] | None = None
    rotate: Literal[0, 90, 180, 270] = 0
    fps: Annotated[float, Meta(ge=0.1, le=1000)] | None = None
    webcam: Annotated[int, Meta(ge=0, le=63)] = 0

    @property
    def quarter_turns(self) -> int:
        return self.rotate // 90


class LeptonSettings(Section, frozen=True):
    spi: str = "/dev/spidev0.0"
    i2c: str = "/dev/i2c-1"
    spi_mhz: Annotated[float, Meta(ge=10, le=20)] = 20.0
    reset_pin: Pin | None = None


class PicameraSettings(Section, frozen=True):
    noir: bool = False
    fps: Annotated[float, Meta(ge=8, le=60)] = 30.0
    focus_m: Annotated[float, Meta(ge=0.1, le=5)] = 0.7


class VisionSettings(Section, frozen=True):
    driver_side: Side = "auto"
    smallest_face: Annotated[float, Meta(ge=0.03, le=0.3)] = 0.05
    bundle: str | None = None
    finder: FinderName = "default"
    tracker: TrackerName = "default"
    judge: JudgeName = "default"
    skin: SkinName | None = None
    lighting: Lighting | None = None
    feature: Feature | None = None
    as_published: bool = False


class ClosureSettings(Section, frozen=True):
    blink_s: Moment = 0.4
    microsleep_s: Seconds = 1.0
    sleep_s: Seconds = 3.0
    unresponsive_s: Seconds = 6.0
    wake_s: Moment = 0.3
    gap_s: Moment = 1.5
    slump_s: Period = 60.0

    def __post_init__(self) -> None:
        self._require_order("blink_s", "microsleep_s", "sleep_s", "unresponsive_s")


class DrowsySettings(Section, frozen=True):
    perclos: Share = 0.12
    perclos_after_yawns: Share = 0.08
    window_s: Period = 60.0
    seen_s: Period = 30.0
    yawns: Annotated[int, Meta(ge=1, le=20)] = 3
    yawn_window_s: Period = 300.0
    repeat_s: Period = 60.0

    def __post_init__(self) -> None:
        if self.seen_s > 0.9 * self.window_s:
            raise ValueError("`seen_s` must not be more than 90% of `window_s`, or PERCLOS is never known")


class DistractedSettings(Section, frozen=True):
    glance_s: Seconds = 3.0
    total_s: Seconds = 10.0
    window_s: Period = 30.0
    sound_above_kmh: Annotated[float, Meta(ge=0, le=200)] = 20.0
    always_sound: bool = False

    def __post_init__(self) -> None:
        self._require_order("glance_s", "total_s", "window_s")


class BlindSettings(Section, frozen=True):
    after_s: Seconds = 10.0
    no_blinks_s: Period = 180.0
    arm_s: Period = 60.0
    repeat_s: Period = 300.0


class FaultSettings(Section, frozen=True):
    after_s: Annotated[float, Meta(ge=5, le=60)] = 7.0
    repeat_s: Period = 60.0


class BuzzerSettings(Section, frozen=True):
    kind: Literal["active", "passive", "none"] = "active"
    pin: Pin = 18
    active_high: bool = True
    tone_hz: Annotated[int, Meta(ge=200, le=8000)] = 2700


class ControlSettings(Section, frozen=True):
    light_pin: Pin | None = None
    button_pin: Pin | None = None
    hold_s: Moment = 2.0
    rest_s: Annotated[float, Meta(ge=60, le=7200)] = 1800.0


class GpsSettings(Section, frozen=True):
    enabled: bool = False
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535)] = 2947
    parked_kmh: Annotated[float, Meta(ge=0.5, le=20)] = 2.0
    moving_kmh: Annotated[float, Meta(ge=0.5, le=30)] = 5.0
    lost_fix_s: Period = 120.0

    def __post_init__(self) -> None:
        self._require_order("parked_kmh", "moving_kmh")


class LogSettings(Section, frozen=True):
    max_mb: Annotated[float, Meta(ge=1, le=10_000)] = 200.0
    max_days: Annotated[float, Meta(ge=1, le=36_500)] = 400.0


class VehicleSettings(Section, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=100)] | None = None
    timezone: str | None = None

    def __post_init__(self) -> None:
        if self.timezone is not None and not (
            re.fullmatch(r"[A-Z][\w+-]{0,30}(/[\w+-]{1,30}){0,2}", self.timezone)
            and ((ZONES / self.timezone).is_file() or not ZONES.is_dir())  # Windows has no list of them
        ):
            raise ValueError("`timezone` must be a name such as Europe/Warsaw")


class WifiNetwork(Section, frozen=True):
    ssid: str
    password: str | None = None

    def __post_init__(self) -> None:
        if not 1 <= len(self.ssid.encode()) <= 32 or re.search(r"[\x00-\x1f\x7f]", self.ssid):
            raise ValueError("`ssid` must be one line of 1 to 32 bytes")
        if self.password is not None and not is_wifi_password(self.password):
            raise ValueError("`password` must be one line of 8 to 63 characters, or absent if there is none")


class NetworkSettings(Section, frozen=True):
    ssh_keys: tuple[str, ...] = ()
    wifi_country: Annotated[str, Meta(pattern="^[A-Za-z]{2}$", max_length=2)] | None = None
    wifi: tuple[WifiNetwork, ...] = ()

    def __post_init__(self) -> None:
        for number, key in enumerate(self.ssh_keys, 1):
            if not is_ssh_public_key(key):
                raise ValueError(f"key {number} of `ssh_keys` is not the whole line of a .pub file")
        if len({network.ssid for network in self.wifi}) < len(self.wifi):
            raise ValueError("`wifi` names a network twice")


class UpdateSettings(Section, frozen=True):
    url: str | None = None
    root: str | None = None
    deadline_s: Annotated[float, Meta(ge=1, le=3600)] = 60.0


class Config(Section, frozen=True):
    source: SourceSettings = SourceSettings()
    lepton: LeptonSettings = LeptonSettings()
    picamera: PicameraSettings = PicameraSettings()
    vision: VisionSettings = VisionSettings()
    closure: ClosureSettings = ClosureSettings()
    drowsy: DrowsySettings = DrowsySettings()
    distracted: DistractedSettings = DistractedSettings()
    blind: BlindSettings = BlindSettings()
    fault: FaultSettings = FaultSettings()
    buzzer: BuzzerSettings = BuzzerSettings()
    controls: ControlSettings = ControlSettings()
    gps: GpsSettings = GpsSettings()
    log: LogSettings = LogSettings()
    vehicle: VehicleSettings = VehicleSettings()
    network: NetworkSettings = NetworkSettings()
    update: UpdateSettings = UpdateSettings()

    def __post_init__(self) -> None:
        pins = {
            "buzzer.pin": None if self.buzzer.kind == "none" else self.buzzer.pin,
            "controls.light_pin": self.controls.light_pin,
            "controls.button_pin": self.controls.button_pin,
            "lepton.reset_pin": self.lepton.reset_pin,
        }
        for (one, pin), (other, other_pin) in combinations(pins.items(), 2):
            if pin is not None and pin == other_pin:
                raise ValueError(f"`{one}` and `{other}` are both GPIO{pin}")
