"""Runs where TransformerLens is installed. Asked for "copying", "Q", "K" or "V", it prints the time and the scores."""

import json
import sys
import time
from typing import Any

import torch
from torch import Tensor
from transformer_lens import FactoredMatrix
from transformer_lens.model_bridge import TransformerBridge


def copying(model: Any) -> Tensor:
    """A layer at a time, as all the heads at once would take 4 GB."""
    embedding, unembedding, scores = model.W_E, model.W_U, []
    for v, o in zip(model.W_V, model.W_O, strict=True):
        eigenvalues = (embedding @ FactoredMatrix(v, o) @ unembedding).eigenvalues
        scores.append(eigenvalues.sum(-1).real / eigenvalues.abs().sum(-1))
    return torch.stack(scores)


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    loaded = TransformerBridge.boot_transformers(sys.argv[1], device="cpu")
    loaded.enable_compatibility_mode(disable_warnings=True)  # folds and centres the weights, which is not timed
    for line in sys.stdin:
        start, asked = time.perf_counter(), json.loads(line)
        if asked == "ready":
            found = torch.zeros(())
        else:
            found = copying(loaded) if asked == "copying" else loaded.all_composition_scores(asked).scores
        print(json.dumps([time.perf_counter() - start, found.tolist()]), flush=True)
