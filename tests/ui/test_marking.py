"""Marking: the verdicts against PyTorch and the stored releases, and what is said of each odd file."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from attention_core import marking
from attention_core.errors import InputError
from attention_core.experiments.exercises import EXERCISES
from attention_core.io import homework, links, tables
from attention_core.io.handed_in import Unreadable, read_record
from attention_core.io.lesson_files import pack
from attention_core.io.lessons import Cell, Choice, Lesson, Number, Stop
from attention_core.io.marks import Computed
from attention_core.io.record import Answer, markdown_record
from attention_core.phrases import speaking
from attention_core.server import access
from attention_core.ui import unseen
from attention_core.ui.screens.lessons.marks import _figure, _Pile
from tests.languages.on_page import PSEUDO, english_in, texts_on
from tests.released import STORED, read_json
from tests.ui.test_lessons import student

RELEASE = STORED / "release_73be05c"
WEIGHT = Stop(
    "", "hand_lab", {"x": "1,0;0,1;1,1"}, question=Number("cat → *mat*?", Cell("softmax", 0, 2), 0.001), varies=True
)
WHICH = Stop("", "masks", question=Choice("Which?", ("GPT-2", "=1+1", "a**b"), 0))
LESSON = Lesson("Week #3", (WEIGHT, Stop("", "scaling"), WHICH))


def weights(seed):
    x = torch.tensor(np.array(links.split_grid(homework.own_values("hand_lab", WEIGHT.values, seed)["x"]), float))
    return torch.nn.functional.scaled_dot_product_attention(x, x, torch.eye(3, dtype=x.dtype)).numpy()


def written(name, seed, number=None, choice=None, lesson=LESSON.title):
    """Every record claims that every answer is right."""
    given = [(1, WEIGHT, number), (3, WHICH, choice)]
    answers = [Answer(lesson, n, stop.question.text, str(text), str(text), True) for n, stop, text in given if text]
    return markdown_record(answers, None, name, str(seed))


def handed(file, *details, **more):
    return read_record(file, written(*details, **more).encode())


def test_a_class_is_marked_from_its_seeds_and_not_from_its_own_verdicts():
    records, expected = [], []
    for seed in range(12):
        true = weights(seed)
        given = [true[0, 2], true[2, 0], 7][seed % 3]
        with speaking("ja" if seed % 2 else "en"):
            records.append(handed(f"{seed}.md", f"S{seed:02}", seed, f"{given:.4f}", WHICH.question.choices[seed > 8]))
        expected.append((int(abs(given - true[0, 2]) < 0.001), true[0, 2]))
    marks = marking.mark(LESSON, records)
    table, questions = marks.by_student(), marks.by_question()
    assert list(table["stop_1"]) == [point for point, _ in expected] and not marks.notices
    assert list(table["stop_1_right_answer"].astype(float)) == pytest.approx([true for _, true in expected], rel=1e-5)
    assert list(questions["share_right"]) == [sum(point for point, _ in expected) / 12, 9 / 12]
    assert "7 (4)" in questions["commonest_wrong"][0] and "row and column swapped" in questions["commonest_wrong"][0]
    assert questions["commonest_wrong"][1] == "=1+1 (3)"


@pytest.mark.parametrize("file", ["attention-lab-record.md", "attention-lab-record-ja.md"])
def test_a_record_of_a_release_is_marked(file):
    (only,) = marking.mark(RELEASE / "lesson.json", [RELEASE / file]).students
    assert (only.name, only.seed) == ("花子 Smith", 31415)
    found = [(mark.verdict, mark.given, mark.right) for mark in only.marks]
    assert found == [("wrong", "0.25", "0.0114272"), ("wrong", "1/2", "0.869528"), ("right", "Across", "Across")]
    (only,) = marking.mark("tour", [RELEASE / file]).students
    assert [mark.verdict for mark in only.marks] == ["right"] + 5 * ["unanswered"]


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("lesson", ["newcomer", "tour", "first_circuit"])
def test_every_built_in_question_and_choice_of_a_release_is_still_known_by_its_words(monkeypatch, lesson, language):
    """The samples give every choice in turn. Rewording one would leave students' records unmarked."""
    monkeypatch.setattr(unseen, "computed", lambda *_: Computed(0.5))
    monkeypatch.setattr("attention_core.io.marks._solution", lambda name: next(iter(EXERCISES[name].choices)))
    for text in read_json(RELEASE / "built_in_records.json")[language]:
        marks = marking.mark(lesson, [read_record("a.md", text.encode())])
        assert not marks.notices and {mark.verdict for mark in marks.students[0].marks} <= {"right", "wrong"}


def test_another_lab_gives_the_number_that_was_stored():
    stored = read_json(STORED / "lessons_1/expected.json")
    lesson, each = marking._lesson(stored["link"]), stored["students"][0]
    answer = Answer(lesson.title, 4, lesson.stops[3].question.text, str(each["entropy"]))
    record = read_record("a.md", markdown_record([answer], None, "A", str(each["seed"])).encode())
    assert marking.mark(stored["link"], [record]).by_student()["stop_4"].item() == 1


def test_odd_files_are_listed():
    records = [
        handed("early.md", "Ann Lee", 1, choice="GPT-2"),
        handed("late.md", "Ann　Lee", 1, "0.5", "GPT-2"),
        handed("unsigned.md", "", 1, choice="GPT-2"),
        handed("nameless.md", "", 2, choice="a**b"),
        handed("namesake.md", "Ann Lee", 3),
        handed("copy.md", "Bob", 1, choice="GPT-2"),
        handed("other.md", "Cy", 4, choice="GPT-2", lesson="Week 2"),
        read_record("reworded.md", written("Di", 5, choice="GPT-2").replace("Which?", "What?").encode()),
        read_record("photo.png", b"\x89PNG\r\n\x1a\n\0\0"),
        read_record("empty.md", b""),
    ]
    marks = marking.mark(LESSON, records)
    assert dict(marks.by_file()[["file", "kind"]].to_numpy()) == {
        "early.md": "duplicate",
        "unsigned.md": "duplicate",
        "nameless.md": "nameless",
        "namesake.md": "same_name",
        "copy.md": "same_seed",
        "other.md": "other_lesson",
        "reworded.md": "other_question",
        "photo.png": "unreadable",
        "empty.md": "unreadable",
    }
    assert [each.file for each in marks.students] == ["late.md", "namesake.md", "copy.md", "reworded.md", "nameless.md"]
    assert marks.students[-1].marks[1].given == "a**b"
    with pytest.raises(InputError, match="limit is 300"):
        marking.mark(LESSON, 301 * records[:1])
    assert isinstance(read_record("large.md", written("A", 1).encode() + bytes(2**20)), Unreadable)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_a_record_that_an_editor_saved_again_reads_the_same(encoding):
    with speaking("ja"):
        text = written("山田 花子", 7, "０．５", "GPT-2")
    assert "**GPT-2**" in text
    again = text.replace("\n", " \r\n").encode(encoding)
    assert read_record("a", again) == read_record("a", text.encode()) and len(read_record("a", again).replies) == 2


def test_a_record_with_non_breaking_spaces_gets_the_same_marks():
    text = written("Ann", 7, "0.5", "GPT-2")
    clean, pasted = (read_record("a.md", each.encode()) for each in (text, text.replace(" ", "\xa0")))
    assert marking.mark(LESSON, [pasted]).students == marking.mark(LESSON, [clean]).students
    assert len(pasted.replies) == 2


@pytest.mark.parametrize(
    ("stop", "seed", "why"),
    [
        (WEIGHT, "", "no seed"),
        (replace(WEIGHT, values={"x": "1,a"}), 1, "stopped before"),
        (replace(WEIGHT, values={"x": "1"}), 1, "no number in the place"),
        (replace(WEIGHT, page="inspect_heads", values={"upload.image": "0/cat.png"}), 1, "cat.png"),
        (replace(WEIGHT, page="inspect_heads", values={"model": "gpt2"}), 1, "stopped before"),
    ],
)
def test_what_cannot_be_computed_again_counts_neither_way(monkeypatch, stop, seed, why):
    monkeypatch.setattr(access, "is_on_disk", lambda name: False)
    marks = marking.mark(Lesson(LESSON.title, (stop,)), [handed("a.md", "A", seed, "0.4")])
    assert marks.questions[0].share_right is None and why in marks.by_question()["why_unchecked"][0]
    assert marks.by_student()["stop_1"].isna().all()


def test_the_page_shows_and_exports_what_its_code_gives(visit, tmp_path, monkeypatch):
    files = {"a.md": written("=cmd()", 1, "0.5", "=1+1"), "b.md": written("", 2, "9", "GPT-2"), "c.md": "?"}
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    def marked(**values):
        app = visit("lessons", {"lesson": pack(LESSON), "marking": 1} | values, visit=student(5), show_code=True)
        pile = app.session_state["visit"].current.memory(_Pile)
        pile.records = [read_record(name, text.encode()) for name, text in files.items()]
        assert not app.run().exception and not app.warning
        return app

    foreign = marked(lang=PSEUDO)
    assert not [text for text in english_in(texts_on(foreign), foreign) if "marked" in text or "answer" in text]
    app = marked()
    offered = app.session_state["exports"]
    monkeypatch.chdir(tmp_path)
    exec(next(code.value for code in app.code if code.value.endswith("print(result)")), namespace := {})
    pd.testing.assert_frame_equal(namespace["result"], offered.tables["marks"].make())
    csv = pd.read_csv(io.BytesIO(tables.to_csv(namespace["result"])))
    assert list(csv["name"]) == ["'=cmd()", "b.md"] and csv["stop_3_answer"][0] == "'=1+1"
    assert offered.figures["marks"].make().to_dict()["layer"]


def test_a_right_answer_is_written_once_unless_each_student_has_their_own():
    figure = _figure(marking.mark(LESSON, [handed(f"{seed}.md", f"S{seed}", seed, "7", "a**b") for seed in (1, 2)]))
    own, shared = ([student.cells[column][2] for student in figure.students] for column in (0, 1))
    assert list(map(float, own)) == pytest.approx([weights(seed)[0, 2] for seed in (1, 2)], rel=1e-3)
    assert shared == ["", ""]
    assert [[line for line in each.lines if "Right answer" in line] for each in figure.questions] == [
        [],
        ["Right answer: “GPT-2”"],
    ]
