"""Prompts and answers of any length, against plain transformers, with three tokenizers, in and out of a chat."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from attention_core import InputError, analysis, masks, models
from attention_core.analysis import Ablate, Block, Patch, Stretch, Swap
from attention_core.analysis.scoring.cases import case_of
from attention_core.models import Prompt
from tests.tiny_models import tiny, tiny_tokenizer
from tests.tiny_tokenizers import MOST_IDS, WRITERS

KINDS = {"wordpiece": "bert", "byte-level": "gpt2", "sentencepiece": "llama"}
TEMPLATE = (
    "{{ bos_token or '' }}{% for m in messages %}{{ m.role[0] }}, {{ m.content }}. {% endfor %}"
    "{% if add_generation_prompt %}it was{% endif %}"
)
TEXT, OTHER, ANSWER, RIVAL = "the cat sat on", "the mat sat on", " six tired words", " a quick trial of"
CHAT = [{"role": "system", "content": "bark"}, {"role": "user", "content": TEXT}]
EVERY_WAY = pytest.mark.parametrize(("kind", "prompt"), [(kind, each) for kind in KINDS for each in (TEXT, CHAT)])


@cache
def tokenizer_of(kind):
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[KINDS[kind]](Path(folder))
        transformers.AutoConfig.for_model(KINDS[kind]).save_pretrained(folder)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, add_bos_token=kind == "sentencepiece")
    if kind == "wordpiece":  # a model that writes has no [SEP] at the end
        tokenizer.backend_tokenizer.post_processor = None
    tokenizer.chat_template = TEMPLATE
    return tokenizer


@cache
def writer(kind):
    network = tiny("llama", transformers.AutoModelForCausalLM, vocab_size=MOST_IDS).requires_grad_(False)
    return network, models.load(network, tokenizer_of(kind))


def ids_of(kind, prompt, answer=""):
    tokenizer = tokenizer_of(kind)
    if isinstance(prompt, str):
        return tokenizer(prompt + answer)["input_ids"]
    text = tokenizer.apply_chat_template(prompt, tokenize=False, add_generation_prompt=True)
    return tokenizer(text + answer, add_special_tokens=False)["input_ids"]


def by_hand(kind, prompt, answer, change=None, **inputs):
    """Each token's log-probability. `change` edits the heads' outputs (n, heads, width) of layer 0 in place."""
    network, ids, start = writer(kind)[0], ids_of(kind, prompt, answer), len(ids_of(kind, prompt))

    def hook(_, given):
        if change:
            change(given[0][0].view(len(ids), 4, -1))

    with network.model.layers[0].self_attn.o_proj.register_forward_pre_hook(hook):
        logits = network(**inputs or {"input_ids": torch.tensor([ids])}).logits[0]
    return logits.log_softmax(-1)[range(start - 1, len(ids) - 1), ids[start:]].numpy()


@EVERY_WAY
def test_a_score_is_the_sum_over_the_answers_tokens(kind, prompt):
    model, own, rival = writer(kind)[1], by_hand(kind, prompt, ANSWER), by_hand(kind, prompt, RIVAL)
    assert min(len(own), len(rival)) > 2
    assert analysis.score(model, prompt, ANSWER) == pytest.approx(own.sum(), abs=1e-4)
    assert analysis.score(model, prompt, ANSWER, RIVAL) == pytest.approx(own.sum() - rival.sum(), abs=1e-4)
    assert analysis.score(model, prompt, ANSWER, " six") == pytest.approx(
        own.sum() - by_hand(kind, prompt, " six").sum(), abs=1e-4
    )
    assert analysis.score(model, prompt, Stretch(ANSWER, 1, 3)) == pytest.approx(own[1:3].sum(), abs=1e-4)
    assert analysis.score(model, prompt, Stretch(ANSWER, -1)) == pytest.approx(own[-1], abs=1e-4)
    losses = analysis.token_losses(model, ids_of(kind, prompt, ANSWER))
    assert_allclose(losses["loss"].tail(len(own)), -own, atol=1e-4)
    table = analysis.predict(model, [{"text": prompt, "target": ANSWER}, {"text": TEXT, "target": RIVAL}])
    assert_allclose(table["score"], [own.sum(), by_hand(kind, TEXT, RIVAL).sum()], atol=1e-4)


@EVERY_WAY
@pytest.mark.parametrize("how", ["zero", "mean", "patch"])
def test_a_heads_effect_on_a_whole_answer(kind, prompt, how):
    model, start = writer(kind)[1], len(ids_of(kind, prompt))
    other = OTHER if prompt is TEXT else [CHAT[0], {"role": "user", "content": OTHER}]
    if kind == "wordpiece":  # which spells "mat" out
        other = "the sat sat on" if prompt is TEXT else [CHAT[0], {"role": "user", "content": "the sat sat on"}]

    def changed(answer):
        donated = []
        by_hand(kind, other, answer, lambda heads: donated.append(heads[:, 2].clone()))
        values = {"zero": lambda own: 0 * own, "mean": lambda own: own[:start].mean(0), "patch": lambda own: donated[0]}
        return by_hand(kind, prompt, answer, lambda heads: heads[:, 2].copy_(values[how](heads[:, 2]))).sum()

    expected = changed(ANSWER) - changed(RIVAL)
    options = {"patch_from": other} if how == "patch" else {"mode": how}
    table = analysis.head_effects(model, prompt, ANSWER, RIVAL, **options)
    assert table["after"][2] == pytest.approx(expected, abs=1e-4)
    assert abs(table["effect"][2]) > 1e-3
    change = Patch([(0, 2)], other) if how == "patch" else Ablate([(0, 2)], how)
    assert analysis.score(model, prompt, ANSWER, RIVAL, [change]) == pytest.approx(expected, abs=1e-4)


@EVERY_WAY
def test_each_words_effect_on_a_whole_answer(kind, prompt):
    (network, model), ids = writer(kind), torch.tensor([ids_of(kind, prompt, ANSWER)])
    table, embed = analysis.token_effects(model, prompt, target=ANSWER), network.get_input_embeddings()
    assert len(table) == len(ids_of(kind, prompt))
    mask = tokenizer_of(kind).mask_token_id
    for row in table[~table["special"]].itertuples():
        embeddings = embed(ids).clone()
        embeddings[0, row.position] = embed.weight.mean(0) if mask is None else embed.weight[mask]
        fall = by_hand(kind, prompt, ANSWER).sum() - by_hand(kind, prompt, ANSWER, inputs_embeds=embeddings).sum()
        assert row.effect == pytest.approx(fall, abs=1e-4)


def test_the_other_analyses_take_a_whole_answer():
    (network, model), kind = writer("byte-level"), "byte-level"
    whole, start = analysis.score(model, CHAT, ANSWER, RIVAL), len(ids_of(kind, CHAT))
    answers = {"target": ANSWER, "versus": RIVAL}
    assert analysis.faithfulness(model, CHAT, [(0, 0)], **answers).full == pytest.approx(whole, abs=1e-4)
    assert_allclose(analysis.path_effects(model, CHAT, **answers)["before"], whole, atol=1e-4)
    assert_allclose(analysis.head_effects(model, CHAT, estimate=True, **answers)["before"], whole, atol=1e-4)
    integrated = analysis.token_effects(model, CHAT, "integrated_gradients", **answers)
    assert integrated["effect"].sum() == pytest.approx(integrated.attrs["change"], rel=0.05)
    assert np.isfinite(analysis.masking_trial(model, CHAT, steps=2, **answers)["fall"]).all()

    ids = ids_of(kind, CHAT, ANSWER)
    output = network(torch.tensor([ids]), output_attentions=True)
    looks = output.attentions[-1][0].mean(0)[start - 1 : -1, :start].mean(0)
    assert_allclose(analysis.token_effects(model, CHAT, "attention", target=ANSWER)["effect"], looks, atol=1e-5)
    logits = output.logits[0, start - 1 : -1]
    centred = (logits - logits.mean(-1, keepdim=True))[range(len(logits)), ids[start:]].numpy()
    assert analysis.direct_effects(model, CHAT, ANSWER)["effect"].sum() == pytest.approx(centred.sum(), abs=1e-3)
    assert analysis.direct_effects(model, CHAT, Stretch(ANSWER, 2))["effect"].sum() == pytest.approx(
        centred[2], abs=1e-3
    )
    assert analysis.score(model, CHAT, ANSWER, score="centred_logit") == pytest.approx(centred.sum(), abs=1e-4)
    lens = analysis.logit_lens(model, CHAT, target=Stretch(ANSWER, 2), top=1)
    assert (set(lens["position"]), lens["id"].iloc[-1]) == ({start + 1}, logits[2].argmax())


PIECES = st.sampled_from(["the", " cat", " sat", "ed", " ", ".", ",", " six words", "s", " a", "t"])


@pytest.mark.parametrize("kind", KINDS)
@given(start=st.lists(PIECES, max_size=4), answer=st.lists(PIECES, min_size=1, max_size=4), is_chat=st.booleans())
def test_an_answers_tokens_are_those_of_the_prompt_and_answer_joined(kind, start, answer, is_chat):
    prompt, answer = "the cat sat on" + "".join(start), "".join(answer)
    prompt = [{"role": "user", "content": prompt}] if is_chat else prompt
    if answer[0].isalpha() and not (isinstance(prompt, str) and prompt.endswith(" ")):
        answer = f" {answer}"  # a word that runs on has a rule of its own, below
    joined = ids_of(kind, prompt, answer)
    if joined == ids_of(kind, prompt):
        with pytest.raises(InputError, match="vocabulary"):
            case_of(writer(kind)[1], prompt, answer)
    else:
        case = case_of(writer(kind)[1], prompt, answer)
        assert [*case.encoded.tokens.ids, *case.answer.ids] == joined
        assert case.encoded.tensors["input_ids"][0].tolist() == list(case.encoded.tokens.ids)


@cache
def like_llama_2():
    words = [
        "<unk>",
        "<s>",
        "</s>",
        "▁",
        ".",
        "▁.",
        "A",
        "▁A",
        "1",
        "7",
        "4",
        "<0x0A>",
        "a",
        "t",
        "c",
        "▁c",
        "▁ca",
        "▁cat",
    ]
    merges = [("▁", "."), ("▁", "A"), ("▁", "c"), ("▁c", "a"), ("▁ca", "t")]
    tokenizer = transformers.LlamaTokenizer(
        vocab={word: i for i, word in enumerate(words)}, merges=merges, add_bos_token=True
    )
    return models.load(tiny("llama", transformers.AutoModelForCausalLM, vocab_size=len(words)), tokenizer)


@pytest.mark.parametrize(
    ("prompt", "answer", "tokens"),
    [
        ("A cat", ".", ["."]),
        ("A cat\n", "A", ["A"]),
        ("17", "4", ["4"]),
        ("A cat", "\n", ["<0x0A>"]),
        ("A", " cat", ["▁cat"]),
        ("A", "cat", ["▁cat"]),
        ("A", "##cat", ["c", "a", "t"]),
        ("A", " 174", ["▁", "1", "7", "4"]),
    ],
)
def test_a_tokenizer_in_llama_2s_style_scores_the_token_that_follows(prompt, answer, tokens):
    model = like_llama_2()
    assert model.text.tokenizer.convert_ids_to_tokens(case_of(model, prompt, answer).answer.ids) == tokens


def test_gpt2_takes_a_number_a_word_after_a_quotation_mark_and_a_trailing_space(gpt2):
    assert case_of(gpt2, "The code is", " 7342").answer.label == "␣7342"
    assert case_of(gpt2, 'She said, "', "Hello").answer.label == "Hello"
    assert analysis.score(gpt2, "I would like a cup of ", "tea") == analysis.score(
        gpt2, "I would like a cup of", " tea"
    )


def test_the_published_score_of_a_chats_answer(load):
    passages = [
        "The garden shed stands behind the school. Its code is 1958, and the caretaker keeps the tools there.",
        "The library opens at nine and closes at six. Visitors may borrow four books at a time.",
        "The boathouse lies at the north end of the lake. Its code is 7342, and it holds twelve canoes.",
        "Lunch is served in the main hall. On Fridays there is fish, and on Mondays there is soup.",
        "What is the code of the boathouse?",
    ]
    model, chat = load("HuggingFaceTB/SmolLM2-135M-Instruct"), [{"role": "user", "content": "\n\n".join(passages)}]
    answer = "The code of the boathouse is 7342."
    assert len(analysis.answer_tokens(model, chat, answer)) == 14
    assert analysis.score(model, chat, answer) == pytest.approx(-2.171, abs=2e-3)


def test_a_blank_grows_to_the_answer_and_is_filled_from_the_left():
    network, tokenizer = tiny("bert", transformers.AutoModelForMaskedLM).requires_grad_(False), tiny_tokenizer()

    def chance(text, at, word):
        logits = network(**tokenizer(text, return_tensors="pt")).logits[0, at]
        return logits.log_softmax(-1)[tokenizer.convert_tokens_to_ids(word)].item()

    expected = chance("a <mask> <mask> b", 1, "c") + chance("a c <mask> b", 2, "d") - chance("a <mask> b", 1, "e")
    model = models.load(network, tokenizer)
    assert analysis.score(model, "a <mask> b", "c d", "e") == pytest.approx(expected, abs=1e-4)
    without_b = chance("a <mask> <mask> <mask>", 1, "c") + chance("a c <mask> <mask>", 2, "d")
    effects = analysis.token_effects(model, "a <mask> b", target="c d")
    assert effects["effect"][2] == pytest.approx(effects.attrs["score"] - without_b, abs=1e-4)


@pytest.mark.parametrize("kind", ["byte-level", "sentencepiece"])
@pytest.mark.parametrize("wanted", [None, True, False])
def test_the_start_token_is_never_doubled(kind, wanted):
    model, tokenizer = writer(kind)[1], tokenizer_of(kind)

    def starts(source):
        encoded = model.encode(Prompt(source, start_token=wanted))
        assert encoded.tensors["input_ids"][0].tolist() == list(encoded.tokens.ids)
        return encoded.tokens.ids.count(tokenizer.bos_token_id)

    assert starts(TEXT) == (kind == "sentencepiece" if wanted is None else wanted)
    assert starts(tokenizer.bos_token + TEXT) == 1
    assert starts(CHAT) == (kind == "byte-level" or wanted is not False)
    assert len(model.run(Prompt(TEXT * 3, start_token=wanted, max_tokens=4)).labels) == 4


def test_a_prompt_is_the_same_however_it_is_given():
    model, ids = writer("byte-level")[1], ids_of("byte-level", CHAT[1:])
    ways = [
        CHAT[1:],
        Prompt(TEXT, chat=True),
        Prompt("the cat", "sat on", True),
        ids,
        torch.tensor([ids]),
        np.array(ids),
    ]
    assert {tuple(model.run(each).stack().keys.ids) for each in ways} == {tuple(ids)}
    assert len({round(analysis.score(model, each, ANSWER), 4) for each in ways}) == 1
    assert list(model.run(CHAT, target=ANSWER).stack().keys.ids) == ids_of("byte-level", CHAT, ANSWER)
    assert model.encode([*CHAT, {"role": "assistant", "content": "six"}]).text.endswith("a, six")


def test_a_classifier_whose_padding_is_its_end_token_is_read_before_it():
    network = tiny("llama", transformers.AutoModelForSequenceClassification, pad_token_id=2)
    tokenizer = tiny_tokenizer()
    tokenizer.add_special_tokens({"eos_token": "</s>"})
    model, ended = models.load(network, tokenizer), "a b c </s>"

    def margin(text):
        return network(**tokenizer(text, return_tensors="pt")).logits[0].diff().item()

    effects = analysis.token_effects(model, ended, target=1, versus=0)
    assert effects["effect"][1] == pytest.approx(margin(ended) - margin("a <mask> c </s>"), abs=1e-4)
    integrated = analysis.token_effects(model, ended, "integrated_gradients", target=1, versus=0)
    assert integrated.attrs["change"] == pytest.approx(margin(ended) - margin("<mask> <mask> <mask> </s>"), abs=1e-4)
    assert analysis.direct_effects(model, ended, 1, 0)["effect"].sum() == pytest.approx(margin(ended), abs=1e-4)


def test_several_keys_and_an_array_mask_stay_blocked_while_the_answer_is_written():
    (network, model), ids = writer("byte-level"), ids_of("byte-level", CHAT)
    allowed = np.tri(len(ids), dtype=bool)
    allowed[:, 2:5] = False
    written = list(ids)
    for _ in range(5):
        sees = torch.ones(len(written), len(written)).tril()
        sees[:, 2:5] = 0
        logits = network(torch.tensor([written]), attention_mask=sees.log()[None, None]).logits
        written.append(int(logits[0, -1].argmax()))
    expected = tokenizer_of("byte-level").decode(written[len(ids) :])
    assert expected != analysis.continuation(model, ids, count=5)
    for change in (
        Block(range(2, 5)),
        Swap(masks.from_array(allowed)),
        Swap(masks.causal() & ~masks.from_array(~allowed)),
    ):
        assert analysis.continuation(model, ids, [change], 5) == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.run([{"role": "user"}]), "Message 1 needs a role and a text"),
        (lambda model: model.run([1, 2, 10**6]), "no token number 1000000"),
        (lambda model: model.run(Prompt([1, 2], chat=True)), "read as they are"),
        (lambda model: model.run(Prompt(TEXT, image=b"x")), "cannot read a picture"),
        (lambda model: model.run(TEXT, target=ANSWER, generate=2), "not both"),
        (lambda model: analysis.score(model, TEXT, "cat"), "Type a space first"),
        (lambda model: analysis.score(model, TEXT, Stretch(" cat", 1)), "The answer has 1 tokens"),
        (lambda model: analysis.score(model, TEXT, " cat" * 2000), "Shorten it"),
        (lambda model: analysis.score(model, TEXT, 1.5), "not an answer"),
        (lambda model: analysis.score(model, TEXT, ANSWER, score="loss"), "Use one of log_probability"),
        (lambda model: analysis.score(model, [TEXT, OTHER], ANSWER), "takes one prompt"),
        (lambda model: analysis.direct_effects(model, TEXT, ANSWER, score="log_probability"), "does not split"),
        (lambda model: analysis.predict(model, TEXT, [Block("first")]), "positions run from 0"),
        (lambda model: analysis.predict(model, TEXT).probability(ANSWER), "not one token"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(writer("byte-level")[1])
