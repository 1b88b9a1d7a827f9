"""Every stop of the built-in lessons, presented at 1280 x 720: how large its words are, and how much room it uses.

    python -m benchmarks.presenting [lesson or lesson/stop ...] [--lang ja] [--pictures FOLDER]

These are sizes and not times, so the machine makes no difference.
"""

import argparse
from pathlib import Path
from urllib.parse import urlencode

from attention_core.ui.shell.lessons.built_in import BUILT_IN
from benchmarks.harness import PROJECTOR, chromium, new_page, serve, settle
from benchmarks.report import Report

LEAST_PIXELS, LEAST_FILLED = 20, 0.85

# Words on a canvas are noted as they are drawn.
_NOTE_CANVAS_WORDS = """{
  const paper = CanvasRenderingContext2D.prototype, { fillText } = paper;
  paper.fillText = function (text, ...rest) {
    const { canvas } = this, now = performance.now(), { a, b } = this.getTransform();
    if (now - (canvas.drawnAt ?? 0) > 30) canvas.words = [];
    canvas.drawnAt = now;
    (canvas.words ??= []).push([parseFloat(this.font.match(/[\\d.]+px/)[0]) * Math.hypot(a, b), String(text).length]);
    return fillText.call(this, text, ...rest);
  };
}"""
_MEASURE = """() => {
  const slide = document.querySelector("[data-magnified]"), times = Number(slide.dataset.magnified);
  const isShown = (node) =>
    node.closest("[data-staged=shown]") && node.checkVisibility({ visibilityProperty: true })
    && node.getBoundingClientRect().width > 3;
  const [sentences, labels] = [[], []];
  const texts = document.createTreeWalker(slide, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode.parentElement, { length } = texts.currentNode.data.trim();
    if (!length || !isShown(node) || node.closest("sub, sup, code, [data-testid=stIconMaterial]")) continue;
    const inDrawing = node.getScreenCTM?.();
    const zoom = inDrawing ? Math.hypot(inDrawing.a, inDrawing.b) : times * node.currentCSSZoom;
    const pixels = parseFloat(getComputedStyle(node).fontSize) * zoom;
    if (pixels) (node.closest(".st-key-tour, .al-takeaway") ? sentences : labels).push([pixels, length]);
  }
  for (const canvas of [...slide.querySelectorAll("canvas")].filter(isShown)) {
    const zoom = canvas.getBoundingClientRect().width / canvas.width;
    labels.push(...(canvas.words ?? []).map(([pixels, length]) => [pixels * zoom, length]));
  }
  const letters = labels.flatMap(([pixels, length]) => Array(length).fill(pixels)).sort((a, b) => a - b);
  const top = slide.querySelector(".st-key-tour").getBoundingClientRect().bottom;
  const floor = document.querySelector("nav.al-bar").getBoundingClientRect().top;
  return {
    times,
    sentences: Math.min(...sentences.map(([pixels]) => pixels)),
    median: letters[letters.length >> 1] ?? 0,
    least: letters[0] ?? 0,
    filled: (slide.getBoundingClientRect().bottom - top) / (floor - top),
  };
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stops", nargs="*")
    parser.add_argument("--lang", default="en")
    parser.add_argument("--pictures", type=Path)
    asked = parser.parse_args()
    report = Report()
    report.table(
        f"Targets: sentences and the median label at least {LEAST_PIXELS} px; {LEAST_FILLED:.0%} to 100% of the height",
        *("Stop", "Enlarged", "Note, question and summary", "Median label", "Smallest label", "Height used"),
    )
    with serve() as server, chromium() as browser:
        page = new_page(browser, viewport=PROJECTOR)
        page.add_init_script(_NOTE_CANVAS_WORDS)
        page.goto(server.address("positions", lang=asked.lang))
        settle(page)
        for lesson in BUILT_IN.values():
            for name, stop in lesson.stops.items():
                if asked.stops and not {lesson.name, f"{lesson.name}/{name}"} & set(asked.stops):
                    continue
                query = urlencode({"lesson": lesson.name, "tour": name, "present": 1, "lang": asked.lang})
                page.evaluate(
                    "to => { history.pushState({}, '', to); dispatchEvent(new PopStateEvent('popstate')); }",
                    f"/{stop.page}?{query}",
                )
                page.wait_for_timeout(500)
                settle(page)
                found = page.evaluate(_MEASURE)
                judged = report.at_most if found["filled"] > 1 else report.at_least
                report.row(
                    f"{lesson.name}/{name}",
                    f"{found['times']:.2f}×",
                    *(
                        report.at_least(round(found[each], 1), LEAST_PIXELS, "{:.0f} px")
                        for each in ("sentences", "median")
                    ),
                    f"{found['least']:.0f} px",
                    judged(found["filled"], 1 if found["filled"] > 1 else LEAST_FILLED, "{:.0%}"),
                )
                if asked.pictures:
                    page.screenshot(path=asked.pictures / f"{lesson.name}_{name}.png")
    report.finish()


if __name__ == "__main__":
    main()
