import os
import re

import pytest
from playwright.sync_api import expect

from benchmarks import harness
from tests.browser.delay import proxy_to
from tests.browser.hurry import DEVICES, Hurried

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    if harness.chromium_path() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    with harness.chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def server(browser):
    with harness.serve() as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def open_url(browser):
    """Opens pages, and fails the test if one logs an error or asks another host for anything."""
    pages, problems = [], []

    def opened(url, **options):
        page = harness.new_page(browser, **options)
        pages.append(page)
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda message: is_our_error(message) and problems.append(message.text))
        page.on("request", lambda request: is_local(request.url) or problems.append(request.url))
        page.goto(url)
        if url.startswith("http"):
            harness.settle(page)
            assert not page.get_by_test_id("stException").all_inner_texts()
        return page

    yield opened
    for page in pages:
        problems += page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert not problems


@pytest.fixture
def visit(server, open_url):
    return lambda path="", **values: open_url(server.address(path, **values))


@pytest.fixture
def proxy(server):
    with proxy_to(server.url) as running:
        yield running


@pytest.fixture
def hurry(server, proxy, open_url):
    """Opens a page for an impatient visitor. Their network turns slow once the app has loaded."""

    def opened(device, path, seed=0, **values):
        page = open_url(server.address(path, **values).replace(server.url, proxy.url), **DEVICES[device])
        proxy.seconds, proxy.jitter = 0.01, 0.08
        return Hurried(page, device, seed)

    return opened


def is_local(url):
    return url.startswith(("http://127.0.0.1", "data:", "blob:", "file:"))


def is_our_error(message):
    # On a deep link, Streamlit first looks for its server under the page's own path. Some tests stop the server.
    is_streamlits = re.search(
        "/_stcore/|server is not responding|ERR_CONNECTION_", message.location["url"] + message.text
    )
    return message.type == "error" and not is_streamlits
