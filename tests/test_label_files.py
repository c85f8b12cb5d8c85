"""The data folder and its label files: partial, saved by a spreadsheet, and broken."""

import cv2
import pytest

from helpers import drawn, drawn_clip, json_lines, lidwatch, save_npz
from lidwatch.bundle import Bundle
from lidwatch.errors import InputError
from lidwatch.workbench.corpus import Corpus, Label

HEADER = "frame,x1,y1,x2,y2,state,blink,yawn\n"


@pytest.fixture
def data(tmp_path):
    (tmp_path / "clips/lepton").mkdir(parents=True)
    (tmp_path / "clips/index.csv").write_text(
        "file,sensor,expect,start_s,end_s,note\nlepton/me.npz,thermal,yawn,,,\nzju/far.mp4,camera,awake,,,\n"
    )
    return tmp_path


def labels(data, text):
    (data / "clips/lepton/me.csv").write_bytes(text.encode())
    return Corpus(data).clips()[0].labels()


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "3,68.5,48,92,48,closed,1,0\n4,,,,,,,\n",
        "\ufeff"
        + HEADER.replace(",", ";").replace("\n", "\r\n")
        + "3;68,5;48;92;48;Closed;1;0\r\n;;;;;;;\r\n",
        "My labels\n\nState\tBlink\tFrame\tX1\tY1\tX2\tY2\tYawn\tBy\n closed \t1.0\t3.0\t68.5\t48\t92\t48\n",
    ],
    ids=["plain", "European spreadsheet", "title, tabs and another order"],
)
def test_labels_read_the_same_however_they_were_saved(data, text):
    assert labels(data, text) == {3: Label((68.5 + 48j, 92 + 48j), "closed", False, "1")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1: the header lacks"),
        (HEADER.replace("state", "eyes"), "line 1: the header lacks state$"),
        (HEADER + "0,1,2,3,4,shut,,", "line 2: `state` is 'shut'; it must be one of open, closed"),
        (HEADER + "\n0,nan,2,3,4,open,,", "line 3: `x1` is 'nan'; it must be a number"),
        (HEADER + '0,"1,234",2,3,4,open,,', "line 2: .*thousands"),
        (HEADER + "-1,1,2,3,4,open,,", "line 2: `frame`"),
        (HEADER + "0,1,2,3,4,open,,TRUE", "line 2: `yawn`"),
        (HEADER + "0,1,2,3,4,open,,\n0,1,2,3,4,closed,,", "line 3: `frame` 0 comes twice"),
        (HEADER + "0,1,5,2,5,3,5,4,5,open,,", "line 2: 12 cells under 8 columns"),
        (HEADER + '0,1,2,3,4,"open,,\n1,1,2,3,4,open,,', "line 3: unexpected end"),
    ],
)
def test_a_bad_label_file_names_the_line_and_the_cause(data, text, cause):
    with pytest.raises(InputError, match=f"me.csv: {cause}"):
        labels(data, text)


def test_evaluate_scores_the_sets_that_are_there(data):
    save_npz(data / "clips/lepton/me.npz", drawn_clip(1))
    labels(data, HEADER + "3,68,48,92,48,open,,\n")
    result = lidwatch("evaluate", "--json", data)
    scores = {line["measure"]: (line["value"], line["of"]) for line in json_lines(result)}
    assert (result.returncode, scores["lepton: thermal eye F1"]) == (0, (1, 2))
    assert not any(name.startswith("zju") for name in scores)
    assert ["without" in line and "zju" in line for line in result.stderr.splitlines()] == [True]


def test_train_goes_on_past_bad_files(tmp_path):
    for seed in range(16):
        cv2.imwrite(str(tmp_path / f"{seed}.PNG"), drawn(seed=seed))
    for bad in ("0a.png", "._clip.mp4"):
        (tmp_path / bad).write_text("x")
    result = lidwatch("train", "gone.npz", ".", "--out", "new", cwd=tmp_path)
    assert (result.returncode, Bundle(tmp_path / "new").manifest.version) == (
        2,
        Bundle().manifest.version + 1,
    )
    assert result.stderr.splitlines() == [
        "lidwatch: gone.npz: No such file or directory",
        "lidwatch: 0a.png: not a picture, or a damaged one",
    ]
