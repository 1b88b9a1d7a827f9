import re

from playwright.sync_api import expect

from tests.browser.actions import painted, press, row, shared_link, type_into


def test_editing_the_hand_lab(visit, open_url):
    page = visit("hand_lab")
    type_into(page, "X row 3 column 1", "2")
    type_into(page, "X row 3 column 2", "oops")
    expect(page.get_by_text("Row 3, column 2 of X")).to_be_visible()
    type_into(page, "X row 3 column 2", "0")
    expect(row(page, "softmax")).to_have_text(["0.284", "0.140", "0.576"])
    row(page, "softmax", 2).nth(2).click()
    expect(page.locator(".al-working")).to_contain_text("0.768")
    type_into(page, "X: name of token 1", "![](x) _a_")
    press(page, "Add a token")
    expect(page.locator("table[data-id=softmax] tbody th")).to_have_text(["![](x)␣_a_", "sat", "mat", "t4"])
    assert painted(open_url(shared_link(page))) == painted(page) == painted(open_url(page.url))


def test_pasting_from_a_spreadsheet(visit):
    page = visit("hand_lab")
    page.context.grant_permissions(["clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", "1,5\t0\r\n0\t−2\r\n")
    page.get_by_label("X row 1 column 1").press("Control+v")
    expect(row(page, "score")).to_have_text([re.compile(r"^2\.25"), re.compile("^0")])


def test_an_edit_of_wv_leaves_the_weights(visit):
    page = visit("projection_lab")
    type_into(page, "Wv row 1 column 1", "3")
    expect(page.locator(".al-takeaway")).to_have_text(re.compile("V and the output changed.*the weights stayed"))
