"""The atlas: a head's profile, a stopped job, and what a model cannot show."""

import pytest

from attention_core import analysis
from attention_core.analysis.atlas.roles import measure_roles
from attention_core.io.corpus import as_corpus
from attention_core.models.catalogue import BERT, GPT2
from attention_core.ui.visit import serving
from tests.ui.test_uploads import words_on

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def test_a_stopped_atlas_says_everywhere_that_it_is_a_sample(visit, minilm, monkeypatch):
    lines = [f"Sentence number {number} is here." for number in range(400)]
    job = measure_roles.__wrapped__(minilm, as_corpus(lines))
    job.advance(minilm)
    monkeypatch.setattr(serving, "_as_stopped", lambda key, own: job.so_far())
    app = visit("head_atlas", {"model": MINILM, "corpus": "paste", "lines": "\n".join(lines)})
    note = f"These numbers come from {job.done} sentences drawn at random. "
    note += f"Another {400 - job.done} have not been measured."
    assert note in words_on(app) and note in app.session_state["exports"].notes
    assert f"Over {job.done} sentences" in words_on(app)


def test_a_syntax_head_has_a_profile_names_its_ties_and_is_in_the_snippet(visit, minilm):
    ties = analysis.syntax_heads(minilm).attrs["ties"]
    relation = min((name for name in ties if ties[name]), key=lambda name: len(ties[name]))
    app = visit("head_atlas", {"model": MINILM, "topic": "syntax", "relation": relation}, show_code=True)
    assert "as well: {}.{}".format(*ties[relation][0]) in words_on(app)
    assert any(each.value.startswith("What does head") for each in app.subheader)
    assert "examples_table(" in app.code[0].value and len(app.session_state["exports"].tables["examples"].make())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"model": BERT, "topic": "weights", "measure": "copying"}, "a norm after each block"),
        ({"model": BERT, "topic": "repeat"}, "predicts the next token"),
        ({"model": MINILM, "about": "partners"}, "no trained head"),
        ({"model": GPT2, "about": "writes", "word": "<b>zzyzx"}, "not one token"),
        ({"model": GPT2, "topic": "repeat", "words": "a " * 150}, "at most 200"),
    ],
)
def test_what_cannot_be_shown_is_named(visit, values, message):
    app = visit("head_atlas", values)
    assert any(message in each.value.replace("\\", "") for each in [*app.info, *app.error])
