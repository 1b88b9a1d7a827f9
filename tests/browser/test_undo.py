"""Nothing of the visitor's is replaced or cleared without a question or an Undo."""

from playwright.sync_api import expect

from benchmarks.harness import PHONE, settle
from tests.browser.actions import field, press, type_into


def take_the_offer(page):
    button = page.locator(".st-key-undo").get_by_role("button", name="Undo")
    expect(button).to_be_in_viewport()
    button.click()
    settle(page)
    expect(button).to_have_count(0)


def test_another_example_offers_the_edits_back(server, open_url):
    page = open_url(server.address("projection_lab"), viewport=PHONE)
    press(page, "Identity")
    expect(page.locator(".st-key-undo")).to_have_count(0)  # nothing was the visitor's yet
    type_into(page, "Wq row 1 column 1", "7")
    press(page, "Random")
    expect(field(page, "Wq row 1 column 1")).not_to_have_value("7")
    take_the_offer(page)
    expect(field(page, "Wq row 1 column 1")).to_have_value("7")
    expect(page.get_by_role("radio", name="Identity")).to_be_checked()
