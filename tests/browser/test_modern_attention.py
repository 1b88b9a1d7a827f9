"""Today's attention: its pictures play in the browser, and a formula answers as it is typed."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import PHONE, settle
from tests.browser.actions import field, reload, row


def test_the_picture_moves_from_shared_keys_to_a_latent_with_the_server_paused(server, open_url):
    page = open_url(server.address("modern_attention", layout="MHA"), viewport=PHONE)
    stored, slider = page.locator(".al-film-stored tbody td"), page.get_by_role("slider", name="Kind of attention")
    found = Axe().run(page, context=".al").response["violations"]
    assert not [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")]
    server.process.suspend()
    try:
        for numbers in (16, 8, 4):
            expect(stored).to_have_count(numbers)
            expect(page.locator(".al-film-flow > svg path")).to_have_count(8)
            slider.press("ArrowRight")
        expect(page.locator(".al-film-stored")).to_contain_text("Latent")
    finally:
        server.process.resume()
    expect(page).to_have_url(re.compile("layout=MLA"))


def test_a_formula_answers_without_enter_and_its_mistake_is_marked(visit):
    page = visit("modern_attention", topic="formula")
    typing = field(page, "Your own formula for each score")
    typing.fill("0 if key < 2 else -imf")
    expect(page.locator(".al-mistake mark")).to_have_text("imf")
    for key in ("ArrowLeft", "Backspace", "n"):  # the field has kept the focus
        page.keyboard.press(key)
    expect(row(page, "weights", 7)).to_have_text(["0.50", "0.50", *[""] * 6])
    expect(page).to_have_url(re.compile("-inf"))
    reload(page)
    expect(typing).to_have_value("0 if key < 2 else -inf")
    page.get_by_text("Temperature", exact=True).click()
    settle(page)
    expect(typing).to_have_value("score / 2")
