"""Runs where TransformerLens is installed. For each line of JSON, it sweeps the heads and prints the time and scores.

A line gives `prompts` as rows of text, target, versus and patch_from. With no contrasts each head is zeroed; with
`receivers`, each head's path to their queries is patched; otherwise each head's output is patched.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformer_lens.model_bridge import TransformerBridge


def put(value: Tensor, hook: object, heads: list[int], source: Tensor | None) -> Tensor:
    value[:, :, heads] = 0 if source is None else source[:, :, heads]
    return value


def output_of(layer: int) -> str:
    return f"blocks.{layer}.attn.hook_z"


def query_of(layer: int) -> str:
    return f"blocks.{layer}.attn.hook_q"


def outputs(model: Any, tokens: Tensor) -> Any:
    return model.run_with_cache(tokens, names_filter=lambda name: name.endswith("hook_z"))[1]


def path_hooks(
    model: Any, tokens: Tensor, clean: Any, send: tuple[str, Callable[..., Tensor]], receivers: list[list[int]]
) -> list[tuple[str, Callable[..., Tensor]]]:
    """One pass with every other head held, as far as the last receiver. The hooks put what arrived into another."""
    layers, every, arrived = sorted({layer for layer, _ in receivers}), list(range(model.cfg.n_heads)), {}

    def keep(value: Tensor, hook: object, layer: int) -> None:
        arrived[layer] = value.clone()

    held = [
        (output_of(layer), partial(put, heads=every, source=clean[output_of(layer)])) for layer in range(layers[-1])
    ]
    kept = [(query_of(layer), partial(keep, layer=layer)) for layer in layers]
    model.run_with_hooks(tokens, fwd_hooks=[*held, send, *kept], stop_at_layer=layers[-1] + 1)
    return [
        (query_of(layer), partial(put, heads=[head for at, head in receivers if at == layer], source=arrived[layer]))
        for layer in layers
    ]


def sweep(model: Any, prompts: list[list[str]], receivers: list[list[int]]) -> list[float]:
    texts, targets, rivals, contrasts = map(list, zip(*prompts, strict=True))
    tokens, rows = model.to_tokens(texts, prepend_bos=False), range(len(texts))
    target, versus = ([model.to_single_token(each) for each in answers] for answers in (targets, rivals))
    donor = outputs(model, model.to_tokens(contrasts, prepend_bos=False)) if contrasts[0] else None
    clean, after = outputs(model, tokens) if receivers else None, []
    for layer in range(max((layer for layer, _ in receivers), default=model.cfg.n_layers)):
        for head in range(model.cfg.n_heads):
            source = None if donor is None else donor[output_of(layer)]
            send = (output_of(layer), partial(put, heads=[head], source=source))
            hooks = path_hooks(model, tokens, clean, send, receivers) if receivers else [send]
            logits = model.run_with_hooks(tokens, fwd_hooks=hooks)[:, -1]
            after.append(float((logits[rows, target] - logits[rows, versus]).mean()))
    return after


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    loaded = TransformerBridge.boot_transformers(sys.argv[1], device="cpu")
    loaded("A first pass, which is not timed")
    for line in sys.stdin:
        start, asked = time.perf_counter(), json.loads(line)
        scores = sweep(loaded, asked["prompts"], asked["receivers"])
        print(json.dumps([time.perf_counter() - start, scores]), flush=True)
