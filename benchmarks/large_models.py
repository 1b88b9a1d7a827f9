"""Peak memory on a user's own machine: loading a model and keeping every head, against one pass of the bare model.

python -m benchmarks.large_models

Each figure comes from a fresh process. It needs about 5 GB of memory, and 4 GB of disk.
"""

import argparse
import multiprocessing
import os
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from attention_core.settings import MB
from benchmarks.report import Report

BART = "facebook/bart-large-mnli"
PAIR = ("The cat sat on the mat because it was tired.", "The cat needed a rest.")
WORDS = 32_000


def save_random_llama(folder: str, layers: int, width: int) -> int:
    """Returns its number of parameters."""
    import tokenizers
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=WORDS, hidden_size=width, intermediate_size=4 * width, num_hidden_layers=layers,
        num_attention_heads=width // 64, num_key_value_heads=width // 256, tie_word_embeddings=True,
    )  # fmt: skip
    with torch.device("meta"):
        network = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    network.to_empty(device="cpu").tie_weights()
    pool = (0.02 * torch.randn(2 * WORDS * width)).bfloat16()  # drawing a billion numbers would take half a minute
    for weight in network.parameters():
        start = int(torch.randint(WORDS * width, ()))
        weight.data.copy_(pool[start : start + weight.numel()].view_as(weight) if weight.ndim > 1 else torch.ones(()))
    network.save_pretrained(folder)
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{i}": i for i in range(WORDS)}, "w0"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend).save_pretrained(folder)
    return int(network.num_parameters())


def bare(source: str, dtype: str, texts: tuple[str, ...]) -> tuple[float, float]:
    """The layers alone with PyTorch's fused attention, which keeps no weights. Peak MB, and seconds for the pass."""
    import torch
    import transformers

    from attention_core.models.hooks.speed.half_precision import fit_wider_products

    transformers.logging.set_verbosity_error()
    network = transformers.AutoModel.from_pretrained(source, dtype=dtype)
    fit_wider_products(network)  # as ours; without bfloat16 arithmetic it would take many minutes
    tokens = transformers.AutoTokenizer.from_pretrained(source)(*texts, return_tensors="pt")
    start = time.perf_counter()
    with torch.inference_mode():
        network(input_ids=tokens["input_ids"], use_cache=False)
    return peak_mb(), time.perf_counter() - start


def ours(source: str, dtype: str, texts: tuple[str, ...]) -> tuple[float, float]:
    """With the limits that this machine gives, and one head worked out in full."""
    from attention_core import models

    model = models.load(source, dtype=dtype)
    start = time.perf_counter()
    model.run(*texts).head(*model.card.heads()[-1])
    return peak_mb(), time.perf_counter() - start


def peak_mb() -> float:
    """Linux only. Unlike `getrusage`, this does not start from the parent's peak."""
    found = re.search(r"VmHWM:\s+(\d+) kB", Path("/proc/self/status").read_text())
    assert found is not None
    return int(found[1]) * 1024 / MB


def alone(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs, on a small Llama")
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    is_tiny = parser.parse_args().tiny
    layers, width, length = (2, 256, 32) if is_tiny else (16, 2048, 2048)
    report = Report()
    report.table("Peak memory", "Model", "Precision", "Bare", "Ours", "Ours ÷ bare, ≤ 1.5×", "Bare pass", "Our run")

    def compare(title: str, source: str, dtype: str, texts: tuple[str, ...]) -> None:
        (bare_mb, bare_s), (our_mb, our_s) = (alone(work, source, dtype, texts) for work in (bare, ours))
        sizes = f"{bare_mb:,.0f} MB", f"{our_mb:,.0f} MB", report.at_most(our_mb / bare_mb, 1.5)
        report.row(title, dtype, *sizes, f"{bare_s:.1f} s", f"{our_s:.1f} s")

    for dtype in () if is_tiny else ("float32", "bfloat16"):
        compare(f"{BART}, a pair of sentences", BART, dtype, PAIR)
    with tempfile.TemporaryDirectory() as folder:
        parameters = alone(save_random_llama, folder, layers, width)
        text = " ".join(f"w{i * 7919 % WORDS}" for i in range(length))
        compare(f"Random Llama, {parameters / 1e6:,.0f} M parameters, {length:,} tokens", folder, "bfloat16", (text,))
    report.finish()


if __name__ == "__main__":
    main()
