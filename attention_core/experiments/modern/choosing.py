"""Three ways to spend a budget of keys: on the latest, on the best, or on the best blocks."""

from dataclasses import dataclass

import numpy as np

from attention_core import masks
from attention_core.arrays import Bools, Floats
from attention_core.attention import attend
from attention_core.experiments.kernel_demos import WORDS, random_qkv
from attention_core.modern import top_blocks, top_k

BLOCK = 2
BUDGETS = range(BLOCK, len(WORDS) + 1, BLOCK)
_WIDTH, _SPREAD = 8, 1.4


@dataclass(frozen=True, eq=False)
class Choice:
    full: Floats  # (n, n): the weights with every earlier key allowed
    chosen: Bools
    weights: Floats  # with only the chosen keys
    ranked: int  # dot products that the choosing itself took

    @property
    def kept(self) -> float:
        """How much of full attention's weight lies on the chosen keys, in the mean row."""
        return float((self.full * self.chosen).sum(axis=1).mean())


def choices(nearness: float, seed: int) -> dict[int, dict[str, Choice]]:
    """For each budget and method. A score falls by `nearness` for each step back, as many real heads' do."""
    n = len(WORDS)
    q, k, v = random_qkv(n, _WIDTH, seed, _SPREAD)
    bias = -nearness * np.abs(np.arange(n)[:, None] - np.arange(n))
    full = attend(q, k, v, masks.causal(), bias=bias)

    def choice(chosen: Bools, ranked: int) -> Choice:
        return Choice(full.weights, chosen, attend(q, k, v, chosen, bias=bias).weights, ranked)

    return {
        budget: {
            "top_k": choice(top_k(full.logits, budget), int(full.allowed.sum())),
            "blocks": choice(top_blocks(full.logits, budget // BLOCK, BLOCK), sum(i // BLOCK for i in range(n))),
            "window": choice(masks.window(budget).matrix(n), 0),
        }
        for budget in BUDGETS
    }
