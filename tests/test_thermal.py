import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from helpers import EYES, HEAD, drawn, drawn_clip, near
from lidwatch.config import Config, SourceSettings, VisionSettings
from lidwatch.emulators.drawn_face import Looks
from lidwatch.emulators.head_turn import turn_head
from lidwatch.monitor import reports
from lidwatch.sources.frame import Frame
from lidwatch.vision.defaults import word_finder
from lidwatch.vision.geometry import Place
from lidwatch.vision.thermal import sift
from lidwatch.vision.thermal.clusters import Cluster, cluster_points, pair_up
from lidwatch.vision.thermal.tracker import TemplateTracker
from lidwatch.vision.thermal.vhdr import stretch, vhdr_table
from lidwatch.vision.thermal.words import Dictionary, match_words, nearest_word_distances
from lidwatch.workbench.training.dictionary import outlier_threshold

UNITS = {
    "centikelvin": lambda heat: heat,
    "14-bit": lambda heat: (heat - 29_000) // 3 + 3000,
    "8-bit": lambda heat: cv2.normalize(heat, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U),
}
EMPTY = Place(500 + 48j, 24)


def watch(pictures, bundle, config=None):
    frames = [Frame(picture, index / 8.7, "thermal") for index, picture in enumerate(pictures)]
    return list(reports(frames, config or Config(), bundle))


def test_the_vhdr_table_has_the_papers_curve(bundle):
    table = vhdr_table()
    assert table[[*range(0, 256, 32), 255]].tolist() == [0, 37, 76, 99, 118, 136, 155, 194, 224]
    assert np.array_equal(bundle.table("vhdr"), table)


@given(arrays(np.uint8, (5, 128)), arrays(np.uint8, (3, 128)))
def test_word_distances_are_exactly_the_integer_ones(descriptors, words):
    exact = ((descriptors[:, None].astype(np.int64) - words) ** 2).sum(axis=2).min(axis=1)
    assert nearest_word_distances(descriptors, words)[0].tolist() == exact.tolist()


@pytest.mark.parametrize(("turns", "orientation"), [(0, 0), (1, 6), (2, 4), (3, 2)])
def test_sift_puts_a_ramp_in_one_orientation_of_every_cell(turns, orientation):
    ramp = np.ascontiguousarray(np.rot90(np.tile(np.arange(64, dtype=np.uint8) * 3, (64, 1)), turns))
    [descriptor] = sift.DenseSift(ramp).describe(np.array([16]), np.array([16]))
    assert descriptor.dtype == np.uint8
    assert set(descriptor.reshape(16, 8).argmax(axis=1)) == {orientation}
    assert np.linalg.norm(descriptor) == pytest.approx(512, abs=4)


def test_a_descriptor_is_centred_where_the_grid_says():
    centre = sift.grid_to_pixels(np.array([15])).item()
    blob = (200 * np.exp(-((np.indices((64, 64)) - centre) ** 2).sum(axis=0) / 60)).astype(np.uint8)
    cells = (
        sift.DenseSift(blob).describe(np.array([15]), np.array([15])).reshape(4, 4, 8).astype(int).sum(axis=2)
    )
    assert np.abs(cells - cells[::-1, ::-1]).max() <= 6


def test_clusters_have_their_inertia_ellipses():
    bar, square = (
        np.array([0, 2, 4, -2, -4]) + 10 + 10j,
        np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]) + 40 + 12j,
    )
    clusters = cluster_points(np.concatenate([bar, square]), np.array([1.0] * 5 + [2.0] * 4))
    assert clusters == [pytest.approx((10 + 10j, 8**0.5, 0, 1)), pytest.approx((40 + 12j, 1, 1, 2))]


def test_eyes_pair_side_by_side_and_one_alone_is_tried_as_either():
    left, right, mouth = (
        Cluster(centre, 2, 1, rank) for rank, centre in enumerate([50 + 40j, 70 + 41j, 60 + 63j])
    )
    assert pair_up([left, right, mouth])[0] == Place(60 + 40.5j, 20 + 1j)
    assert [guess.centre for guess in pair_up([left])] == [59.5 + 40j, 40.5 + 40j]


def test_the_mad_threshold_shrugs_off_an_outlier_and_sigma_does_not():
    distances = np.array([90, 95, 100, 105, 110, 5000])
    assert (outlier_threshold(distances, "mad"), outlier_threshold(distances, "sigma")) == (136, 4569)


def test_the_words_alone_find_the_eyes(bundle):
    best = pair_up(word_finder(bundle).find(stretch(drawn().astype(np.float32))))[0]
    assert near([best.to_picture(-0.5), best.to_picture(0.5)], EYES, 4)


@pytest.mark.parametrize("seed", range(4))
def test_the_shortlist_finds_what_a_search_of_every_point_does(bundle, seed):
    picture, everywhere = stretch(drawn(seed=seed).astype(np.float32)), np.ones((60, 80), np.uint8)
    words = Dictionary(bundle.table("eye_words"), bundle.table("other_words"), bundle.manifest.word_threshold)
    found = match_words(picture, everywhere, words, shortlist=True)
    assert len(found) >= 2
    assert found == match_words(picture, everywhere, words)


@pytest.mark.parametrize("shift", [0, 14, -9 + 11j])
def test_the_template_follows_a_known_shift(shift):
    tracker = TemplateTracker()
    tracker.remember(drawn().astype(np.float32), HEAD)
    moved = drawn(head=Place(HEAD.centre + shift, HEAD.axis), seed=1).astype(np.float32)
    assert abs(tracker.predict(moved, HEAD).centre - HEAD.centre - shift) < 2


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("hot_object", [None, "mug", "window"])
@pytest.mark.parametrize(("shut", "state"), [(0, "open"), (1, "closed")])
def test_any_unit_with_any_hot_object(bundle, unit, hot_object, shut, state):
    heat = drawn(shut)
    if hot_object:
        heat[np.s_[85:110, 15:35] if hot_object == "mug" else np.s_[:, :35]] += 2500
    [report] = watch([UNITS[unit](heat)], bundle)
    assert near(report.observation.eyes, EYES, 3 if hot_object == "window" else 2)  # a hit is within 5
    assert report.status.state == state


@pytest.mark.parametrize(("turns", "rotate"), [(1, 0), (3, 0), (1, 90), (2, 180), (3, 270)])
def test_a_sensor_on_its_side_reports_in_its_own_pixels(bundle, turns, rotate):
    marks = np.zeros((120, 160), bool)
    marks[48, [68, 92]] = True
    truth = [complex(x, y) for y, x in np.argwhere(np.rot90(marks, turns))]
    [report] = watch([np.rot90(drawn(1), turns)], bundle, Config(SourceSettings(rotate=rotate)))
    assert near(report.observation.eyes, truth, 2) or near(report.observation.eyes, truth[::-1], 2)
    assert report.observation.eyes[0].real <= report.observation.eyes[1].real
    assert report.status.state == "closed"


def test_a_driver_who_arrives_later_is_found_on_their_side_too(bundle):
    pictures = [np.rot90(drawn(head=EMPTY if index < 30 else HEAD, seed=index)) for index in range(60)]
    states = [report.status.state for report in watch(pictures, bundle)]
    assert (set(states[:30]), states[-1]) == ({"unknown"}, "open")


def test_glasses_are_a_face_whose_eyes_are_hidden(bundle):
    [report] = watch([drawn(1, looks=Looks(glasses=True))], bundle)
    assert (report.status.state, report.observation.unseen) == ("unknown", "eyes_hidden")


def test_one_eye_is_enough(bundle):
    heat = drawn(1)
    cv2.ellipse(heat, (93, 48), (11, 9), 0, 0, 360, 29_800, -1)
    [report] = watch([heat], bundle)
    assert (report.observation.eyes[1], report.status.state) == (None, "closed")


def test_a_cabin_as_warm_as_skin(bundle):
    looks = Looks(cabin=33.2, clothes=33, hair=33.3)
    assert watch([drawn(1, looks=looks, seed=seed) for seed in range(9)], bundle)[-1].status.state == "closed"


@pytest.mark.parametrize("level", [0, 29_500])
def test_a_blank_frame_has_no_face(bundle, level):
    assert watch([np.full((120, 160), level, np.uint16)], bundle)[0].observation.unseen == "no_face"


@pytest.mark.parametrize(("side", "x"), [("left", 38), ("right", 122)])
def test_the_drivers_side_settles_a_tie(bundle, side, x):
    pair = np.hstack([drawn(head=Place(38 + 48j, 18))[:, :80], drawn(head=Place(122 + 48j, 18))[:, 80:]])
    [report] = watch([pair], bundle, Config(vision=VisionSettings(driver_side=side)))
    assert abs(report.observation.face.place.centre - x - 48j) < 3


def test_a_passenger_is_not_taken_for_a_driver_who_has_left(bundle):
    def cabin(index):
        driver = drawn(head=Place(115 + 48j, 21) if index < 20 else EMPTY, seed=index)
        return np.hstack([drawn(1, head=Place(30 + 48j, 17), seed=index)[:, :70], driver[:, 70:]])

    states = [report.status.state for report in watch(map(cabin, range(200)), bundle)]
    assert (set(states[:20]), set(states[20:])) == ({"open"}, {"unknown"})


@pytest.mark.parametrize(("glasses", "size"), [(True, (160, 120)), (False, (80, 60))])
def test_a_head_drop_warns_where_the_eyes_cannot_be_judged(bundle, glasses, size):
    pictures = [
        cv2.resize(
            turn_head(frame.pixels, HEAD, 0, -40 * np.clip(2 * (frame.t - 4), 0, 1)),
            size,
            interpolation=cv2.INTER_AREA,
        )
        for frame in drawn_clip(7, looks=Looks(glasses=glasses))
    ]
    alarms = [report for report in watch(pictures, bundle) if report.status.alert != "none"]
    assert (alarms[0].status.alert, alarms[0].status.cause) == ("microsleep", "head_drop")
    assert 5 < alarms[0].t < 6
