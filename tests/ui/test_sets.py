"""Results over a set of texts: which rows they cover, and what their labels mean."""

import numpy as np
import pandas as pd
import pytest
import transformers

from attention_core import analysis, models
from attention_core.analysis.labelled.evaluation import EvaluationJob
from attention_core.analysis.labelled.removal_script import _source, removal_source
from attention_core.analysis.scoring.answers import Names
from attention_core.ui.visit import serving
from tests.models.test_checkpoints import save_adapter, saved
from tests.tiny_models import tiny
from tests.tiny_tokenizers import MOST_IDS
from tests.ui.test_uploads import with_upload, words_on

SORTED = ("text,label\n" + "The cat sat,z\n" * 10 + "Dogs bark,a\n" * 10).encode()
ON_A_FILE = {"model": "local:classifier", "set": "upload"}
ACCURACY = ON_A_FILE | {"text": "Dogs bark", "steps": "16", "test": "errors"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, classes = tmp_path_factory.mktemp("models"), {"id2label": {0: "bad", 1: "good"}}
    network = tiny("bert", transformers.AutoModelForSequenceClassification, vocab_size=MOST_IDS, **classes)
    saved(network, root / "classifier")
    network = tiny("bert", transformers.AutoModelForMaskedLM, vocab_size=MOST_IDS, initializer_range=0.3)
    saved(network, root / "masked")
    query = network.bert.encoder.layer[0].attention.self.query.weight.data
    query *= 1.05
    saved(network, root / "tuned")
    for name, weight in network.named_parameters():
        if ".query." in name or ".key." in name:
            weight.data = weight.data.roll(len(query) // network.config.num_attention_heads, 0)
    saved(network, root / "reordered")
    return root


@pytest.fixture
def folder(root, configure):
    configure(models_dir=root)
    return root


def exports_of(app):
    assert not app.error and not app.exception
    return app.session_state["exports"]


def test_part_of_a_sorted_file_is_a_random_sample_whose_rows_are_named(folder, visit):
    values = ON_A_FILE | {"experiment": "prune", "rows": "10", "means.a": "0", "means.z": "1"}
    exports = exports_of(with_upload(visit, "ablation", values, "set", SORTED))
    rows = exports.tables["pruning_rows"].make()
    assert sorted(rows["line"]) == sorted(2 + np.random.RandomState(0).permutation(20)[:10])
    assert rows["use"].value_counts().to_dict() == {"test": 6, "ranking": 4}
    assert exports.notes == ["This is a random sample of 10 of the 20 rows (seed 0)."]


def test_an_old_links_meaning_stays_with_its_label_when_the_rows_change(folder, visit):
    app = with_upload(visit, "word_effects", ACCURACY | {"rows": "5", "means0": "1"}, "set", SORTED)
    next(each for each in app.selectbox if "“a”" in each.label).set_value("0").run()
    next(each for each in app.number_input if each.label.startswith("Rows")).set_value(20).run()
    shown = app.session_state["visit"].current.shown
    assert {name: shown[name] for name in shown if name.startswith("means")} == {"means.z": "1", "means.a": "0"}
    assert not exports_of(app).notes


def test_a_stopped_job_says_in_its_exports_that_it_is_a_sample(folder, visit, monkeypatch):
    def stopped_early(key, job):
        while isinstance(job, EvaluationJob) and not job.done:
            job.advance(models.load(folder / "classifier"))
        return job.so_far() if isinstance(job, EvaluationJob) else None

    monkeypatch.setattr(serving, "_as_stopped", stopped_early)
    app = with_upload(visit, "word_effects", ACCURACY | {"means.a": "1", "means.z": "0"}, "set", SORTED)
    stopped, sample = exports_of(app).notes
    assert stopped.startswith("Stopped at") and "shuffled order" in sample and sample in words_on(app)


def test_a_stopped_evaluation_covers_its_first_rows_whatever_their_lengths(folder):
    model = models.load(folder / "classifier")
    lengths = np.random.default_rng(0).integers(1, 6, 30)
    rows = pd.DataFrame({"text": ["cat " * each for each in lengths], "label": np.where(lengths > 2, "good", "bad")})
    job, seen = EvaluationJob(model.card, rows), set()
    while not job.is_finished:
        job.advance(model)
        if job.done:
            seen.add(job.done)
            assert job.result().counts == analysis.evaluate(model, rows.head(job.done)).counts
    assert len(seen) > 2


def test_the_trial_over_a_set_hides_a_word_for_a_model_that_fills_blanks(folder, visit):
    assert analysis.with_blanks(["A quick cat.", "A [M] bark"], "[M]")["text"].tolist() == ["A [M] cat.", "A [M] bark"]
    app = visit("word_effects", {"model": "local:masked", "text": "The [MASK] sat", "test": "set", "rows": 1})
    assert exports_of(app).tables["set_trial"].make().attrs["texts"] == 1


@pytest.mark.parametrize(("other", "is_ranked"), [("tuned", True), ("reordered", False)])
def test_heads_are_compared_by_number_only_where_the_numbers_correspond(folder, visit, other, is_ranked):
    texts = {"text": "The cat sat", "text_b": "The cat sat"}
    app = visit("compare_heads", {"model": "local:masked", "model_b": f"local:{other}", **texts})
    assert ("ranked" in exports_of(app).tables) == is_ranked != ("same number are unrelated" in words_on(app))


def test_a_class_is_found_by_its_name_as_a_page_shows_it():
    assert Names(["ping-pong ball", "pool table, billiard table"])("pool␣table,␣billiard␣table").id == 1


def test_the_removal_script_loads_a_sub_folder_and_an_adapter(folder, tmp_path):
    assert _source("owner/name/small@v2") == "'owner/name', subfolder='small', revision='v2'"
    head = {"classifier.weight": models.load(folder / "classifier").network.classifier.weight.data * 2}
    adapted = models.load(save_adapter(tmp_path / "mine", folder / "classifier", head, task_type="SEQ_CLS"))
    exec(removal_source(adapted, [(0, 1)]), script := {})
    assert script["model"].network.classifier.weight.equal(head["classifier.weight"])
