from playwright.sync_api import expect

from tests.browser.actions import row


def test_a_flipped_cell_leaks_the_future(visit):
    page = visit("masks")
    row(page, "mask").nth(4).press("Enter")
    expect(page.get_by_text("1 with yours: the future leaks")).to_be_visible()
