"""From a new text to a painted view of BERT's heads: Attention Lab, BertViz and CircuitsVis in one Chromium.

python -m benchmarks.side_by_side [--tokens 16 64 128 512] [FOLDER FOR SCREENSHOTS]

Every model is loaded beforehand, and every time includes the forward pass. It needs npm, for BertViz's scripts.
"""

import argparse
import random
import re
import tempfile
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Error

from attention_core.models.catalogue import BERT
from benchmarks.dashboard import LENGTHS
from benchmarks.harness import chromium, new_page, serve, settle
from benchmarks.peers.install import Worker, python_with, scripts
from benchmarks.report import Report, medians
from benchmarks.stopwatch import Traffic, new_text, to_enter, to_paint

LIMIT_S = 60

_HAS_LINES = "document.querySelector('svg line')"
_HAS_CANVASES = """(all => all.length >= 144 && [all[0], all[all.length - 1]].every((canvas) =>
  canvas.width && canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)
))(document.querySelectorAll("canvas"))"""
# Two frames after the drawing exists, the first of them has been painted.
_WATCH = """(function watch() {{
  if (!({})) return requestAnimationFrame(watch);
  requestAnimationFrame(() => requestAnimationFrame(() => console.log("painted", performance.now())));
}})()"""
PEERS = {
    "BertViz model view": ("model_view", _HAS_LINES),
    "BertViz head view": ("head_view", _HAS_LINES),
    "CircuitsVis attention_heads": ("attention_heads", _HAS_CANVASES),
    "CircuitsVis attention_patterns": ("attention_patterns", _HAS_CANVASES),
}
_SCRIPTS = {"require.min": "requirejs/require", "d3.min": "d3/dist/d3.min", "jquery.min": "jquery/dist/jquery.min"}


@dataclass(frozen=True)
class Result:
    seconds: float | None  # None: not painted within the limit
    size: int | None  # None: not even written

    def __str__(self) -> str:
        time = f"over {LIMIT_S} s" if self.seconds is None else f"{self.seconds:.2f} s"
        return time if self.size is None else f"{time}, {self.size / 1e6:,.{2 if self.size < 1e7 else 0}f} MB"


def ours(browser: Browser, lengths: Sequence[int], chance: random.Random) -> list[Result]:
    with serve() as server:
        traffic = Traffic(page := new_page(browser))
        page.goto(server.address("inspect_heads"))
        settle(page)

        def result(tokens: int) -> Result:
            def enter() -> float:
                traffic.received = 0
                to_enter(page, "Text", new_text(tokens, chance))
                return max(to_paint(page, "head-grid"), to_paint(page, "head"))

            return Result(medians(enter)[0], traffic.received)

        with closing(page.context):
            return [result(tokens) for tokens in lengths]


def peer(
    browser: Browser, name: str, lengths: Sequence[int], chance: random.Random, pictures: Path | None
) -> list[Result]:
    view, is_drawn = PEERS[name]
    python = python_with("viewers", "bertviz==1.4.1", "circuitsvis==1.43.3")
    modules = scripts("viewers", "d3@5.7.0", "jquery@2.1.0", "requirejs@2.3.6")
    with tempfile.TemporaryDirectory() as folder, closing(Worker(python, "viewers.py", BERT)) as worker:
        path = Path(folder) / "view.html"
        worker.ask([view, "A warm-up.", str(path)], limit_s=600)

        def once(tokens: int) -> Result:
            try:
                writing = worker.ask([view, new_text(tokens, chance), str(path)], LIMIT_S)
            except TimeoutError:
                return Result(None, None)
            size = path.stat().st_size
            _point_at_local_scripts(path, modules)
            picture = pictures / f"{view}.png" if pictures and tokens == lengths[0] else None
            painting = _to_paint(browser, path, is_drawn, LIMIT_S - writing, picture)
            return Result(painting and writing + painting, size)

        results: list[Result] = []
        for tokens in lengths:
            tries = [results[-1] if results and results[-1].size is None else once(tokens)]
            tries += [once(tokens) for _ in range(2 * ((tries[0].seconds or LIMIT_S) < 20))]
            times = [each.seconds for each in tries if each.seconds]
            results.append(Result(median(times) if times else None, tries[0].size))
        return results


def _point_at_local_scripts(path: Path, modules: Path) -> None:
    html = path.read_bytes()
    for remote, local in _SCRIPTS.items():
        html = re.sub(rb"https://cdnjs[\w./]+/" + remote.encode(), (modules / local).as_uri().encode(), html)
    path.write_bytes(b'<meta charset="utf-8">' + html)


def _to_paint(browser: Browser, path: Path, is_drawn: str, limit_s: float, picture: Path | None) -> float | None:
    page = new_page(browser, offline=True)
    page.add_init_script(_WATCH.format(is_drawn))
    with closing(page.context), suppress(Error):  # out of time, or the tab crashed
        with page.expect_console_message(lambda said: said.text.startswith("painted"), timeout=limit_s * 1000) as end:
            page.goto(path.as_uri(), wait_until="commit", timeout=limit_s * 1000)
        if picture:
            page.screenshot(path=picture)
        return float(end.value.text.split()[1]) / 1000
    return None


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("pictures", type=Path, nargs="?")
    parser.add_argument("--tokens", type=int, nargs="+", default=LENGTHS, help="64 is always among them")
    given = parser.parse_args()
    report, chance, lengths = Report(), random.Random(0), sorted({*given.tokens, 64})
    with chromium() as browser:
        has_webgl = new_page(browser).evaluate("() => Boolean(document.createElement('canvas').getContext('webgl'))")
        report.table(f"Chromium {browser.version}, WebGL: {has_webgl}", "View", *(f"{n} tokens" for n in lengths))
        results = {"Attention Lab": ours(browser, lengths, chance)}
        report.row("Attention Lab", *results["Attention Lab"])
        for name in PEERS:
            results[name] = peer(browser, name, lengths, chance, given.pictures)
            report.row(name, *results[name])
    own, theirs = (
        results[name][lengths.index(64)].seconds or LIMIT_S for name in ("Attention Lab", "BertViz model view")
    )
    print(f"\nAgainst BertViz's model view at 64 tokens: {theirs / own:.0f}× as fast")


if __name__ == "__main__":
    main()
