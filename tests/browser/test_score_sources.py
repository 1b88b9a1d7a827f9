"""Walking back through a model, and pointing at a head's queries and keys."""

import pytest
from playwright.sync_api import expect

from attention_core.models.catalogue import GPT2
from benchmarks.harness import settle
from tests.browser.actions import back, reload

LAMP = "Lamp river tiger paper cloud stone. Lamp river tiger"


@pytest.mark.parametrize("name", ["inspect_heads", "follow_sentence"])
def test_a_source_opens_at_its_token_and_the_trail_leads_back(visit, name):
    page = visit(name, model=GPT2, text=LAMP, layer=5, head=5, token=10)
    view = page.locator("[data-view=score-sources]")
    view.locator("[data-side=key]").get_by_role("button", name="Head 4.11").press("Enter")
    expect(view.locator("[aria-current]")).to_have_text("4.11: “paper” → “tiger”")
    view.locator("[data-side=query]").get_by_role("button", name="Head 2.5").click()
    expect(view.locator("nav li")).to_have_count(3)
    settle(page)
    back(page)
    reload(page)
    view.get_by_role("button", name="5.5: “tiger” → “paper”").click()
    expect(page.get_by_text("in head 5.5, the key “paper” scores 6.69 above the average key")).to_be_visible()
    expect(view.locator("nav")).to_have_count(0)


def test_a_cell_pressed_inside_a_stage_is_the_one_that_is_split(visit):
    page = visit("follow_sentence", open="weights")
    page.locator(".al-journey-card table[data-id=softmax] tbody td").nth(3).click()
    expect(page.get_by_text("the key “John”")).to_be_visible()
    reload(page)
    expect(page.locator(".al-journey-card")).to_contain_text("key “John”")


def test_a_point_in_the_plane_shows_its_sentence(visit):
    page = visit("head_atlas", model=GPT2, corpus="paste", lines="It’s a small dog.", about="plane")
    plane = page.locator("[data-view=token-plane]")
    plane.locator("svg rect").last.hover(force=True)
    expect(plane.locator("p")).to_have_text("key at position 7: It’s a small dog.")
    plane.locator("svg").press("Home")
    expect(plane.locator("p mark")).to_have_text("’")


def test_what_lies_below_the_first_screen_is_made_when_it_is_reached(visit):
    page = visit("inspect_heads", model=GPT2, text=LAMP, layer=5, head=5, token=10)
    page.locator("[data-view=head-grid] canvas").press("ArrowLeft")
    expect(page.locator("[data-view=unmade]")).to_be_attached()
    expect(page.locator("[data-view=score-sources]")).to_have_count(0)
    page.locator("[data-view=unmade]").scroll_into_view_if_needed()
    expect(page.get_by_text("in head 5.4, the key")).to_be_visible()
