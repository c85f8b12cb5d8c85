"""The papers' algorithms, each against an answer that was reached another way."""

import math
from itertools import product

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lidwatch.vision.papers import dtw, projection, skin, template
from lidwatch.vision.papers.haar import centre_of_mass
from lidwatch.vision.papers.lighting import dichromatic_gains, glow
from lidwatch.vision.papers.open_height import OpenHeight
from lidwatch.vision.papers.two_lists import evolve, level_function
from lidwatch.vision.papers.warping import warping_distances
from lidwatch.workbench.training.paper_tables import skin_colours, skin_tables


def plain_dtw(one, other, band):
    total = {(-1, -1): 0}
    for i, j in product(range(len(one)), range(len(other))):
        if abs(i - j) <= band:
            before = min(total.get(cell, math.inf) for cell in ((i - 1, j), (i, j - 1), (i - 1, j - 1)))
            total[i, j] = before + abs(one[i] - other[j])
    return total[len(one) - 1, len(other) - 1]


@given(arrays(np.int8, st.tuples(st.integers(1, 12), st.just(4))), st.integers(0, 13))
def test_dtw_is_the_textbook_one(columns, band):
    model, *sequences = columns.T.tolist()
    fast = warping_distances(columns[:, 1:].astype(np.float32), np.float32(model), band)
    assert fast.tolist() == [plain_dtw(sequence, model, band) for sequence in sequences]


def test_the_band_limits_how_far_a_peak_may_slide():
    peak = np.eye(9, dtype=np.float32)
    assert warping_distances(peak[:, 3:7], peak[3], band=2).tolist() == [0, 0, 0, 2]


def test_the_sobel_crop_is_the_box_of_the_edges():
    picture = np.zeros((50, 60), np.uint8)
    picture[10:30, 20:45] = 200
    assert dtw.sobel_crop(picture) == (19, 9, 27, 22)


def discs(*centres, radius=7):
    mask = np.zeros((40, 80), np.uint8)
    for x in centres:
        cv2.circle(mask, (x, 20), radius, 1, -1)
    return mask


def test_a_curve_splits_and_merges_with_its_shape():
    inside, regions = discs(40), []
    for gap in (*range(0, 21, 2), *range(20, -1, -2)):
        inside = evolve(inside, shape := discs(40 - gap, 40 + gap))
        assert np.array_equal(inside, shape)
        regions.append(cv2.connectedComponents(inside)[0] - 1)
    assert (regions[0], regions[10], regions[-1]) == (1, 2, 1)


def test_a_curve_keeps_to_the_shape_that_it_touches():
    assert np.array_equal(evolve(discs(20, radius=1), discs(20, 60), steps=20), discs(20))


def two_list_step(inside, speed):
    """Shi and Karl's switches, a pixel at a time."""

    def beside(y, x):
        return {
            (j, i) for j, i in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)) if 0 <= j < 8 and 0 <= i < 8
        }

    outer_list = {near for pixel in inside for near in beside(*pixel)} - inside
    inside = inside | {pixel for pixel in outer_list if speed[pixel]}
    inner_list = {pixel for pixel in inside if beside(*pixel) - inside}
    return inside - {pixel for pixel in inner_list if not speed[pixel]}


@given(arrays(np.uint8, (2, 8, 8), elements=st.integers(0, 1), fill=st.nothing()), st.integers(1, 4))
def test_the_masks_switch_as_lists_of_pixels_do(masks, steps):
    start, speed = masks
    expected = set(zip(*np.nonzero(start), strict=True))
    for _ in range(steps):
        expected = two_list_step(expected, speed)
    assert set(zip(*np.nonzero(evolve(start, speed, steps)), strict=True)) == expected


def test_the_level_function_has_the_theses_four_values():
    assert level_function(np.uint8([[0, 0, 1, 1, 1, 0, 0]])).tolist() == [[3, 1, -1, -3, -1, 1, 3]]


def test_smoothing_takes_a_whisker_off_a_curve():
    shape = discs(40)
    shape[20, 47:52] = 1
    smoothed = evolve(shape, shape, smoothing=2)
    assert not smoothed[20, 49:].any()
    assert smoothed[discs(40, radius=5) > 0].all()


@given(st.floats(0.92, 1.08), st.floats(-4, 4))
def test_the_halving_search_finds_a_known_scale_and_shift(scale, shift):
    def bumps(x):
        return np.complex64(100 * np.exp(-((x - 6) ** 2) / 30) + 60j * np.exp(-((x + 7) ** 2) / 30))[None]

    model, seen = bumps(np.arange(-14, 15)), bumps((np.arange(-26, 27) - shift) / scale)
    [found_scale], [found_shift], _ = projection.grid_search(model, seen, level=False)
    assert (found_scale, found_shift) == (pytest.approx(scale, abs=0.01), pytest.approx(shift, abs=0.15))


@given(arrays(np.uint8, (6, 6)))
def test_projections_are_the_mean_and_deviation_of_darkness(view):
    along_x, along_y = projection.projections(view, margin=1)
    assert along_x.real == pytest.approx(255 - view[1:-1].mean(axis=0), abs=0.01)
    assert along_y.imag == pytest.approx(view[:, 1:-1].std(axis=1), abs=0.2)


@pytest.mark.parametrize(
    ("peaks", "passed"),
    [({(6, 8): 0.9}, True), ({(6, 9): 0.9}, False), ({(8, 6): 0.9}, False), ({(6, 6): 0.69}, False),
     ({(6, 6): 0.9, (1, 1): 0.89}, False), ({(6, 6): 0.9, (1, 1): 0.7}, True)],
)  # fmt: skip
def test_a_match_must_be_near_high_and_alone(peaks, passed):
    scores = np.zeros((13, 13), np.float32)
    for at, height in peaks.items():
        scores[at] = height
    assert template.passes(scores, template.PUBLISHED) == passed


@pytest.mark.parametrize("dark_only", [False, True])
def test_the_centre_of_mass_is_the_dark_spot(dark_only):
    box = np.full((16, 20), 255, np.uint8)
    box[2:11, 9:18] = 0
    assert centre_of_mass(box, dark_only) == pytest.approx(13 + 6j, abs=0.01)


def test_the_explicit_model_is_the_theses_rules():
    colours = np.random.default_rng(0).integers(0, 256, (1, 5000, 3), np.uint8)
    assert skin.explicit(colours)[0].tolist() == [
        r > 95
        and g > 40
        and b > 20
        and max(r, g, b) - min(r, g, b) > 15
        and abs(r - g) > 15
        and r > g
        and r > b
        for b, g, r in colours[0].tolist()
    ]


def test_the_histogram_follows_bayes_rule():
    table = skin.bayes_table(np.array([100, 100, 100, 500]), np.array([100, 900]), prior=0.2).ravel()
    assert table[[100, 500, 900, 300]] == pytest.approx([0.15 / (0.15 + 0.4), 1, 0, 0], abs=1e-3)


@pytest.mark.parametrize(("name", "least"), [("explicit", 0.85), ("histogram", 0.96), ("gaussian", 0.95)])
def test_skin_models_on_colours_that_they_have_not_seen(corpus, bundle, name, least):
    colours, is_skin = skin_colours(corpus, trained_on=False)
    called = skin.fixed_model(name, bundle)(colours) > 0.5
    assert called[is_skin].mean() > least
    assert (~called[~is_skin]).mean() > least


def test_the_adaptive_model_learns_skin_in_a_light_that_defeats_the_others(corpus, bundle):
    (learn, was_skin), (unseen, is_skin) = (skin_colours(corpus, trained_on) for trained_on in (True, False))
    learn, unseen = (cv2.transform(colours, np.diag([1, 0.8, 0.55])) for colours in (learn, unseen))
    random, head = np.random.default_rng(0), np.zeros((*skin.ON_SKIN.shape, 3), np.uint8)
    head[skin.ON_SKIN] = random.choice(learn[was_skin], skin.ON_SKIN.sum())
    head[skin.OFF_FACE] = random.choice(learn[~was_skin], skin.OFF_FACE.sum())

    def right(name):
        eyes = skin.Place(skin.HEAD.middle, skin.HEAD.pixels_per_axis)
        called = skin.Skin(name, "none", bundle, as_published=True).around(head, eyes)(unseen) > 0.5
        return min(called[is_skin].mean(), (~called[~is_skin]).mean())

    assert right("adaptive") > 0.8
    assert right("histogram") < 0.5


def test_the_shipped_skin_tables_are_what_training_makes(corpus, bundle):
    for name, table in skin_tables(*skin_colours(corpus, trained_on=True)).items():
        assert bundle.table(name) == pytest.approx(table, abs=1e-4)


@pytest.mark.parametrize("kelvin", [2800, 3800, 6200, 9000])
def test_the_dichromatic_model_recovers_a_known_light(kelvin):
    [light], (shading, gloss) = glow(np.array([kelvin])), np.random.default_rng(0).random((2, 200, 1))
    pixels = light * (np.array([90, 130, 220]) * (0.5 + shading / 2) + 40 * gloss)
    white = light * dichromatic_gains(pixels)
    assert white == pytest.approx(white.mean(), rel=0.03)


def test_the_open_height_is_learned_from_a_blink_and_never_from_a_droop():
    learned = OpenHeight()
    for height in [0.8] * 60:
        learned.learn(height)
    assert learned.height is None
    for level in (1.6, 1.3, 1.0):
        for height in [level] * 25 + [0.4] * 4 + [level] * 25:
            learned.learn(height)
        assert learned.height == 1.6
