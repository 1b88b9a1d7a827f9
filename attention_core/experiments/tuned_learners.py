"""The models of `learners.py` with their sums in a faster order. Training runs these."""

import numpy as np

from attention_core.arrays import Floats
from attention_core.attention import softmax
from attention_core.experiments.learners import (
    AttentionLearner,
    Batch,
    Parameters,
    RecurrentLearner,
    above_average,
    summed_outer,
)


class TunedAttentionLearner(AttentionLearner):
    """Q K^T = questions (Wq Wk^T) tokens^T. Grouped so, a large d_k is paid for once and not for each token."""

    def forward(self, batch: Batch) -> Floats:
        match = self.parameters["wq"] @ self.parameters["wk"].T
        scores = batch.questions @ match @ batch.tokens.mT
        self.v = batch.tokens @ self.parameters["wv"]
        self.weights = softmax(scores * self.scale)
        return self.weights @ self.v

    def backward(self, batch: Batch, d_logits: Floats) -> Parameters:
        d_scores = self.scale * self.weights * above_average(d_logits @ self.v.mT, self.weights)
        d_match = summed_outer(batch.questions, d_scores @ batch.tokens)
        return {
            "wq": d_match @ self.parameters["wk"],
            "wk": d_match.T @ self.parameters["wq"],
            "wv": summed_outer(batch.tokens, self.weights.mT @ d_logits),
        }


class TunedRecurrentLearner(RecurrentLearner):
    """Only the products with Wh have to wait for the step before. The others are done for all steps at once."""

    def forward(self, batch: Batch) -> Floats:
        wx, wh, wo = (self.parameters[name] for name in ("wx", "wh", "wo"))
        h = batch.tokens.swapaxes(0, 1) @ wx  # (time, batch, width): each step's input, then its state
        h[0] = np.tanh(h[0])
        for time in range(1, len(h)):
            np.tanh(h[time] + h[time - 1] @ wh, out=h[time])
        self._h = h
        return (h[-1] @ wo)[:, None]

    def backward(self, batch: Batch, d_logits: Floats) -> Parameters:
        h, wh, wo = self._h, self.parameters["wh"], self.parameters["wo"]
        d_sums, d_h = 1 - h**2, d_logits[:, 0] @ wo.T
        for d_sum in d_sums[::-1]:
            d_sum *= d_h
            d_h = d_sum @ wh.T
        return {
            "wx": summed_outer(batch.tokens.swapaxes(0, 1), d_sums),
            "wh": summed_outer(h[:-1], d_sums[1:]),
            "wo": h[-1].T @ d_logits[:, 0],
        }
