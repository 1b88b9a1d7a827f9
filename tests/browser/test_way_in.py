import re

from playwright.sync_api import expect

from attention_core.ui.visit.sitemap import PAGES
from tests.browser.actions import field, press

MARKED_IN_THE_NOTE = """term => [...(CSS.highlights.get("al-term") ?? [])]
  .find(range => String(range) === term && range.startContainer.parentElement.closest(".st-key-tour"))
  ?.getBoundingClientRect()"""
CELL = "X row 1 column 1"


def middle_of(page, term):
    box = page.wait_for_function(MARKED_IN_THE_NOTE, arg=term).json_value()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_newcomer_meets_one_thing_at_a_time_and_each_term_is_explained(visit):
    page = visit()
    assert page.locator(".al-cards svg").count() == len(PAGES) - 1  # all but Lessons
    expect(page.get_by_role("button", name=re.compile("Present|Add to my lesson"))).to_have_count(0)
    press(page, "Learn it in ten minutes")
    press(page, "Next")
    tables = page.locator("[data-lead] table:visible")
    expect(tables).to_have_count(1)
    expect(field(page, CELL)).to_be_hidden()
    page.get_by_role("slider", name="The vector of “cat”").press("ArrowUp")
    expect(tables.locator("tbody td").nth(1)).not_to_have_text("0")

    press(page, "Next")
    expect(tables).to_have_count(3)
    page.mouse.move(*middle_of(page, "query"))
    expect(page.get_by_role("tooltip")).to_contain_text("What a token is looking for")
    page.get_by_role("button", name="Glossary").press("Enter")
    expect(page.get_by_role("dialog").locator("dl").first.locator("dt")).to_have_text(["Query", "Key", "Score"])
    page.keyboard.press("Escape")

    press(page, "Show the whole page")
    expect(field(page, CELL)).to_be_visible()
    press(page, "Next")
    expect(field(page, CELL)).to_be_hidden()
    press(page, "Leave")
    expect(page.get_by_role("button", name="Present")).to_be_visible()
