"""Every head of every catalogue model, against transformers' own eager attention."""

from importlib.resources import files

import numpy as np
import pytest
import soundfile
import torch
import transformers
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import attention_core as ac
from attention_core.models.catalogue import CAT, CATALOGUE, PYTHIA

SAMPLES = files("attention_core") / "samples"
FIELDS = {
    "self": "attentions",
    "encoder": "encoder_attentions",
    "decoder": "decoder_attentions",
    "cross": "cross_attentions",
}


def reference_inputs(entry, run):
    if entry.modality == "image":
        processor = transformers.AutoImageProcessor.from_pretrained(entry.name)
        return processor(Image.open(SAMPLES / "billiards.jpg"), return_tensors="pt")
    if entry.modality == "speech":
        sound, rate = soundfile.read(SAMPLES / "cat.flac")
        inputs = transformers.AutoFeatureExtractor.from_pretrained(entry.name)(
            sound, sampling_rate=rate, return_tensors="pt"
        )
    else:
        inputs = transformers.AutoTokenizer.from_pretrained(entry.name)(entry.text, return_tensors="pt")
    if "decoder" in run.stacks:
        inputs["decoder_input_ids"] = torch.tensor([run.stack("decoder").queries.ids])
    return inputs


WITHOUT_SMOLVLM = [entry for entry in CATALOGUE.values() if not entry.finders]  # which test_smolvlm.py checks


@pytest.mark.parametrize("entry", WITHOUT_SMOLVLM, ids=lambda entry: entry.title)
def test_every_head_equals_eager_attention(load, entry):
    source = {"image": SAMPLES / "billiards.jpg", "speech": SAMPLES / "cat.flac"}.get(entry.modality, entry.text)
    run = load(entry.name).run(source)
    eager = transformers.AutoModel.from_pretrained(entry.name, attn_implementation="eager", dtype=torch.float32)
    with torch.no_grad():
        output = eager(**reference_inputs(entry, run), output_attentions=True)

    assert run.card.modality == entry.modality
    for kind in run.stacks:
        layers = getattr(output, FIELDS[kind])
        assert run.card.shape(kind) == (len(layers), layers[0].shape[1])
        assert layers[0].shape[2:] == (len(run.stack(kind).queries), len(run.stack(kind).keys))
        for layer, head in np.ndindex(*run.card.shape(kind)):
            trace = run.head(layer, head, kind)
            assert trace.weights.dtype == np.float32
            # Pythia's late scores reach 100,000, where neighbouring float32 numbers are 0.01 apart. A sum rounds often.
            rounding = 4 * np.spacing(np.abs(trace.scaled).max()) if entry.name == PYTHIA else 0
            assert np.abs(trace.weights - layers[layer][0, head].numpy()).max() < 1e-4 + rounding


def weight(run, query, key, head=(8, 10)):
    return run.head(*head).weights[run.labels.index(query), run.labels.index(key)]


def test_berts_pronoun_head(bert):
    tired, dirty = bert.run(CAT), bert.run(CAT.replace("tired", "dirty"))
    gift = bert.run("Alex gave Sam the notebook because he trusted him.")
    found = [weight(run, "it", key) for run in (tired, dirty) for key in ("cat", "mat")]
    assert_allclose(found, [0.835, 0.008, 0.318, 0.483], atol=6e-4)
    assert_allclose([weight(gift, "he", "Alex"), weight(gift, "him", "Sam")], [0.745, 0.784], atol=6e-4)


def test_a_layers_mean_is_a_plain_mean(gpt2):
    last_row = gpt2.run("hello, this is Tom .").weights(11)[-1]
    assert_allclose(last_row, [0.6496, 0.0758, 0.0439, 0.0328, 0.0853, 0.1125], atol=6e-5)


def test_causality_comes_from_the_model(bert, gpt2):
    assert np.triu(bert.run(CAT).head(0, 0).weights, 1).sum() > 1
    assert not np.triu(gpt2.run(CAT).head(0, 0).weights, 1).any()
    assert (bert.card.causal, gpt2.card.causal) == (False, True)


def test_the_same_input_gives_the_same_numbers(bert):
    assert_array_equal(bert.run(CAT).head(11, 3).weights, bert.run(CAT).head(11, 3).weights)


def test_grouped_query_heads_share_keys(load):
    run = load("HuggingFaceTB/SmolLM2-135M-Instruct").run(CAT)
    assert [run.layer(0).kv_head(head) for head in range(9)] == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert_array_equal(run.head(0, 3).k, run.head(0, 5).k)


def test_a_long_run_stays_small_and_its_summaries_are_true(bert):
    run = bert.run(" ".join([CAT] * 60), max_tokens=509)
    weights = run.head(2, 0).weights
    assert len(run.labels) == 509
    assert run.nbytes < 60e6
    padded = np.pad(weights, (0, 517 - 509))
    assert_allclose(run.stack().thumbnails[2, 0], padded.reshape(47, 11, 47, 11).max(axis=(1, 3)), atol=1e-4)
    offsets = np.abs(np.subtract.outer(np.arange(509), np.arange(509)))
    expected = {
        "entropy": ac.entropy(weights).mean(),
        "distance": (weights * offsets).sum(1).mean(),
        "previous_token": np.diagonal(weights, -1).mean(),
        "next_token": np.diagonal(weights, 1).mean(),
        "self": np.diagonal(weights).mean(),
        "special": weights[:, [0, -1]].sum(1).mean(),
    }
    found = run.statistics().set_index(["layer", "head"]).loc[(2, 0)]
    assert found.to_dict() == pytest.approx(expected, rel=1e-3, abs=1e-6)


def test_a_head_that_does_not_exist_names_the_range(minilm):
    with pytest.raises(ac.InputError, match=r"no head 8\.10\. Layers run from 0 to 5"):
        minilm.run(CAT).head(8, 10)
