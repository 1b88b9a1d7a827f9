import re
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect

import attention_core as ac
from attention_core.text.numbers import number
from benchmarks.harness import PHONE, PROJECTOR, settle
from tests.browser.actions import back, field, painted, paste, press, row, shared_link, type_into
from tests.browser.delay import proxy_to


@contextmanager
def paused(server):
    server.process.suspend()
    try:
        yield
    finally:
        server.process.resume()


def centre(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def typed(page, title):
    rows = page.locator(f"[data-view=editor] table[aria-label={title}] tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.querySelectorAll('td input')].map(cell => +cell.value))")


def enter(page, label, text):
    field(page, label).fill(text)
    field(page, label).press("Enter")


def test_editing_the_hand_lab(visit, open_url):
    page = visit("hand_lab")
    type_into(page, "X row 3 column 1", "2")
    type_into(page, "X row 3 column 2", "oops")
    expect(page.get_by_text("Row 3, column 2 of X")).to_be_visible()
    type_into(page, "X row 3 column 2", "0/2")
    expect(row(page, "softmax")).to_have_text(["0.284", "0.140", "0.576"])
    row(page, "softmax", 2).nth(2).click()
    expect(page.locator(".al-working")).to_contain_text("0.768")
    type_into(page, "X: name of token 1", "![](x) _a_")
    press(page, "Add a token")
    expect(page.locator("table[data-id=softmax] tbody th")).to_have_text(["![](x)␣_a_", "sat", "mat", "dog"])
    expect(page.get_by_role("radio", name="3 Softmax")).to_be_checked()
    assert painted(open_url(shared_link(page))) == painted(page) == painted(open_url(page.url))


def test_pasting_from_a_spreadsheet(visit):
    page = visit("hand_lab")
    paste(page, "X row 2 column 1", "5\t6")
    settle(page)
    assert typed(page, "X") == [[1, 0], [5, 6], [1, 1]]
    page.keyboard.press("Control+z")
    expect(field(page, "X row 2 column 1")).to_have_value("0")
    page.context.grant_permissions(["clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", "1,5\t0\r\n0\t−2\r\n")
    page.get_by_label("X row 1 column 1").press("Control+v")
    expect(row(page, "score")).to_have_text([re.compile(r"^2\.25"), re.compile("^0")])


def test_the_browser_answers_alone_and_a_drag_is_one_act(server, visit):
    page = visit("hand_lab")
    cat, mat = (page.get_by_role("slider", name=f"The vector of “{name}”") for name in ("cat", "mat"))
    with paused(server):
        page.mouse.move(*centre(mat))
        page.mouse.down()
        page.mouse.move(*centre(cat), steps=5)
        x = [[1, 0], [0, 1], [1, 0]]
        expect(row(page, "softmax", 1)).to_have_text([number(weight) for weight in ac.attend(x, x, x).weights[1]])
        expect(page.locator(".al-working")).to_contain_text("1 × 1 + 0 × 0 = 1")
        page.mouse.up()
        assert typed(page, "X") == x
        mat.press("ArrowRight")
        expect(page.locator(".al-takeaway")).to_contain_text("“cat” gives most weight to “mat”")
        field(page, "X row 1 column 1").fill("3")
        expect(row(page, "score")).to_have_text(["9", "0", "3.3"])
        page.keyboard.press("Escape")
        row(page, "mix", 1).nth(0).hover()
        expect(page.locator("table[data-id=v] .al-lit")).to_have_text(["1", "0", "1.1"])
        expect(row(page, "softmax", 1).and_(page.locator(".al-lit"))).to_have_count(3)
        page.get_by_role("radio", name="4 Mix").click()
        expect(page.locator(".al-working")).to_contain_text("Mix")
        page.wait_for_timeout(50)
        numbers = page.locator("[data-lead] :is(table, .al-working, .al-takeaway)")  # the axes may fit anew
        preview = numbers.all_inner_texts()
    settle(page)
    assert len(preview) > 3 and numbers.all_inner_texts() == preview and "step=mix" in page.url
    for act, third in (("Undo", [1, 0]), ("Undo", [1, 1]), ("Redo", [1, 0])):
        press(page, act)
        assert typed(page, "X")[2] == third
    back(page)
    expect(row(page, "score")).to_have_text(["1", "0", "1"])


def test_a_finger_drags_a_value(server, open_url):
    page = open_url(server.address("hand_lab", inputs="qkv", step="mix"), viewport=PHONE, has_touch=True)
    x, y = centre(page.get_by_role("slider", name="The value of “cat”"))
    touch = page.context.new_cdp_session(page)
    for kind, points in (("Start", [y]), ("Move", [y - 20]), ("Move", [y - 49]), ("End", [])):
        touch.send(
            "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y} for y in points]}
        )
    expect(page).to_have_url(re.compile("v=2%2C1%3B|v=2,1%3B"))


def test_acts_faster_than_the_server_all_hold_in_order(server, open_url):
    with proxy_to(server.url) as proxy:
        page = open_url(f"{proxy.url}/hand_lab?inputs=qkv")
        proxy.seconds = 0.15
        page.get_by_role("button", name="Add a token (K)").click()
        enter(page, "V row 4 column 2", "7")
        enter(page, "V: name of token 1", "one")
        enter(page, "K: name of token 2", "two")
        paste(page, "Q row 1 column 1", "1\t2\t3\n4\t5\t6\n7\t8\t9\n1\t1\t1")
        enter(page, "Q row 2 column 2", "0.5")
        settle(page)
        page.reload()
        settle(page)
        assert typed(page, "Q") == [[1, 2, 3], [4, 0.5, 6], [7, 8, 9], [1, 1, 1]]
        assert typed(page, "V")[3] == [0, 7] and typed(page, "K")[3] == [0, 0]
        assert [field(page, f"V: name of token {i}").input_value() for i in (1, 2, 4)] == ["one", "two", "dog"]


def test_bending_the_value_plane_leaves_the_weights(server, visit):
    page = visit("projection_lab")
    sentence = "You edited Wv: V and the output changed; Q, K and the weights stayed the same."
    with paused(server):
        page.get_by_role("slider", name="Basis vector 1 of Wv").press("Shift+ArrowRight")
        expect(page.locator(".al-takeaway")).to_have_text(sentence)
        expect(row(page, "v")).to_have_text(["1.5", "−0.5"])
        row(page, "q", 2).nth(1).hover()
        expect(page.locator(".al-working")).to_contain_text("1 × 0.5 + 1 × 1 = 1.5")
    settle(page)
    page.reload()
    expect(page.locator(".al-takeaway")).to_have_text(sentence)
    type_into(page, "Wq row 1 column 1", "3")
    expect(page.locator(".al-takeaway")).to_contain_text("You edited Wq: Q, the weights and the output changed")


@pytest.mark.parametrize(("viewport", "banner"), [(PHONE, 230), (PROJECTOR, 150)])
def test_most_of_the_picture_is_on_the_first_screen(server, open_url, viewport, banner):
    for address in (server.address("hand_lab", step="softmax"), server.address("projection_lab")):
        page = open_url(address, viewport=viewport)
        box = page.locator("[data-lead]").bounding_box()
        assert viewport["height"] - box["y"] - banner >= 0.6 * box["height"]
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
