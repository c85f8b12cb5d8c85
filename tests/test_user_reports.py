"""What users of other monitors complain of, on real people who were kept out of training."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from lidwatch.config import Config
from lidwatch.monitor import reports
from lidwatch.workbench import measures
from stories import blinking, drive


def replays(corpus, bundle, change, kind="FNN"):
    """`change` gets each picture and its true eyes. FNN is without glasses, and FBN behind thick rims."""
    for clip in (clip for clip in corpus.clips("zju", trained_on=False) if kind in clip.name):
        labels = clip.labels()
        frames = (
            replace(
                frame, pixels=change(frame.pixels, labels[min(labels, key=lambda at: abs(at - index))].eyes)
            )
            for index, frame in enumerate(clip.frames())
        )
        yield measures.Replay(clip, list(reports(frames, Config(), bundle)))


def open_eyes_called_closed(replayed):
    judged = (pair for one in replayed for pair in one.labelled())
    return measures.share(
        report.status.state == "closed" for report, label in judged if label.state == "open"
    ).value


@pytest.mark.parametrize("light", [0.3, 0.08])
def test_open_eyes_in_dim_and_noisy_light_do_not_read_as_closed(corpus, bundle, light):
    noise = np.random.default_rng(0).normal(0, 4, (260, 320, 1))
    shifts = iter(np.random.default_rng(1).integers(0, 20, 9999))

    def at_night(pixels, eyes):
        return np.clip(pixels * light + noise[(shift := next(shifts)) : shift + 240], 0, 255).astype(np.uint8)

    replayed = list(replays(corpus, bundle, at_night))
    assert (measures.false_alarms(replayed).value, open_eyes_called_closed(replayed) < 0.02) == (0, True)


def test_glare_over_both_lenses_is_unknown(corpus, bundle):
    def glare(pixels, eyes):
        sheen = np.zeros_like(pixels)
        for eye in eyes:
            cv2.ellipse(sheen, (round(eye.real), round(eye.imag)), (17, 11), 20, 0, 360, [255] * 3, -1)
        return cv2.add(pixels, cv2.GaussianBlur(sheen, (0, 0), 2))

    replayed = list(replays(corpus, bundle, glare, "FBN"))
    assert measures.seen(report for one in replayed for report in one.reports).value < 0.05


@pytest.mark.parametrize("edge", ["side", "top", "bottom"])
def test_a_half_framed_head_does_not_read_as_closed(corpus, bundle, edge):
    def cut_off(pixels, eyes):
        middle = sum(eyes) / 2
        shift = {"side": -middle.real, "top": 1j * (3 - middle.imag), "bottom": 1j * (236 - middle.imag)}[
            edge
        ]
        return cv2.warpAffine(pixels, np.array([[1, 0, shift.real], [0, 1, shift.imag]]), (320, 240))

    replayed = list(replays(corpus, bundle, cut_off))
    assert (measures.false_alarms(replayed).value, open_eyes_called_closed(replayed) < 0.02) == (0, True)


@pytest.mark.parametrize("corner", [(0, 0), (0, 320), (240, 0), (240, 320)])
def test_a_driver_in_a_corner_of_the_picture_is_found(corpus, bundle, corner):
    frames = [next(clip.frames()) for clip in corpus.clips("zju", trained_on=False)]
    (top, left), found = corner, []
    for frame in frames:
        wide = cv2.copyMakeBorder(frame.pixels, top, 240 - top, left, 320 - left, cv2.BORDER_CONSTANT)
        found += reports([replace(frame, pixels=wide)], Config(), bundle)
    assert measures.seen(found).value > 0.9


def test_calibration_is_shown_until_it_is_done():
    story = drive(blinking, 30)
    assert [story.at(t).learning for t in (0, 10, 29)] == [("eyes", "road"), ("road",), ()]
