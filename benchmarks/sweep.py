"""Sweeps over GPT-2's 144 heads: ours, a plain hook with one pass a head, and TransformerLens.

python -m benchmarks.sweep [--smoke]

The others take up to a minute each, so they are timed once. Ours is timed just before and just after each.
"""

import argparse
from collections.abc import Callable
from contextlib import closing
from functools import partial
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd
import psutil
import torch
import transformers

from attention_core import analysis, models
from attention_core.models.catalogue import DRINK, GPT2
from attention_core.models.model import Model
from benchmarks.harness import ROOT
from benchmarks.peers.install import Worker, python_with
from benchmarks.report import Report, medians, seconds

ANSWERS = (" Mary", " John")
NAME_MOVERS = [(9, 9), (9, 6), (10, 0)]
LENS = "TransformerLens 4.5"

Timed = tuple[float, Any]  # seconds, and the result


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


def timed(work: Callable[[], Any]) -> Timed:
    results = []
    return seconds(lambda: results.append(work())), results[0]


def compare(
    report: Report, titles: tuple[str, str], ours: Callable[[], pd.DataFrame], theirs: Callable[[], Timed], least: int
) -> Timed:
    """Adds a row, and returns our time and table."""
    before, table = timed(ours)
    taken, scores = theirs()
    own = mean([before, seconds(ours)])
    difference = report.at_most(np.abs(table["after"][: len(scores)] - scores).max(), 1e-3, "{:.0e}")
    report.row(*titles, f"{own:.2f} s", f"{taken:.1f} s", f"{least}×", report.at_least(taken / own, least), difference)
    return own, table


def peak_memory(model: Model, count: int) -> float:
    """The most that the process holds between the steps of an estimate and of an exact run, in MB."""
    prompts, process, held = analysis.sample_prompts(count=count), psutil.Process(), []

    def note(done: int, total: int) -> None:
        held.append(process.memory_info().rss / 1e6)

    analysis.head_effects(model, prompts, estimate=True, progress=note)
    analysis.faithfulness(model, prompts, [(0, 0)], random_sets=0, progress=note)
    return max(held)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--smoke", action="store_true", help="DistilGPT-2 and two prompts, to see that it runs")
    is_smoke = parser.parse_args().smoke
    name, receivers, many = ("distilbert/distilgpt2", [(1, 0), (2, 3)], 24) if is_smoke else (GPT2, NAME_MOVERS, 128)
    prompts = analysis.read_prompts(ROOT / "tests" / "analysis" / "indirect_object.csv").head(2 if is_smoke else 8)
    report, model = Report(), models.load(name)
    network = transformers.AutoModelForCausalLM.from_pretrained(name)
    loop = partial(one_pass_a_head, network, transformers.AutoTokenizer.from_pretrained(name))
    zero, patch = partial(analysis.head_effects, model, DRINK, *ANSWERS), partial(analysis.head_effects, model, prompts)
    paths = partial(analysis.path_effects, model, prompts, receivers, "query")
    zero()
    network(torch.tensor([[0]]))

    report.table(name, "Sweep", "Against", "Ours", "Theirs", "Target", "Theirs ÷ ours", "Largest difference, ≤ 1e-3")
    one, rows = "Zeroing, one prompt", prompts.to_numpy().tolist()
    compare(report, (one, "A hook, one pass a head"), zero, partial(timed, loop), 4)
    with closing(Worker(python_with("lens", "transformer-lens==4.5.0"), "lens.py", name)) as worker:

        def lens(rows: list[Any], receivers: list[tuple[int, int]]) -> Callable[[], Timed]:
            return partial(worker.ask, {"prompts": rows, "receivers": receivers}, 900)

        compare(report, (one, LENS), zero, lens([[DRINK, *ANSWERS, ""]], []), 4)
        exact_time, exact = compare(report, (f"Patching, {len(rows)} prompts", LENS), patch, lens(rows, []), 3)
        compare(report, (f"Paths to queries, {len(rows)} prompts", LENS), paths, lens(rows, receivers), 3)

    estimate = partial(patch, estimate=True)
    (taken,), rough = medians(partial(seconds, estimate), rounds=5), estimate()["effect"]
    report.table("The estimate", "Time", "Exact ÷ estimate, ≥ 15×", "Rank correlation", "Of the ten largest, it finds")
    largest = [set(each.abs().nlargest(10).index) for each in (rough, exact["effect"])]
    correlation = rough.rank().corr(exact["effect"].rank())
    report.row(
        f"{taken:.2f} s", report.at_least(exact_time / taken, 15), f"{correlation:.3f}", len(largest[0] & largest[1])
    )

    few, lots = peak_memory(model, 16), peak_memory(model, many)
    report.table("Memory of the process", "16 prompts", f"{many} prompts", "≤ 1.1×")
    report.row(f"{few:,.0f} MB", f"{lots:,.0f} MB", report.at_most(lots / few, 1.1))
    report.finish()


if __name__ == "__main__":
    main()
