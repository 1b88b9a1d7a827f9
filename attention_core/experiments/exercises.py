"""The six exercises. Each works out which of its choices is right, and why, by running the experiment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from attention_core import masks
from attention_core.attention import attend
from attention_core.experiments import presets
from attention_core.experiments.projection import what_changed
from attention_core.multihead import Weights, multi_head


@dataclass(frozen=True)
class Exercise:
    question: str
    choices: Mapping[str, str]
    solve: Callable[[], tuple[str, str]]  # the right choice, and the explanation


def _third_token() -> tuple[str, str]:
    changed = np.array([[1, 0], [0, 1], [2, 0]])
    before, after = attend(presets.X, presets.X, presets.X), attend(changed, changed, changed)
    old, new = before.weights[0, 2], after.weights[0, 2]
    return "same" if np.isclose(old, new) else "up" if new > old else "down", (
        f"The score of “cat” for “mat” goes from {before.scores[0, 2]:g} to {after.scores[0, 2]:g}, so its weight goes "
        f"from {old:.3f} to {new:.3f}. “sat” now stands at a right angle to “mat”, and gives it "
        f"{after.weights[1, 2]:.3f} instead of {before.weights[1, 2]:.3f}."
    )


def _only_wv() -> tuple[str, str]:
    worked = presets.worked()
    change = what_changed(worked, replace(worked, wv=np.array([[2, -0.5], [0.5, 1]])))
    weights, output = (int(change.cells[stage].sum()) for stage in ("weights", "output"))
    return "both" if weights and output else "weights" if weights else "output", (
        f"{weights} weights and {output} output cells changed. The weights come from Q and K alone; V is what they mix."
    )


def _larger_mask() -> tuple[str, str]:
    allowed = masks.causal().matrix(4)
    return str(allowed.sum()), (
        f"The rows allow {' + '.join(map(str, allowed.sum(axis=1)))} = {allowed.sum()} cells: each token sees itself "
        f"and its past. The other {(~allowed).sum()} get −∞ before the softmax."
    )


def _one_head() -> tuple[str, str]:
    two, one = (multi_head(np.eye(4, 8)[None], Weights.random(8, heads)) for heads in (2, 1))
    stays = two.output.shape == one.output.shape
    return "stays" if stays else "halves" if one.output.size < two.output.size else "doubles", (
        f"The output is {two.output.shape} with two heads and {one.output.shape} with one. Only the inside differs: "
        f"Q goes from {two.heads.q.shape} to {one.heads.q.shape}, and the weights from {two.heads.weights.shape} "
        f"to {one.heads.weights.shape}."
    )


def _long_range() -> tuple[str, str]:
    from attention_core.experiments.training import Trial, train

    attention, rnn = (
        train(Trial("recall", 65, recurrent=each, steps=200)).curves["accuracy"].iloc[-1] for each in (False, True)
    )
    return "same" if abs(attention - rnn) < 0.1 else "attention" if attention > rnn else "rnn", (
        f"After 200 steps, attention is right {attention:.0%} of the time and the RNN {rnn:.0%}; guessing gives 12.5%. "
        "In the RNN, the answer and its gradient pass through 64 multiplications. In attention they take one step."
    )


def _weights_and_causes() -> tuple[str, str]:
    trace = attend([[1.0]], [[2.0], [0.0]], [[-1.0], [3.0]])  # positive output stands for the right answer
    without = attend(trace.q, trace.k, trace.v, mask=[[False, True]]).output.item()
    return "always" if without < trace.output.item() else "may_not", (
        f"Let a positive output favour the right answer. A key with weight {trace.weights[0, 0]:.2f} and value −1 "
        f"gives an output of {trace.output.item():.2f}; block it and the output is {without:.2f}. The weight told you "
        "where to test, but not which way it pushes. Below is a head of GPT-2 that does just this."
    )


EXERCISES = {
    "third_token": Exercise(
        "Change “mat” from [1, 1] to [2, 0]. What happens to the weight that “cat” gives it?",
        {"up": "It rises", "down": "It falls", "same": "It stays"},
        _third_token,
    ),
    "only_wv": Exercise(
        "Change one number in Wv. What changes?",
        {"weights": "The weights", "output": "The output", "both": "Both"},
        _only_wv,
    ),
    "larger_mask": Exercise(
        "Extend the causal mask to 4 × 4. How many cells are allowed?", {"6": "6", "8": "8", "10": "10"}, _larger_mask
    ),
    "one_head": Exercise(
        "Go from two heads to one. What happens to the width of the output?",
        {"halves": "It halves", "stays": "It stays", "doubles": "It doubles"},
        _one_head,
    ),
    "long_range": Exercise(
        "The answer lies 64 tokens back. Which learns to fetch it?",
        {"attention": "Attention", "rnn": "The RNN", "same": "Both equally"},
        _long_range,
    ),
    "weights_and_causes": Exercise(
        "A head puts most of its weight on the right answer. Does it help the model give that answer?",
        {"always": "Yes, always", "may_not": "Not necessarily"},
        _weights_and_causes,
    ),
}
