"""Pictures among words: tiny random models from saved folders, against transformers' eager attention."""

import copy
import io
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from transformers.models.qwen2_vl import modeling_qwen2_vl as qwen

from attention_core import InputError, analysis, models
from attention_core.analysis.scoring.cases import case_of
from attention_core.analysis.scoring.predictions import prediction_of
from attention_core.jobs import giving_way
from attention_core.models import Prompt
from attention_core.models.inputs.vision_language.tower import Tower
from attention_core.text.picture import PictureTokens, as_region, even_regions
from tests.tiny_models import tiny, tiny_tokenizer
from tests.tiny_vision import FAMILIES, saved, tiny_vision

QUESTION, ANSWER = "The cat sat", " on the mat"


def photo(width=96, height=64, seed=0):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8))


PROMPT = Prompt(QUESTION, image=photo())


@pytest.fixture(scope="module")
def family_of(tmp_path_factory):
    @cache
    def made(family, **processing):
        network, processor = tiny_vision(family, **processing)
        return models.load(saved(network, processor, tmp_path_factory.mktemp(family))), network, processor

    return made


def own_inputs(processor, image, answer="", **options):
    """What transformers' documentation tells users to do."""
    messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}]
    text = processor.apply_chat_template(messages, add_generation_prompt=True) + answer
    if hasattr(processor.image_processor, "do_image_splitting"):
        options = {"do_image_splitting": False} | options
    return processor(images=[image], text=[text], return_tensors="pt", add_special_tokens=False, **options)


def own_score(network, inputs, count):
    with torch.no_grad():
        chances = network(**inputs).logits[0, -count - 1 : -1].log_softmax(-1)
    return chances[range(count), inputs["input_ids"][0, -count:]].sum().item()


TILED = [
    ("idefics3", (96, 64), 3, {"do_image_splitting": True, "size": {"longest_edge": 96}}),
    ("gemma3", (600, 280), 2, {"do_pan_and_scan": True, "pan_and_scan_max_num_crops": 2}),
]


@pytest.mark.parametrize(("family", "size", "tiles", "options"), [(each, (96, 64), 1, {}) for each in FAMILIES] + TILED)
def test_every_head_and_the_answer_equal_the_models_own(family_of, family, size, tiles, options):
    model, network, processor = family_of(family)
    prompt, inputs = Prompt(QUESTION, image=photo(*size), tiles=tiles), own_inputs(processor, photo(*size), **options)
    run = model.run(prompt, generate=4)
    with torch.no_grad():
        written = network.generate(**inputs, max_new_tokens=4, do_sample=False)[0].tolist()
        eager = network(**inputs, output_attentions=True).attentions
    length = inputs["input_ids"].shape[1]

    assert list(run.stack().keys.ids) == written and len(run.seen.grids) == min(tiles, 2)
    assert max(layer.std() for layer in eager) > 0.01, "near-uniform weights would agree with anything"
    for layer, head in model.card.heads():
        assert_allclose(run.weights(layer, head)[:length, :length], eager[layer][0, head], atol=2e-5)
    is_picture = inputs["input_ids"][0] == network.config.image_token_id
    share = eager[1][0, 2, -1, is_picture].sum().item()
    assert analysis.patch_map(run, length - 1, 1, 2).sum() == pytest.approx(share, abs=1e-5)

    whole = own_inputs(processor, photo(*size), ANSWER, **options)
    expected = own_score(network, whole, whole["input_ids"].shape[1] - length)
    assert analysis.score(model, prompt, ANSWER) == pytest.approx(expected, abs=1e-3)


def without_mixing(network):
    """A copy whose vision tower has no attention, so that a token can only change with its own patches."""
    network = copy.deepcopy(network)
    for name, module in network.get_encoder(modality="image").named_modules():
        if name.endswith(("attn.out_proj", "attn.proj")):
            torch.nn.init.zeros_(module.weight)
    return network


@pytest.mark.parametrize(
    ("family", "processing", "size", "tiles", "options", "shape", "covered"),
    [
        ("idefics3", {}, (128, 80), 1, {}, (4, 4), (0, 0, 128, 80)),
        ("idefics3", {}, (192, 128), 3, TILED[0][3], (8, 12), (0, 0, 192, 128)),
        ("llava", {}, (192, 96), 1, {}, (4, 4), (48, 0, 144, 96)),
        ("llava", {"do_pad": True}, (192, 96), 1, {}, (2, 4), (0, 0, 192, 96)),
        ("qwen2_vl", {}, (48, 112), 1, {}, (7, 3), (0, 0, 48, 112)),
        ("gemma3", {}, (600, 280), 2, TILED[1][3], (4, 8), (0, 0, 600, 280)),
    ],
)
def test_a_dot_changes_the_token_that_is_said_to_lie_there(
    family_of, family, processing, size, tiles, options, shape, covered
):
    model, network, processor = family_of(family, **processing)
    blank, (left, top, right, bottom) = Image.new("RGB", size, "grey"), covered
    run = model.run(Prompt(QUESTION, image=blank, tiles=tiles))
    height, width = run.seen.pixels.shape[:2]
    assert run.seen.shape == shape and width / height == pytest.approx((right - left) / (bottom - top), rel=0.03)
    assert any("picture" in note for note in run.notes) == (left > 0)

    unmixed = without_mixing(network)

    def embedded(image):
        with torch.no_grad():
            return unmixed(**own_inputs(processor, image, **options), output_hidden_states=True).hidden_states[0][0]

    plain = embedded(blank)
    for row, column in [(0, 0), (0, shape[1] - 1), (shape[0] - 1, 1), (1, 2)]:
        x, y = left + (column + 0.5) * (right - left) / shape[1], top + (row + 0.5) * (bottom - top) / shape[0]
        dotted = blank.copy()
        dotted.paste("red", (int(x) - 2, int(y) - 2, int(x) + 2, int(y) + 2))
        moved = (embedded(dotted) - plain).norm(dim=-1).numpy()
        region = np.zeros(shape, bool)
        region[row, column] = True
        for grid in run.seen.grids:
            assert grid.ravel()[moved[grid].argmax()] in run.seen.positions_in(region)
        assert run.labels[run.seen.grids[0][row, column]] == f"patch {row},{column}"


@pytest.mark.parametrize("family", FAMILIES)
def test_the_towers_own_heads_equal_eager_attention(family_of, family):
    model, network, processor = family_of(family)
    run, tower, seen = analysis.tower_run(model, photo()), network.get_encoder(modality="image"), []
    inputs = own_inputs(processor, photo())
    if family == "qwen2_vl":  # it returns no weights, and keeps its patches in squares of four
        eager = qwen.eager_attention_forward
        with pytest.MonkeyPatch.context() as patch, torch.no_grad():
            patch.setattr(qwen, "eager_attention_forward", lambda *a, **k: seen.append(eager(*a, **k)) or seen[-1])
            tower(inputs["pixel_values"], grid_thw=inputs["image_grid_thw"])
        order = np.arange(96).reshape(4, 6, 2, 2).transpose(0, 2, 1, 3).ravel()
        expected = [weights[0][:, order][:, :, order] for _, weights in seen]
    else:
        with torch.no_grad():
            pixels = inputs["pixel_values"].reshape(1, 3, 32, 32)
            expected = [each[0] for each in tower(pixel_values=pixels, output_attentions=True).attentions]
    assert run.labels[0] == ("[CLS]" if family == "llava" else "patch 0,0")
    for layer, head in run.card.heads():
        assert_allclose(run.weights(layer, head), expected[layer][head], atol=2e-5)
    assert_allclose(analysis.patch_map(run, 3, 1, 0).ravel(), expected[1][0, 3, run.picture.first_key :], atol=2e-5)


def test_a_picture_goes_through_the_tower_once_however_it_is_given(family_of, tmp_path, monkeypatch):
    model, calls, tokens = family_of("idefics3")[0], [], Tower.tokens
    photo(seed=7).save(path := tmp_path / "photo.png")
    first = analysis.score(model, Prompt(QUESTION, image=path), ANSWER)
    monkeypatch.setattr(Tower, "tokens", lambda *given: calls.append(1) or tokens(*given))
    for image in (str(path), path.read_bytes(), io.BytesIO(path.read_bytes())):
        assert analysis.score(model, Prompt(QUESTION, image=image), ANSWER) == first
    analysis.changed_answer(model, Prompt("Dogs bark.", image=path), ANSWER, region="10/00", count=2)
    assert not calls
    photo(seed=8).save(path)
    assert analysis.score(model, Prompt(QUESTION, image=path), ANSWER) != first and calls


@pytest.mark.parametrize("family", FAMILIES)
def test_blocking_a_region_equals_masking_its_tokens_in_transformers(family_of, family):
    model, network, processor = family_of(family)
    inputs, grid = own_inputs(processor, photo(), ANSWER), model.encode(PROMPT).seen.grids[0]
    count = inputs["input_ids"].shape[1] - len(model.encode(PROMPT).tokens)
    if family == "qwen2_vl":  # or it would count positions without the masked tokens
        inputs["position_ids"] = network.model.get_rope_index(**inputs)[0]
    before = own_score(network, inputs, count)
    inputs["attention_mask"][0, grid[: len(grid) // 2, grid.shape[1] // 2 :].ravel()] = 0
    after = own_score(network, inputs, count)

    found = analysis.changed_answer(model, PROMPT, ANSWER, region=[[0, 1], [0, 0]], count=1)
    assert abs(before - after) > 0.01
    assert (found.score_before, found.score_after) == pytest.approx((before, after), abs=1e-3)
    table = analysis.region_effects(model, PROMPT, ANSWER, side=2).set_index(["row", "column"])
    assert table.effect[0, 1] == pytest.approx(before - after, abs=1e-3)
    one = analysis.region_effects(model, PROMPT, analysis.Stretch(ANSWER, 1), [(1, 2)], side=1)
    at = len(model.encode(PROMPT).tokens)  # the position before the answer's second token
    assert one.attention[0] == pytest.approx(analysis.patch_map(model.run(PROMPT, target=ANSWER), at, 1, 2).sum())
    assert table.attention.sum() == pytest.approx(analysis.picture_share(model.run(PROMPT, target=ANSWER)).share.mean())


@pytest.mark.parametrize("family", ["gemma3", "qwen2_vl"])
def test_what_is_written_under_a_block_is_what_whole_passes_choose(family_of, family):
    model = family_of(family)[0]
    block, ids = [analysis.picture_block(model, PROMPT, "10/01")], []
    for _ in range(4):
        case = case_of(model, PROMPT, analysis.Stretch([*ids, 0], len(ids)))
        ids.append(prediction_of(model, case, block).top[0].id)
    assert analysis.continuation(model, PROMPT, block, 4) == model.text.vocabulary.written(ids, keeps_special=False)


def test_dropping_the_picture_after_a_layer_equals_cutting_its_tokens_out_there(family_of):
    model, network, processor = family_of("llava")
    inputs = own_inputs(processor, photo(), ANSWER)
    kept = inputs["input_ids"][0] != network.config.image_token_id
    count = len(kept) - len(model.encode(PROMPT).tokens)

    def cut(layer, given, named):
        named["attention_mask"] = named["attention_mask"][:, :, kept][..., kept]
        named["position_embeddings"] = tuple(each[:, kept] for each in named["position_embeddings"])
        return (given[0][:, kept],), named

    with network.model.language_model.layers[1].register_forward_pre_hook(cut, with_kwargs=True):
        expected = own_score(network, inputs, count)
    table = analysis.picture_depth(model, PROMPT, ANSWER)
    assert table.score.tolist() == pytest.approx([expected, own_score(network, inputs, count)], abs=1e-3)


@pytest.mark.parametrize("family", ["qwen2_vl", "gemma3"])
def test_the_other_analyses_see_the_picture(family_of, family):
    model, other = family_of(family)[0], Prompt(QUESTION, image=photo(seed=1))
    before = analysis.score(model, PROMPT, ANSWER)

    for patch_from, change in ((None, analysis.Ablate([(0, 1)])), (other, analysis.Patch([(0, 1)], other))):
        effects = analysis.head_effects(model, PROMPT, target=ANSWER, patch_from=patch_from)
        after = analysis.score(model, PROMPT, ANSWER, interventions=[change])
        assert effects.set_index(["layer", "head"]).effect[0, 1] == pytest.approx(after - before, abs=1e-3) != 0
    both = analysis.predict(model, [{"text": PROMPT, "target": ANSWER}, {"text": other, "target": ANSWER}])
    assert both.score.tolist() == pytest.approx([before, analysis.score(model, other, ANSWER)], abs=1e-3)
    for method in ("occlusion", "integrated_gradients"):
        table = analysis.token_effects(model, PROMPT, method=method, target=ANSWER)
        assert table.attrs["score"] == pytest.approx(before, abs=1e-3)
        assert table.effect[model.encode(PROMPT).seen.positions].abs().min() > 0
    logit = analysis.score(model, PROMPT, 9, 10)
    assert analysis.direct_effects(model, PROMPT, target=9, versus=10).effect.sum() == pytest.approx(logit, abs=1e-3)


def test_loading_never_gives_way_since_the_next_load_would_wait_for_it_for_ever(tmp_path):
    pauses = []
    with giving_way(lambda: pauses.append(1)):
        model = models.load(saved(*tiny_vision("idefics3"), tmp_path))
        assert not pauses
        model.run(Prompt("a", image=photo()))
    assert pauses


def test_weights_kept_in_bfloat16_give_the_results_of_float32(tmp_path):
    network, processor = tiny_vision("idefics3")
    model = models.load(saved(network.bfloat16(), processor, tmp_path))
    wide = type(network).from_pretrained(tmp_path, dtype=torch.float32, attn_implementation="eager")
    with torch.no_grad():
        expected = wide(**own_inputs(processor, photo())).logits[0, -1]

    assert model.card.vision.is_narrow and model.card.dtype == "float32" and model.card.anatomy
    assert sum(each.nbytes for each in model.network.parameters()) < 0.8 * sum(
        each.nbytes for each in wide.parameters()
    )
    assert_allclose(analysis.predict(model, PROMPT).logits, expected, atol=1e-4)


def test_a_model_that_is_passed_in_sees_and_is_left_as_it_was(family_of):
    model, network, processor = family_of("llava")
    assert analysis.score(models.load(network, processor), PROMPT, ANSWER) == analysis.score(model, PROMPT, ANSWER)
    assert not any("forward" in vars(module) for module in network.modules())


def test_a_model_whose_picture_cannot_be_placed_is_refused_by_name_and_still_reads_text():
    network, processor = tiny_vision("llava")
    network.model.multi_modal_projector.register_forward_hook(lambda module, given, output: output.cumsum(dim=1))
    mixing, without_processor = models.load(network, processor), models.load(network, processor.tokenizer)
    for model, reason in ((mixing, "could not be found"), (without_processor, "its processor")):
        assert model.card.vision is None and model.run(QUESTION).labels
        with pytest.raises(InputError, match=f"LlavaForConditionalGeneration can only read text.*{reason}"):
            model.run(PROMPT)


def test_a_model_that_does_more_with_its_pixels_is_refused():
    network, processor = tiny_vision("llava")

    def brighter(module, given, named, output):
        output["last_hidden_state"] = output[0] + (named.get("pixel_values") is not None)

    network.model.register_forward_hook(brighter, with_kwargs=True)
    with pytest.raises(InputError, match="does more with a picture"):
        models.load(network, processor).run(PROMPT)


def test_the_picture_goes_where_the_text_or_the_chat_puts_it(family_of):
    model = family_of("llava")[0]
    assert model.run(Prompt("The <image> cat", image=photo())).stack().keys.words[-2:] == ("(picture)", "cat")
    chat = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": "Dogs"}]
    assert model.run(Prompt(chat, image=photo())).labels[:20] == model.run(PROMPT).labels[:20]
    assert model.run(Prompt(chat, image=photo())).stack().keys.words[-1] == "Dogs"


def test_a_large_picture_is_shrunk_to_leave_room_for_words(family_of):
    run = family_of("qwen2_vl")[0].run(Prompt(QUESTION, image=photo(600, 500)))
    assert 500 < run.seen.positions.size <= 768 and "shrunk" in run.notes[0]


@pytest.mark.parametrize(
    ("family", "prompt", "message"),
    [
        ("llava", Prompt("<image> and <image>", image=photo()), "one picture"),
        ("gemma3", Prompt("<image_soft_token>", image=photo()), "one picture"),
        ("llava", Prompt(QUESTION, image=photo(), max_tokens=10), "cut falls inside the picture"),
        ("llava", Prompt(QUESTION, image=photo(), tiles=2), "no setting for tiles"),
        ("idefics3", Prompt(QUESTION, image=photo(), tiles=7), "at most 6 tiles"),
        ("idefics3", Prompt(QUESTION, image=photo(), tiles=0), "tiles"),
        ("idefics3", Prompt(QUESTION, tiles=2), "no picture"),
        ("llava", Prompt([3, 4], image=photo()), "take no picture"),
        ("llava", Prompt(" ", image=photo()), "empty"),
        ("llava", Prompt(QUESTION, image=b"not a picture"), "not an image"),
        ("llava", Prompt(QUESTION, image=photo(8, 8)), "under 16 pixels"),
        ("llava", "photo.png", r'Prompt\("What is this\?", image="photo.png"\)'),
    ],
)
def test_a_faulty_prompt_is_explained(family_of, family, prompt, message):
    with pytest.raises(InputError, match=message):
        family_of(family)[0].run(prompt)


def test_what_needs_a_picture_says_so(family_of):
    model, blind = family_of("llava")[0], models.load(tiny("llama"), tiny_tokenizer())
    for call, message in [
        (lambda: analysis.patch_map(model.run(QUESTION), 0), "no picture"),
        (lambda: analysis.region_effects(model, QUESTION), "no picture"),
        (lambda: analysis.patch_map(model.run(PROMPT), 500), "positions run"),
        (lambda: analysis.patch_map(model.run(PROMPT), 5, head=1), "Give the layer"),
        (lambda: analysis.picture_block(model, PROMPT, "10/0"), "grid of 0 and 1"),
        (lambda: analysis.picture_block(model, PROMPT, after_layer=2), "no layer 2"),
        (lambda: blind.run(Prompt("a b", image=photo())), "cannot read a picture"),
        (lambda: analysis.finding_heads(blind), "cannot read a picture"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@settings(max_examples=25)
@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 5), st.integers(1, 5))
def test_no_weight_is_lost_under_an_overview_and_regions_cover_the_picture_once(rows, columns, coarse, side):
    fine, overview = np.arange(rows * columns).reshape(rows, columns), rows * columns + np.arange(coarse**2)
    picture = PictureTokens(np.zeros((1, 1, 3)), (fine, overview.reshape(coarse, coarse)))
    weights = np.random.default_rng(0).random(picture.positions.size)
    assert picture.spread(weights).sum() == pytest.approx(weights.sum(), rel=1e-5)
    assert_array_equal(sum(even_regions(fine.shape, side).values()), np.ones(fine.shape))
    assert_array_equal(picture.positions_in(as_region("1", fine.shape)), picture.positions)


def test_a_model_in_bfloat16_sees_too(family_of):
    exact, network, processor = family_of("idefics3")
    rounded = models.load(network, processor, dtype="bfloat16")
    maps = [analysis.patch_map(each.run(PROMPT, generate=1), -2) for each in (exact, rounded)]
    assert_allclose(*maps, atol=0.03)
