"""SmolVLM on a server with the default limits, from its answer to the test of its map."""

from playwright.sync_api import expect

from attention_core.models.catalogue import SMOLVLM
from benchmarks.harness import settle
from tests.browser.actions import back, by_menu


def test_words_and_patches_light_each_other_and_a_painted_region_changes_the_answer(visit):
    page = visit("inspect_heads", model=SMOLVLM)
    view, frame = page.locator("[data-view=looks]"), page.locator(".al-looks-frame")
    sentence, address = view.locator(".al-takeaway"), page.url
    expect(sentence).to_contain_text("most of all to the bottom")  # where the car is
    view.get_by_role("option", name="green").hover()
    expect(sentence).to_contain_text("“green”")
    expect(sentence).to_contain_text("to the right")
    side = frame.bounding_box()["width"]
    frame.hover(position={"x": side * 5.5 / 8, "y": side * 4.5 / 8})
    expect(sentence).to_contain_text("Row 4, column 5 is looked at most for “green”")
    assert page.url == address

    view.get_by_title("Head 24.4").click()
    settle(page)
    expect(page.locator("[data-view=head]")).to_contain_text("Head 24.4")
    page.mouse.move(0, 0)  # or the head under it would still be shown
    back(page)
    expect(view.get_by_role("button", name="Heads that locate objects")).to_have_attribute("aria-pressed", "true")

    by_menu(page, "word_effects")
    page.get_by_role("gridcell", name="patch 6,0").hover()
    page.mouse.down()
    for patch in ("6,7", "7,7", "7,0"):
        page.get_by_role("gridcell", name=f"patch {patch}").hover()
    page.mouse.up()
    settle(page)
    expect(page.get_by_text("The model now answers")).to_be_visible()
    expect(page.get_by_text("Attention and blocking")).to_be_visible()
    assert "11111111" in page.url
