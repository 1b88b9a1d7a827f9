"""What the Circuits page says, and what it refuses."""

import json
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
import transformers

from attention_core import analysis, models
from attention_core.analysis.patching.faithfulness import Faithfulness
from attention_core.io.circuits import Circuit, Edge
from attention_core.ui.screens.circuits import graph, head_map, proof, scores, senders
from tests.models.test_checkpoints import saved
from tests.tiny_models import tiny
from tests.tiny_tokenizers import MOST_IDS

ROW = "The cat sat,␣on,␣it,The mat sat"
SMALL = {"model": "distilbert/distilgpt2", "prompts": "typed", "circuit": ""}


def effects(*values):
    return pd.DataFrame({"layer": 0, "head": range(len(values)), "effect": values})


def test_the_sentences_are_true_of_empty_and_partial_results():
    assert head_map.listed(head_map.strongest(effects(0.01, -2.0, np.nan, 0.5))) == "0.1 (−2), 0.3 (+0.5)"
    assert senders.reading(effects(0.0, 0.0), [(1, 0)], "key", True) == "No head has an effect along this path."
    assert senders.reading(effects(1.0, np.nan), [(1, 0)], "key", False).endswith("measured so far.")
    assert graph.reading(Circuit(((0, 1),)), {Edge((0, 1)): 0.0}, Circuit()) == "The circuit has 1 head."
    assert "on 1 of 2 prompts" in scores.reading(
        pd.DataFrame({"versus": "a", "score": [0.0, 1.0]}), pd.Series([True] * 2)
    )
    stopped = Faithfulness(1.0, 2.0, 0.0, (), pd.DataFrame({"prompts": [8]}), np.zeros((20, 1)), ())
    assert proof.reading(stopped, 3).endswith("with all the heads. That covers 8 of the 20 prompts.")


def test_a_sender_that_is_clicked_again_leaves_unless_it_has_other_paths():
    circuit = senders._toggled((0, 0), [(2, 0)], "key", Circuit(((2, 0),)))
    assert circuit.edges == (Edge((0, 0), (2, 0), "key"),)
    assert senders._toggled((0, 0), [(2, 0)], "key", circuit) == Circuit(((2, 0),))
    both = circuit.adding([(0, 0)], [(2, 0)], "value")
    assert senders._toggled((0, 0), [(2, 0)], "value", both) == circuit


def test_the_json_holds_the_prompts(visit):
    app = visit("circuits", SMALL | {"rows": ROW, "circuit": "1.0", "step": "graph"})
    (row,) = json.loads(app.session_state["exports"].files["circuit.json"].make())["prompts"]
    assert [row[name] for name in ("text", "target", "versus", "patch_from")] == ROW.split(",")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rows": "The keys,are,is,The key"}, "Type a space first"),
        ({"rows": "a\n" * 201}, "takes 200"),
        ({"rows": "a " * 200}, "takes 128"),
        ({"rows": ""}, "no prompt"),
        ({"prompts": "template", "words": "no colon"}, "Line 1 is not a list"),
        ({"prompts": "upload", "step": "heads"}, "Choose a table"),
        ({"rows": "Hi", "circuit": "9.9"}, "heads of this model"),
        ({"rows": "Hi", "circuit": "1.0,2.0", "edges": "2.0-1.0q"}, "paths up from one head"),
    ],
)
def test_bad_input_is_named(visit, values, message):
    app = visit("circuits", SMALL | values)
    assert message in " ".join(each.value for each in [*app.error, *app.warning, *app.info]).replace("\\", "")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    for name in ("one", "other"):
        saved(tiny("llama", transformers.AutoModelForCausalLM, vocab_size=MOST_IDS), root / name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(root / name)
        tokenizer.chat_template = "{% for each in messages %}{{ each.content }}. {% endfor %}A"
        tokenizer.save_pretrained(root / name)
    return root


@pytest.fixture
def circuits(folder, configure, visit):
    configure(models_dir=folder)
    return lambda **values: visit("circuits", {"model": "local:one", "count": 2} | values)


def press(app, start):
    return next(each for each in app.button if each.label.replace("\\", "").startswith(start)).click().run()


def choose(app, label, value):
    return next(each for each in app.selectbox if each.label == label).set_value(value).run()


def value_of(app, name):
    return app.session_state["visit"].current.shown.get(name)


def table_of(app, name):
    return app.session_state["exports"].tables[name].make()


def test_a_circuit_waits_for_its_own_model_and_task(circuits):
    app = circuits(prompts="typed", rows=ROW, circuit="0.1,1.0", edges="0.1-1.0k", step="graph")
    for label, other, own in (("Model", "local:other", "local:one"), ("Prompts", "template", "typed")):
        assert value_of(choose(app, label, other), "edges") in ("", None)
        assert value_of(choose(app, label, own), "edges") == "0.1-1.0k"


@pytest.mark.parametrize(
    ("values", "button", "name"),
    [
        ({"prompts": "typed", "rows": ROW, "step": "graph", "circuit": "0.1"}, "Start again", "circuit"),
        ({"prompts": "agreement", "circuit": "", "template_text": "Mine {noun}"}, "Edit the template", "template_text"),
        ({"prompts": "agreement", "circuit": "", "rows": ROW}, "Edit in a grid", "rows"),
    ],
)
def test_what_a_button_replaces_can_be_brought_back(circuits, values, button, name):
    app = press(circuits(**values), button)
    assert app.session_state["visit"].current.chosen.get(name) != values[name]
    assert press(app, "Undo").session_state["visit"].current.chosen[name] == values[name]


@pytest.mark.parametrize("button", ["Edit in a grid", "Edit the template"])
def test_the_induction_set_keeps_its_start_token_and_circuit_when_it_is_edited(visit, button):
    app = visit("circuits", SMALL | {"prompts": "induction", "count": 1, "reads": 1, "circuit": "1.0"})
    before = table_of(app, "reads")
    pd.testing.assert_frame_equal(table_of(press(app, button), "reads"), before)
    assert before["id"][0] == 50256 and value_of(app, "circuit") == "1.0"


def test_a_chat_and_a_stretch_become_a_row_with_the_same_score(circuits, folder, visit):
    chat = {"text": "The cat sat", "chat": 1, "turns": "1", "role.1": "system", "said.1": "Dogs bark"}
    link = chat | {"reply": " quick trial of six", "part": "1-3"}
    messages = [{"role": "system", "content": "Dogs bark"}, {"role": "user", "content": "The cat sat"}]
    expected = analysis.score(models.load(folder / "one"), messages, analysis.Stretch(link["reply"], 1, 3))
    app = press(circuits(**link), "Add your prompt to the set")
    assert table_of(app, "scores")["score"].tolist() == pytest.approx([expected], abs=1e-4)
    traced = press(visit("ablation", {"model": "local:one"} | link), "Trace the circuit")
    app = circuits(**dict(parse_qsl(traced.session_state["visit"].orders.go["query"])))
    assert table_of(app, "scores")["score"].tolist() == pytest.approx([expected], abs=1e-4)


def test_the_page_stops_where_the_model_fails_the_task(visit):
    wrong = {"model": SMALL["model"], "prompts": "typed", "rows": "The dogs,␣is,␣are,The dog", "step": "graph"}
    app = visit("circuits", wrong)
    assert "right on only 0 of 1" in app.warning[0].value and "edges" not in app.session_state["exports"].tables
    assert "edges" in press(app, "Go on anyway").session_state["exports"].tables and app.info
    assert not visit("circuits", wrong | {"rows": "The dogs,␣are,␣is,The dog", "circuit": ""}).info


def test_rows_with_no_answer_are_not_counted_as_right():
    table = pd.DataFrame({"top": ["a", "b"], "target": ["c", "b"], "score": [-3.0, -1.0]})
    assert "first on 0 of 1 prompt. 1 prompt has no answer" in scores.reading(table, pd.Series([True, False]))


def test_a_circuit_that_fails_is_offered_the_heads_that_raise_it_most(visit):
    app = visit("circuits", SMALL | {"rows": "The dog by the cats,␣is,␣are,The dogs by the cats", "step": "proof"})
    gains, before = table_of(app, "missing_heads"), table_of(app, "faithfulness")["score"][1]
    best = gains.loc[gains["effect"].idxmax()]
    assert f"{best['layer']:.0f}.{best['head']:.0f}" in value_of(press(app, "Add "), "circuit").split(",")
    assert table_of(app, "faithfulness")["score"][1] > before


def test_step_3_offers_every_sender_that_it_names():
    table = effects(-2.0, -0.3, -0.2, -0.01)
    assert senders._named(table, [(0, 0)])["head"].tolist() == [0, 1, 2]
