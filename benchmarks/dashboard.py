"""How quickly the pages answer, in Chromium, against an empty Streamlit app in the same run.

python -m benchmarks.dashboard [start] [labs] [model]
"""

import itertools
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page

from attention_core.models.catalogue import BERT
from attention_core.ui.visit.sitemap import LABS, PAGES
from benchmarks.harness import chromium, new_page, serve, settle
from benchmarks.report import Report, medians, ms, seconds
from benchmarks.stopwatch import EMPTY_APP, Traffic, new_text, to_appear, to_enter, to_paint, to_repaint

Measure = Callable[[], float]
Edit = Callable[[Page, int], float]  # the page, and the number of the round

LENGTHS = (16, 64, 128, 512)

_FRAMES_A_SECOND = """async ([kind, duration]) => {
  const view = document.querySelector("[data-view=head]");
  const canvas = view.querySelector("canvas");
  const box = canvas.getBoundingClientRect();
  const shown = () => view.dataset.window + view.querySelector(".al-readout").textContent;
  const start = performance.now();
  let changes = 0;
  for (let frame = 0, last = shown(); performance.now() - start < duration; frame++) {
    const along = 0.4 + (frame % 50) / 100;
    const at = { clientX: box.x + box.width * along, clientY: box.y + box.height * along, bubbles: true };
    const deltaY = Math.floor(frame / 20) % 2 ? 30 : -30;
    const wheel = new WheelEvent("wheel", { ...at, deltaY });
    canvas.dispatchEvent(kind === "zoom" ? wheel : new PointerEvent("pointermove", at));
    await new Promise(requestAnimationFrame);
    changes += last !== (last = shown());
  }
  return (1000 * changes) / (performance.now() - start);
}"""


def cell(label: str) -> Edit:
    return lambda page, turn: to_enter(page, label, f"{1.5 + turn / 10:g}")


def slider(label: str, keys: tuple[str, ...] = ("ArrowRight",)) -> Edit:
    def edit(page: Page, turn: int) -> float:
        page.get_by_role("slider", name=label).focus()
        return to_repaint(page, lambda: page.keyboard.press(keys[turn % len(keys)]))

    return edit


def seed(page: Page, turn: int) -> float:
    return to_enter(page, "Seed", str(1000 + turn))


def flip(page: Page, turn: int) -> float:
    page.locator("table[data-id=mask] tbody td").nth(turn).focus()
    return to_repaint(page, lambda: page.keyboard.press("Enter"))


EDITS: list[tuple[str, dict[str, str], str, Edit]] = [
    ("hand_lab", {}, "a cell of X", cell("X row 3 column 1")),
    ("projection_lab", {}, "a cell of Wq", cell("Wq row 1 column 1")),
    ("projection_lab", {}, "a cell of X", cell("X row 1 column 1")),
    ("scaling", {}, "the temperature", slider("Temperature")),
    ("scaling", {}, "the seed", seed),
    ("masks", {}, "a cell of the mask", flip),
    ("multi_head", {}, "the seed", seed),
    ("positions", {}, "the seed", seed),
    ("positions", {"topic": "rope"}, "the offset in RoPE", slider("Offset between them")),
    ("efficient_attention", {}, "the length", slider("Length, n", ("ArrowRight", "ArrowLeft"))),
    ("efficient_attention", {"topic": "flash"}, "the seed of flash", seed),
    ("training", {}, "the step shown", slider("Training step")),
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
    rounds = [[first_visit(*visit) for visit in visits.values()] for _ in range(10)][1:]
    times = [[median(each) for each in zip(*column, strict=True)] for column in zip(*rounds, strict=True)]
    report.table("A fresh server and a fresh browser", "", "From the launch", "≤ 1.5×", "From the request", "Ratio")
    for name, (request, launch) in zip(visits, times, strict=True):
        ratio = launch / times[0][1]
        judged = report.at_most(ratio, 1.5) if name.startswith("Home") else f"{ratio:.2f}×"
        report.row(name, ms(launch), judged, ms(request), f"{request / times[0][0]:.2f}×")


def labs(report: Report, browser: Browser, empty_rerun: Measure) -> None:
    report.table("An edit in a lab", "Page", "Edit", "Repainted", "Empty rerun", "≤ 2×")
    with serve() as server:
        page = new_page(browser)
        for name, values, what, edit in EDITS:
            page.goto(server.address(name, **values))
            settle(page)
            ours, empty = medians(_numbered(partial(edit, page)), empty_rerun)
            report.row(PAGES[name].title, what, ms(ours), ms(empty), report.at_most(ours / empty, 2))
        for entry in (entry for entry in PAGES.values() if entry.section == LABS):
            page.goto(server.address(entry.name))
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

        columns = ("Tokens", "Page repainted", "Bare forward pass", "Empty rerun", "≤ 1.25×", "Sent, ≤ 2 MB")
        report.table("A new text in Inspect heads, on BERT", *columns)
        for tokens in LENGTHS:
            bare_pass = partial(seconds, partial(forward, new_text(tokens, chance)))
            ours, bare, empty = medians(partial(enter, tokens), bare_pass, empty_rerun)
            ratio, sent = ours / (bare + empty), traffic.received / 1e6
            report.row(
                tokens, *map(ms, (ours, bare, empty)), report.at_most(ratio, 1.25), report.at_most(sent, 2, "{:.2f} MB")
            )

        report.table("Another head", "Tokens", "Head painted", "Empty rerun", "≤ 1.5×", "Page repainted")
        for tokens in LENGTHS:
            enter(tokens)
            whole, head, empty = medians(_numbered(switch_head), partial(to_paint, page, "head"), empty_rerun)
            report.row(tokens, ms(head), ms(empty), report.at_most(head / empty, 1.5), ms(whole))

        report.table("Frames a second that show a change, at 512 tokens", "Hover, ≥ 50", "Zoom, ≥ 50")
        rates = [page.evaluate(_FRAMES_A_SECOND, [kind, 4000]) for kind in ("hover", "zoom")]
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
    parts, report = sys.argv[1:] or ["start", "labs", "model"], Report()
    with chromium() as browser:
        if "start" in parts:
            fresh_start(report, browser)
        with serve(EMPTY_APP) as empty_server:
            empty_page = new_page(browser)
            to_appear(empty_page, empty_server.url, "[data-testid=stText]")
            empty_rerun = _numbered(lambda turn: to_enter(empty_page, "Text", f"text {time.monotonic()} {turn}"))
            for part in (labs, model):
                if part.__name__ in parts:
                    part(report, browser, empty_rerun)
    report.finish()


if __name__ == "__main__":
    main()
