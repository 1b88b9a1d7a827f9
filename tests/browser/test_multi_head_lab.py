from playwright.sync_api import expect

from benchmarks.harness import settle
from tests.browser.actions import back, reload


def test_a_head_or_a_word_lights_its_own_path_with_no_server(visit, server):
    page = visit("multi_head", heads=4, kv_heads=2)
    readout = page.locator(".al-flow-readout")
    server.process.suspend()
    try:
        page.get_by_role("button", name="Head 3").hover()
        expect(readout).to_contain_text("slice 3 of Q and slice 1 of K and V")
        expect(page.locator("table[data-id=head3] tr.al-lit")).to_have_count(4)
        expect(page.locator("table[data-id=head2] tr.al-lit")).to_have_count(0)
        page.get_by_role("button", name="cat", exact=True).focus()
        expect(page.locator(".al-head tr.al-lit th")).to_have_text(["cat"] * 4)
        page.keyboard.press("Enter")
    finally:
        server.process.resume()
    page.mouse.move(0, 0)
    settle(page)
    reload(page)
    expect(readout).to_contain_text("“cat” looks most at")
    back(page)
    expect(page.locator(".al-flow .al-lit")).to_have_count(0)
