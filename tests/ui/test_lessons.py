"""The player: what it checks an answer against, what it keeps, and what a stranger's lesson may not do."""

from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
import torch

from attention_core.io import links
from attention_core.io.lesson_files import pack, read_lesson, unpack
from attention_core.io.lessons import Cell, Choice, Lesson, Number, Stop
from attention_core.server import access
from attention_core.ui.shell import qr
from attention_core.ui.shell.lessons import answers, stop_form
from attention_core.ui.shell.lessons.built_in import BUILT_IN
from attention_core.ui.visit import record, serving
from attention_core.ui.visit.session import Visit
from tests.released import STORED, read_json

SAMPLES = STORED / "lessons_1"
STORED_LINK = dict(parse_qsl(urlsplit(read_json(SAMPLES / "expected.json")["link"]).query))


def student(seed, **entries):
    """A session that has heard from its browser."""
    return Visit(record={"asked": "1", "seed": str(seed)} | entries)


def at(visit, stop, seed=5, **values):
    return visit(stop.page, {"lesson": pack(Lesson("T", (stop,))), "tour": 1} | values, visit=student(seed))


def answer(app, typed):
    next(field for field in app.text_input if field.label == "Your answer").set_value(typed)
    next(button for button in app.button if button.label == "Check").click().run()
    assert not app.exception
    return " ".join(alert.value for alert in [*app.success, *app.info, *app.error]).replace("\\", "")


@pytest.mark.parametrize("stored", read_json(SAMPLES / "expected.json")["students"], ids=lambda each: str(each["seed"]))
def test_a_seed_gives_the_numbers_that_it_gave_when_the_lesson_was_stored(visit, stored):
    app = visit("hand_lab", STORED_LINK | {"tour": 2}, visit=student(stored["seed"]))
    assert not app.warning and app.session_state["visit"].current.shown["x"] == stored["x"]
    x = torch.tensor(np.array(links.split_grid(stored["x"]), float))
    weight = torch.nn.functional.scaled_dot_product_attention(x, x, torch.eye(3, dtype=x.dtype))[0, 2].item()
    assert answer(app, f"{weight:.3f}").startswith("Right.")

    app = visit("scaling", STORED_LINK | {"tour": 4}, visit=student(stored["seed"]))
    assert answer(app, str(stored["entropy"])).startswith("Right.")


def test_a_number_is_checked_on_the_stops_own_view_and_the_first_answer_stands(visit):
    stop = Stop("", "hand_lab", {"x": "1,0;0,1;1,1"}, question=Number("Weight?", Cell("softmax", 0, 2), 0.001))
    app = at(visit, stop, x="1,0;0,1;2,0")  # on screen the weight is 0.576
    assert "Type one number" in answer(app, "about half")
    assert "Not quite. You answered 0.6, and the lab computes 0.401112" in answer(app, "0.6")
    assert not [field for field in app.text_input if field.label == "Your answer"]
    written = answers.written_out(app.session_state["visit"].record)
    assert "**0.6**, and the right answer is **0.401112**" in written and "My seed: 5" in written


@pytest.mark.parametrize(
    "cell", [Cell("none", 0, 0), Cell("softmax", 9, 0), Cell("softmax", 0, "a"), Cell("softmax", 0, 2)]
)
def test_an_answer_about_no_number_is_kept_unchecked(visit, cell):
    app = at(visit, Stop("", "hand_lab", {"causal": "1"}, question=Number("?", cell)))
    assert "Your answer, 0, is kept" in answer(app, "0")


def test_a_stop_waits_for_the_browser_before_it_draws_a_seed(visit):
    app = visit("hand_lab", STORED_LINK | {"tour": 2})
    assert "Fetching" in app.info[0].value and "seed" not in app.session_state["visit"].record


def test_a_strangers_words_reach_no_markdown_as_they_are(visit):
    words = "![x](y) <b>a</b> **b** https://example.com"
    app = at(visit, Stop(words, "masks", {}, words, Choice(words, (words, "no"), 0, words)))
    app.button(key=next(button.key for button in app.button if button.label == "no")).click().run()
    markdown = [each.value for each in (*app.markdown, *app.info)] + [button.label for button in app.button]
    page = "".join(each.proto.body for each in app.get("html"))
    assert not any(part in text for text in markdown for part in ("![x]", "<b>", "**b**", "https://"))
    assert "<b>a" not in page and page.count("&lt;b&gt;a") == 3 and "Attention Lab did not write it" in page
    assert "![x]" not in answers.written_out(app.session_state["visit"].record)


def test_a_strangers_stop_asks_before_it_downloads(visit, monkeypatch):
    monkeypatch.setattr(access, "is_on_disk", lambda name: False)
    monkeypatch.setattr(serving, "card", lambda name: pytest.fail(f"{name} was fetched"))
    app = at(visit, Stop("", "inspect_heads", {"model": "gpt2"}))
    assert "548 MB" in app.warning[0].value and "Download and open it" in [button.label for button in app.button]
    assert not app.session_state["visit"].orders.following


def test_the_tours_old_links_and_records_still_work(visit):
    app = visit("hand_lab", {"tour": "third_token", "answer": "down", "x": "1,0;0,1;2,0", "format": 1})
    assert "The answer is “It rises”" in app.info[0].value and not app.warning
    old = Visit(record={"stop": "masks", "answer.third_token": "up"})
    app = visit("", visit=old)
    next(button for button in app.button if button.label == "Resume the tour").click().run()
    assert old.orders.go["page"] == "masks" and "I answered **It rises**, which is right" in answers.written_out(
        old.record
    )


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_lesson_can_be_copied_as_plain_text(visit, name):
    app = visit("lessons", {"lesson": name}, visit=student(5))
    next(button for button in app.button if button.label == "Edit as my lesson").click().run()
    copy = read_lesson(app.session_state["exports"].files["attention-lab-lesson.json"].make())
    assert app.query_params["lesson"] in ("mine", ["mine"])
    assert [stop.values for stop in copy.stops] == [stop.values for stop in BUILT_IN[name].stops.values()]
    assert all(stop.note and not stop.lack and not {"*", "["} & set(stop.note) for stop in copy.stops)


def test_the_browsers_record_wins_except_over_changes_on_their_way_to_it(monkeypatch):
    now = Visit(record={"draft": "old", "name": "", "seed": "1"})
    monkeypatch.setattr(record, "visit", lambda: now)
    record.write("name", "Ann")
    record.write("seed", "2")
    record.restore({"draft": "from another tab", "name": "", "seed": "2"})
    assert now.record == {"draft": "from another tab", "name": "Ann", "seed": "2"}
    assert now.orders.record == {"name": "Ann"}


def test_a_stop_names_the_upload_that_it_cannot_carry(visit):
    values = {"model": "facebook/dinov2-small", "upload.image": "0123/mine.png"}
    app = visit("inspect_heads", values, visit=student(5), add_stop=True)
    assert "cannot carry your upload, “mine.png”" in app.warning[0].value
    app.button(key="add_stop.save").click().run()
    app = visit("inspect_heads", {"lesson": app.session_state["visit"].record["draft"], "tour": 1})
    assert "“mine.png”. Choose that file again" in app.info[0].value and not app.session_state["exports"].arrays


def test_an_answer_that_is_right_for_changed_inputs_is_asked_again(visit):
    stop = Stop("", "hand_lab", {"x": "1,0;0,1;1,1"}, question=Number("Weight?", Cell("softmax", 0, 2), 0.001))
    app = at(visit, stop, x="1,0;0,1;2,0")
    assert "You have changed the inputs" in app.warning[0].value
    assert "not counted" in answer(app, "0.576") and not app.warning
    assert answer(app, "0.401").startswith("Right.")


def test_the_record_counts_unchecked_and_missing_answers_apart(visit):
    asks = Stop("", "hand_lab", question=Number("?", Cell("none", 0, 0)))
    app = visit("hand_lab", {"lesson": pack(Lesson("GPT-2", 3 * (asks,))), "tour": 1}, visit=student(5))
    answer(app, "1")
    written = answers.written_out(app.session_state["visit"].record)
    assert "## GPT-2\n\nRight answers: 0 of 3. 1 answer is not checked yet. 2 questions are not answered." in written
    assert "|" not in written


def test_a_presentation_records_nothing(visit):
    app = visit("hand_lab", {"tour": "third_token", "present": 1}, visit=student(5))
    next(button for button in app.button if button.label == "It falls").click().run()
    assert "The answer is" in app.info[0].value and app.session_state["visit"].record.keys() == {"asked", "seed"}


def test_a_page_with_an_error_cannot_become_a_stop(visit):
    assert visit("multi_head", {"heads": 3}, visit=student(5), add_stop=True).button(key="add_stop.save").disabled


@pytest.mark.parametrize(("lines", "right"), [("a B c", 1), ("b a", 0), ("a c", None), ("a c d", None), ("a B c d", 1)])
def test_the_right_choice_outlasts_rewording_and_moving(lines, right):
    stop = Stop("", "masks", question=Choice("?", ("a", "b", "c"), 1))
    assert stop_form._with_choices(stop, tuple(lines.split())).question.right == right


@pytest.mark.parametrize(("letters", "stops", "has_notes"), [(1, 10, True), (40, 10, False), (400, 1, False)])
def test_a_qr_code_carries_as_much_of_a_lesson_as_fits(visit, monkeypatch, letters, stops, has_notes):
    def noise(length, random=np.random.default_rng(0)):  # noqa: B008
        return random.bytes(length).hex()

    lesson = Lesson(
        "T", tuple(Stop("", "masks", {"text": noise(letters)}, noise(5 * letters % 499)) for _ in range(10))
    )
    links_shown = []
    monkeypatch.setattr(qr, "code_of", lambda link: links_shown.append(link) or qr.Code())
    visit("masks", {"lesson": pack(lesson), "tour": 3, "present": 1}, visit=student(5))
    query = dict(parse_qsl(urlsplit(links_shown[-1]).query))
    carried = unpack(query["lesson"]).stops
    assert qr.fits(links_shown[-1]) and len(carried) == stops and bool(carried[0].note) == has_notes
    assert carried[int(query["tour"]) - 1].values == lesson.stops[2].values
    editor = visit("lessons", {"lesson": "mine"}, visit=student(5, draft=pack(lesson)))
    assert any("too long for one QR code" in each.value for each in editor.warning) == (stops == 1)
    visit("lessons", {"lesson": "induction", "present": 1}, visit=student(5))
    assert links_shown[-1].endswith("/lessons?lesson=induction")


@pytest.mark.parametrize(("lesson", "offered"), [("newcomer", ["Next lesson: The guided tour"]), ("todays_models", [])])
def test_a_finished_lesson_leads_to_the_next(visit, lesson, offered):
    app = visit("lessons", {"lesson": lesson, "finished": 1}, visit=student(5))
    assert [button.label for button in app.button if "Next lesson" in button.label] == offered
