"""On a projector, a tablet and a phone: the picture comes first, and no text is covered, or cut off with no cue."""

from pathlib import Path

import numpy as np

from attention_core.figures.formula import steps
from attention_core.ui.screens.follow_sentence.words import OPENS
from attention_core.ui.shell.lessons.built_in import TOUR
from attention_core.ui.visit.sitemap import PAGES
from benchmarks.harness import PHONE, PROJECTOR, settle
from tests.browser.actions import open_in_place

TOPICS = {
    "positions": ("sinusoids", "rope", "alibi"),
    "efficient_attention": ("flash", "sparse", "linear", "cache"),
    "modern_attention": ("memory", "steady", "top_k", "chart", "formula"),
    "head_atlas": ("syntax", "weights&model=EleutherAI/pythia-70m", "repeat&model=EleutherAI/pythia-70m"),
}
ADDRESSES = [
    "",
    *PAGES,
    *(f"{page}?topic={topic}" for page, topics in TOPICS.items() for topic in topics),
    *(f"{stop.page}?tour={name}" for name, stop in TOUR.stops.items()),
    "hand_lab?lesson=newcomer&tour=own",
]
STAGES = [
    *(f"hand_lab?x=1,0;0,1;1,1;2,1&step={step}" for step in steps()),
    *(f"follow_sentence?open={stage}" for stage in OPENS),
]
TABLET = {"width": 1024, "height": 768}
LEAST_DIGITS = {PROJECTOR["width"]: 14, PHONE["width"]: 12}  # pixels
ILLEGIBLE = Path(__file__).with_name("illegible.js").read_text()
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


def first_screen_faults(page, least_digits):
    if page.locator("[data-lead]").count() != 1:
        return ["there is not exactly one main picture"]
    found = page.locator("[data-lead]").evaluate(MEASURE)
    is_sound = found["share"] > 0.5 and found["overflow"] <= 0 and (found["digits"] or least_digits) >= least_digits
    return [] if is_sound else [found]


def panel_faults(page):
    headings = page.locator("[data-view=head] .al-heading").all_inner_texts()
    sizes = page.locator("[data-view=head] canvas").evaluate_all("all => all.map(each => [each.width, each.height])")
    is_sound = len(headings) == 3 and all(headings) and np.ptp(sizes, axis=0).max() <= 1
    return [] if is_sound else [f"the panels are {headings}, of {sizes}"]


def test_every_page_and_stage_at_three_widths(server, open_url):
    """Each page opens at the width that the last one ended on, so half of them open on a phone."""
    screens, faults = [PROJECTOR, TABLET, PHONE], []
    page = open_url(server.address(), viewport=screens[0])
    for address in [*ADDRESSES, *STAGES]:
        open_in_place(page, address)
        for screen in screens:
            if page.viewport_size != screen:
                page.set_viewport_size(screen)
                settle(page)
            found = page.evaluate(ILLEGIBLE)[:3]
            if address in ADDRESSES and screen["width"] in LEAST_DIGITS:
                found += first_screen_faults(page, LEAST_DIGITS[screen["width"]])
            if address == "compare_heads":
                found += panel_faults(page)
            faults += [f"{address} at {screen['width']}: {fault}" for fault in found]
        screens.reverse()
    assert not faults, "\n".join(faults)


def test_the_check_sees_what_is_cut_off_or_covered(visit):
    page = visit("scaling")
    page.get_by_test_id("stMainBlockContainer").evaluate(
        """(main) => main.insertAdjacentHTML("beforeend", `
          <p style="width: 20px; overflow: hidden; white-space: pre">cut short</p>
          <p style="width: 20px; overflow: auto; white-space: pre">scrolled away</p>
          <p style="width: 20px; overflow: hidden; white-space: pre; text-overflow: ellipsis">with a cue</p>
          <p style="position: relative"><b>hidden</b><i style="position: absolute; inset: 0; background: red"></i></p>
        `)"""
    )
    assert [fault.partition(": ")[2] for fault in page.evaluate(ILLEGIBLE)] == [
        "“cut short”",
        "“scrolled away”",
        "“hidden”",
    ]
