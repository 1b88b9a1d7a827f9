"""Runs where BertViz and CircuitsVis are installed. For each line of JSON, it writes one view as an HTML file."""

import json
import sys
import time
from pathlib import Path

import bertviz
import torch
import transformers
from circuitsvis import attention as circuitsvis


def page(view: str, attentions: tuple[torch.Tensor, ...], tokens: list[str]) -> str:
    if view in ("model_view", "head_view"):
        return getattr(bertviz, view)(attentions, tokens, html_action="return").data
    return getattr(circuitsvis, view)(tokens=tokens, attention=torch.cat(attentions, dim=1)[0]).local_src


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    torch.set_grad_enabled(False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
    network = transformers.AutoModel.from_pretrained(sys.argv[1], attn_implementation="eager")
    for line in sys.stdin:
        name, text, path = json.loads(line)
        start = time.perf_counter()
        encoded = tokenizer(text, return_tensors="pt")
        html = page(name, network(**encoded, output_attentions=True).attentions, encoded.tokens())
        taken = time.perf_counter() - start
        Path(path).write_text(html, encoding="utf-8")
        print(taken, flush=True)
