"""Long contexts on SmolLM2: `python -m benchmarks.long_context [passages] [budgets] [memory] [server] [policies]`.

With no part named it runs all but `policies`, which has no target. `--small` is a quick trial of the benchmark itself.
"""

import argparse
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from functools import cache, partial
from typing import Any

from attention_core import analysis, models
from attention_core.analysis import Evict
from attention_core.analysis.long.haystack import haystack
from attention_core.kernels.eviction import POLICIES
from attention_core.models.catalogue import SMOL
from attention_core.server.memory import release_memory
from attention_core.settings import variable_for
from benchmarks.load.watched import BUDGET_MB, watched
from benchmarks.report import Report, medians, ms, peak_mb, seconds

QUESTION, ANSWER = "What is the secret code?", " The secret code is 48213."
WRITTEN = 16


@cache
def ours() -> Any:
    return models.load(SMOL)


@cache
def bare() -> Any:
    """transformers as it comes, with its fused attention."""
    import torch
    from transformers import AutoModelForCausalLM

    return AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float32).requires_grad_(False)


def cut(model: Any, count: int, tokens: int) -> list[str]:
    """So many passages of so many tokens each."""
    ids = model.text.ids_of(haystack(model.for_long_texts, None, count * tokens))
    return [model.text.tokenizer.decode(ids[start : start + tokens]).strip() for start in range(0, len(ids), tokens)]


def passages(report: Report, scale: float) -> None:
    import torch

    from attention_core.models.hooks.caching.readings import forget

    model, parts = ours(), cut(ours(), 8, int(100 * scale))
    prompt = "\n\n".join([*parts, QUESTION])
    ids, answer = model.encode(prompt + ANSWER).tensors["input_ids"], len(model.text.ids_of(ANSWER))

    def plain() -> None:
        with torch.inference_mode():
            bare()(ids, use_cache=False, logits_to_keep=answer + 1)

    def scored() -> None:
        forget(model.network)
        analysis.passage_effects(model, prompt, parts, ANSWER)

    one, taken = medians(partial(seconds, plain), partial(seconds, scored), rounds=1)
    report.table(f"Eight passages, {ids.shape[1]} tokens in all", "Ours, from nothing", "8 plain passes", "≥ 1.5×")
    report.row(ms(taken), ms(8 * one), report.at_least(8 * one / taken, 1.5, "{:.2f}×"))


def budgets(report: Report, scale: float) -> None:
    import torch

    model, network = ours(), bare()
    prompt = "\n\n".join(cut(model, 8, int(100 * scale))) + " And then"
    ids = model.encode(prompt).tensors["input_ids"]
    with torch.inference_mode():
        read = network(ids[:, :-1], logits_to_keep=1).cache

    def plain() -> float:
        options = {"min_new_tokens": WRITTEN, "max_new_tokens": WRITTEN, "do_sample": False, "cache": deepcopy(read)}
        return seconds(lambda: network.generate(ids, attention_mask=torch.ones_like(ids), **options))

    new_budgets = iter(range(ids.shape[1] // 2, ids.shape[1]))

    def evicting(policy: str) -> float:
        written = []
        evict = Evict(policy, next(new_budgets))
        taken = seconds(lambda: written.append(analysis.cache_history(model, prompt, evict, WRITTEN)))
        return taken * WRITTEN / len(written[0].labels)  # it may end its text sooner

    base, *each = medians(plain, *(partial(evicting, policy) for policy in POLICIES), rounds=2)
    title = f"{WRITTEN} tokens after {ids.shape[1]}, with a new budget. Plain cached generation takes {ms(base)}"
    report.table(title, "Policy", "Time", "≤ 1.3×")
    for policy, taken in zip(POLICIES, each, strict=True):
        report.row(policy, ms(taken), report.at_most(taken / base, 1.3))


def memory(report: Report, scale: float) -> None:
    """Each side has a fresh process. Loading is left out of both peaks."""
    tokens, peaks = int(8192 * scale), []
    os.environ[variable_for("max_context")] = "8192"
    for side in (_bare_peak, _our_peak):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peaks.append(fresh.submit(side, tokens).result())
    report.table(f"Peak memory at {tokens:,} tokens", "The bare model writes", "We test a passage", "≤ 1.5×")
    report.row(*(f"{peak:,.0f} MB" for peak in peaks), report.at_most(peaks[1] / peaks[0], 1.5))


def _bare_peak(tokens: int) -> float:
    import torch

    network, ids = bare(), torch.randint(100, 40_000, (1, tokens - 4))
    release_memory()
    return peak_mb(lambda: network.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=4))


def _our_peak(tokens: int) -> float:
    """The first passage is the dearest: all that follows it is read again.

    The answer is given, because after so long a text the model ends its own at once.
    """
    text = haystack(ours().for_long_texts, None, tokens - 32)
    release_memory()
    return peak_mb(lambda: analysis.passage_effects(ours(), f"{text}\n\n{QUESTION}", [text[:200]], ANSWER))


def server(report: Report, scale: float) -> None:
    parts = cut(ours(), 2, int(985 * scale))
    values = {"documents": "\n\n".join(parts), "text": QUESTION, "chat": 1, "count": 8}
    report.table("The page on a public server, at its limit", "Part", "Time", f"Peak, ≤ {BUDGET_MB:,} MB")
    with watched() as running:
        visitor = running.visitor()
        for topic, button in {"passages": "Test the passages", "cache": "Write the answer"}.items():
            answers = [visitor.open("long_context", values | {"topic": topic, "policy": "h2o"})]
            answers += [visitor.press(button)] if visitor.offers(button) else []
            assert answers[-1].is_sound, (answers[-1].errors, answers[-1].exceptions)
            taken = sum(each.seconds for each in answers)
            report.row(topic, ms(taken), report.at_most(max(running.memory_mb), BUDGET_MB, "{:,.0f} MB"))
        visitor.leave()


def policies(report: Report, scale: float) -> None:
    table = analysis.budget_curve(ours(), [110, 220], needles=(needles := max(1, int(18 * scale))))
    report.table(f"{needles} needles in 400 tokens", "Policy", "Budget", "Recall", "Perplexity", "Memory saved")
    for row in table.to_dict("records"):
        figures = f"{row['recall']:.0%}", f"{row['perplexity']:.1f}", f"{row['saved']:.0%}"
        report.row(row["policy"], row["budget"], *figures)


PARTS: dict[str, Callable[[Report, float], None]] = {
    each.__name__: each for each in (passages, budgets, memory, server, policies)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join(PARTS))
    parser.add_argument("--small", action="store_true")
    options, report = parser.parse_args(), Report()
    for name in options.parts or list(PARTS)[:-1]:
        PARTS[name](report, 0.05 if options.small else 1)
    report.finish()


if __name__ == "__main__":
    main()
