"""Runs where TransformerLens is installed. For each line of input, it sweeps GPT-2's heads and prints JSON."""

import json
import sys
import time
from functools import partial

import torch
from transformer_lens.model_bridge import TransformerBridge


def switch_off(z: torch.Tensor, hook: object, head: int) -> torch.Tensor:
    z[:, :, head] = 0
    return z


if __name__ == "__main__":
    name, text, *answers = sys.argv[1:]
    torch.set_grad_enabled(False)
    model = TransformerBridge.boot_transformers(name, device="cpu")
    tokens = model.to_tokens(text, prepend_bos=False)
    target, versus = map(model.to_single_token, answers)
    for _ in sys.stdin:
        start, after = time.perf_counter(), []
        for layer in range(model.cfg.n_layers):
            for index in range(model.cfg.n_heads):
                hooks = [(f"blocks.{layer}.attn.hook_z", partial(switch_off, head=index))]
                logits = model.run_with_hooks(tokens, fwd_hooks=hooks)[0, -1]
                after.append(float(logits[target] - logits[versus]))
        print(json.dumps([time.perf_counter() - start, after]), flush=True)
