"""SmolVLM with its real weights. Its vision tower is slow, so these share four pictures."""

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

from attention_core import analysis, models
from attention_core.analysis.pictures.finding import SCENES, drawn, finders_in, question
from attention_core.models.catalogue import CATALOGUE, SMOLVLM
from attention_core.settings import MB, settings


@pytest.fixture(scope="module")
def model(load):
    return load(SMOLVLM)


def test_it_fits_a_public_server_with_nothing_rounded(model):
    assert sum(each.nbytes for each in model.network.parameters()) < settings().max_model_mb * MB
    assert model.card.dtype == "float32" and model.card.vision.is_narrow and model.card.anatomy.parts_sum


def test_every_head_equals_eager_attention_in_float32(model):
    processor = transformers.AutoProcessor.from_pretrained(SMOLVLM, do_image_splitting=False)
    eager = transformers.AutoModelForImageTextToText.from_pretrained(
        SMOLVLM, dtype=torch.float32, attn_implementation="eager"
    )
    messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "What is red?"}]}]
    text = processor.apply_chat_template(messages, add_generation_prompt=True)
    inputs = processor(images=[drawn(SCENES[0])], text=text, return_tensors="pt")
    with torch.no_grad():
        expected = eager(**inputs, output_attentions=True).attentions
    run = model.run(models.Prompt("What is red?", image=drawn(SCENES[0])))

    assert list(run.stack().keys.ids) == inputs["input_ids"][0].tolist()
    for layer, head in run.card.heads():
        assert_allclose(run.weights(layer, head), expected[layer][0, head], atol=1e-4)
    on_picture = expected[21][0, 8, -1, inputs["input_ids"][0] == processor.image_token_id]
    assert_allclose(analysis.patch_map(run, -1, 21, 8), on_picture.view(8, 8), atol=1e-4)


def test_a_few_heads_find_the_shape_and_the_mean_does_not(model):
    table, entry = analysis.finding_heads(model), CATALOGUE[SMOLVLM]
    assert finders_in(table) == entry.finders and entry.head == entry.finders[0] == (21, 8)
    assert table.score[0] == pytest.approx(0.75, abs=0.02)
    on_picture = table.score.mean() + table.elsewhere.mean()
    assert on_picture == pytest.approx(0.09, abs=0.005) and 0.33 < table.score.mean() / on_picture < 0.5


def test_it_names_the_colour_until_that_quarter_is_blocked(model):
    prompt = question(SCENES[0], "circle")  # at the top left
    blocks = [[], *([analysis.picture_block(model, prompt, region)] for region in ("10/00", "00/10"))]
    plain, covered, elsewhere = (np.exp(analysis.score(model, prompt, " red", interventions=each)) for each in blocks)
    assert min(plain, elsewhere) > 0.93 and covered < 0.3
