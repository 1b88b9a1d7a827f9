"""The one prompt widget: what a page sends to the model, what it says of it, and what follows the visitor."""

from urllib.parse import parse_qsl

import pytest

from attention_core import analysis
from attention_core.models import Prompt
from attention_core.models.catalogue import DRINK, QUESTION

CHAT_MODEL, SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
CONVERSATION = {"turns": "4,2", "role.4": "system", "said.4": "Be brief.", "role.2": "user", "said.2": "Hi"}


def table(app, id):
    return app.session_state["exports"].tables[id].make()


def following(app):
    return dict(parse_qsl(app.session_state["visit"].orders.following))


def labels(app):
    return [button.label for button in app.button]


def test_a_conversation_reaches_the_model_in_its_order_and_follows_whole(visit, load):
    values = {"model": CHAT_MODEL, "chat": 1, "text": "Why?", "reply": "It is 42.", "part": "3-5", **CONVERSATION}
    app = visit("follow_sentence", values | {"reads": 1, "layer": 3})
    turns = [("system", "Be brief."), ("user", "Hi"), ("user", "Why?")]
    expected = load(CHAT_MODEL).encode([{"role": role, "content": text} for role, text in turns]).tokens.ids
    assert tuple(table(app, "reads")["id"]) == expected
    assert table(app, "tokens")["id"].tolist() == [*expected, *table(app, "answer_tokens")["id"][:3]]
    assert following(app) == {name: str(value) for name, value in values.items()} | {
        "layer": "3",
        "head": "4",
        "format": "1",
    }


@pytest.mark.parametrize(("values", "is_chat"), [({"generate": 1, "chat": "auto"}, True), ({"text": QUESTION}, False)])
def test_a_released_link_with_a_text_stays_plain_text(visit, load, values, is_chat):
    app = visit("follow_sentence", {"model": CHAT_MODEL, "reads": 1} | values)
    assert tuple(table(app, "reads")["id"]) == load(CHAT_MODEL).encode(Prompt(QUESTION, chat=is_chat)).tokens.ids


def test_a_page_names_the_parts_that_its_model_cannot_use(visit):
    app = visit("follow_sentence", {"model": SMALL, "pair": "And then?", **CONVERSATION})
    assert sum("not used" in label.lower() for label in labels(app)) == 2
    assert following(app)["pair"] == "And then?"


def test_a_trailing_space_can_be_removed_with_one_press(visit):
    app = visit("follow_sentence", {"model": SMALL, "text": "I would like a cup of "})
    app.button(key="unset.space").click().run()
    assert app.text_area[0].value == "I would like a cup of"
    assert not [label for label in labels(app) if label.startswith("Remove the space")]


@pytest.mark.parametrize(
    ("chosen", "head"), [({"head": 7}, {"layer": "5", "head": "7"}), ({"head": "mean"}, {"layer": "5"})]
)
def test_the_head_on_screen_follows_whole(visit, chosen, head):
    assert following(visit("inspect_heads", {"model": SMALL} | chosen)) == {"model": SMALL, "format": "1"} | head


def test_ablation_scores_the_picked_stretch_of_a_typed_answer(visit, load):
    values = {"model": SMALL, "text": DRINK, "reply": " Mary and her dog", "part": "1-3", "experiment": "block"}
    shown = table(visit("ablation", values), "answer_after")
    expected = analysis.answer_probabilities(load(SMALL), f"{DRINK} Mary", " and her", [analysis.Block(1, 14)])
    assert shown["label"].tolist() == ["␣and", "␣her"]
    assert shown["probability"].tolist() == pytest.approx(expected["probability"].tolist(), abs=1e-5)


def test_long_work_waits_for_a_press_and_says_how_long_it_takes(visit):
    app = visit("ablation", {"model": SMALL, "text": "one two three four " * 200})
    [start] = [label for label in labels(app) if label.startswith("Test each of the 72 heads")]
    assert "about" in start and "effects" not in app.session_state["exports"].tables
