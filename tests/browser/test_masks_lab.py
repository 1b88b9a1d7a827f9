from playwright.sync_api import expect

from benchmarks.harness import PHONE, settle
from tests.browser.actions import back, press, reload, row, type_into


def centre(page, i, j):
    box = row(page, "mask", i).nth(j).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_stroke_is_painted_with_no_server_and_is_one_act(visit, server):
    page = visit("masks")
    server.process.suspend()
    try:
        page.mouse.move(*centre(page, 1, 2))
        page.mouse.down()
        page.mouse.move(*centre(page, 1, 4))  # in one jump, over the cell between
        expect(row(page, "softmax", 1)).to_have_text(["0.185", "0.023", "0.291", "0.113", "0.388"])
        page.mouse.up()
    finally:
        server.process.resume()
    expect(page.get_by_text("the test found 3 leaks")).to_be_visible()
    reload(page)
    expect(page.get_by_text("Your mask allows 18 of 25 cells")).to_be_visible()
    back(page)
    expect(row(page, "softmax", 1)).to_have_text(["0.889", "0.111", "0", "0", "0"])


def test_the_keyboard_paints_and_undoes_and_every_leak_is_named(visit):
    page = visit("masks")
    row(page, "mask").nth(1).press("Enter")
    expect(page.get_by_text("The future leaks: “I” can see “love”, which comes later.")).to_be_visible()
    expect(page.locator(".al-working")).to_have_text("Ichanges when you replace “love”")
    page.keyboard.press("ArrowRight")
    page.keyboard.down("Shift")
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    page.keyboard.up("Shift")
    expect(page.get_by_text("the test found 4 leaks")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(page.get_by_text("the test found 1 leak.")).to_be_visible()
    press(page, "Redo")
    expect(row(page, "mask")).to_have_text(["0"] * 5)
    press(page, "Clear my painting")
    expect(page.get_by_text("no earlier word's output moved")).to_be_visible()


def test_a_finger_paints_a_japanese_sentence(server, open_url):
    page = open_url(server.address("masks"), viewport=PHONE, has_touch=True)
    type_into(page, "Words", "私は猫が好きです")
    expect(page.locator("table[data-id=mask] th[scope=row]")).to_have_text(["私は", "猫が", "好きです"])
    row(page, "mask").first.scroll_into_view_if_needed()
    touch = page.context.new_cdp_session(page)
    for kind, cells in (("touchStart", [(0, 0)]), ("touchMove", [(1, 0)]), ("touchMove", [(2, 0)]), ("touchEnd", [])):
        points = [dict(zip("xy", centre(page, *cell), strict=True)) for cell in cells]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    settle(page)
    expect(page.locator("[data-lead] .al-takeaway")).to_contain_text("3 of 9 cells")
    expect(page.locator("[data-lead] .al-takeaway")).to_contain_text("may look at nothing")


def test_painted_cells_stay_what_they_are_and_undo_by_themselves(visit):
    page = visit("masks", limits="", flips="0-1,0-2")  # as links were: the cells that differ from the rules
    shut = ["0", "−∞", "−∞", "0", "0"]
    expect(row(page, "mask")).to_have_text(shut)
    press(page, "Causal")
    expect(row(page, "mask")).to_have_text(["0", *["−∞"] * 4])
    press(page, "Causal")
    type_into(page, "Words", "Hello there")
    type_into(page, "Words", "I love slow learning !")
    reload(page)
    expect(row(page, "mask")).to_have_text(shut)

    press(page, "Typed by me")
    type_into(page, "Raw scores row 1 column 1", "9")
    row(page, "mask").nth(1).click()
    settle(page)
    expect(row(page, "mask")).to_have_text(["0", "0", "−∞"])
    page.keyboard.press("Control+z")
    settle(page)
    expect(row(page, "mask")).to_have_text(shut[:3])
    expect(page.get_by_label("Raw scores row 1 column 1")).to_have_value("9")
