"""Occlusion and integrated gradients beside Captum, and the memory of long texts and large sets.

python -m benchmarks.word_effects [--quick]
"""

import argparse
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np
import pandas as pd
import psutil
import transformers

from attention_core import analysis, models
from attention_core.analysis.words.token_effects import Method
from attention_core.jobs import TOKENS_AT_ONCE
from attention_core.models.catalogue import CATALOGUE, GPT2, SST2
from attention_core.models.gradient_memory import longest_with_gradients
from attention_core.settings import MB, SAMPLES, Settings, settings, variable_for
from benchmarks.peers.install import Worker, python_with
from benchmarks.report import Report, medians, ms, peak_mb, seconds

STEPS = 50  # Captum's default
PASSAGE = (SAMPLES / "lighthouse.txt").read_text(encoding="utf-8")


def beside_captum(report: Report, texts: list[str], rounds: int) -> None:
    model = models.load(SST2)
    report.table(
        f"DistilBERT SST-2. Both mask with [MASK], in batches of the same size, with {STEPS} Gauss-Legendre steps",
        *("Method", "Tokens", "Ours", "Captum", "Captum against ours, ≥ 1×", "Largest difference, ≤ 1e-2"),
    )
    methods: tuple[Method, ...] = ("occlusion", "integrated_gradients")
    with closing(Worker(python_with("captum", "captum==0.9.0"), "attributions.py", SST2)) as captum:
        for text, method in ((text, method) for text in texts for method in methods):
            ours = partial(analysis.token_effects, model, text, method, steps=STEPS)
            found, target = ours()["effect"].to_numpy(), analysis.predict(model, text).top[0].id
            asked = {"text": text, "method": method, "target": target, "steps": STEPS}
            theirs = partial(captum.ask, asked | {"batch": TOKENS_AT_ONCE // len(found)}, 600)
            difference = report.at_most(np.abs(found - theirs()[1]).max(), 1e-2, "{:.0e}")
            own, other = medians(partial(seconds, ours), partial(_seconds_told, theirs), rounds=rounds)
            report.row(f"`{method}`", len(found), ms(own), ms(other), report.at_least(other / own, 1), difference)


def _seconds_told(ask: Callable[[], list[float]]) -> float:
    return ask()[0]


def at_the_longest(name: str) -> tuple[int, float]:
    """In a fresh process: the longest text with a gradient, and what its gradients add to the process."""
    model = models.load(name)
    length = min(longest_with_gradients(model), model.card.max_tokens)

    def both(tokens: int) -> None:
        analysis.token_effects(model, PASSAGE * 6, "relevance", max_tokens=tokens)
        analysis.token_effects(model, PASSAGE * 6, "integrated_gradients", steps=2, max_tokens=tokens)

    both(8)  # brings the weights into memory
    before = psutil.Process().memory_info().rss / MB
    return length, peak_mb(partial(both, length)) - before


def over_rows(report: Report, few: int, many: int) -> None:
    """Pruning and the trial take many passes a row, so a small random model stands in for them."""
    model, sample = models.load(SST2), analysis.sample_labelled()
    config = transformers.AutoConfig.from_pretrained(SST2, dim=32, hidden_dim=32, n_layers=2, n_heads=2)
    small = models.load(transformers.AutoModelForSequenceClassification.from_config(config), model.text.tokenizer)
    jobs: dict[str, Callable[[pd.DataFrame], object]] = {
        "`evaluate`, DistilBERT SST-2": partial(analysis.evaluate, model),
        "`pruning_curve`, a small model": partial(analysis.pruning_curve, small),
        "`masking_trial`, a small model": lambda rows: analysis.masking_trial(small, rows, ["relevance"]),
    }
    report.table("The process's peak over a set", "Job", f"{few:,} rows", f"{many:,} rows", "Ratio, ≤ 1.05×")
    for title, job in jobs.items():
        low, high = (peak_mb(partial(job, sample.sample(n, replace=True, random_state=0))) for n in (few, many))
        report.row(title, f"{low:,.0f} MB", f"{high:,.0f} MB", report.at_most(high / low, 1.05))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    os.environ[variable_for("memory_mb")] = str(Settings.memory_mb)  # a public server's, not this machine's
    settings.cache_clear()
    is_quick, report = parser.parse_args().quick, Report()
    texts = [CATALOGUE[SST2].text, " ".join(PASSAGE.split()[:40])]
    beside_captum(report, texts[:1] if is_quick else texts, rounds=1 if is_quick else 7)

    budget = settings().work_bytes / MB
    report.table("Gradients at the longest text allowed", "Model", "Tokens", f"Memory added, ≤ {budget:.0f} MB")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        for name in (SST2, GPT2):
            length, added = fresh.submit(at_the_longest, name).result()
            report.row(CATALOGUE[name].title, length, report.at_most(added, budget, "{:.0f} MB"))
    over_rows(report, *((20, 40) if is_quick else (500, 5000)))
    report.finish()


if __name__ == "__main__":
    main()
