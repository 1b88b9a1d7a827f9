"""Building a circuit by clicking."""

import json
import re

from playwright.sync_api import expect

from benchmarks.harness import settle
from tests.browser.actions import back, download, field, paste, press, reload
from tests.browser.scenes import named_in

SMALL = {"model": "distilbert/distilgpt2", "prompts": "agreement", "count": 1}


def heads(page):
    return set(page.locator("[data-view=circuit] button").evaluate_all("all => all.map(each => each.value)"))


def test_a_circuit_grows_backwards_and_lives_in_the_link(server, visit):
    page = visit("circuits", **SMALL, step="paths", circuit="3.1")
    press(page, re.compile(r"Add \d"))
    senders = heads(page) - {"3.1"}
    assert senders and all(int(head[0]) < 3 for head in senders)
    assert page.locator("[data-view=circuit] circle.al-query").count() == len(senders)

    sender = min(senders)
    node = page.get_by_role("button", name=f"Head {sender}", exact=True)
    server.process.suspend()
    try:
        node.focus()
        expect(page.locator(".al-circuit-reading")).to_contain_text(f"{sender} → query of 3.1")
    finally:
        server.process.resume()
    node.press("Enter")
    page.get_by_label(f"Name of head {sender}").fill("<b>_a_")
    page.keyboard.press("Enter")
    settle(page)
    reload(page)
    expect(page.locator("[data-view=circuit] .al-footer")).to_contain_text(f"<b>_a_ {sender}")

    press(page, "Remove")
    assert sender not in heads(page)
    back(page)
    press(page, "Export")
    saved = json.loads(download(page, "The circuit as JSON"))
    assert {f"{each['layer']}.{each['head']}" for each in saved["heads"]} == senders | {"3.1"}
    assert all(edge["effect"] is not None for edge in saved["edges"])


def test_prompts_typed_in_the_grid_in_a_hurry_are_scored(hurry):
    hands = hurry("mouse", "circuits", model=SMALL["model"], prompts="typed", rows="A,b,c,D\nE,␣f,␣g,H", circuit="")
    page = hands.page
    field(page, "Text of prompt 2").focus()
    for text in ("The dogs", " are", " is", "The dog"):
        hands.retype(text)
        page.keyboard.press("Tab")
    hands.type("Text of prompt 3", "The cats")
    hands.press("Remove prompt 1")
    paste(page, "Answer of prompt 2", " eat\t eats\tThe cat\r\n")
    hands.rest()
    assert named_in(page.url, "rows") == "The dogs,␣are,␣is,The dog\nThe cats,␣eat,␣eats,The cat\n"
    expect(page.locator("[data-view=bars]")).to_contain_text(re.compile("The dogs.*are.*is"))
