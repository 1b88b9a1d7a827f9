"""The six exercises. Each works out which of its choices is right, and why, by running the experiment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from attention_core import masks
from attention_core.attention import attend
from attention_core.experiments import presets
from attention_core.experiments.projection import what_changed
from attention_core.multihead import Weights, multi_head
from attention_core.phrases import phrase


@dataclass(frozen=True)
class Exercise:
    question: str
    choices: Mapping[str, str]
    solve: Callable[[], tuple[str, str]]  # the right choice, and the explanation


def _third_token() -> tuple[str, str]:
    changed = np.array([[1, 0], [0, 1], [2, 0]])
    before, after = attend(presets.X, presets.X, presets.X), attend(changed, changed, changed)
    old, new = before.weights[0, 2], after.weights[0, 2]
    return "same" if np.isclose(old, new) else "up" if new > old else "down", phrase(
        "The score of “cat” for “mat” goes from {old_score:g} to {new_score:g}, so its weight goes from {old:.3f} to "
        "{new:.3f}. “sat” now stands at a right angle to “mat”, and gives it {sat_new:.3f} instead of {sat_old:.3f}.",
        old_score=before.scores[0, 2],
        new_score=after.scores[0, 2],
        old=old,
        new=new,
        sat_new=after.weights[1, 2],
        sat_old=before.weights[1, 2],
    )


def _only_wv() -> tuple[str, str]:
    worked = presets.worked()
    change = what_changed(worked, replace(worked, wv=np.array([[2, -0.5], [0.5, 1]])))
    weights, output = (int(change.cells[stage].sum()) for stage in ("weights", "output"))
    return "both" if weights and output else "weights" if weights else "output", phrase(
        "{weights} weights and {output} output cells changed. The weights come from Q and K alone; V is what they mix.",
        weights=weights,
        output=output,
    )


def _larger_mask() -> tuple[str, str]:
    allowed = masks.causal().matrix(4)
    return str(allowed.sum()), phrase(
        "The rows allow {rows} = {allowed} cells: each token sees itself and its past. The other {masked} get −∞ "
        "before the softmax.",
        rows=" + ".join(map(str, allowed.sum(axis=1))),
        allowed=allowed.sum(),
        masked=(~allowed).sum(),
    )


def _one_head() -> tuple[str, str]:
    two, one = (multi_head(np.eye(4, 8)[None], Weights.random(8, heads)) for heads in (2, 1))
    stays = two.output.shape == one.output.shape
    return "stays" if stays else "halves" if one.output.size < two.output.size else "doubles", phrase(
        "The output is {output_two} with two heads and {output_one} with one. Only the inside differs: "
        "Q goes from {q_two} to {q_one}, and the weights from {weights_two} to {weights_one}.",
        output_two=two.output.shape,
        output_one=one.output.shape,
        q_two=two.heads.q.shape,
        q_one=one.heads.q.shape,
        weights_two=two.heads.weights.shape,
        weights_one=one.heads.weights.shape,
    )


def _long_range() -> tuple[str, str]:
    from attention_core.experiments.training import Trial, train

    attention, rnn = (
        train(Trial("recall", 65, recurrent=each, steps=200)).curves["accuracy"].iloc[-1] for each in (False, True)
    )
    return "same" if abs(attention - rnn) < 0.1 else "attention" if attention > rnn else "rnn", phrase(
        "After 200 steps, attention is right {attention:.0%} of the time and the RNN {rnn:.0%}; guessing gives 12.5%. "
        "In the RNN, the answer and its gradient pass through 64 multiplications. In attention they take one step.",
        attention=attention,
        rnn=rnn,
    )


def _weights_and_causes() -> tuple[str, str]:
    trace = attend([[1.0]], [[2.0], [0.0]], [[-1.0], [3.0]])  # positive output stands for the right answer
    without = attend(trace.q, trace.k, trace.v, mask=[[False, True]]).output.item()
    return "always" if without < trace.output.item() else "may_not", phrase(
        "Let a positive output favour the right answer. A key with weight {weight:.2f} and value −1 gives an output "
        "of {output:.2f}; block it and the output is {without:.2f}. The weight told you where to test, but not which "
        "way it pushes. Below is a head of GPT-2 that does just this.",
        weight=trace.weights[0, 0],
        output=trace.output.item(),
        without=without,
    )


EXERCISES = {
    "third_token": Exercise(
        phrase("Change “mat” from [1, 1] to [2, 0]. What happens to the weight that “cat” gives it?"),
        {"up": phrase("It rises"), "down": phrase("It falls"), "same": phrase("It stays")},
        _third_token,
    ),
    "only_wv": Exercise(
        phrase("Change one number in Wv. What changes?"),
        {"weights": phrase("The weights"), "output": phrase("The output"), "both": phrase("Both")},
        _only_wv,
    ),
    "larger_mask": Exercise(
        phrase("Extend the causal mask to 4 × 4. How many cells are allowed?"),
        {"6": "6", "8": "8", "10": "10"},
        _larger_mask,
    ),
    "one_head": Exercise(
        phrase("Go from two heads to one. What happens to the width of the output?"),
        {"halves": phrase("It halves"), "stays": phrase("It stays"), "doubles": phrase("It doubles")},
        _one_head,
    ),
    "long_range": Exercise(
        phrase("The answer lies 64 tokens back. Which learns to fetch it?"),
        {"attention": phrase("Attention"), "rnn": phrase("The RNN"), "same": phrase("Both equally")},
        _long_range,
    ),
    "weights_and_causes": Exercise(
        phrase("A head puts most of its weight on the right answer. Does it help the model give that answer?"),
        {"always": phrase("Yes, always"), "may_not": phrase("Not necessarily")},
        _weights_and_causes,
    ),
}
