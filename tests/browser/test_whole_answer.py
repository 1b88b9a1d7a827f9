"""A question put as a chat is answered, and the number in the answer goes from page to page with nothing retyped."""

import re

from playwright.sync_api import expect

from attention_core.ui.visit.sitemap import PAGES
from benchmarks.harness import settle
from tests.browser.actions import by_menu, field, press

QUESTION = "The gate code is 7342. What is the gate code?"
SHORT_CHAT = {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "turns": 1, "role.1": "system", "said.1": "Answer."}


def picked(page):
    return "".join(page.locator("[data-view=tokens] [aria-pressed=true]").all_inner_texts())


def test_a_number_in_a_chats_answer_is_followed_explained_and_ablated(visit):
    page = visit("follow_sentence", **SHORT_CHAT)
    field(page, "Text").fill(QUESTION)
    field(page, "Text").press("Enter")
    settle(page)
    tokens = page.locator("[data-view=tokens]")
    tokens.get_by_role("button", name="3", exact=True).first.click()
    settle(page)
    assert picked(page) == "7342"
    expect(page.locator("[data-view=journey]")).to_contain_text("The likeliest next token is “\u20687\u2069”")

    page.get_by_role("button", name=PAGES["word_effects"].section).first.click()
    page.get_by_role("menuitem", name=PAGES["word_effects"].title).click()
    page.wait_for_url(re.compile(r"/word_effects\?.*part="))
    page.goto(f"{page.url}&steps=16")  # left to choose, integrated gradients take minutes on this model
    settle(page)
    expect(field(page, "Text")).to_have_value(QUESTION)
    expect(page.get_by_text("The score is the log-probability of “7342”")).to_be_visible()
    expect(page.get_by_text("“7342” comes first by", exact=False).first).to_contain_text("Occlusion")

    by_menu(page, "ablation")
    assert picked(page) == "7342"
    expect(page.get_by_text("With 24.4 off, the log-probability of “7342” goes from")).to_be_visible()
    tokens.get_by_role("button", name="7", exact=True).first.focus()
    page.keyboard.press("Shift+ArrowLeft")
    settle(page)
    assert picked(page).endswith("7") and "part=" in page.url


def test_a_page_with_work_of_its_own_offers_the_prompt_from_the_page_before(visit):
    page = visit("follow_sentence", model="distilbert/distilgpt2", text="My own work")
    by_menu(page, "inspect_heads")
    field(page, "Text").fill("A newer")
    field(page, "Text").press("Shift+Enter")
    field(page, "Text").press_sequentially("text")
    field(page, "Text").press("Enter")
    settle(page)
    by_menu(page, "follow_sentence")
    expect(field(page, "Text")).to_have_value("My own work")
    press(page, "Use the prompt from Inspect heads")
    expect(field(page, "Text")).to_have_value("A newer\ntext")
