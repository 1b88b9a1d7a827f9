"""The head atlas: speed against a plain loop, memory against corpus size, and how soon the page opens.

python -m benchmarks.atlas en_pud-ud-test.conllu
"""

import itertools
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import psutil
import torch
import transformers

from attention_core import analysis, models
from attention_core.io.corpus import Corpus
from attention_core.models.catalogue import BERT
from benchmarks.harness import chromium, new_page, serve, settle
from benchmarks.report import Report
from benchmarks.stopwatch import to_appear

RELATIONS = ["det", "obj", "nmod:poss", "amod", "nsubj"]


@torch.inference_mode()
def plain_loop(treebank: Corpus, network: torch.nn.Module, tokenizer: Callable) -> dict[str, np.ndarray]:
    """Each relation's accuracy, (direction, layer, head), from transformers and one sentence at a time."""
    hits = defaultdict(list)
    for parse in (sentence.parse for sentence in treebank.sentences if sentence.parse):
        encoded = tokenizer(list(parse.words), is_split_into_words=True, return_tensors="pt")
        weights = torch.cat(network(**encoded, output_attentions=True).attentions)
        member = torch.tensor([[owner == word for owner in encoded.word_ids()] for word in range(len(parse.words))])
        merged = (member / member.sum(1, keepdim=True)) @ weights @ member.float().T
        looks_at = (merged * (1 - torch.eye(len(member)))).argmax(-1).numpy()
        for word, (head, relation) in enumerate(zip(parse.heads, parse.relations, strict=True)):
            if head is not None:
                hits[relation].append([looks_at[..., word] == head, looks_at[..., head] == word])
    return {relation: np.mean(found, axis=0) for relation, found in hits.items()}


def against_a_loop(report: Report, path: str) -> None:
    model, treebank = models.load(BERT), analysis.read_corpus(path)
    network = transformers.AutoModel.from_pretrained(BERT, attn_implementation="eager")
    tokenizer = transformers.AutoTokenizer.from_pretrained(BERT)
    start = time.perf_counter()
    table = analysis.syntax_heads(model, treebank).set_index("relation")
    middle = time.perf_counter()
    accuracies = plain_loop(treebank, network, tokenizer)
    ours, loop = middle - start, time.perf_counter() - middle
    difference = max(abs(accuracies[relation].max() - best) for relation, best in table["accuracy"].items())  # type: ignore[index]
    columns = ("`syntax_heads`", "Plain loop", "≥ 2×", "Largest difference in accuracy, ≤ 0.001")
    report.table(f"{len(treebank.sentences):,} sentences through BERT", *columns)
    report.row(
        f"{ours:.1f} s", f"{loop:.1f} s", report.at_least(loop / ours, 2), report.at_most(difference, 1e-3, "{:.4f}")
    )

    report.table("From dependent to head", "Relation", "Count", "Best head", "Accuracy", "Best fixed offset")
    table = analysis.syntax_heads(model, treebank, direction="dependent_to_head").set_index("relation")
    for relation, row in table.reindex(RELATIONS).dropna().iterrows():
        head = f"{row['layer']}.{row['head']}"
        report.row(relation, f"{row['count']:,}", head, f"{row['accuracy']:.3f}", f"{row['baseline']:.3f}")


def peak_mb(path: str, count: int) -> float:
    """The most that this process holds while it measures roles over `count` sentences."""
    texts = (sentence.text for sentence in analysis.read_corpus(path).sentences)
    work = threading.Thread(
        target=analysis.head_roles, args=(models.load(BERT), list(itertools.islice(itertools.cycle(texts), count)))
    )
    work.start()
    peak = 0
    while work.is_alive():
        peak = max(peak, psutil.Process().memory_info().rss)
        time.sleep(0.02)
    return peak / 1e6


def memory(report: Report, path: str) -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        small, large = (fresh.submit(peak_mb, path, count).result() for count in (1_000, 10_000))
    report.table("Peak memory of `head_roles` on BERT", "1,000 sentences", "10,000 sentences", "≤ 1.1×")
    report.row(f"{small:,.0f} MB", f"{large:,.0f} MB", report.at_most(large / small, 1.1))


def opening(report: Report) -> None:
    with serve() as server, chromium() as browser:
        page = new_page(browser)
        page.goto(server.address("inspect_heads"))
        settle(page)
        taken = to_appear(page, server.address("head_atlas"), "[data-view=head-grid][data-ready=true]")
    report.table("The page, once BERT is loaded", "From the request to the painted map, ≤ 5 s")
    report.row(report.at_most(taken, 5, "{:.1f} s"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    transformers.logging.set_verbosity_error()
    figures = Report()
    opening(figures)
    against_a_loop(figures, sys.argv[1])
    memory(figures, sys.argv[1])
    figures.finish()
