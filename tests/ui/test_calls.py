"""One value gives an analysis its key and its script."""

import operator

import numpy as np
import pandas as pd

from attention_core import analysis, attend, masks, models
from attention_core.ui.visit import serving
from attention_core.ui.visit.calls import Written, call, loaded
from attention_core.ui.visit.scripts import script


def test_a_script_names_each_thing_once_and_leaves_out_defaults():
    prompt, model = models.Prompt("It's", start_token=True), loaded("local:mine")
    rows = call(analysis.read_prompts, "a.csv", data=Written(b"text\nHi"), has_header=False).named("rows")
    printed = call(analysis.predict, model, call(pd.DataFrame.head, rows, 2), ())
    result = call(
        analysis.score, model, prompt, analysis.Stretch(" 42", 1), interventions=[analysis.Ablate([(0, 1)])], score=None
    )
    assert script(result, printed).splitlines() == [
        "from attention_core import analysis, models",
        "",
        "model = models.load('mine')",
        "rows = analysis.read_prompts('a.csv', has_header=False)",
        "print(analysis.predict(model, rows.head(2)))",
        "result = analysis.score(model, models.Prompt(\"It's\", start_token=True), analysis.Stretch(' 42', 1), "
        "interventions=[analysis.Ablate([(0, 1)])])",
        "print(result)",
    ]


def test_the_script_gives_what_the_server_gave():
    x = np.random.default_rng(0).standard_normal((4, 3))
    either = call(operator.or_, call(masks.window, 1), call(masks.global_tokens, 0))
    mask = call(operator.and_, either.run_in("each time"), call(masks.causal)).run_in("each time")
    weights = call(attend, x, x, x, mask=mask).run_in("each time").attribute("weights")
    exec(script(weights), namespace := {})
    assert np.array_equal(
        namespace["result"], attend(x, x, x, masks.causal() & (masks.window(1) | masks.global_tokens(0))).weights
    )
    assert serving.answer(call(np.sum, x).run_in("here")) == x.sum()


def test_the_key_changes_with_every_argument_and_holds_no_upload():
    def key(data=b"one" * 1000, text="a", model="gpt2", function=analysis.predict):
        return call(function, loaded(model), models.Prompt(text, image=Written(data, "'same name'"))).key

    keys = [key(), key(data=b"two"), key(text="b"), key(model="bert"), key(function=analysis.score)]
    assert len(set(keys)) == len(keys) and key() == keys[0]
    assert len(repr(keys[0])) < 100
