"""The papers' methods in the pipeline and on the command line, on the drawn driver and on real recordings."""

import cmath
import shutil
import subprocess
import sys
from functools import cache
from typing import get_args

import cv2
import numpy as np
import pytest

from helpers import EYES, drawn_clip, json_lines, lidwatch, near, runs, save_npz
from lidwatch.bundle import Bundle
from lidwatch.cli import main
from lidwatch.config import (
    Config,
    Feature,
    FinderName,
    JudgeName,
    Lighting,
    SkinName,
    SourceSettings,
    TrackerName,
    VisionSettings,
)
from lidwatch.emulators.drawn_colour import draw_colour
from lidwatch.errors import InputError
from lidwatch.monitor import reports
from lidwatch.sources.frame import Frame
from lidwatch.vision.choices import check_together
from lidwatch.vision.geometry import Place, grey
from lidwatch.vision.papers.methods import eye_finder, eye_tracker
from lidwatch.vision.papers.pair import eye_error, eyes_of, pair_of
from lidwatch.vision.papers.pupil import PUBLISHED_EYE, PupilJudge, published_height
from lidwatch.workbench.comparison import finders, judges, trackers, words
from lidwatch.workbench.comparison.chosen import ChosenEvaluation
from lidwatch.workbench.corpus import Corpus
from lidwatch.workbench.training.augment import Augmenter
from lidwatch.workbench.training.camera_data import Portrait
from lidwatch.workbench.training.camera_dictionary import camera_word_tables
from lidwatch.workbench.training.dtw_template import dtw_tables

HEAD = Place(160 + 100j, 52)
NO_NET = {"finder": "haar", "tracker": "projection", "judge": "pupil"}
NO_NET_OPTIONS = [word for key, value in NO_NET.items() for word in (f"--{key}", value)]
FINDERS = ["words", "dtw", "haar"]
TRACKERS = [{"tracker": name} for name in get_args(TrackerName)[1:]] + [
    {"tracker": "template", "feature": "skin"},
    {"tracker": "template", "feature": "combined", "skin": "gaussian"},
]
PUBLISHED_TRACKERS = [
    {"tracker": name, "as_published": True} for name in ("template", "level-set", "projection")
]
ALL_FINDERS = [
    {"finder": name, "as_published": flag} for name in get_args(FinderName)[1:] for flag in (False, True)
]


@cache
def driver(shut=0.0, head=HEAD, present=True):
    return draw_colour(head, shut, np.random.default_rng(0), present)


def blink_then(*pictures):
    return [driver()] * 4 + [driver(1)] * 5 + [driver()] * 4 + list(pictures)


def filmed(pictures):
    return [Frame(picture, index / 30, "camera") for index, picture in enumerate(pictures)]


def watch(bundle, pictures, rotate=0, **methods):
    config = Config(source=SourceSettings(rotate=rotate), vision=VisionSettings(**methods))
    return list(reports(filmed(pictures), config, bundle))


@pytest.mark.parametrize("finder", FINDERS)
@pytest.mark.parametrize("head", [HEAD, Place(110 + 120j, 34), Place(190 + 80j, cmath.rect(66, 0.08))])
def test_a_still_gets_the_finders_own_answer(bundle, finder, head):
    [report] = watch(bundle, [driver(head=head)], finder=finder)
    own = eye_finder(VisionSettings(finder=finder), "camera", bundle).find(driver(head=head))[0]
    assert report.observation.eyes == eyes_of(own)
    assert eye_error(own, head) < 0.15


@pytest.mark.parametrize("finder", get_args(FinderName)[1:])
def test_a_finder_sees_nobody_in_an_empty_seat(bundle, finder):
    assert not any(
        report.observation.face for report in watch(bundle, [driver(present=False)] * 8, finder=finder)
    )


@pytest.mark.parametrize("skin", get_args(SkinName))
def test_blink_waits_for_a_blink_with_each_skin_model(bundle, skin):
    seen = watch(bundle, blink_then(), finder="blink", skin=skin)
    assert runs(report.status.state for report in seen) == ["unknown", "open"]
    assert near(seen[-1].observation.eyes, eyes_of(HEAD), 5)


def test_two_blinking_lamps_are_no_eyes(bundle):
    lit = driver(present=False).copy()
    for x in (134, 186):
        cv2.ellipse(lit, (x, 100), (11, 4), 0, 0, 360, (255, 255, 255), -1)
    flashing = ([lit] * 5 + [driver(present=False)] * 5) * 2
    assert not any(
        report.observation.face for report in watch(bundle, flashing, finder="blink", skin="histogram")
    )


@pytest.mark.parametrize("methods", TRACKERS + PUBLISHED_TRACKERS, ids=str)
def test_a_tracker_follows_a_known_move_and_then_loses_an_absent_face(bundle, methods):
    tracker = eye_tracker(VisionSettings(**methods), bundle)
    tracker.start(driver(), HEAD)
    # The papers' own trackers keep one size of window, and reach less far.
    shift, turn = (2 + 1j, 1.004) if "as_published" in methods else (4 + 2j, cmath.rect(1.02, 0.015))
    for step in range(1, 11):
        head = Place(HEAD.centre + step * shift, HEAD.axis * turn**step)
        assert eye_error(tracker.follow(driver(head=head)), head) < 0.05
    assert tracker.follow(driver(present=False)) is None


@pytest.mark.parametrize("methods", TRACKERS, ids=str)
def test_the_tracker_alone_places_the_eyes_between_searches(bundle, methods):
    pictures = [
        driver(head=Place(HEAD.centre + step * (2 + 1j), HEAD.axis * 1.004**step)) for step in range(8)
    ]
    first, *rest = watch(bundle, pictures, **methods)
    alone = eye_tracker(VisionSettings(**methods), bundle)
    alone.start(pictures[0], pair_of(*first.observation.face.eyes))
    assert [report.observation.eyes for report in rest] == [
        eyes_of(alone.follow(one)) for one in pictures[1:]
    ]


@pytest.mark.parametrize("methods", [*TRACKERS, {"judge": "pupil"}, {"finder": "blink"}, NO_NET], ids=str)
def test_a_sleeper_is_woken_and_an_empty_seat_is_unknown(bundle, methods):
    story = blink_then(*[driver(1)] * 70, *[driver()] * 15, *[driver(present=False)] * 3)
    seen = watch(bundle, story, **methods)[12:]
    assert runs(report.status.state for report in seen) == ["open", "closed", "open", "unknown"]
    assert runs(report.status.alert for report in seen) == ["none", "microsleep", "none"]


def test_a_finder_that_slips_to_the_brows_does_not_end_a_closure(bundle, monkeypatch):
    class Slipping:
        answers = iter([HEAD] + [Place(HEAD.centre - 16j, HEAD.axis)] * 3)

        def find(self, picture):
            return [next(self.answers)]

    monkeypatch.setattr("lidwatch.vision.papers.assembly.eye_finder", lambda *_: Slipping())
    assert watch(bundle, [driver()] + [driver(1)] * 95, **NO_NET)[-1].status.alert == "sleep"


def test_a_track_that_has_strayed_is_started_again(bundle, monkeypatch):
    class Sliding(trackers.NeverMoves):
        def follow(self, picture):
            return Place(self._pair.centre - 16j, self._pair.axis)

    monkeypatch.setattr("lidwatch.vision.papers.assembly.eye_tracker", lambda *_: Sliding())
    seen = watch(bundle, [driver()] * 70, tracker="template")
    assert [r.index for r in seen if near(r.observation.face.eyes, eyes_of(HEAD), 5)] == [0, 60]


@pytest.mark.parametrize("finder", get_args(FinderName)[1:])
def test_a_grey_camera_on_its_side(bundle, finder):
    pictures = [np.ascontiguousarray(np.rot90(grey(picture))) for picture in blink_then()]
    last = watch(bundle, pictures, rotate=90, finder=finder, tracker="fused", judge="pupil")[-1]
    assert last.status.state == "open"
    assert near(sorted(last.observation.eyes, key=lambda eye: eye.imag), (100 + 133j, 100 + 185j), 6)


@pytest.mark.parametrize("level", [20, 170])
def test_covered_eyes_are_neither_open_nor_closed(level):
    picture = cv2.rectangle(driver().copy(), (110, 80), (210, 120), (level,) * 3, -1)
    assert PupilJudge(as_published=False).judge(picture, eyes_of(HEAD), HEAD.axis) == ((None, None), None)


@pytest.mark.parametrize(("rows", "columns"), [(2, 16), (6, 6)])
def test_the_published_height_is_the_largest_dark_regions(rows, columns):
    view = np.random.default_rng(0).integers(150, 200, PUBLISHED_EYE[1::-1], np.uint8)
    view[1 : 1 + rows, 3 : 3 + columns] = view[9, :3] = 10
    assert published_height(view, Place(PUBLISHED_EYE.middle, PUBLISHED_EYE.pixels_per_axis)) == rows


def test_the_pupil_sinks_with_the_lid():
    openness = [
        PupilJudge(as_published=False).judge(driver(shut), eyes_of(HEAD), HEAD.axis).openness
        for shut in (0, 0.5, 1)
    ]
    assert openness[0] > openness[1] >= openness[2]
    assert openness[0] > 0.8


@pytest.mark.parametrize("shape", [(16, 16, 3), (16, 900), (700, 17, 3), (64, 64)])
def test_odd_frames_break_no_method(bundle, shape):
    random = np.random.default_rng(0)
    pictures = [
        np.zeros(shape, np.uint8),
        *random.integers(0, 256, (2, *shape), np.uint8),
        np.full(shape, 255, np.uint8),
    ]
    for methods in ALL_FINDERS:
        assert watch(bundle, pictures, judge="pupil", **methods)[-1].status.state == "unknown"
    for methods in [*TRACKERS[:5], *PUBLISHED_TRACKERS]:
        tracker = eye_tracker(VisionSettings(**methods), bundle)
        for first in pictures[:2]:
            tracker.start(first, Place(8 + 8j, 30))
            assert tracker.follow(pictures[-1]) is None


@pytest.mark.parametrize(
    "methods", [{"tracker": "projection"}, {"tracker": "template", "as_published": True}]
)
def test_methods_that_suit_a_thermal_sensor(bundle, methods):
    last = list(
        reports(drawn_clip(2, shut=lambda t: t > 0.5), Config(vision=VisionSettings(**methods)), bundle)
    )[-1]
    assert near(last.observation.eyes, EYES, 3)
    assert last.status.alert == "microsleep"


def test_the_published_words_get_no_help_from_the_thermal_net(bundle):
    settings, [frame] = VisionSettings(finder="words", as_published=True), drawn_clip(0.1)
    [own] = eye_finder(settings, "thermal", bundle).find(frame.pixels.astype(np.float32))
    assert next(reports([frame], Config(vision=settings), bundle)).observation.face.eyes == eyes_of(own)


def test_naming_the_thermal_defaults_changes_nothing(bundle):
    named = Config(vision=VisionSettings(finder="words", tracker="template", feature="intensity"))
    usual, same = (
        [r.observation for r in reports(drawn_clip(1), config, bundle)] for config in (Config(), named)
    )
    assert usual == same


@pytest.mark.parametrize(
    ("methods", "sensor", "reason"),
    [
        *(
            ({"finder": name}, "thermal", f"--finder {name} cannot read thermal")
            for name in ("blink", "dtw", "haar")
        ),
        *(({"tracker": name}, "thermal", "heat shows neither") for name in ("level-set", "fused")),
        ({"judge": "pupil"}, "thermal", "heat shows no pupil"),
        ({"tracker": "template", "feature": "skin"}, "thermal", "heat has no colour"),
        ({"finder": "blink", "skin": "explicit"}, "camera", "--skin explicit needs colour"),
        ({"tracker": "template", "feature": "combined"}, "camera", "--feature combined needs colour"),
    ],
)
@pytest.mark.parametrize("channels", [1, 3])
def test_a_choice_that_the_frames_cannot_serve_is_refused(bundle, methods, sensor, reason, channels):
    pixels = np.dstack([grey(driver())] * channels).squeeze()
    with pytest.raises(InputError, match=reason):
        next(reports([Frame(pixels, 0, sensor)], Config(vision=VisionSettings(**methods)), bundle))


def test_a_colour_camera_that_starts_in_the_dark_is_not_refused(bundle):
    dark = [np.zeros_like(driver())] * 4
    assert watch(bundle, dark + blink_then(), finder="blink", skin="histogram")[-1].status.state == "open"


@pytest.mark.parametrize(
    "methods",
    [
        {"skin": "gaussian"},
        {"feature": "skin"},
        {"as_published": True},
        {"finder": "blink", "lighting": "none"},
        {"tracker": "fused", "as_published": True},
    ],
)
def test_a_detail_that_nothing_reads_is_refused(methods):
    with pytest.raises(InputError, match=r"is for|no published form"):
        check_together(VisionSettings(**methods))


def test_the_command_line_offers_what_the_config_does():
    kinds = {
        "finder": FinderName,
        "tracker": TrackerName,
        "judge": JudgeName,
        "skin": SkinName,
        "lighting": Lighting,
        "feature": Feature,
    }
    for command in ("demo", "run", "replay", "locate", "evaluate"):
        options = {option.name: option for option in main.lidwatch.commands[command].params}
        assert {name: tuple(options[name].type.choices) for name in kinds} == {
            n: get_args(k) for n, k in kinds.items()
        }


def test_three_methods_need_no_net(tmp_path, bundle):
    folder = shutil.copytree(bundle.folder, tmp_path / "tables", ignore=shutil.ignore_patterns("*.tflite"))
    assert watch(Bundle(folder), [driver(), driver(1)], **NO_NET)[-1].status.state == "closed"
    with pytest.raises(InputError, match="tflite"):
        watch(Bundle(folder), [driver()], finder="haar")


def test_run_says_that_it_is_not_the_default(tmp_path):
    clip = save_npz(tmp_path / "clip.npz", filmed([driver(0), driver(0.1), driver(1)]))
    (config := tmp_path / "config.toml").write_text('[vision]\nfinder = "dtw"\njudge = "pupil"')
    result = lidwatch(
        "run", "--source", clip, "--json", "--config", config, "--state", tmp_path, *NO_NET_OPTIONS[:4]
    )
    assert f"{' '.join(NO_NET_OPTIONS)}: this is not the default pipeline; with no net" in result.stderr
    assert json_lines(result)[-1]["state"] == "closed"


def test_refusals_end_a_command_with_status_2(tmp_path):
    cv2.imwrite(still := str(tmp_path / "still.png"), driver())
    thermal = save_npz(tmp_path / "thermal.npz", drawn_clip(0.5))
    for arguments, reason in (
        (("locate", still, "--finder", "blink"), "a still has none"),
        (("run", "--source", thermal, "--state", tmp_path, "--judge", "pupil"), "heat shows no pupil"),
        (("run", "--source", "lepton", "--state", tmp_path, "--finder", "haar"), "only faces in light"),
    ):
        result = lidwatch(*arguments)
        assert (result.returncode, reason in result.stderr) == (2, True), result.stderr


def test_a_default_run_loads_none_of_the_papers_code(tmp_path):
    clip = save_npz(tmp_path / "clip.npz", filmed([driver()]))
    arguments = ["run", "--source", str(clip), "--state", str(tmp_path)]
    code = f"import sys, lidwatch.cli.main as m; m.lidwatch({arguments}, standalone_mode=False)\n"
    code += "print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "lidwatch.vision.pipeline" in loaded
    assert "papers" not in loaded


def test_tables_learned_from_drawn_faces_find_a_drawn_face(bundle, monkeypatch):
    for name, value in {"FACES": 60, "SCENES": 40, "ROUNDS": 2, "STEPS": 100, "WORDS": 8}.items():
        monkeypatch.setattr(f"lidwatch.workbench.training.camera_dictionary.{name}", value)
    mouth = HEAD.to_picture(-0.4 + 1.07j), HEAD.to_picture(0.4 + 1.07j)
    faces = [
        Portrait(grey(driver(shut)), (*eyes_of(HEAD), *mouth), HEAD, {"yaw": "0"}) for shut in (0, 0.5)
    ] * 40
    rooms = [grey(driver(present=False)), grey(driver())[::-1].copy()]
    tables = dtw_tables(faces, rooms, Augmenter(0)) | camera_word_tables(faces, rooms, Augmenter(0))
    learned, head = Bundle(), Place(120 + 110j, 44)
    monkeypatch.setattr(learned, "table", lambda name: tables[name] if name != "vhdr" else bundle.table(name))
    for finder in ("dtw", "words"):
        assert (
            eye_error(
                eye_finder(VisionSettings(finder=finder), "camera", learned).find(driver(head=head))[0], head
            )
            < 0.15
        )


class Sample(Corpus):
    """A little of the data, to keep the tests quick."""

    def __init__(self, root, every=12):
        super().__init__(root)
        self._every = every

    def clips(self, prefix="", trained_on=None):
        return super().clips(prefix, trained_on)[:: self._every]

    def still_labels(self, name, trained_on=None):
        return super().still_labels(name, trained_on)[::20]


def figures(table):
    return {row.name.strip("`"): [score.value for score in row.scores] for row in table.rows}


def test_finders_on_real_faces(corpus, bundle):
    rows = figures(finders.finder_table(Sample(corpus.root, every=24), bundle))
    for name, least in {"words": 0.85, "haar": 0.85, "dtw": 0.7}.items():
        assert rows[name][0] >= least
    assert rows["blink"][3] == 1


def test_trackers_on_real_faces_that_are_moved(corpus, bundle):
    rows = figures(trackers.tracker_table(Sample(corpus.root), bundle))
    assert rows.pop("One that never moves")[:2] == [pytest.approx(0.05, abs=0.1), 0]
    for name, (kept, gone, _) in rows.items():
        assert gone == 1, name
        assert kept >= 0.95 or "published" in name, name


def test_the_pupil_on_real_blinks(corpus, bundle):
    config = Config(vision=VisionSettings(judge="pupil"))
    replays = [
        judges.measures.replay(clip, bundle, config) for clip in corpus.clips("zju", trained_on=False)[::3]
    ]
    assert judges.balanced_accuracy(replays).value >= 0.9


def test_the_thermal_words_alone(corpus, bundle):
    rows = figures(words.WordExperiments(Sample(corpus.root, every=3)).finder_table(bundle))
    assert min(rows["The words alone"][:2]) > 0.7


def test_the_experiments_change_what_they_name(corpus, monkeypatch):
    for name, value in {
        "WORD_COUNTS": (20,),
        "PICTURE_COUNTS": (2,),
        "DRAWS": 1,
        "COPIES": 40,
        "EVERY": 8,
    }.items():
        monkeypatch.setattr(words, name, value)
    monkeypatch.setattr("lidwatch.workbench.training.thermal_data.DRAWN_FACES", 1)
    table = words.WordExperiments(corpus).experiment_table()
    rows = {name: scores[:4] for name, scores in figures(table).items()}
    assert rows["20 words, without VHDR"] != rows["20 words, with VHDR"] != rows["2 training pictures"]
    assert rows["MAD threshold"] == rows["20 words, with VHDR"]
    assert f"| MAD threshold | {rows['MAD threshold'][0]:.3f} |" in table.markdown()


def test_evaluate_leaves_out_what_a_choice_cannot_read(corpus, bundle):
    few, config = Corpus(corpus.root), Config(vision=VisionSettings(finder="blink"))
    few.clips = lambda: corpus.clips(("zju/02M_FNN", "agh/2_Man_No"))
    lines = dict(ChosenEvaluation(few, bundle, config).lines())
    assert 0.2 < lines["zju: seen"].value < 1  # not before the first blink
    assert not [name for name in lines if name.startswith(("thermal", "agh", "bioid"))]
