"""Presenting, embeds and QR codes, which zxing reads back from the screen."""

import io
from urllib.parse import parse_qs, urlsplit

import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness import PHONE, settle
from tests.browser.actions import open_in_place, press, row


def scanned(page):
    (code,) = zxingcpp.read_barcodes(Image.open(io.BytesIO(page.screenshot())))
    return code.text


def key(page, name):
    page.keyboard.press(name)
    settle(page)


def query(url):
    return {name: values[-1] for name, values in parse_qs(urlsplit(url).query).items()}


def test_a_lecture(server, open_url):
    page = open_url(server.address("hand_lab"), viewport={"width": 1920, "height": 1080})
    press(page, "Share")
    assert scanned(page) == page.get_by_test_id("stPopoverBody").locator("code").first.inner_text()
    expect(page.get_by_text("works only on this computer")).to_be_visible()
    key(page, "Escape")

    press(page, "Present")
    expect(page.get_by_role("button", name="Share")).to_be_hidden()
    box = page.locator("[data-lead]").bounding_box()
    assert box["width"] > 1700 and box["y"] + box["height"] < 1030
    key(page, "ArrowRight")
    assert query(page.url).items() >= {"present": "1", "step": "scale"}.items()

    # Enlarged, a tip still follows the pointer. It then has the arrows, but never the clicker's keys.
    tip = page.locator("[data-handle=x-2]")
    tip.hover()
    before = tip.bounding_box()
    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 - 100, before["y"] + before["height"] / 2)
    assert abs(tip.bounding_box()["x"] - (before["x"] - 100)) < 12
    page.mouse.up()
    tip.focus()
    settle(page)
    dragged = query(page.url)
    key(page, "ArrowRight")
    assert query(page.url)["step"] == "scale" and query(page.url)["x"] != dragged["x"]
    key(page, "PageDown")
    assert query(page.url)["step"] == "softmax"

    press(page, "QR code")
    assert query(scanned(page)) | {"present": "1"} == query(page.url) and "present" not in scanned(page)
    key(page, "Escape")
    weights = row(page, "weights", 2).all_inner_texts()
    assert "present" in page.url
    key(page, "Escape")
    expect(page.get_by_role("button", name="Share")).to_be_visible()
    assert "present" not in page.url and row(page, "weights", 2).all_inner_texts() == weights

    open_in_place(page, "hand_lab?present=1&tour=third_token")
    expect(page.locator(".st-key-tour")).to_be_visible()
    expect(page.get_by_test_id("stAlert")).to_have_count(0)  # no name in the link is unknown
    key(page, "PageDown")
    expect(page.locator("h1")).to_have_text("Projection lab")
    key(page, "ArrowLeft")
    expect(page.locator("h1")).to_have_text("Hand lab")
    assert query(page.url).items() >= {"present": "1", "tour": "third_token"}.items()


def test_an_embed_shows_the_picture_and_what_went_wrong(server, open_url):
    page = open_url(server.address("multi_head", heads=4, embed="true"), viewport=PHONE)
    expect(page.locator("[data-lead]")).to_be_visible()
    expect(page.get_by_label("Width", exact=True)).to_be_hidden()
    assert query(page.get_by_role("link", name="Open in Attention Lab").get_attribute("href")).keys() == {
        "heads",
        "format",
    }
    open_in_place(page, "multi_head?heads=3&embed=true")
    expect(page.get_by_test_id("stAlertContentError")).to_be_visible()
    expect(page.get_by_label("Width", exact=True)).to_be_visible()  # so that it can be mended

    host = f'<iframe src="{server.address("multi_head", embed="true")}" width="380" height="800"></iframe>'
    page.route("**/course/week1.html", lambda route: route.fulfill(body=host, content_type="text/html"))
    page.goto(f"{server.url}/course/week1.html")
    link = page.frame_locator("iframe").get_by_role("link", name="Open in Attention Lab")
    assert link.get_attribute("href").startswith(f"{server.url}/multi_head?")
