"""Word effects, and pruning in Ablation."""

import re

from playwright.sync_api import expect

from attention_core.models.catalogue import SST2
from benchmarks.harness import settle
from tests.browser.actions import back, field, reload, upload

FILE = "review,stars\nI wanted to love it.,low\n<b>Superb</b> in every way.,high\nA dull mess.,low\n"


def choose(page, menu, option):
    box = page.get_by_role("combobox", name=re.compile(menu))
    box.scroll_into_view_if_needed()  # a list that opens while the page scrolls closes again
    settle(page)
    box.click()
    page.get_by_role("option", name=option).click()
    settle(page)


def test_a_word_is_read_in_every_method_with_the_server_paused(server, visit):
    page = visit("word_effects")
    readout = page.locator(".al-effects-readout")
    expect(page.locator(".al-takeaway").first).to_contain_text(re.compile("disagree.*“wonderful”.*“\\.” .* Rollout"))
    server.process.suspend()
    try:
        page.locator(".al-effects-word", has_text="wonderful").first.click()
        expect(readout).to_contain_text(re.compile("wonderful.*Relevance 0.044.*Occlusion 12.7"))
        expect(page.locator(".al-effects-marked")).to_have_count(5)
        page.keyboard.press("ArrowLeft")
        expect(readout).to_contain_text(re.compile("was.*Relevance 0.012"))
    finally:
        server.process.resume()
    expect(page).to_have_url(re.compile("word=8"))
    reload(page)
    expect(readout).to_contain_text(re.compile("was.*Relevance 0.012"))


def test_a_files_labels_are_asked_about_and_its_error_opens_with_one_click(visit):
    page = visit("word_effects", test="errors", set="upload")
    upload(page, "reviews.csv", FILE.encode())
    expect(page.get_by_text("Say which class each one means")).to_be_visible()
    choose(page, "“high” means", "POSITIVE")
    choose(page, "“low” means", "NEGATIVE")
    expect(page.get_by_text("The model is right on 2 of 3")).to_be_visible()
    page.get_by_role("button", name="I wanted to love it.").click()
    expect(page).to_have_url(re.compile("text=I"))
    settle(page)
    expect(field(page, "Text")).to_have_value("I wanted to love it.")
    expect(page.locator(".al-effects-row").last).to_contain_text("love")
    expect(page.locator("[data-lead]")).to_be_in_viewport()
    settle(page)
    back(page)
    expect(page.locator(".al-effects-row").last).to_contain_text("wonderful")


def test_a_wider_tolerance_gives_the_heads_and_their_code(visit):
    page = visit("ablation", model=SST2, experiment="prune", rows=4, tolerance=20)
    count = int(re.search(r"(\d+) of 72 heads can be removed", page.locator(".al-takeaway").inner_text())[1])
    assert len(re.findall(r"\(\d+, \d+\)", page.get_by_test_id("stCode").inner_text())) == count
