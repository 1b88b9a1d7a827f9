"""Every view of every page: it runs, its snippet gives its numbers, its link restores it, and it exports."""

import gc
import io
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from attention_core import models
from attention_core.figures.charts import files
from attention_core.io import tables
from attention_core.models import Run
from attention_core.server import queue
from attention_core.server.cache import ByteCache
from attention_core.settings import APP_ROOT
from attention_core.ui.visit import serving
from tests.languages.on_page import IN_PSEUDO, PSEUDO, english_in, texts_on

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
PYTHIA = "EleutherAI/pythia-70m"
DISTILBERT, MINILM = "distilbert/distilbert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2"
SMALL_TASK = {
    "model": "distilbert/distilgpt2",
    "prompts": "typed",
    "rows": "The keys,␣are,␣is,The key\nAn old dog,␣is,␣are,Two old dogs\nNo contrast,␣is,␣are,\n",
    "circuit": "1.0,2.3,5.1",
    "edges": "1.0-2.3k",
    "names": '{"1.0":"</script> _a_"}',
}
SHORT_DOCUMENTS = {"model": "distilbert/distilgpt2", "documents": "It is 73. </script> _a_.\n\n猫だ。", "count": 3}
VIEWS = [
    ("", {}),
    ("lessons", {}),
    ("hand_lab", {}),
    ("hand_lab", {"inputs": "qkv", "step": "mix", "causal": 1, "scaled": 0}),
    ("hand_lab", {"x": "0", "tokens": "</script>"}),
    ("projection_lab", {"preset": "planted", "strength": 3}),
    ("projection_lab", {"wv": "2,0;0,1", "mistakes": 1, "mistake_shift": 1, "mistake_shapes": 1}),
    ("scaling", {"widths": "table", "trials": 50, "temperature": 2.0}),
    ("masks", {"patterns": "window,strided,global", "limits": "prefix,padding,documents"}),
    ("masks", {"scores_from": "typed", "shut": "0-0", "opened": "0-2,7-7"}),
    ("multi_head", {"heads": 4, "kv_heads": 2, "kind": "cross", "pytorch": 1}),
    *(("positions", {"topic": topic}) for topic in ("shuffle", "sinusoids", "rope", "alibi")),
    *(("efficient_attention", {"topic": topic}) for topic in ("cost", "flash", "sparse", "linear", "cache")),
    *(("modern_attention", {"topic": topic}) for topic in ("memory", "steady", "chart", "formula")),
    ("modern_attention", {"layout": "MLA"}),
    ("modern_attention", {"part": "latent", "latent": 1}),
    ("modern_attention", {"topic": "memory", "part": "recall"}),
    ("modern_attention", {"topic": "steady", "part": "nothing"}),
    ("modern_attention", {"topic": "top_k", "part": "blocks"}),
    ("training", {"task": "lookup", "step": 40}),
    ("training", {"topic": "scaling", "seeds": 2}),
    ("training", {"topic": "distance", "seeds": 2}),
    ("follow_sentence", {"open": "weights", "off": "9.9", "temperature": 0.5, "top_p": 0.9}),
    ("follow_sentence", {"text": "</script> 猫 " * 9, "from": 2, "open": "weights", "unfinished": "163"}),
    ("follow_sentence", {"model": DISTILBERT, "open": "embedding"}),
    ("follow_sentence", {"model": SST2, "open": "answer"}),
    ("inspect_heads", {"pair": "Unbelievably so.", "words": 1, "hide": 1, "log": 1, "sort": "entropy", "tint": "self"}),
    ("inspect_heads", {"text": "It rained. We left.\n\n</script> went on.", "merge": "sentences", "hide": 1}),
    ("inspect_heads", {"measure": "norm", "head": "mean"}),
    ("inspect_heads", {"measure": "rollout", "text": "a " * 600, "first": 70}),
    ("inspect_heads", {"model": "gpt2", "generate": 4, "hide": 1}),
    ("inspect_heads", {"model": "google-t5/t5-small", "target": "Die Katze"}),
    ("inspect_heads", {"model": "facebook/dinov2-small", "token": 40}),
    ("inspect_heads", {"model": "openai/whisper-tiny"}),
    ("inspect_heads", {"model": "facebook/esm2_t6_8M_UR50D", "measure": "contacts"}),
    *(("compare_heads", {"question": question}) for question in ("change", "link", "check", "context")),
    ("compare_heads", {"model": MINILM, "model_b": DISTILBERT, "question": "alike", "panels": 4, "measure": "norm"}),
    ("compare_heads", {"model": DISTILBERT, "model_b": SST2}),
    ("head_atlas", {"model": MINILM, "corpus": "paste", "lines": "One, two.\n=1+1", "role": "induction"}),
    ("head_atlas", {"model": MINILM, "topic": "syntax", "about": "plane", "colour": "token"}),
    ("head_atlas", {"model": PYTHIA, "topic": "weights"}),
    ("head_atlas", {"model": PYTHIA, "topic": "weights", "measure": "value"}),
    ("head_atlas", {"model": PYTHIA, "corpus": "paste", "lines": "One, two.", "about": "looks"}),
    ("head_atlas", {"model": PYTHIA, "topic": "repeat", "off": "2.1"}),
    ("word_effects", {"word": 8}),
    ("word_effects", {"text": "Dull.", "pair": "Or not?", "target": "positive", "steps": 16, "test": "set", "rows": 1}),
    ("word_effects", {"text": "So so.", "steps": 16, "test": "errors", "rows": 8}),
    ("ablation", {"model": SST2, "experiment": "prune", "rows": 4, "tolerance": 20}),
    ("ablation", {"model": "distilbert/distilgpt2"}),
    ("circuits", {"count": 2}),
    ("circuits", SMALL_TASK | {"step": "heads", "site": "value", "position": -1}),
    ("circuits", SMALL_TASK | {"step": "heads", "method": "direct"}),
    ("circuits", SMALL_TASK | {"step": "paths", "receivers": "2.3", "into": "key"}),
    ("circuits", SMALL_TASK | {"step": "graph", "node": "1.0"}),
    ("circuits", SMALL_TASK | {"step": "proof"}),
    ("ablation", {"model": SST2, "mode": "mean", "off": "5.1,0.0"}),
    ("ablation", {"model": DISTILBERT, "experiment": "block"}),
    ("ablation", {"experiment": "formula", "formula": "2 * tanh(score / 2)", "scope": "some", "heads": "9.9"}),
    ("long_context", SHORT_DOCUMENTS | {"cut": "sentences", "order": "2,1,3", "off": "3", "part": "1-2"}),
    ("long_context", SHORT_DOCUMENTS | {"topic": "cache", "policy": "h2o", "budget": 6, "step": 2}),
    ("long_context", {"model": PYTHIA, "topic": "heads", "longest": 100, "haystack": "Rain fell."}),
    ("ablation", {"experiment": "kernel", "patterns": "window,global", "scope": "some", "heads": "4.11", "scaled": 0}),
]


def numbers(value):
    return value.select_dtypes("number").to_numpy(float) if isinstance(value, pd.DataFrame) else value


def is_shown(result, exports):
    if isinstance(result, pd.DataFrame):
        columns = list(result.select_dtypes("number"))
        shown = [offer.make() for offer in exports.tables.values()]
        candidates = [numbers(table.sort_index()[columns]) for table in shown if set(columns) <= set(table)]
    else:
        candidates = [np.nan_to_num(offer.make()) for offer in exports.arrays.values()]
    wanted = numbers(result)
    return any(
        each.shape == wanted.shape and np.allclose(each, wanted, atol=1e-4, equal_nan=True) for each in candidates
    )


@pytest.mark.parametrize(("page", "values"), VIEWS, ids=[f"{page}-{i}" for i, (page, _) in enumerate(VIEWS)])
def test_view(visit, load, monkeypatch, page, values):
    foreign = visit(page, values | {"lang": PSEUDO}, show_code=True, share=True)  # first, so that it fills the cache
    app = visit(page, values, show_code=True, share=True)
    assert not english_in(texts_on(foreign), foreign)
    assert not [text for text in (*texts_on(app), *(code.value for code in foreign.code)) if IN_PSEUDO.search(text)]
    assert not app.error and not app.warning
    exports = app.session_state["exports"]
    link = next(code.value for code in app.code if code.value.startswith("http"))
    snippet = next(code.value for code in app.code if code.value.endswith("print(result)"))

    monkeypatch.setattr(models, "load", load)
    exec(snippet, namespace := {})
    assert is_shown(namespace["result"], exports)

    reopened = visit(page, parse_qsl(urlsplit(link).query, keep_blank_values=True), share=True)
    assert not reopened.warning and link in [code.value for code in reopened.code]
    assert is_shown(namespace["result"], reopened.session_state["exports"])

    assert exports.figures
    for id, offer in exports.figures.items():
        drawn = ElementTree.fromstring(files.render(offer.make(), "svg"))
        assert drawn.findall(".//{*}text"), f"{id} has no labels"
        assert drawn.find(".//{*}g[@class='mark-text role-title-text']") is not None, f"{id} has no title"
    frames = [offer.make() for offer in exports.tables.values()]
    assert all(len(pd.read_csv(io.BytesIO(tables.to_csv(frame)))) == len(frame) for frame in frames)
    assert {offer.title for offer in exports.arrays.values()} <= set(np.load(io.BytesIO(exports.to_npz())))


def test_the_race_snippet_runs_the_same_race(visit):
    app = visit("efficient_attention", {"topic": "race", "longest": 1024}, show_code=True)
    exec(app.code[0].value, namespace := {})
    assert is_shown(namespace["result"][["length", "error"]], app.session_state["exports"])  # times are never equal


def test_an_idle_visitor_keeps_no_run_in_memory(monkeypatch):
    monkeypatch.setattr(serving.host, "results", ByteCache(1))
    app = AppTest.from_file(APP_ROOT / "pages/inspect_heads.py", default_timeout=120)
    app.query_params["text"] = "Zebra"
    assert not app.run().exception
    serving.host.results.put("something newer", 1)
    queue._let_work_end()  # its thread lingers for a moment, in case the page asks for more
    gc.collect()
    assert not [each for each in gc.get_objects() if type(each) is Run and "Zebra" in each.labels]
