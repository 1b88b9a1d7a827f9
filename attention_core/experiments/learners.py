"""A one-layer attention model and a plain RNN, with their gradients worked by hand, and Adam.

Each model is written as its formula reads. `tuned_learners.py` has the same sums in a faster order.
In a backward pass, `d_x` is the gradient of the loss with respect to x.
"""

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
    """softmax(Q K^T * scale) V, with no mask: a question may look at any token.

    The values are the logits themselves, so the only way to an answer is to look at it.
    """

    def __init__(self, example: Batch, symbols: int, d_k: int, scaled: bool, random: np.random.Generator) -> None:
        self.scale = d_k**-0.5 if scaled else 1.0
        asked, features = example.questions.shape[-1], example.tokens.shape[-1]
        # One feature of a question is on and two of a token are, so q and k start with variance 1.
        shapes = {"wq": ((asked, d_k), 1.0), "wk": ((features, d_k), 0.5**0.5), "wv": ((features, symbols), 0.1)}
        self.parameters = {
            name: spread * random.standard_normal(shape, np.float32) for name, (shape, spread) in shapes.items()
        }

    def forward(self, batch: Batch) -> Floats:
        self.q = batch.questions @ self.parameters["wq"]  # (batch, n, d_k)
        self.k = batch.tokens @ self.parameters["wk"]  # (batch, m, d_k)
        self.v = batch.tokens @ self.parameters["wv"]  # (batch, m, symbols)
        scores = self.q @ self.k.mT  # (batch, n, m)
        self.weights = softmax(scores * self.scale)
        return self.weights @ self.v  # (batch, n, symbols)

    def backward(self, batch: Batch, d_logits: Floats) -> Parameters:
        d_weights = d_logits @ self.v.mT
        d_v = self.weights.mT @ d_logits
        d_scores = self.scale * self.weights * above_average(d_weights, self.weights)  # back through the softmax
        d_q = d_scores @ self.k
        d_k = d_scores.mT @ self.q
        return {
            "wq": summed_outer(batch.questions, d_q),
            "wk": summed_outer(batch.tokens, d_k),
            "wv": summed_outer(batch.tokens, d_v),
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
        wx, wh, wo = (self.parameters[name] for name in ("wx", "wh", "wo"))
        h = np.zeros((len(batch.tokens), len(wh)), wh.dtype)  # (batch, width)
        self.states = [h]
        for time in range(batch.tokens.shape[1]):
            h = np.tanh(batch.tokens[:, time] @ wx + h @ wh)
            self.states.append(h)
        return (h @ wo)[:, None]  # (batch, 1, symbols)

    def backward(self, batch: Batch, d_logits: Floats) -> Parameters:
        wx, wh, wo = (self.parameters[name] for name in ("wx", "wh", "wo"))
        d_wx, d_wh, d_wo = np.zeros_like(wx), np.zeros_like(wh), self.states[-1].T @ d_logits[:, 0]
        d_h = d_logits[:, 0] @ wo.T
        for time in reversed(range(batch.tokens.shape[1])):
            h_before, h = self.states[time], self.states[time + 1]
            d_sum = d_h * (1 - h**2)  # back through tanh
            d_wx += batch.tokens[:, time].T @ d_sum
            d_wh += h_before.T @ d_sum
            d_h = d_sum @ wh.T  # each step back multiplies the gradient once more, so it fades or explodes
        return {"wx": d_wx, "wh": d_wh, "wo": d_wo}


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


def above_average(x: Floats, weights: Floats) -> Floats:
    """Each entry less the weighted mean of its row."""
    return x - (x * weights).sum(axis=-1, keepdims=True)


def summed_outer(a: Floats, b: Floats) -> Floats:
    """The gradient of W in `a @ W`, given that of the product: a^T b, summed over the batch and the tokens."""
    return a.reshape(-1, a.shape[-1]).T @ b.reshape(-1, b.shape[-1])
