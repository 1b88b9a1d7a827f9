"""A visitor's work outlasts the menu, Back, Forward, a reload, a slow network and the server itself."""

import io
import re
from urllib.parse import urlsplit

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness import free_port, new_page, serve, settle
from tests.browser.actions import (
    back,
    by_menu,
    download,
    field,
    forward,
    painted,
    paste,
    press,
    reload,
    type_into,
    upload,
)
from tests.browser.delay import proxy_to

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def wait_for_connection(page, is_connected=True):
    app = expect(page.get_by_test_id("stApp"))
    (app.to_have_attribute if is_connected else app.not_to_have_attribute)(
        "data-test-connection-state", "CONNECTED", timeout=90_000
    )


def test_a_fresh_servers_first_visitor_keeps_their_values_and_so_does_a_restart(open_url):
    port, large = free_port(), np.random.default_rng(0).normal(size=(26, 26))
    with serve(port=port) as first:
        page = open_url(first.address("multi_head", width=12, seed=7))
        type_into(page, "Heads", "3")
        expect(field(page, "Width")).to_have_value("12")
        assert "width=12&seed=7&heads=3" in page.url
        by_menu(page, "hand_lab")
        paste(page, "X row 1 column 1", "\n".join("\t".join(map(str, row)) for row in large))
        expect(page).to_have_url(re.compile(r"kept\.x="))
        settle(page)
        before, kept = painted(page), urlsplit(page.url).query
    wait_for_connection(page, False)
    with serve(port=port):
        wait_for_connection(page)
        page.wait_for_timeout(1000)
        expect(field(page, "X row 26 column 26")).to_have_value(f"{large[-1, -1]:.3f}")
        settle(page)
        assert painted(page) == before
        type_into(page, "X row 1 column 1", "5")
        reload(page)
        expect(field(page, "X row 1 column 1")).to_have_value("5")
        by_menu(page, "multi_head")
        expect(field(page, "Heads")).to_have_value("3")
        stranger = open_url(f"{first.url}/hand_lab?{kept}")
        expect(stranger.get_by_test_id("stAlert")).to_contain_text("too large for a link")


def test_one_press_of_back_undoes_one_act_or_one_change_of_page(visit):
    page = visit("multi_head", width=12, format=1)
    type_into(page, "Heads", "3")
    by_menu(page, "hand_lab")
    type_into(page, "X row 1 column 1", "7")
    back(page)
    expect(field(page, "X row 1 column 1")).to_have_value("1")
    back(page)
    expect(field(page, "Heads")).to_have_value("3")
    back(page)
    expect(field(page, "Heads")).to_have_value("2")
    for _ in range(3):
        forward(page)
    expect(field(page, "X row 1 column 1")).to_have_value("7")


def test_a_page_is_as_it_was_left_and_what_follows_never_overwrites_it(visit):
    page = visit("compare_heads", model=MINILM)
    type_into(page, "Panel A", "Dogs bark.")
    type_into(page, "Panel B", "Cats purr.")
    press(page, "Inspect head")
    expect(field(page, "Text")).to_have_value("Dogs bark.")
    back(page)
    expect(field(page, "Panel B")).to_have_value("Cats purr.")
    forward(page)
    type_into(page, "Text", "Birds sing.")
    reload(page)
    by_menu(page, "compare_heads")
    assert [field(page, f"Panel {letter}").input_value() for letter in "AB"] == ["Dogs bark.", "Cats purr."]


def test_edits_faster_than_the_server_all_hold_in_order(server, open_url):
    with proxy_to(server.url) as proxy:
        page = open_url(f"{proxy.url}/multi_head")
        proxy.seconds = 0.15
        for label, text in (("Width", "12"), ("Heads", "3"), ("Width", "6")):
            field(page, label).fill(text)
            field(page, label).press("Enter")
        expect(page).to_have_url(re.compile("width=6&heads=3"))
        page.wait_for_timeout(700)
        assert [field(page, label).input_value() for label in ("Width", "Heads")] == ["6", "3"]


def test_the_record_outlasts_the_session_and_can_be_cleared(open_url):
    with serve(env={"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "0"}) as server, proxy_to(server.url) as proxy:
        page = open_url(f"{proxy.url}/hand_lab?tour=third_token")
        press(page, "It falls")
        press(page, "Start again")
        expect(page.get_by_text("Stop 5 of")).to_be_visible()
        proxy.cut()
        wait_for_connection(page, False)
        wait_for_connection(page)
        page.wait_for_timeout(1000)
        settle(page)
        press(page, "Next")
        expect(page.get_by_text("Stop 6 of")).to_be_visible()
        reload(page)
        assert "I answered **It falls**" in download(page, "My record").decode()
        press(page, "Back")
        expect(page.get_by_role("button", name="It rises")).to_be_disabled()

        page.goto(proxy.url)
        press(page, "Resume the tour")
        expect(page.get_by_text("Stop 5 of")).to_be_visible()
        press(page, "Share")
        press(page, "Clear my record")
        press(page, "Yes, clear them")
        page.goto(f"{proxy.url}/hand_lab?tour=third_token")
        settle(page)
        assert "None yet" in download(page, "My record").decode()


def test_an_upload_is_never_replaced_by_the_sample(visit):
    photo = io.BytesIO()
    Image.radial_gradient("L").save(photo, "PNG")
    page = visit("inspect_heads", model="facebook/dinov2-small")
    sample = painted(page)
    upload(page, "mine.png", photo.getvalue())
    mine = painted(page)
    page.locator("[data-view=head-grid] canvas").click(position={"x": 90, "y": 40})
    settle(page)
    back(page)
    assert painted(page) == mine != sample
    reload(page)
    expect(page.get_by_test_id("stAlert")).to_contain_text("no longer has “mine.png”")
    assert not painted(page)
    upload(page, "mine.png", photo.getvalue())
    assert painted(page) == mine
    press(page, "Remove mine.png")
    assert painted(page) == sample


def test_the_app_works_where_storage_is_forbidden(server, browser):
    page, problems = new_page(browser), []
    page.add_init_script("""for (const name of ["localStorage", "sessionStorage", "indexedDB"])
        Object.defineProperty(window, name, { get() { throw new DOMException("Forbidden", "SecurityError"); } });""")
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.goto(server.address("hand_lab"))
    type_into(page, "X row 1 column 1", "7")
    by_menu(page, "masks")
    by_menu(page, "hand_lab")
    expect(field(page, "X row 1 column 1")).to_have_value("7")
    page.context.close()
    assert not problems
