"""Times taken by the browser's own clock, so that none of Playwright's delay is in them."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from playwright.sync_api import Page

from benchmarks.harness import ROOT, settle

EMPTY_APP = ROOT / "benchmarks" / "empty_app" / "streamlit_app.py"
RESULTS = "[data-view], [data-testid=stText], .al-takeaway"

# Each of these is one token for BERT, and with a leading space for GPT-2.
_WORDS = "the a cat dog man woman child sat ran saw took on in by with red old small house river tree and but it she"

_START = """results => {
  window.lap?.observer.disconnect();
  const lap = (window.lap = {});
  const begin = (event) => event.key !== "Control" && (lap.start ??= event.timeStamp);
  for (const type of ["keydown", "pointerup"]) addEventListener(type, begin, true);
  const stop = () => (lap.end = performance.now());
  lap.observer = new MutationObserver((changes) => {
    let isChanged = false;
    for (const { target, attributeName, oldValue, addedNodes } of lap.start ? changes : []) {
      if (attributeName && target.getAttribute(attributeName) === oldValue) continue;
      const node = target.closest ? target : target.parentElement;
      // Our views say when they have painted. Anything else is painted in the frame after it changes.
      if (attributeName === "data-shows") {
        stop();
        lap[node.dataset.view] ??= lap.end;
        if (node.matches("[data-lead], :has([data-lead])")) lap.lead ??= lap.end;
      } else if (node?.closest("[data-view]")) continue;
      else if (node?.closest(results) || [...addedNodes].some((added) => added.matches?.(results))) {
        isChanged = true;
      }
    }
    if (isChanged) requestAnimationFrame(stop);
  });
  const everything = { subtree: true, childList: true, characterData: true, attributeOldValue: true };
  lap.observer.observe(document.body, everything);
}"""
_FIRST_SEEN = """(selector) => new MutationObserver((_, observer) => {
  if (!document.querySelector(selector)) return;
  window.firstSeen = performance.now();
  observer.disconnect();
}).observe(document, { subtree: true, childList: true, attributes: true })"""


def to_repaint(page: Page, act: Callable[[], object]) -> float:
    """Seconds from the key or click to the last change of any picture, table or reading on the page."""
    page.evaluate(_START, RESULTS)
    act()
    page.evaluate("() => new Promise((done) => setTimeout(done, 400))")  # keep Playwright's polling off the cores
    page.wait_for_function("() => lap.end && performance.now() - lap.end > 300", polling=200)
    settle(page)
    return page.evaluate("() => (lap.end - lap.start) / 1000")


def to_paint(page: Page, view: str) -> float:
    """Seconds from the last timed key or click until this view first showed its new numbers."""
    return page.evaluate("(view) => (lap[view] - lap.start) / 1000", view)


def to_enter(page: Page, label: str, text: str) -> float:
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    page.wait_for_timeout(200)
    return to_repaint(page, lambda: page.keyboard.press("Control+Enter"))


def to_appear(page: Page, url: str, selector: str) -> float:
    """Seconds from the request to the first sight of an element."""
    page.add_init_script(f"({_FIRST_SEEN})({selector!r})")
    page.goto(url)
    return page.wait_for_function("() => window.firstSeen", polling=200).json_value() / 1000


def new_text(tokens: int, chance: random.Random) -> str:
    """A text that no cache holds, of exactly this many BERT tokens."""
    return " ".join(chance.choices(_WORDS.split(), k=tokens - 2))


@dataclass
class Traffic:
    """Bytes that reach a page through its WebSocket. Create it before the page opens its address."""

    page: Page
    received: int = 0

    def __post_init__(self) -> None:
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._count))

    def _count(self, frame: bytes | str) -> None:
        self.received += len(frame)
