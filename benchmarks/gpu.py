"""On a GPU: a run and a patching sweep on a random Llama of 8 billion parameters, against its bare pass.

ATTENTION_LAB_DEVICE=cuda python -m benchmarks.gpu

The weights are bfloat16 and take 16 GB there. Nothing is downloaded. These figures have no targets yet.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import tokenizers
import torch
import transformers

from attention_core import analysis, models
from attention_core.models import devices
from attention_core.settings import MB, settings
from benchmarks.report import Report, medians, ms, seconds

LLAMA_3_8B = {
    "vocab_size": 128_256, "hidden_size": 4096, "intermediate_size": 14_336, "num_hidden_layers": 32,
    "num_attention_heads": 32, "num_key_value_heads": 8,
}  # fmt: skip
TINY = dict(zip(LLAMA_3_8B, (2000, 64, 128, 2, 4, 2), strict=True))
SWEPT_TOKENS = 32


def random_llama(sizes: dict[str, int], device: torch.device) -> tuple[Any, Any]:
    """The network, with PyTorch's fused attention, and a tokenizer."""
    torch.manual_seed(0)
    with device:
        network = transformers.AutoModelForCausalLM.from_config(transformers.LlamaConfig(**sizes), dtype=torch.bfloat16)
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{i}": i for i in range(sizes["vocab_size"])}, "w0"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    return network.eval(), transformers.PreTrainedTokenizerFast(tokenizer_object=backend)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs, on a small Llama and any device")
    is_tiny, device = parser.parse_args().tiny, devices.named(settings().device)
    if device.type == "cpu" and not is_tiny:
        parser.error("set ATTENTION_LAB_DEVICE to a GPU")
    network, tokenizer = random_llama(TINY if is_tiny else LLAMA_3_8B, device)
    model, report = models.load(network, tokenizer, dtype="bfloat16"), Report()

    @torch.inference_mode()
    def bare(ids: list[int]) -> float:
        """Reading the result waits for the device, as all our calls do."""
        return float(network(torch.tensor([ids], device=device), use_cache=False, logits_to_keep=1).logits.max())

    def compare(title: str, ids: list[int], ours: Callable[[], object], passes: int = 1) -> None:
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(device)
        bare_s, our_s = medians(partial(seconds, partial(bare, ids)), partial(seconds, ours), rounds=3)
        peak = f"{torch.cuda.max_memory_allocated(device) / MB:,.0f} MB" if device.type == "cuda" else ""
        report.row(title, len(ids), ms(bare_s), passes, ms(our_s), f"{our_s / (passes * bare_s):.2f}×", peak)

    name = torch.cuda.get_device_name(device) if device.type == "cuda" else str(device)
    columns = "Work", "Tokens", "Bare pass", "Passes it stands for", "Ours", "Ours ÷ those passes", "Peak on the device"
    report.table(f"Random Llama, {network.num_parameters() / 1e6:,.0f} M parameters, on {name}", *columns)
    for length in (32, 64) if is_tiny else (32, 256, 1024):
        ids = list(range(10, 10 + length))
        compare("A run", ids, partial(model.run, ids))
    ids = list(range(10, 10 + SWEPT_TOKENS))
    sweep = partial(analysis.head_effects, model, ids, 5, 6, patch_from=[9, *ids[1:]])
    compare("Patching every head", ids, sweep, passes=len(model.card.heads()))
    report.finish()


if __name__ == "__main__":
    main()
