"""Nothing of the visitor's is replaced or cleared without a question or an Undo."""

from playwright.sync_api import expect

from benchmarks.harness import PHONE, settle
from tests.browser.actions import by_menu, download, field, open_in_place, press, reload, type_into, upload

CELL = "X row 1 column 1"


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


def test_the_hand_labs_undo_outlasts_another_mode_and_a_new_start(visit):
    page = visit("hand_lab")
    undo = page.locator("[data-view=editor]").get_by_role("button", name="Undo")
    type_into(page, CELL, "5")
    type_into(page, CELL, "6")
    press(page, "Cross")
    type_into(page, "Q row 1 column 1", "9")
    press(page, "Self")
    undo.click()
    expect(field(page, CELL)).to_have_value("5")
    press(page, "Start again")
    undo.click()
    expect(field(page, CELL)).to_have_value("5")

    open_in_place(page, "")
    press(page, "Share")
    upload(page, "empty.json", b'{"app": "attention-lab", "format": 1, "page": "hand_lab", "values": {}}')
    expect(field(page, CELL)).to_have_value("1")
    take_the_offer(page)
    expect(field(page, CELL)).to_have_value("5")


def test_a_lesson_keeps_the_work_at_each_stop_apart_from_the_work_in_the_lab(visit):
    page = visit("hand_lab")
    type_into(page, CELL, "3")
    open_in_place(page, "hand_lab?tour=score")
    type_into(page, CELL, "7")
    press(page, "Next")
    expect(field(page, CELL)).to_have_value("1")
    press(page, "Back")
    expect(field(page, CELL)).to_have_value("7")
    open_in_place(page, "")
    reload(page)
    press(page, "Resume the tour")
    expect(field(page, CELL)).to_have_value("7")

    open_in_place(page, "hand_lab?tour=third_token")
    press(page, "It rises")  # which changes X, though not to the learner's own
    assert "| cat | 7.000 | 0.000 |" in download(page, "My record").decode()
    press(page, "Leave")
    expect(field(page, CELL)).to_have_value("3")


def test_clearing_the_record_asks_first_and_spares_ones_own_lesson_unless_told(visit):
    def kept():
        return page.evaluate("JSON.parse(localStorage['attention-lab.record'])").keys() & {"draft", "trace"}

    def ask():
        press(page, "Share")
        press(page, "Clear my record")

    page = visit("hand_lab")
    type_into(page, CELL, "5")
    press(page, "Add to my lesson")
    press(page, "Add this view")
    ask()
    press(page, "Keep them")
    assert kept() == {"draft", "trace"}
    press(page, "Clear my record")
    press(page, "Yes, clear them")
    expect(page.locator("h1")).to_have_text("Attention Lab")
    assert kept() == {"draft"}
    by_menu(page, "hand_lab")
    expect(field(page, CELL)).to_have_value("1")
    expect(page.get_by_role("button", name="Undo")).to_have_attribute("aria-disabled", "true")
    ask()
    page.get_by_text("Also delete my own lesson (1 stop)").click()
    press(page, "Yes, clear them")
    expect(page.locator("h1")).to_have_text("Attention Lab")
    assert not kept()
