"""Masks, cost, the race, training and the exercises."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from attention_core import attend, kernels, masks
from attention_core.experiments import cost, kernel_demos, masking, presets, race, training
from attention_core.experiments.exercises import EXERCISES
from attention_core.experiments.learners import Adam, AttentionLearner, RecurrentLearner
from attention_core.experiments.mistakes import MISTAKES
from attention_core.experiments.tuned_learners import TunedAttentionLearner, TunedRecurrentLearner


def test_the_masks_lab_gives_the_lessons_numbers():
    typed = attend(*masking.qkv_with_scores(masking.SCORES), masks.causal(), 1.0)
    assert_allclose(typed.weights, [[1, 0, 0], [0.289, 0.711, 0], [0.149, 0.246, 0.605]], atol=5e-4)
    q, k, v = masking.random_qkv(5)
    assert_allclose(attend(q, k, v).weights[1], [0.185, 0.023, 0.291, 0.113, 0.388], atol=5e-4)
    assert_allclose(attend(q, k, v, masks.causal()).weights[1], [0.889, 0.111, 0, 0, 0], atol=5e-4)
    assert masking.leak(q, k, v, None, 4).all() and not masking.leak(q, k, v, masks.causal(), 4)[:4].any()


def test_cost_gives_the_lessons_numbers():
    assert [cost.cost(n).pairs for n in (512, 2048, 8192)] == [262_144, 4_194_304, 67_108_864]
    assert cost.in_bytes(cost.cost(8192).head_matrix_bytes) == "256 MiB"
    # 32 layers, 8 key/value heads of 128 dimensions, 2 bytes each, for keys and for values
    assert cost.cost(1, 4096, 32, 32, 1, "float16", 8).cache_bytes == 128 * 1024


def test_the_flash_steps_end_on_the_exact_output():
    q, k, v = kernel_demos.random_qkv(12, 4, 42)
    last = {step.rows: step.output for step in kernel_demos.flash_steps(q, k, v, masks.causal(), 5)}
    assert_allclose(np.concatenate(list(last.values())), attend(q, k, v, masks.causal()).output)


@pytest.mark.parametrize("causal", [False, True])
def test_the_weights_shown_for_linear_attention_give_its_output(causal):
    q, k, v = kernel_demos.random_qkv(9, 4, 42)
    assert_allclose(kernel_demos.linear_weights(q, k, causal) @ v, kernels.linear(q, k, v, causal=causal))


def test_the_race_predicts_what_would_not_fit(configure):
    configure(memory_mb=700)
    results = race.Race(1024).finish().set_index(["kernel", "length"])
    assert results.index[results["predicted"]].tolist() == [("naive", 1024)]
    assert results.loc["flash", "error"].max() < 1e-5 < results.loc["linear", "error"].min()
    assert race.exponents(results.reset_index(), "megabytes")["naive"] == pytest.approx(2, abs=0.2)


def attention_logits(p, questions, tokens):
    return torch.nn.functional.scaled_dot_product_attention(questions @ p["wq"], tokens @ p["wk"], tokens @ p["wv"])


def recurrent_logits(p, _, tokens):
    state = torch.zeros(len(tokens), len(p["wh"]))
    for token in tokens.unbind(1):
        state = torch.tanh(token @ p["wx"] + state @ p["wh"])
    return (state @ p["wo"])[:, None]


@pytest.mark.parametrize("task", ["lookup", "recall"])
def test_hand_worked_gradients_and_adam_equal_pytorchs(task):
    random = np.random.default_rng(0)
    batch = training.make_batch(task, 6, 5, random)
    is_recurrent = task == "recall"
    learner = RecurrentLearner(batch, 8, 7, random) if is_recurrent else AttentionLearner(batch, 8, 4, True, random)
    theirs = {name: torch.tensor(value, requires_grad=True) for name, value in learner.parameters.items()}
    ours, optimiser = Adam(learner.parameters, 0.01), torch.optim.Adam(theirs.values(), 0.01)
    for _ in range(3):
        optimiser.zero_grad()
        forward = recurrent_logits if is_recurrent else attention_logits
        logits = forward(theirs, torch.tensor(batch.questions), torch.tensor(batch.tokens))
        expected = torch.nn.functional.cross_entropy(logits.mT, torch.tensor(batch.answers))
        expected.backward()
        loss, gradients = learner.loss_and_gradients(batch)
        assert loss == pytest.approx(expected.item(), abs=1e-5)
        for name, gradient in gradients.items():
            assert_allclose(gradient, theirs[name].grad, atol=1e-5)
        ours.step(gradients)
        optimiser.step()


@given(st.sampled_from(training.TASKS), st.integers(2, 12), st.integers(1, 5), st.integers(1, 20), st.booleans())
def test_the_tuned_learners_equal_the_plain_ones(task, length, batch_size, width, scaled):
    batch = training.make_batch(task, length, batch_size, np.random.default_rng(length))
    pairs = [(AttentionLearner, TunedAttentionLearner, (width, scaled))]
    if task == "recall":
        pairs.append((RecurrentLearner, TunedRecurrentLearner, (width,)))
    for plain, tuned, options in pairs:
        (loss, gradients), (tuned_loss, tuned_gradients) = (
            form(batch, 8, *options, np.random.default_rng(0)).loss_and_gradients(batch) for form in (plain, tuned)
        )
        assert tuned_loss == pytest.approx(loss, abs=1e-5)
        for name, gradient in gradients.items():
            assert_allclose(tuned_gradients[name], gradient, atol=1e-5)


@pytest.mark.parametrize("task", ["lookup", "copy", "reverse"])
def test_a_layer_learns_each_task_from_chance(task):
    history = training.train(training.Trial(task))
    assert history.curves["accuracy"].iloc[0] < 0.3 and history.curves["accuracy"].iloc[-1] > 0.99
    if task != "lookup":
        assert history.weights[-1].argmax(axis=1).tolist() == sorted(range(8), reverse=task == "reverse")


def test_held_out_sequences_are_never_trained_on():
    def sequences(held_out):
        batch = training.make_batch("copy", 3, 4000, np.random.default_rng(0), held_out)
        return set(map(tuple, batch.answers))

    assert not sequences(True) & sequences(False) and len(sequences(True) | sequences(False)) > 500


def test_the_exercises_work_out_their_answers():
    answers = [exercise.solve()[0] for exercise in EXERCISES.values()]
    assert answers == ["up", "output", "10", "stays", "attention", "may_not"]


@pytest.mark.parametrize("name", MISTAKES)
def test_each_mistake_changes_the_result(name):
    outcome = MISTAKES[name](attend(*presets.worked().project()))
    assert np.isfinite(outcome.right).all()
    assert outcome.wrong.shape != outcome.right.shape or not np.allclose(outcome.wrong, outcome.right, atol=1e-2)
