"""A one-layer attention model and a plain RNN, with their gradients worked by hand, and Adam."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from attention_core.arrays import Floats, Ints
from attention_core.attention import softmax

Parameters = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Batch:
    questions: Floats  # (batch, n, features), one-hot
    tokens: Floats  # (batch, m, features): a one-hot symbol beside a one-hot address
    answers: Ints  # (batch, n)


class Learner(ABC):
    parameters: Parameters

    @abstractmethod
    def forward(self, batch: Batch) -> Floats:
        """Logits (batch, n, symbols)."""

    @abstractmethod
    def backward(self, batch: Batch, d_logits: Floats) -> Parameters:
        """The gradients, after `forward` on the same batch."""

    def loss_and_gradients(self, batch: Batch) -> tuple[float, Parameters]:
        probabilities = softmax(self.forward(batch))
        is_answer = np.eye(probabilities.shape[-1], dtype=probabilities.dtype)[batch.answers]
        loss = -np.log((probabilities * is_answer).sum(axis=-1) + 1e-30).mean()
        return float(loss), self.backward(batch, (probabilities - is_answer) / batch.answers.size)


class AttentionLearner(Learner):
    """The values are the logits themselves, so the only way to an answer is to look at it."""

    def __init__(self, example: Batch, symbols: int, d_k: int, scaled: bool, random: np.random.Generator) -> None:
        self.scale = d_k**-0.5 if scaled else 1.0
        asked, features = example.questions.shape[-1], example.tokens.shape[-1]
        # One feature of a question is on and two of a token are, so q and k start with variance 1.
        shapes = {"wq": ((asked, d_k), 1.0), "wk": ((features, d_k), 0.5**0.5), "wv": ((features, symbols), 0.1)}
        self.parameters = {
            name: spread * random.standard_normal(shape, np.float32) for name, (shape, spread) in shapes.items()
        }

    def forward(self, batch: Batch) -> Floats:
        p = self.parameters
        # (questions Wq)(tokens Wk)^T, regrouped so that a large d_k is paid for once and not for each token.
        scores = batch.questions @ (p["wq"] @ p["wk"].T) @ batch.tokens.mT
        self.weights, self._v = softmax(scores * self.scale), batch.tokens @ p["wv"]
        return self.weights @ self._v

    def backward(self, batch: Batch, d_logits: Floats) -> Parameters:
        p, weights = self.parameters, self.weights
        d_weights = d_logits @ self._v.mT
        d_scores = self.scale * weights * (d_weights - (d_weights * weights).sum(axis=-1, keepdims=True))
        d_match = _summed_outer(batch.questions, d_scores @ batch.tokens)  # of Wq Wk^T
        return {
            "wq": d_match @ p["wk"],
            "wk": d_match.T @ p["wq"],
            "wv": _summed_outer(batch.tokens, weights.mT @ d_logits),
        }


class RecurrentLearner(Learner):
    """h = tanh(token Wx + h Wh) along the tokens, then one answer from the last h."""

    def __init__(self, example: Batch, symbols: int, width: int, random: np.random.Generator) -> None:
        features = example.tokens.shape[-1]
        shapes = {"wx": (features, width), "wh": (width, width), "wo": (width, symbols)}
        self.parameters = {
            name: random.standard_normal(shape, np.float32) / shape[0] ** 0.5 for name, shape in shapes.items()
        }

    def forward(self, batch: Batch) -> Floats:
        p = self.parameters
        states = batch.tokens.swapaxes(0, 1) @ p["wx"]  # (time, batch, width)
        for time, state in enumerate(states):
            np.tanh(state + states[time - 1] @ p["wh"] if time else state, out=state)
        self._states = states
        return (states[-1] @ p["wo"])[:, None]

    def backward(self, batch: Batch, d_logits: Floats) -> Parameters:
        p, states = self.parameters, self._states
        d_inputs, d_state = 1 - states**2, d_logits[:, 0] @ p["wo"].T
        for d_input in d_inputs[::-1]:  # each step back multiplies the gradient once more
            d_input *= d_state
            d_state = d_input @ p["wh"].T
        return {
            "wx": _summed_outer(batch.tokens.swapaxes(0, 1), d_inputs),
            "wh": _summed_outer(states[:-1], d_inputs[1:]),
            "wo": states[-1].T @ d_logits[:, 0],
        }


class Adam:
    def __init__(self, parameters: Parameters, rate: float) -> None:
        self._parameters, self._rate, self._steps = parameters, rate, 0
        self._moments = {name: np.zeros((2, *value.shape), value.dtype) for name, value in parameters.items()}

    def step(self, gradients: Parameters) -> None:
        self._steps += 1
        for name, gradient in gradients.items():
            mean, square = self._moments[name]
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            size = np.sqrt(square / (1 - 0.999**self._steps)) + 1e-8
            self._parameters[name] -= self._rate / (1 - 0.9**self._steps) * mean / size


def _summed_outer(a: Floats, b: Floats) -> Floats:
    return a.reshape(-1, a.shape[-1]).T @ b.reshape(-1, b.shape[-1])
