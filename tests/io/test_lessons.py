"""Lessons as files and links, students' own numbers, and the numbers that they type."""

import base64
import json
import zlib
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

from attention_core.errors import InputError
from attention_core.io import homework, links
from attention_core.io.lesson_files import MAX_BYTES, pack, read_lesson, unpack, write_lesson
from attention_core.io.lessons import Cell, Choice, Exercise, Lesson, Number, Stop
from tests.released import STORED, read_json

SAMPLES = STORED / "lessons_1"


def file_with(**stop):
    return json.dumps({"app": "attention-lab-lesson", "format": 1, "stops": [{"page": "masks"} | stop]}).encode()


def test_the_stored_file_and_link_open_whole():
    lesson = read_lesson((SAMPLES / "lesson.json").read_bytes())
    assert lesson == unpack(parse_qs(urlsplit(read_json(SAMPLES / "expected.json")["link"]).query)["lesson"][0])
    assert lesson.title == "第3回：注意機構" and [stop.page for stop in lesson.stops][:2] == ["", "hand_lab"]
    assert lesson.stops[1].question == Number(
        "cat は mat にどれだけ注目しますか？", Cell("softmax", 0, 2), 0.005, covers=True
    )
    assert lesson.stops[2].question == Choice(
        "Which cells are masked?", ("Above", "Below"), 0, "No token sees its future."
    )
    assert lesson.stops[4].question == Exercise("one_head", {"heads": "1"})


@pytest.mark.parametrize(
    "question", [None, Choice(), Choice("?", ("a", "b"), 0), Number(), Number("?", Cell("t", 0, 0), 0.0)]
)
def test_a_lesson_comes_back_as_it_went(question):
    lesson = Lesson("", (Stop("", "", {"off": "", "text": "</script> 猫\r\n"}, "a\nb", question),))
    assert read_lesson(write_lesson(lesson)) == lesson == unpack(pack(lesson))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_a_file_that_an_editor_saved_again_is_the_same_lesson(encoding):
    data = (SAMPLES / "lesson.json").read_bytes()
    assert read_lesson(data.decode().replace("\n", "\r\n").encode(encoding)) == read_lesson(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"{", "not valid JSON at line 1"),
        (b'{"app": "attention-lab", "format": 1}', "not an Attention Lab lesson"),
        (b"[" * 100_000, "not an Attention Lab lesson"),
        (b" " * (MAX_BYTES + 1), "over 1 MB"),
        (b'{"app": "attention-lab-lesson", "format": 99, "slides": []}', "newer Attention Lab"),
        (file_with(note="a" * 1001), "stops/1/note.*1,000 characters"),
        (file_with(note="\ud800"), "not an Attention Lab lesson"),
        (file_with(notes="a"), "'notes' was unexpected"),
        (file_with(page="lessons"), "cannot stop"),
        (file_with(values={"x": [1]}), "stops/1/values/x"),
        (file_with(question={"kind": "choice", "choices": ["a"], "right": 1}), "not one of its choices"),
        (file_with(question={"kind": "number", "answer": 0.4}), "'answer' was unexpected"),
        (file_with(question={"kind": "number", "tolerance": -1}), "tolerance"),
        (file_with(question={"kind": "number", "tolerance": np.nan}), "NaN, which is not a finite"),
        (file_with(question={"kind": "exercise", "name": "other"}), "question/name"),
        (file_with().replace(b'[{"page": "masks"}]', json.dumps([{"page": ""}] * 41).encode()), "40 items"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_lesson(data, ("", "masks"))


def test_a_link_is_refused_if_it_is_cut_short_or_would_expand_past_the_limit():
    packed = pack(read_lesson((SAMPLES / "lesson.json").read_bytes()))
    for end in range(0, len(packed) - 1, 7):
        with pytest.raises(InputError, match="cut short"):
            unpack(packed[:end])
    with pytest.raises(InputError, match="over 1 MB"):
        unpack(base64.urlsafe_b64encode(zlib.compress(b" " * 5 * MAX_BYTES)).decode())


def test_a_stop_cannot_steer_the_player():
    values = {"lesson": "tour", "packed": "a", "kept.x": "b", "present": 1, "seed": 7}
    assert read_lesson(file_with(values=values)).stops[0].values == {"seed": "7"}


@pytest.mark.parametrize(("grid", "step"), [("1,0;0,1;1,1", 1), ("2,-0.5;1.5,2", 0.5), ("0.03,-0.11,0.2", 0.01)])
def test_students_get_different_matrices_as_easy_as_the_authors(grid, step):
    drawn = [homework.own_values("hand_lab", {"x": grid, "step": "mix"}, seed) for seed in range(100)]
    assert len({each["x"] for each in drawn}) > 90 and {each["step"] for each in drawn} == {"mix"}
    assert drawn[7]["x"] == homework.own_values("hand_lab", {"x": grid, "step": "score"}, 7)["x"]
    matrices = np.array([links.split_grid(each["x"]) for each in drawn], float)
    assert matrices.shape[1:] == np.shape(links.split_grid(grid)) and matrices.any(axis=-1).all()
    assert np.allclose(matrices / step, (matrices / step).round()) and np.abs(matrices).max() <= 2


@pytest.mark.parametrize(
    "typed", ["-0.25", "－０．２５", "ー０。２５", " −0,25 ", "-1/4", "-25%", "－２５％", "-.25", "-2.5e-1"]
)
def test_a_number_is_read_however_it_is_typed(typed):
    assert homework.read_answer(typed) == -0.25


@pytest.mark.parametrize("typed", ["", "nan", "1,234", "1+1", "1/0", "2²", "0.2 0.3"])
def test_anything_else_is_no_answer(typed):
    with pytest.raises(InputError, match="Type one number"):
        homework.read_answer(typed)


def test_the_tolerance_includes_its_ends():
    assert homework.is_within(0.3, 0.4, 0.1) and homework.is_within(0.3, 0.1 + 0.2, 0)
    assert not homework.is_within(0.299, 0.4, 0.1)
