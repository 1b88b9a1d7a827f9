"""Switching off each of GPT-2's 144 heads in turn: ours, a plain hook with one pass a head, and TransformerLens.

python -m benchmarks.sweep
"""

from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from attention_core import analysis, models
from attention_core.models.catalogue import DRINK, GPT2
from benchmarks.peers.install import Worker, python_with
from benchmarks.report import Report, medians, seconds

ANSWERS = (" Mary", " John")


@torch.inference_mode()
def one_pass_a_head(network: Any, tokenizer: Any) -> list[float]:
    tokens = tokenizer(DRINK, return_tensors="pt")
    target, versus = (tokenizer.encode(answer)[0] for answer in ANSWERS)

    def switch_off(head: int, _: object, inputs: tuple[torch.Tensor]) -> None:
        inputs[0].unflatten(-1, (network.config.n_head, -1))[:, :, head] = 0

    after = []
    for block in network.transformer.h:
        for head in range(network.config.n_head):
            with block.attn.c_proj.register_forward_pre_hook(partial(switch_off, head)):
                logits = network(**tokens, logits_to_keep=1, use_cache=False).logits[0, -1]
            after.append(float(logits[target] - logits[versus]))
    return after


def main() -> None:
    report, model = Report(), models.load(GPT2)
    network = transformers.AutoModelForCausalLM.from_pretrained(GPT2)
    loop = partial(one_pass_a_head, network, transformers.AutoTokenizer.from_pretrained(GPT2))
    sweep = partial(analysis.head_effects, model, DRINK, *ANSWERS)
    with closing(Worker(python_with("lens", "transformer-lens==4.5.0"), "lens.py", GPT2, DRINK, *ANSWERS)) as lens:
        results = [loop(), lens.ask(None, limit_s=600)[1]]
        ours, *others = medians(
            partial(seconds, sweep), partial(seconds, loop), lambda: lens.ask(None, 600)[0], rounds=3
        )

    report.table("GPT-2, 144 heads, 14 tokens", "Method", "Time", "Against ours, ≥ 4×", "Largest difference, ≤ 1e-3")
    report.row("`head_effects`", f"{ours:.2f} s", "", "")
    after = sweep()["after"].to_numpy()
    for name, taken, result in zip(("One forward pass a head", "TransformerLens 4.5"), others, results, strict=True):
        difference = report.at_most(np.abs(after - result).max(), 1e-3, "{:.0e}")
        report.row(name, f"{taken:.2f} s", report.at_least(taken / ours, 4), difference)
    report.finish()


if __name__ == "__main__":
    main()
