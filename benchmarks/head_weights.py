"""GPT-2 from its weights beside TransformerLens, and how soon a cell's sources appear.

python -m benchmarks.head_weights [--only weights|page]

TransformerLens needs about 10 GB here and is timed once. Ours is timed just before and just after it.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count
from statistics import mean

import numpy as np
import pandas as pd
import torch
import transformers
from playwright.sync_api import Page

from attention_core import analysis, models
from attention_core.models.catalogue import GPT2
from attention_core.settings import Settings
from benchmarks import harness, stopwatch
from benchmarks.peers.install import Worker, python_with
from benchmarks.report import Report, medians, ms, peak_mb, seconds

TEXT = "Lamp river tiger paper cloud stone. Lamp river tiger paper cloud stone"
TOKENS = 14


def beside_the_lens(report: Report) -> None:
    model = models.load(GPT2)
    ours: dict[str, tuple[str, Callable[[], pd.DataFrame]]] = {
        "copying": ("Copying", partial(analysis.copying, model)),
        "Q": ("Composition by query", partial(analysis.composition, model, "query")),
        "K": ("Composition by key", partial(analysis.composition, model, "key")),
        "V": ("Composition by value", partial(analysis.composition, model, "value")),
    }
    report.table("Every head of GPT-2", "Scores", "Ours", "TransformerLens 4.5", "≥ 2×", "Largest difference, ≤ 0.001")
    with closing(Worker(python_with("lens", "transformer-lens==4.5.0"), "lens_weights.py", GPT2)) as lens:
        lens.ask("ready", 600)
        for asked, (title, work) in ours.items():
            start, table = time.perf_counter(), work()
            before = time.perf_counter() - start
            theirs, scores = lens.ask(asked, 600)
            own = mean([before, seconds(work)])
            same_heads = np.array(scores)[tuple(table.drop(columns="score").to_numpy().T)]
            difference = report.at_most(np.abs(same_heads - table["score"]).max(), 1e-3, "{:.5f}")
            report.row(title, f"{own:.2f} s", f"{theirs:.2f} s", report.at_least(theirs / own, 2), difference)


def on_the_page(report: Report) -> None:
    network, clicks = transformers.AutoModelForCausalLM.from_pretrained(GPT2), count()
    layers = count(11, -1)

    @torch.inference_mode()
    def bare_pass() -> float:
        return seconds(lambda: network(torch.randint(1000, (1, TOKENS)), use_cache=False))

    def empty_rerun(floor: Page) -> float:
        return stopwatch.to_enter(floor, "Text", f"text {time.monotonic()}")

    with harness.serve() as server, harness.serve(stopwatch.EMPTY_APP) as empty, harness.chromium() as browser:
        tall = harness.LAPTOP | {"height": 1600}  # the sources are made only when they are in sight
        page, floor = harness.new_page(browser, viewport=tall), harness.new_page(browser)

        def visit(where: Page, address: str) -> None:
            where.goto(address)
            harness.settle(where)

        def sources() -> float:
            """Each click is on a new query. The pass that the last one needed is at hand."""
            token = page.locator("[data-view=head] button.al-token").nth(TOKENS - 2 - next(clicks))
            stopwatch.to_repaint(page, token.click)
            return stopwatch.to_paint(page, "score-sources")

        def in_a_new_layer() -> float:
            """From the last layer downwards, each of which needs a pass."""
            grid = page.locator("[data-view=head-grid] canvas")
            box = grid.bounding_box()
            assert box
            x, y = box["width"] / 2, box["height"] * (next(layers) + 0.7) / 12.3
            stopwatch.to_repaint(page, lambda: grid.click(position={"x": x, "y": y}))
            return stopwatch.to_paint(page, "score-sources")

        visit(floor, empty.url)
        columns = ("Painted", "Bare pass", "Empty rerun", "Against 1 pass + 3 reruns, ≤ 1×")
        report.table(f"The sources of a cell, on {TOKENS} tokens", "The click is on", *columns)
        for title, click, layer in (("A new layer", in_a_new_layer, 0), ("Another query of head 9.6", sources, 9)):
            visit(page, server.address("inspect_heads", model=GPT2, text=TEXT, layer=layer, head=6, token=TOKENS - 1))
            ours, bare, rerun = medians(click, bare_pass, partial(empty_rerun, floor), rounds=7)
            report.row(title, ms(ours), ms(bare), ms(rerun), report.at_most(ours / (bare + 3 * rerun), 1))

        def largest() -> None:
            for part in ("writes", "looks", "partners", "plane"):
                visit(page, server.address("head_atlas", model=GPT2, topic="weights", about=part))
            visit(page, server.address("inspect_heads", model=GPT2, text=" a" * 1024, layer=11, sources=1))
            page.locator("[data-view=score-sources]").wait_for()

        budget = Settings.memory_mb  # a public server's, not this machine's
        report.table("The whole profile, then the sources in the last layer", "Tokens", f"Peak memory, ≤ {budget:,} MB")
        report.row("1,024", report.at_most(peak_mb(largest, server.process), budget, "{:,.0f} MB"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["weights", "page"])
    only, report = parser.parse_args().only, Report()
    if only != "page":
        beside_the_lens(report)
    if only != "weights":
        on_the_page(report)
    report.finish()


if __name__ == "__main__":
    main()
