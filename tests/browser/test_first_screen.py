"""The picture comes first: on a projector and on a phone, with or without the tour's banner."""

import pytest

from attention_core.ui.shell.lessons.built_in import TOUR
from attention_core.ui.visit.sitemap import PAGES
from benchmarks.harness import PHONE, PROJECTOR
from tests.browser.actions import open_in_place

TOPICS = {
    "positions": ("sinusoids", "rope", "alibi"),
    "efficient_attention": ("flash", "sparse", "linear", "cache"),
    "modern_attention": ("memory", "steady", "top_k", "chart", "formula"),
    "head_atlas": ("syntax",),
}
ADDRESSES = [
    "",
    *PAGES,
    *(f"{page}?topic={topic}" for page, topics in TOPICS.items() for topic in topics),
    *(f"{stop.page}?tour={name}" for name, stop in TOUR.stops.items()),
    "hand_lab?lesson=newcomer&tour=own",
]
MEASURE = """lead => {
  const box = lead.getBoundingClientRect(), main = document.querySelector("[data-testid=stMain]");
  const walker = document.createTreeWalker(lead, NodeFilter.SHOW_TEXT), sizes = [];
  while (walker.nextNode()) {
    const holder = walker.currentNode.parentElement;
    if (!/^[−-]?\\d*\\.\\d+$/.test(walker.currentNode.data) || holder.closest(".al-legend, .al-footer")) continue;
    if (holder.getBoundingClientRect().width < 2) continue;
    sizes.push(parseFloat(getComputedStyle(holder).fontSize) * (holder.getScreenCTM?.().a ?? 1));
  }
  return {
    share: (Math.min(box.bottom, innerHeight) - Math.max(box.top, 0)) / box.height,
    overflow: main.scrollWidth - main.clientWidth,
    digits: sizes.sort((a, b) => a - b)[sizes.length >> 1] ?? null,
  };
}"""


@pytest.mark.parametrize(("screen", "least_digits"), [(PROJECTOR, 14), (PHONE, 12)], ids=["projector", "phone"])
def test_most_of_the_main_picture_is_on_the_first_screen(server, open_url, screen, least_digits):
    page, faults = open_url(server.address(), viewport=screen), []
    for address in ADDRESSES:
        open_in_place(page, address)
        if page.locator("[data-lead]").count() != 1:
            faults.append(f"{address}: there is not exactly one main picture")
            continue
        found = page.locator("[data-lead]").evaluate(MEASURE)
        if found["share"] <= 0.5 or found["overflow"] > 0 or (found["digits"] or least_digits) < least_digits:
            faults.append(f"{address}: {found}")
    assert not faults, "\n".join(faults)
