"""Gestures that the browser answers alone. The server is paused while they are timed."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

from playwright.sync_api import Browser, Locator, Page

from attention_core.ui.visit.sitemap import PAGES
from benchmarks.harness import PROJECTOR, new_page, serve, settle
from benchmarks.report import Report, medians, ms

_SLIDER = ".al-player input"

# From the event to the end of the frame in which the main picture first changes.
_WATCH = """(type) => {
  window.repaint = new Promise((done) => {
    const begin = (event) => {
      const observer = new MutationObserver(() => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done((performance.now() - event.timeStamp) / 1000)));
      });
      const picture = document.querySelector("[data-lead]").closest(".al");
      observer.observe(picture, { subtree: true, childList: true, characterData: true, attributes: true });
    };
    addEventListener(type, begin, { capture: true, once: true });
    setTimeout(done, 3000, Infinity);
  });
}"""
# One movement each frame, as a hand gives; a frame counts only if the picture changed in it.
_FRAMES_A_SECOND = """async (target, { kind, reach }) => {
  const picture = document.querySelector("[data-lead]").closest(".al");
  const box = target.getBoundingClientRect();
  let [isChanged, changes] = [false, 0];
  const observer = new MutationObserver(() => (isChanged = true));
  observer.observe(picture, { subtree: true, childList: true, characterData: true, attributes: true });
  const start = performance.now();
  for (let frame = 0; performance.now() - start < 2000; frame++) {
    const clientX = box.x + box.width / 2 + reach * Math.cos(frame / 3);
    const clientY = box.y + box.height / 2 + reach * Math.sin(frame / 3);
    const at = { clientX, clientY, bubbles: true, pointerId: 1, isPrimary: true, buttons: kind === "drag" ? 1 : 0 };
    if (kind === "scrub") {
      target.value = +target.min + (frame % (target.max - target.min + 1));
      target.dispatchEvent(new Event("input", { bubbles: true }));
    } else if (kind === "zoom") {
      target.dispatchEvent(new WheelEvent("wheel", { ...at, deltaY: Math.floor(frame / 20) % 2 ? 30 : -30 }));
    } else target.dispatchEvent(new PointerEvent("pointermove", at));
    await new Promise(requestAnimationFrame);
    changes += isChanged;
    isChanged = false;
  }
  observer.disconnect();
  return (1000 * changes) / (performance.now() - start);
}"""


@dataclass(frozen=True)
class Gesture:
    page: str
    what: str
    kind: str  # drag, scrub, type or select
    selector: str
    values: dict[str, str] = field(default_factory=dict)


GESTURES = [
    Gesture("hand_lab", "dragging an arrow", "drag", "[data-handle=x-2]"),
    Gesture("hand_lab", "typing into X", "type", "[aria-label='X row 3 column 1']"),
    Gesture("hand_lab", "selecting a cell", "select", "table[data-id=softmax] tbody td"),
    Gesture("projection_lab", "dragging a basis vector", "drag", "[data-handle=wq-0]"),
    Gesture("projection_lab", "typing into Wq", "type", "[aria-label='Wq row 1 column 1']"),
    Gesture("scaling", "dragging dₖ", "scrub", _SLIDER),
    Gesture("masks", "painting a cell", "select", "table[data-id=mask] tbody td"),
    Gesture("multi_head", "selecting a word", "select", "button[data-path^=word-]"),
    Gesture("positions", "scrubbing RoPE", "scrub", _SLIDER, {"topic": "rope"}),
    Gesture("efficient_attention", "scrubbing flash", "scrub", _SLIDER, {"topic": "flash"}),
    Gesture("efficient_attention", "scrubbing the cache", "scrub", _SLIDER, {"topic": "cache"}),
    Gesture("modern_attention", "scrubbing the latent", "scrub", _SLIDER, {"part": "latent"}),
    Gesture("training", "scrubbing the steps", "scrub", _SLIDER),
]


def gestures(report: Report, browser: Browser, empty_rerun: Callable[[], float]) -> None:
    columns = ("Page", "Gesture", "Repainted", "Empty rerun", "≤ 1×", "Frames a second, ≥ 50")
    report.table("A gesture, with the server paused", *columns)
    with serve() as server:
        page = new_page(browser, viewport=PROJECTOR)
        for gesture in GESTURES:
            page.goto(server.address(gesture.page, **gesture.values))
            settle(page)
            server.process.suspend()
            ours, empty = medians(_once(page, gesture), empty_rerun, rounds=7)
            rate = ""
            if gesture.kind in ("drag", "scrub"):
                rate = report.at_least(frame_rate(page.locator(gesture.selector).first, gesture.kind), 50, "{:.0f}")
            server.process.resume()
            report.row(
                PAGES[gesture.page].title, gesture.what, ms(ours), ms(empty), report.at_most(ours / empty, 1), rate
            )
        page.context.close()


def frame_rate(target: Locator, kind: str) -> float:
    """`kind` is drag, scrub, hover or zoom."""
    if kind == "drag":
        _take_hold(target)
    rate = target.evaluate(_FRAMES_A_SECOND, {"kind": kind, "reach": 60})
    target.page.mouse.up()
    return rate


def _once(page: Page, gesture: Gesture) -> Callable[[], float]:
    turns, targets = itertools.count(), page.locator(gesture.selector)

    def measure() -> float:
        turn, act = next(turns), page.keyboard.press
        if gesture.kind == "drag":
            x, y = _take_hold(targets.first)
            page.evaluate(_WATCH, "pointermove")
            page.mouse.move(x + (-1) ** turn * 20, y)
        else:
            targets.nth(turn % 3 if gesture.kind == "select" else 0).focus()
            if gesture.kind == "type":
                act("Control+a")
            page.wait_for_timeout(100)
            page.evaluate(_WATCH, "keydown")
            act({"type": str(2 + turn % 2), "select": "Enter", "scrub": ("End", "Home")[turn % 2]}[gesture.kind])
        seconds = page.evaluate("() => repaint")
        page.mouse.up()
        return seconds

    return measure


def _take_hold(target: Locator) -> tuple[float, float]:
    box = target.bounding_box()
    assert box is not None
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    target.page.mouse.move(x, y)
    target.page.mouse.down()
    target.page.wait_for_timeout(100)
    return x, y
