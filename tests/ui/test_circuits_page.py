"""What the Circuits page says, and what it refuses."""

import numpy as np
import pandas as pd
import pytest

from attention_core.analysis.patching.faithfulness import Faithfulness
from attention_core.io.circuits import Circuit, Edge
from attention_core.ui.screens.circuits import graph, head_map, proof, scores, senders

SMALL = {"model": "distilbert/distilgpt2", "prompts": "typed", "circuit": ""}


def effects(*values):
    return pd.DataFrame({"layer": 0, "head": range(len(values)), "effect": values})


def test_the_sentences_are_true_of_empty_and_partial_results():
    assert head_map.listed(head_map.strongest(effects(0.01, -2.0, np.nan, 0.5))) == "0.1 (−2), 0.3 (+0.5)"
    assert senders.reading(effects(0.0, 0.0), [(1, 0)], "key", True) == "No head has an effect along this path."
    assert senders.reading(effects(1.0, np.nan), [(1, 0)], "key", False).endswith("measured so far.")
    assert graph.reading(Circuit(((0, 1),)), {Edge((0, 1)): 0.0}, Circuit()) == "The circuit has 1 head."
    assert "on 1 of 2 prompts" in scores.reading(pd.DataFrame({"versus": "a", "score": [0.0, 1.0]}))
    stopped = Faithfulness(1.0, 2.0, 0.0, (), pd.DataFrame({"prompts": [8]}), np.zeros((20, 1)), ())
    assert proof.reading(stopped, 3).endswith("with all. That covers 8 of the 20 prompts.")


def test_a_sender_that_is_clicked_again_leaves_unless_it_has_other_paths():
    circuit = senders._toggled((0, 0), [(2, 0)], "key", Circuit(((2, 0),)))
    assert circuit.edges == (Edge((0, 0), (2, 0), "key"),)
    assert senders._toggled((0, 0), [(2, 0)], "key", circuit) == Circuit(((2, 0),))
    both = circuit.adding([(0, 0)], [(2, 0)], "value")
    assert senders._toggled((0, 0), [(2, 0)], "value", both) == circuit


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
