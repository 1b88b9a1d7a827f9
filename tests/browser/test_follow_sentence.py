"""Following a sentence, as a visitor does."""

from playwright.sync_api import expect

from benchmarks.harness import PHONE, settle
from tests.browser.actions import back, field, press, reload

DRINK = "When Mary and John went to the store, John gave a drink to"


def caption(page):
    return page.locator("[data-view=journey] > .al-takeaway")


def chances(page):
    return page.locator(".al-journey-chance")


def slider(page, name):
    return page.locator(f"[data-view=journey] input[data-name={name}]")


def test_the_browser_answers_alone_and_python_agrees(server, visit):
    page = visit("follow_sentence")
    expect(chances(page).first).to_have_text("44.6%")
    server.process.suspend()
    try:
        slider(page, "layer").fill("4")
        slider(page, "head").fill("11")
        page.get_by_role("radio", name="drink").hover()
        expect(caption(page)).to_contain_text("In head 4.11, “\u2068drink\u2069” looks most at “\u2068a\u2069”")
        slider(page, "temperature").fill("2")
        slider(page, "top_k").fill("3")
        previewed = chances(page).all_inner_texts()
        assert previewed[0] != "44.6%" and previewed[3] == "0.0%"
        page.get_by_role("button", name="Play", exact=True).click()
        page.get_by_role("button", name="One frame later").click()
        expect(caption(page)).to_contain_text("The text is cut into tokens")
    finally:
        server.process.resume()
    page.wait_for_url("**step=1*")
    settle(page)
    reload(page)
    assert chances(page).all_inner_texts() == previewed
    expect(slider(page, "head")).to_have_value("11")


def test_words_are_added_and_back_takes_them_away(visit):
    page = visit("follow_sentence")
    page.locator(".al-journey-bar").nth(1).click()
    settle(page)
    expect(field(page, "Text")).to_have_value(f"{DRINK} them")
    press(page, "Pick at random")
    expect(field(page, "Text")).not_to_have_value(f"{DRINK} them")
    sampled = field(page, "Text").input_value()
    back(page)
    expect(field(page, "Text")).to_have_value(f"{DRINK} them")
    press(page, "Pick at random")
    expect(field(page, "Text")).to_have_value(sampled)
    back(page)
    back(page)
    expect(field(page, "Text")).to_have_value(DRINK)


def test_a_head_is_switched_off_and_every_stage_opens(visit):
    page = visit("follow_sentence", layer=10, head=7)
    press(page, "Switch off head 10.7")
    expect(page.locator(".al-journey-bar").first).to_have_accessible_description(
        f"\u2068␣Mary\u2069: {chances(page).first.inner_text()}, and 44.6% with every head on"
    )
    assert float(chances(page).first.inner_text().rstrip("%")) > 50, "10.7 works against the answer"
    card = page.locator(".al-journey-card")
    for heading in page.locator(".al-journey-heading").all():
        heading.click()
        expect(card).to_have_attribute("aria-busy", "false")
        expect(card.locator("tbody td:visible").first).to_contain_text(".")
    page.keyboard.press("Escape")
    expect(card).to_be_hidden()


def test_a_blank_is_made_and_filled_on_a_phone(server, open_url):
    address = server.address("follow_sentence", model="google-bert/bert-base-uncased", text="Rome is in Italy.")
    page = open_url(address, viewport=PHONE, has_touch=True)
    page.get_by_role("radio", name="Italy").tap()
    press(page, "Hide")
    expect(field(page, "Text")).to_have_value("Rome is in [MASK].")
    page.get_by_role("button", name="italy").tap()
    settle(page)
    expect(field(page, "Text")).to_have_value("Rome is in italy.")
    expect(page.get_by_text("has a norm after each block")).to_be_visible()
