"""Two servers behind a proxy that keeps a browser on one of them until that one stops."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from benchmarks.harness import serve, settle
from tests.browser.actions import by_menu, download, field, painted, press, type_into
from tests.browser.delay import proxy_to


def test_a_visit_goes_on_at_the_other_replica(open_url):
    shared = {"STREAMLIT_SERVER_COOKIE_SECRET": "the same on both"}
    with serve(env=shared) as first, serve(env=shared) as second, proxy_to(first.url) as proxy:
        page = open_url(f"{proxy.url}/multi_head?seed=7")
        by_menu(page, "hand_lab")
        type_into(page, "X row 1 column 1", "5")
        before = painted(page)

        proxy._port = urlsplit(second.url).port  # as a proxy does once its first choice stops answering
        with page.expect_websocket():
            first.process.kill()
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-connection-state", "CONNECTED")
        settle(page)
        assert painted(page) == before
        type_into(page, "X row 2 column 1", "3")
        expect(field(page, "X row 1 column 1")).to_have_value("5")
        assert painted(page) != before
        press(page, "Export")
        assert download(page, "CSV")
        page.keyboard.press("Escape")
        by_menu(page, "multi_head")
        assert "seed=7" in page.url
        assert "Traceback" not in second.log.read_text()
