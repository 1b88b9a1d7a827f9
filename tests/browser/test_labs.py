import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from attention_core.experiments.exercises import EXERCISES
from attention_core.ui.shell.lessons.built_in import TOUR
from attention_core.ui.visit.sitemap import LABS, PAGES
from benchmarks.harness import PHONE, new_page, serve, settle
from tests.browser.actions import by_menu, download, open_in_place, press, row


def test_a_deep_link_wakes_a_fresh_server_and_the_labs_need_no_torch(open_url):
    with serve() as fresh:
        page = open_url(fresh.address("hand_lab", x="1,0;0,1;2,0"))
        expect(row(page, "softmax")).to_have_text(["0.284", "0.140", "0.576"])
        assert "/hand_lab?x=" in page.url
        for name in LABS:
            by_menu(page, name)
        assert not fresh.has_torch


def test_the_whole_tour_on_a_phone(server, open_url):
    page = open_url(server.address("lessons", lesson="tour"), viewport=PHONE)
    press(page, "Start the lesson")
    for number, (name, stop) in enumerate(TOUR.stops.items(), 1):
        expect(page.get_by_text(f"Stop {number} of {len(TOUR.stops)}: {stop.title}")).to_be_visible()
        settle(page)
        assert f"tour={name}" in page.url and page.get_by_test_id("stAlert").count() == 0
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth"), name
        if stop.question:
            press(page, next(iter(EXERCISES[stop.question.name].choices.values())))
            expect(page.get_by_test_id("stAlert")).to_contain_text(re.compile("Right|The answer is"))
        if number < len(TOUR.stops):
            press(page, "Next")
    record = download(page, "My record").decode()
    assert record.count("I answered") == 6 and "| 0.284 | 0.140 | 0.576 |" in record
    press(page, "Back")
    expect(page.locator("h1")).to_have_text("Ablation")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_page_draws_and_axe_finds_nothing_serious_in_our_views(server, open_url, theme):
    page = open_url(server.address(), color_scheme=theme)
    for name in ["", *PAGES]:
        open_in_place(page, name)
        assert not page.get_by_test_id("stException").count(), name
        assert page.locator("[data-view]").first.bounding_box()["y"] < 500
        found = Axe().run(page, context=".al, .stHtml").response["violations"]
        serious = [
            (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
        ]
        assert not serious, name


def test_a_contest_that_streamlits_own_stop_has_ended_can_be_continued(server, browser):
    page = new_page(browser)  # and not `visit`, which would wait for the contest to end
    page.goto(server.address("training", topic="distance", seeds=8, seed=5))
    expect(page.get_by_text("of 96 training runs")).to_be_visible()
    page.get_by_test_id("stStatusWidget").locator("button").dispatch_event("click")
    expect(page.get_by_text(re.compile("Stopped at .* of 96"))).to_be_visible()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.context.close()
