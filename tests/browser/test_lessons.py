"""A teacher makes a lesson and sends its link. A student takes it on a phone, and hands in a record to mark."""

import re

from playwright.sync_api import expect

from benchmarks.harness import PHONE, settle
from tests.browser.actions import back, download, field, open_in_place, press, reload, row, upload


def fill(page, label, text):
    field(page, label).fill(text)
    field(page, label).blur()
    settle(page)


def choose(page, label, option):
    page.get_by_role("combobox", name=re.compile(f"{label}$")).click()
    page.get_by_role("option", name=option).click()
    settle(page)


def test_a_lesson_from_its_first_stop_to_the_record(visit, open_url):
    page = visit("hand_lab", step="softmax")
    press(page, "Add to my lesson")
    press(page, "Numeric answer")
    fill(page, "The question", "cat to mat?")
    choose(page, "holds the answer", "Weights")
    choose(page, "Column", "mat")
    page.get_by_text("their own numbers").click()
    settle(page)
    press(page, "Add this view")
    open_in_place(page, "masks")
    press(page, "Add to my lesson")
    field(page, "Note").fill("<b>Look</b> **up**")  # and straight on to the button
    press(page, "Add this view")

    open_in_place(page, "lessons")
    titles = page.locator(".al-outline-main b")
    page.locator(".al-outline-main").first.press("Alt+ArrowDown")
    press(page, "Remove stop 1")
    expect(titles).to_have_text(["Hand lab"])
    press(page, "Undo")
    reload(page)
    expect(titles).to_have_text(["Masks", "Hand lab"])

    page = open_url(page.locator("code", has_text="/lessons?lesson=").inner_text(), viewport=PHONE)
    press(page, "Start the lesson")
    expect(page.locator(".st-key-tour")).to_contain_text(
        re.compile(r"<b>Look</b> \*\*up\*\*.*Attention Lab did not write it")
    )
    press(page, "Next")
    weight = row(page, "softmax").nth(2).inner_text()
    reload(page)
    expect(row(page, "softmax").nth(2)).to_have_text(weight)
    field(page, "Your answer").fill(weight.translate(str.maketrans("0123456789.", "０１２３４５６７８９．")))
    press(page, "Check")
    expect(page.get_by_test_id("stAlert")).to_contain_text("Right.")
    press(page, "Finish")
    reload(page)
    expect(page.get_by_text("Now download your record")).to_be_in_viewport()
    field(page, "Your name").fill("Aiko")
    record = download(page, "Download my record")
    assert re.search(r"Aiko.*My seed: (\d+).*1 of 1.*cat to mat.*seed \1", record.decode(), re.DOTALL)
    press(page, "Mark homework")
    upload(page, "aiko.md", record)
    expect(page.get_by_role("row", name="Aiko")).to_contain_text("1 / 1")
    assert "Aiko,aiko.md" in download(page, "Download the marks").decode()
    back(page)
    back(page)
    expect(page.get_by_test_id("stAlert")).to_contain_text("Right.")
