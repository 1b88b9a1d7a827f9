"""Every public call on the device in ATTENTION_LAB_DEVICE, against the CPU. With none set, a GPU is imitated."""

import dataclasses
import inspect
from collections.abc import Mapping
from contextlib import nullcontext
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from PIL import Image

from attention_core import InputError, analysis, models, view
from attention_core.analysis import Ablate, Block, Evict, Needle, Patch, Rescore, Sentence, Swap
from attention_core.analysis.stream import close_up, journey
from attention_core.models import Prompt
from attention_core.models.hooks.changing.sweeps import Sweep
from tests import tiny_vision
from tests.conftest import DEVICE
from tests.foreign_device import imitated_gpu
from tests.tiny_models import FULL, HYBRIDS, WEIGHTS_ONLY, tiny, tiny_tokenizer
from tests.tiny_tokenizers import MOST_IDS, _byte_pairs

IS_REAL = DEVICE != "cpu"
TEXT, OTHER, LONG = "a b c d e f g a b", "a b d c e f g a b", "a b c d e f g " * 9
ANSWERS = {"target": "c", "versus": "d", "patch_from": OTHER}
HAY = {"needle": Needle("g f e d", "g", "e d"), "haystack": LONG}
LABELLED = [{"text": text, "label": label} for text, label in zip([TEXT, OTHER, "a b", "g f e"], "0110", strict=True)]
CORPUS = ["a b c d", "g f e d c b", "c a b"]
TREEBANK = b"1\ta\t_\t_\t_\t_\t2\tdet\t_\t_\n2\tb\t_\t_\t_\t_\t0\troot\t_\t_\n3\tc\t_\t_\t_\t_\t2\tobj\t_\t_\n\n"
PICTURE = Prompt("The cat", image=Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)))
CHANGES = [
    Ablate([(0, 1)], "mean"),
    Block(2),
    Swap(temperature=2),
    Patch([(1, 0)], OTHER),
    Rescore("score - query + key"),
]


def followed(model):
    sentence = Sentence(TEXT, off=((0, 1),))
    found = analysis.follow(model, sentence)
    later = journey.direct_effects_of(model, found, 6), journey.head_writes_of(model, found, 1, 1, 3)
    return found, later, journey.lens_of(model, found), close_up.close_up(model, sentence, 1, 2)


def kept_by(model):
    ids = torch.tensor([[5, 6, 7, 8]], device=model.network.device)
    network = tiny("bert").to(ids.device)
    return models.record(network, ids).weights(1), view(network(ids, output_attentions=True).attentions) is not None


# For each model: the arguments of each call after the model, or else a function of the model.
CALLS = {
    "writer": {
        "run": lambda model: model.run(TEXT, generate=3),
        "record": kept_by,
        "head_weights": lambda model: model.head_weights(1, 2, folded=True).q,
        "follow": followed,
        "answer_probabilities": (TEXT, "c d"),
        "answer_tokens": (TEXT, "c d"),
        "budget_curve": ([8], {"length": 30, "needles": 1} | HAY),
        "cache_history": (LONG, Evict("h2o", 8), 3),
        "check_link": (["[a] b c {d} e"],),
        "composition": (),
        "continuation": (TEXT, CHANGES[1:3], 3),
        "direct_effects": ([TEXT, OTHER], "c d"),
        "edge_effects": (TEXT, [((0, 1), (1, 2), "key")], ANSWERS),
        "faithfulness": (TEXT, [(0, 1)], ANSWERS | {"random_sets": 1}),
        "head_effects": lambda model: [
            analysis.head_effects(model, TEXT, site=site, estimate=estimate, **ANSWERS)
            for site, estimate in (("output", False), ("weights", False), ("key", True))
        ],
        "head_examples": (1, 1, CORPUS),
        "head_roles": (CORPUS,),
        "head_writes": (TEXT, 1, 1),
        "logit_lens": (TEXT,),
        "missing_heads": (TEXT, [(0, 1)], ANSWERS),
        "needle_recall": ([30], [0.5], HAY),
        "passage_effects": (TEXT, ["a b c", "e f"], "c"),
        "passage_use": (TEXT, ["a b c", "e f"], {"count": 2}),
        "path_effects": (TEXT, [(1, 2)], "value", ANSWERS | {"position": 2}),
        "perplexity": (TEXT,),
        "predict": lambda model: analysis.predict(model, TEXT, CHANGES).logits,
        "query_key_plane": (1, 1, CORPUS),
        "retrieval_heads": ({"length": 30, "depths": [0.5]} | HAY,),
        "retrieval_test": ([(1, 1)], {"length": 30, "depths": [0.5]} | HAY),
        "score": (TEXT, "c d", "e"),
        "score_sources": (TEXT, 1, 2, 5, 2),
        "syntax_heads": (analysis.read_corpus("a.conllu", TREEBANK),),
        "token_effects": lambda model: [
            analysis.token_effects(model, TEXT, method, steps=2)
            for method in ("occlusion", "relevance", "integrated_gradients", "rollout")
        ],
        "token_losses": (LONG, [Evict("window", 9)]),
        "word_in_context": ("b", CORPUS),
    },
    "wordy": {
        "copied_words": (1, 1),
        "copying": (),
        "fingerprints": (),
        "preferred_keys": (1, 1, 70),
        "preferred_offsets": (1, 1, 70),
        "promoted_words": (1, 1, 70),
    },
    "classifier": {
        "evaluate": (LABELLED,),
        "masking_trial": (TEXT, {"shares": [0.3], "steps": 2}),
        "pruning_curve": (LABELLED, {"removed": [0, 3], "random_orders": 1}),
    },
    "seer": {
        "changed_answer": (PICTURE, " sat", {"region": "10/00", "count": 2}),
        "finding_heads": (),
        "picture_block": (PICTURE, "10/01"),
        "picture_depth": (PICTURE, " sat"),
        "region_effects": (PICTURE, " sat", {"side": 2}),
        "tower_run": (PICTURE.image,),
    },
}
FROM_FINGERPRINTS = {"similar_heads"}  # which compares the results of `fingerprints`, in NumPy


@pytest.fixture
def device():
    with nullcontext() if IS_REAL else imitated_gpu():
        yield DEVICE if IS_REAL else "mps"


@pytest.fixture
def gpu():
    with imitated_gpu() as imitation:
        yield imitation


def parts_of(kind):
    if kind == "seer":
        return tiny_vision.tiny_vision("llava")
    if kind == "wordy":
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=_byte_pairs())
        return tiny("gpt2", transformers.AutoModelForCausalLM, vocab_size=MOST_IDS), tokenizer
    if kind == "classifier":
        return tiny("bert", transformers.AutoModelForSequenceClassification), tiny_tokenizer()
    return tiny("llama", transformers.AutoModelForCausalLM, eos_token_id=None), tiny_tokenizer()


@cache
def model_of(kind, device):
    return models.load(*parts_of(kind), device=device)


def assert_alike(found, expected, where="the result"):
    if isinstance(expected, pd.DataFrame):
        assert_alike(*({name: each[name].to_numpy() for name in each} for each in (found, expected)), where)
    elif isinstance(expected, torch.Tensor):
        assert_alike(found.cpu().numpy(), expected.numpy(), where)
    elif dataclasses.is_dataclass(expected):
        fields = [field.name for field in dataclasses.fields(expected)]
        assert_alike(*({name: getattr(each, name) for name in fields} for each in (found, expected)), where)
    elif isinstance(expected, Mapping):
        assert found.keys() == expected.keys(), where
        for name in expected:
            assert_alike(found[name], expected[name], f"{name} of {where}")
    elif isinstance(expected, list | tuple):
        for one, other in zip(found, expected, strict=True):
            assert_alike(one, other, where)
    elif np.asarray(expected).dtype.kind == "f":
        assert_allclose(found, expected, rtol=1e-3, atol=1e-3, err_msg=where)
    else:
        assert repr(np.asarray(found).tolist()) == repr(np.asarray(expected).tolist()), where


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in CALLS for name in CALLS[kind]])
def test_a_call_gives_what_it_gives_on_the_cpu(kind, name, request):
    def result(model):
        if callable(given := CALLS[kind][name]):
            return given(model)
        options = given[-1] if given and isinstance(given[-1], dict) else {}
        return getattr(analysis, name)(model, *given[: -1 if options else None], **options)

    expected = result(model_of(kind, "cpu"))
    model = model_of(kind, request.getfixturevalue("device"))
    assert model.network.device.type != "cpu" and model.card == model_of(kind, "cpu").card
    assert_alike(result(model), expected)


def test_no_call_that_takes_a_model_is_left_out():
    taking_one = {name for name in analysis.__all__ if "model" in inspect.signature(getattr(analysis, name)).parameters}
    assert not taking_one.difference(FROM_FINGERPRINTS, *CALLS.values())


@pytest.mark.parametrize("family", FULL | WEIGHTS_ONLY | HYBRIDS if IS_REAL else ["gemma2", "lfm2", "mpnet", "t5"])
def test_a_family_runs_as_on_the_cpu(family, device):
    network = tiny(family)
    options = {"target": "c a b"} if network.config.is_encoder_decoder else {}
    assert_alike(
        *(models.load(network, tiny_tokenizer(), device=each).run(TEXT, **options) for each in (device, "cpu"))
    )


@pytest.mark.parametrize(
    "slip", [lambda x: x + torch.ones(3), lambda x: x.numpy(), np.asarray, lambda x: x.double(), lambda x: x.to(float)]
)
def test_the_imitation_catches_what_a_gpu_would(gpu, slip):
    slip(torch.ones(3))
    with pytest.raises((RuntimeError, TypeError), match=r"mps|MPS"):
        slip(torch.ones(3).to("mps")[:3] * 2)


def test_a_sweep_takes_as_many_trials_at_once_as_the_device_has_room_for(gpu, monkeypatch):
    model, sizes, whole_pass = model_of("writer", "mps"), [], Sweep._copies
    text = "a b c d e f g " * 60  # on the CPU, one trial fills a pass
    expected = analysis.head_effects(model_of("writer", "cpu"), text, "c")
    analysis.head_effects(model, TEXT)  # its first sweep has passes of its own
    monkeypatch.setattr(Sweep, "_copies", lambda self, count: sizes.append(count) or whole_pass(self, count))

    def largest_pass():
        sizes.clear()
        assert_alike(analysis.head_effects(model, text, "c"), expected)
        return max(sizes)

    assert largest_pass() == 4
    gpu.largest_tensor = 4 * 4 * 420**2  # the weights of one trial: it had less room than it said
    assert largest_pass() == 4 and 2 in sizes
    gpu.used_bytes = gpu.total_bytes - 10**7
    assert largest_pass() == 1


def test_running_out_of_memory_is_said_and_is_never_taken_for_a_fault_of_the_model(gpu, monkeypatch, tmp_path):
    model = models.load(*parts_of("writer"), device="mps")
    gpu.largest_tensor = 5000  # a matrix of weights fits, and the scores of a text do not
    for work in (lambda: model.run(LONG), lambda: analysis.head_effects(model, [LONG, TEXT], "c")):
        with pytest.raises(InputError, match="run out of memory"):
            work()

    def fail(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    gpu.largest_tensor = 10**9
    for step in ("attention._slack", "sites._take_apart"):
        with monkeypatch.context() as patch, pytest.raises(InputError, match="run out of memory"):
            patch.setattr(f"attention_core.models.hooks.surveys.{step}", fail)
            models.load(*parts_of("writer"), device="mps")

    for part in parts_of("writer"):
        part.save_pretrained(tmp_path)
    gpu.used_bytes = gpu.total_bytes - 1000
    with pytest.raises(InputError, match="mps has room for 0 MB"):
        models.load(tmp_path, device="mps")
