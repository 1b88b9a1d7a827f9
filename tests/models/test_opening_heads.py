"""Each model on the menu opens on a head that does what its example is there to show."""

import numpy as np
import pytest
import torch
import transformers

from attention_core import analysis
from attention_core.models.catalogue import CATALOGUE
from attention_core.settings import SAMPLES


def finds_what_pronouns_refer_to(model, entry):
    checked = analysis.check_link(model, (SAMPLES / "pronouns.txt").read_text(encoding="utf-8"))
    assert checked.groupby(["layer", "head"])["hit"].sum()[entry.head] >= 12  # of 20
    assert strongest_word(model.run(entry.text), entry.head, "it") == "cat"


def looks_at_the_name_that_comes_next(model, entry):
    assert strongest_word(model.run(entry.text), entry.head, "to") == "Mary"


def looks_at_what_came_next_last_time(model, entry):
    assert strongest_word(model.run(entry.text), entry.head, "tiger") == "paper"


def reads_the_verdict(model, entry):
    assert strongest_word(model.run(entry.text), entry.head, "[CLS]") == "wonderful"


def follows_the_previous_token(model, entry):
    assert np.diagonal(model.run(entry.text).weights(*entry.head), -1).mean() > 0.5


def looks_at_the_word_that_it_translates(model, entry):
    run = model.run(entry.text)
    strongest = run.weights(*entry.head, "cross").argmax(axis=1)
    about_to_write = [run.target_labels.index(token) - 1 for token in ("Katz", "Matt")]
    assert [run.labels[key] for key in strongest[about_to_write]] == ["cat", "mat"]


def looks_from_the_class_token_at_a_part_of_the_picture(model, entry):
    on_patches = np.sort(model.run(SAMPLES / "billiards.jpg").weights(*entry.head)[0, 1:])
    assert on_patches[-len(on_patches) // 4 :].sum() > 0.5


def keeps_time_with_the_speech(model, entry):
    assert list(entry.head) in model.network.generation_config.alignment_heads  # as published with the checkpoint


def finds_residues_that_touch(model, entry):
    network = transformers.EsmForMaskedLM.from_pretrained(entry.name, attn_implementation="eager")
    inputs = model.text.tokenizer(entry.text, return_tensors="pt")
    with torch.no_grad():
        chance_of_contact = network.predict_contacts(inputs["input_ids"], inputs["attention_mask"])[0]
    far_apart = np.triu(analysis.contact_map(model.run(entry.text), *entry.head)[1:-1, 1:-1], 6)
    assert chance_of_contact.flatten()[np.argsort(far_apart, axis=None)[-20:]].mean() > 0.4


def strongest_word(run, head, query):
    """Special tokens and the first token aside, where a head rests when it has nothing to find."""
    row = max(position for position, label in enumerate(run.labels) if label == query)
    weights = run.weights(*head)[row] * ~np.array(run.stack().keys.special)
    return run.labels[1 + weights[1:].argmax()]


CHECKS = {
    "BERT": finds_what_pronouns_refer_to,
    "DistilBERT": finds_what_pronouns_refer_to,
    "MiniLM": finds_what_pronouns_refer_to,
    "Multilingual BERT": follows_the_previous_token,
    "GPT-2": looks_at_the_name_that_comes_next,
    "DistilGPT-2": looks_at_the_name_that_comes_next,
    "Pythia-70M": looks_at_what_came_next_last_time,
    "SmolLM2-135M": looks_at_the_name_that_comes_next,
    "DistilBERT SST-2": reads_the_verdict,
    "T5-small": looks_at_the_word_that_it_translates,
    "ViT": looks_from_the_class_token_at_a_part_of_the_picture,
    "DINOv2": looks_from_the_class_token_at_a_part_of_the_picture,
    "Whisper tiny": keeps_time_with_the_speech,
    "ESM-2": finds_residues_that_touch,
}


WITHOUT_SMOLVLM = [entry for entry in CATALOGUE.values() if not entry.finders]  # which test_smolvlm.py checks


@pytest.mark.parametrize("entry", WITHOUT_SMOLVLM, ids=lambda entry: entry.title)
def test_the_opening_head_suits_the_example(load, entry):
    CHECKS[entry.title](load(entry.name), entry)
