"""Positions, Efficient attention and Training: frames that play in the browser."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from attention_core import attend, masks
from attention_core.experiments import kernel_demos, training
from benchmarks.harness import PHONE, settle
from tests.browser.actions import back, reload, row, shared_link

TOPICS = {
    "positions": "shuffle sinusoids rope alibi",
    "efficient_attention": "cost flash linear cache",
    "training": "watch",
}
SCREENS = [({"width": 1280, "height": 720}, 150), (PHONE, 230)]  # each with the room that the tour's banner takes


def film(page):
    return page.locator("[data-view=film]")


def written(values):
    return [f"{value:z.2f}".replace("-", "−") for value in values]


def test_training_plays_to_its_end_with_the_server_paused_and_is_one_step_of_history(server, visit):
    page = visit("training")
    expect(film(page)).to_have_attribute("data-frame", "0")
    server.process.suspend()
    try:
        page.get_by_role("button", name="Play").click()
        expect(film(page)).to_have_attribute("data-frame", "120")
        history = training.train(training.Trial())
        expect(row(page, "weights")).to_have_text(written(history.weights[-1, 0]))
        expect(page.locator("figure[data-id=loss] .al-curves-legend")).to_contain_text(
            f"{history.curves['loss'].iloc[-1]:.3g}"
        )
    finally:
        server.process.resume()
    expect(page).to_have_url(re.compile("step=120"))
    settle(page)
    back(page)
    expect(film(page)).to_have_attribute("data-frame", "0")


def test_a_dragged_frame_survives_a_reload_and_share_stops_the_play(visit):
    page = visit("efficient_attention", topic="flash", tile=2, causal=0, step=1)
    box = page.get_by_role("slider", name="Step").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 50, box["y"] + 90, steps=4)
    expect(film(page)).to_have_attribute("data-frame", "36")
    assert "step=36" not in page.url
    page.mouse.up()
    expect(page).to_have_url(re.compile("step=36"))
    reload(page)
    expect(row(page, "so_far", 1)).to_have_text(written(attend(*kernel_demos.random_qkv(12, 4, 42)).output[-1]))

    page.get_by_role("slider", name="Step").press("Space")
    expect(film(page)).not_to_have_attribute("data-frame", "36")
    link = shared_link(page)
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert f"step={film(page).get_attribute('data-frame')}&" in link


def test_the_keyboard_steps_through_the_cache_and_reads_off_a_chart(visit):
    page = visit("efficient_attention", topic="cache", tokens=2)
    page.get_by_role("slider", name="Tokens written").press("ArrowRight")
    weights = attend(*kernel_demos.random_qkv(12, 8, 42), masks.causal()).weights
    expect(row(page, "softmax", 2)).to_have_text(written(weights[2, :3]) + [""] * 9)
    expect(page).to_have_url(re.compile("tokens=3"))
    page.get_by_role("img", name="Pairs scored so far").press("End")
    expect(page.locator(".al-curves-legend b")).to_have_text(["650", "78"])  # the sums of t² and of t, to 12


@pytest.mark.parametrize(("name", "topic"), [(name, topic) for name in TOPICS for topic in TOPICS[name].split()])
def test_the_picture_comes_first_and_axe_finds_nothing_serious(visit, name, topic):
    page = visit(name, topic=topic)
    found = Axe().run(page, context=".al").response["violations"]
    assert not [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")]
    for screen, banner in SCREENS:
        page.set_viewport_size(screen)
        settle(page)
        box = page.locator("[data-lead]").bounding_box()
        assert box["y"] + banner + 0.6 * box["height"] <= screen["height"]
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
