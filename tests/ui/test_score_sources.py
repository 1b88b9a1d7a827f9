"""The sources of a score on its two pages, and the lesson that is built on them."""

import re

import pytest

from attention_core.io.circuits import Circuit
from attention_core.models.catalogue import GPT2, PYTHIA
from attention_core.ui.shell.lessons.built_in import INDUCTION
from tests.ui.test_uploads import words_on

LAMP = {"model": GPT2, "text": "Lamp river tiger paper cloud stone. Lamp river tiger", "layer": 5, "head": 5}


@pytest.mark.parametrize(
    ("page", "values", "message"),
    [
        (
            "follow_sentence",
            LAMP,
            "scores 6.69 above the average key. That comes most of all from what head 4.11 wrote there (3.15)",
        ),
        ("follow_sentence", LAMP | {"token": 2, "key": 5}, "The mask hides"),
        ("inspect_heads", LAMP | {"token": 10, "key": 5}, "below the average key"),
        ("inspect_heads", LAMP | {"token": 0}, "can see only"),
        ("inspect_heads", LAMP | {"token": 2, "key": 5}, "This cell is masked"),
        ("inspect_heads", LAMP | {"head": "mean"}, "in place of the mean"),
        ("inspect_heads", {}, "normalises its whole stream"),
    ],
)
def test_the_sentence_is_true_of_the_cell(visit, page, values, message):
    assert message in words_on(visit(page, values))


def test_a_head_that_is_switched_off_writes_nothing(visit):
    sources = visit("follow_sentence", LAMP | {"off": "4.11"}).session_state["exports"].tables["sources"].make()
    assert sources.query("layer == 4 and head == 11").effect.tolist() == [0, 0]


@pytest.mark.parametrize("trail", ["9.9.99.0", "9.9.1"])
def test_a_trail_that_does_not_fit_the_text_is_ignored(visit, trail):
    assert "Ignored trail" in visit("inspect_heads", LAMP | {"trail": trail}).warning[0].value


def at_stop(visit, name, **changes):
    stop = INDUCTION.stops[name]
    app = visit(stop.page, {**stop.values, **changes})
    assert not app.warning and not app.error
    return words_on(app)


def losses_at(visit, name, **changes):
    """The first time, on the repeat, and on the repeat with the heads off."""
    found = re.search(r"averages (\S+) the first time and (\S+) on.*? is ([\d.]+\d)", at_stop(visit, name, **changes))
    return [float(each) for each in found.groups()]


@pytest.mark.parametrize(("prefix", "head", "sender"), [("", "5.5", "4.11"), ("small_", "3.6", "2.1")])
def test_the_induction_lesson_comes_out_as_it_says(visit, prefix, head, sender):
    first, repeat, ablated = losses_at(visit, f"{prefix}ablation")
    assert repeat < first / 5 and ablated > 4 * repeat
    assert f"{repeat:.2f} on the repeat" in at_stop(visit, f"{prefix}loss")
    assert f"head {head} scores highest for the role “induction”" in at_stop(visit, f"{prefix}head")
    assert re.search(
        f"“paper” scores .* above the average key.*most of all from what head {sender} wrote",
        at_stop(visit, f"{prefix}sources"),
    )
    assert f"The keys of {head} read most from head {sender}" in at_stop(
        visit, f"{prefix}composition", about="sentences"
    )
    if prefix:
        assert losses_at(visit, "small_ablation", start=0)[1] > 3 * repeat
    else:
        assert "“paper” gives most weight to “tiger”" in at_stop(visit, "back")
        assert all(losses_at(visit, "ablation", off=one)[2] < repeat + 0.5 for one in (head, sender))


@pytest.mark.parametrize("step", ["paths", "graph"])
def test_a_patched_path_shows_its_composition_score(visit, step):
    task = {"model": PYTHIA, "prompts": "induction"} | Circuit().adding([(3, 6)]).adding(
        [(2, 1)], [(3, 6)], "key"
    ).to_values()
    app = visit("circuits", task | {"step": step} | ({"receivers": "3.6", "into": "key"} if step == "paths" else {}))
    best = app.session_state["exports"].tables["path_composition"].make().iloc[0]
    assert (best["sender"], best["receiver"]) == ("2.1", "3.6") and best["patching"] < 0
    assert "composition 0.164, or 3.7 times chance" in words_on(app) and "rotates queries and keys" in words_on(app)
