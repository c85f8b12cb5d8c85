import re

import cv2
import numpy as np
import pytest

from helpers import EYES, drawn, drawn_clip, json_lines, lidwatch, near, save_npz
from lidwatch.bundle import Bundle
from lidwatch.cli.guided import guide
from lidwatch.emulators.drawn_face import Looks
from lidwatch.vision.geometry import Place
from lidwatch.vision.net import Net
from lidwatch.workbench import splices


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="needs the `train` extra")


def compared(result, part):
    old, new = re.search(rf"{part}.*: old ([\d.]+)%, new ([\d.]+)%", result.stdout).groups()
    return float(old), float(new)


def test_sixteen_pictures_make_a_dictionary_that_the_monitor_uses(tmp_path, bundle):
    (pictures := tmp_path / "pictures").mkdir()
    for number in range(16):
        cv2.imwrite(
            str(pictures / f"{number}.png"),
            drawn(head=Place(60 + 2 * number + 50j, 18 + number / 2), seed=number),
        )
    result = lidwatch("train", pictures, "--out", tmp_path / "new")
    new = Bundle(tmp_path / "new")
    assert compared(result, "dictionary")[1] == 100
    assert new.manifest.version == bundle.manifest.version + 1
    assert not np.array_equal(new.table("eye_words"), bundle.table("eye_words"))
    lines = json_lines(
        lidwatch("replay", "--json", "--bundle", new.folder, save_npz(tmp_path / "clip.npz", drawn_clip(1)))
    )
    assert near([complex(*eye) for eye in lines[0]["eyes"]], EYES, 2)
    assert lidwatch("train", pictures, "--out", new.folder).returncode == 2


def test_sixteen_real_pictures_make_a_dictionary_that_finds_other_people(tmp_path, corpus):
    frames = list(corpus.clips("agh/2_Man_NoGlasses")[0].frames())[::17][:16]
    for number, frame in enumerate(frames):
        cv2.imwrite(str(tmp_path / f"{number}.png"), frame.pixels)
    lidwatch("train", tmp_path, "--out", tmp_path / "new")
    lines = json_lines(
        lidwatch("replay", "--json", "--bundle", tmp_path / "new", corpus.clips("agh/3_Woman_No")[0].path)
    )
    assert np.mean([line["state"] != "unknown" for line in lines]) > 0.9


def test_recordings_without_a_face_train_nothing(tmp_path):
    result = lidwatch(
        "train",
        save_npz(tmp_path / "clip.npz", drawn_clip(3, head=Place(500, 20))),
        "--out",
        tmp_path / "new",
    )
    assert (result.returncode, "nothing to learn from" in result.stderr, (tmp_path / "new").exists()) == (
        2,
        True,
        False,
    )


def test_a_guided_clip_teaches_the_net_a_closure_that_it_missed(tmp_path, torch):
    frames = drawn_clip(30, lambda t: 0.45 * (guide(t)[0] == "closed"), looks=Looks(lashes=-2))
    clip = save_npz(tmp_path / "guided.npz", frames, state=[guide(frame.t)[0] for frame in frames])
    old, new = compared(lidwatch("train", clip, "--out", tmp_path / "new"), "thermal eye net")
    assert old < 70
    assert new > 95


def test_a_guided_camera_clip_fine_tunes_the_camera_net(tmp_path, torch, corpus, bundle):
    frames = list(splices.splice(corpus.clips("zju/02M_FBN")[0], lambda t: guide(t)[0] == "closed", 20))[::4]
    clip = save_npz(tmp_path / "guided.npz", frames, state=[guide(frame.t)[0] for frame in frames])
    assert compared(lidwatch("train", clip, "--out", tmp_path / "new"), "camera eye net")[1] > 95
    assert Bundle(tmp_path / "new").net("camera_eye") != bundle.net("camera_eye")


def test_an_exported_net_agrees_with_pytorch_and_reads_back(torch):
    from lidwatch.workbench.training.export import export
    from lidwatch.workbench.training.network import ConvNet, Layer, as_input
    from lidwatch.workbench.training.reload import reload_net

    torch.manual_seed(0)
    pictures = list(np.random.default_rng(0).integers(-100, 100, (200, 12, 16), np.int8))
    net = ConvNet([Layer(8, 2), Layer(8), Layer(16, kernel=(6, 8))], {"one": 1, "three": 3})
    for _ in range(30):
        net(as_input(pictures))
    model = export(net, pictures)
    expected, reloaded, int8 = net(as_input(pictures)), reload_net(model)(as_input(pictures)), Net(model)
    for name, floats in expected.items():
        truth = floats.detach().numpy()
        for found in (
            np.stack([int8(picture)[name].ravel() for picture in pictures]),
            reloaded[name].detach().numpy(),
        ):
            assert np.abs(found - truth).mean() < 0.05 * truth.std(axis=0).mean()


@pytest.mark.parametrize(
    "name", ["camera_detector", "camera_landmarks", "camera_eye", "thermal_face", "thermal_eye"]
)
def test_each_lesson_trains_the_shipped_nets_shape(torch, corpus, bundle, name, monkeypatch):
    from lidwatch.workbench.training import factory, thermal_data, thermal_face_lesson
    from lidwatch.workbench.training.reload import reload_net

    monkeypatch.setattr(thermal_data, "DRAWN_FACES", 20)
    monkeypatch.setattr(thermal_face_lesson, "TURNED_FACES", 20)
    shapes = [
        [part.shape for part in reload_net(model).parameters()]
        for model in (factory.train_net(name, corpus, 0, 0), bundle.net(name))
    ]
    assert shapes[0] == shapes[1]


def test_nobody_is_on_both_sides_of_the_split(corpus):
    def person(clip):
        return re.match(r"zju/\w{3}|agh/\d_[A-Za-z]+|cabin/\w+?_\d{3}|.*", clip.name).group()

    trained, kept_out = ({person(clip) for clip in corpus.clips(trained_on=side)} for side in (True, False))
    assert (len(trained) > 20, len(kept_out) > 20, trained & kept_out) == (True, True, set())
