"""How quickly the pages answer, in Chromium, against an empty Streamlit app in the same run.

python -m benchmarks.dashboard [start] [gestures] [labs] [model]
"""

import itertools
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import Browser

from attention_core import attend
from attention_core.experiments import masking, order, presets, scaling, training
from attention_core.experiments.kernel_demos import flash_steps, random_qkv
from attention_core.models.catalogue import BERT
from attention_core.multihead import Weights, multi_head
from attention_core.ui.visit.sitemap import LABS, PAGES
from benchmarks.gestures import frame_rate, gestures
from benchmarks.harness import chromium, new_page, serve, settle
from benchmarks.report import Report, medians, ms, seconds
from benchmarks.stopwatch import EMPTY_APP, Traffic, new_text, to_appear, to_enter, to_paint, to_repaint

Measure = Callable[[], float]

LENGTHS = (16, 64, 128, 512)


# The page, and what it has to compute when its seed changes.
SEEDED: list[tuple[str, dict[str, str], Callable[[int], object]]] = [
    ("projection_lab", {"preset": "random"}, lambda seed: attend(*presets.random(seed).project())),
    ("scaling", {}, lambda seed: (scaling.growing_row(seed=seed), scaling.one_draw(scaling.WIDTHS, seed=seed))),
    ("masks", {}, lambda seed: attend(*masking.random_qkv(5, seed))),
    ("multi_head", {}, lambda seed: multi_head(np.ones((1, 4, 8)), Weights.random(8, 2, seed=seed))),
    ("positions", {}, lambda seed: order.shuffles("none", seed)),
    ("efficient_attention", {"topic": "flash"}, lambda seed: flash_steps(*random_qkv(12, 4, seed), None, 4)),
    ("training", {}, lambda seed: training.train(training.Trial(seed=seed))),
]


def fresh_start(report: Report, browser: Browser) -> None:
    def first_visit(script: str | Path, path: str, selector: str) -> tuple[float, float]:
        page, launched = new_page(browser), time.perf_counter()
        with serve(script) as server:
            booting = time.perf_counter() - launched
            painting = to_appear(page, server.address(path), selector)
        page.context.close()
        return painting, booting + painting

    visits: dict[str, tuple[str | Path, str, str]] = {
        "Empty app": (EMPTY_APP, "", "[data-testid=stText]"),
        "Home page painted": ("streamlit_app.py", "", "[data-view=head][data-ready=true]"),
        "Inspect heads shows progress": ("streamlit_app.py", "inspect_heads", "[data-testid=stProgress]"),
    }
    rounds = [[first_visit(*visit) for visit in visits.values()] for _ in range(6)][1:]
    times = [[median(each) for each in zip(*column, strict=True)] for column in zip(*rounds, strict=True)]
    report.table("A fresh server and a fresh browser", "", "From the launch", "≤ 1.5×", "From the request", "Ratio")
    for name, (request, launch) in zip(visits, times, strict=True):
        ratio = launch / times[0][1]
        judged = report.at_most(ratio, 1.5) if name.startswith("Home") else f"{ratio:.2f}×"
        report.row(name, ms(launch), judged, ms(request), f"{request / times[0][0]:.2f}×")


def labs(report: Report, browser: Browser, empty_rerun: Measure) -> None:
    columns = (
        "Page",
        "Main picture",
        "Whole page",
        "Its computation",
        "Empty rerun",
        "÷ (computation + 3 reruns), ≤ 1",
    )
    report.table("A new seed in a lab", *columns)
    with serve() as server:
        page = new_page(browser)

        def new_seed(turn: int) -> float:
            return to_enter(page, "Seed", str(1000 + turn))

        for name, values, compute in SEEDED:
            page.goto(server.address(name, **values))
            settle(page)
            own = _numbered(lambda turn, compute=compute: seconds(partial(compute, 1000 + turn)))  # type: ignore[misc]
            whole, lead, computing, empty = medians(
                _numbered(new_seed), partial(to_paint, page, "lead"), own, empty_rerun, rounds=7
            )
            verdict = report.at_most(whole / (computing + 3 * empty), 1)
            report.row(PAGES[name].title, *map(ms, (lead, whole, computing, empty)), verdict)
        for name in LABS:
            page.goto(server.address(name))
            settle(page)
        page.context.close()
        report.table("The server after all eight labs", "Memory, ≤ 300 MB", "PyTorch imported")
        report.row(report.at_most(server.rss_mb, 300, "{:.0f} MB"), report.at_most(server.has_torch, 0, "{}"))


def model(report: Report, browser: Browser, empty_rerun: Measure) -> None:
    chance, forward = random.Random(0), _bare_forward()
    with serve() as server:
        traffic = Traffic(page := new_page(browser))
        page.goto(server.address("inspect_heads"))
        settle(page)

        def enter(tokens: int) -> float:
            traffic.received = 0
            taken = to_enter(page, "Text", new_text(tokens, chance))
            assert f" {tokens} " in (page.locator("[data-view=head]").get_attribute("data-shows") or "")
            return taken

        def switch_head(turn: int) -> float:
            grid = page.locator("[data-view=head-grid] canvas")
            return to_repaint(page, lambda: grid.click(position={"x": 70 + 38 * turn, "y": 30}))

        def painted(*views: str) -> Measure:
            return lambda: max(to_paint(page, view) for view in views)

        columns = ("Tokens", "All heads painted", "Whole page", "Bare forward pass", "Empty rerun")
        report.table("A new text in Inspect heads, on BERT", *columns, "÷ (1.1 passes + 3 reruns), ≤ 1", "Sent, ≤ 2 MB")
        for tokens in LENGTHS:
            bare_pass = partial(seconds, partial(forward, new_text(tokens, chance)))
            times = medians(partial(enter, tokens), painted("head", "head-grid"), bare_pass, empty_rerun, rounds=7)
            whole, heads, bare, empty = times
            verdict, sent = report.at_most(whole / (1.1 * bare + 3 * empty), 1), traffic.received / 1e6
            report.row(tokens, *map(ms, (heads, whole, bare, empty)), verdict, report.at_most(sent, 2, "{:.2f} MB"))

        columns = ("Tokens", "First painted", "Whole page", "Its computation", "Empty rerun")
        report.table("Another head", *columns, "÷ (computation + 3 reruns), ≤ 1")
        for tokens in LENGTHS:
            enter(tokens)
            own = partial(seconds, partial(attend, *np.ones((3, tokens, 64), np.float32)))
            whole, head, computing, empty = medians(_numbered(switch_head), painted("head"), own, empty_rerun, rounds=7)
            verdict = report.at_most(whole / (computing + 3 * empty), 1)
            report.row(tokens, *map(ms, (head, whole, computing, empty)), verdict)

        report.table("Frames a second that show a change, at 512 tokens", "Hover, ≥ 50", "Zoom, ≥ 50")
        rates = [frame_rate(page.locator("[data-view=head] canvas").first, kind) for kind in ("hover", "zoom")]
        report.row(*(report.at_least(rate, 50, "{:.0f}") for rate in rates))


def _bare_forward() -> Callable[[str], object]:
    """transformers as it comes: its fused attention, which returns no weights."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    tokenizer, network = (auto.from_pretrained(BERT) for auto in (transformers.AutoTokenizer, transformers.AutoModel))
    return torch.inference_mode()(lambda text: network(**tokenizer(text, return_tensors="pt")))


def _numbered(measure: Callable[[int], float]) -> Measure:
    turns = itertools.count()
    return lambda: measure(next(turns))


def main() -> None:
    parts, report = sys.argv[1:] or ["start", "gestures", "labs", "model"], Report()
    with chromium() as browser:
        if "start" in parts:
            fresh_start(report, browser)
        with serve(EMPTY_APP) as empty_server:
            empty_page = new_page(browser)
            to_appear(empty_page, empty_server.url, "[data-testid=stText]")
            empty_rerun = _numbered(lambda turn: to_enter(empty_page, "Text", f"text {time.monotonic()} {turn}"))
            for part in (gestures, labs, model):
                if part.__name__ in parts:
                    part(report, browser, empty_rerun)
    report.finish()


if __name__ == "__main__":
    main()
