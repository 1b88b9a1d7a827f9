import re

from playwright.sync_api import expect

from attention_core.experiments import scaling
from tests.browser.actions import back, row


def test_dragging_the_width_shows_pythons_frames_with_no_server(visit, server):
    page, weights = visit("scaling"), scaling.growing_row().weights
    box = page.get_by_role("slider", name="Numbers in each vector").bounding_box()
    middle = box["y"] + box["height"] / 2
    server.process.suspend()
    try:
        page.mouse.move(box["x"] + box["width"] / 2, middle)
        page.mouse.down()
        for frame, x in ((0, box["x"]), (-1, box["x"] + box["width"])):
            page.mouse.move(x, middle, steps=4)
            for name in weights:
                expect(row(page, name)).to_have_text([f"{weight:.3f}" for weight in weights[name][frame]])
        page.mouse.up()
    finally:
        server.process.resume()
    expect(page).to_have_url(re.compile("row_d_k=1024"))
    back(page)
    expect(page.locator("[data-view=sharpening]")).to_have_attribute("data-frame", "64")
