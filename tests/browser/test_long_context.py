"""Long contexts, on its own example and on a visitor's documents."""

from playwright.sync_api import expect

from benchmarks.harness import settle
from tests.browser.actions import back, press, upload

SMALL = {"model": "distilbert/distilgpt2", "count": 3}


def texts(page):
    return page.locator(".al-passage-text").all_inner_texts()


def test_the_example_is_read_changed_and_opened_in_inspect_heads(visit):
    page = visit("long_context")
    reading, answer = page.locator(".al-takeaway"), page.locator("[data-view=tokens]")
    expect(reading).to_contain_text("relies on passage 3")
    expect(reading).to_contain_text(
        "all heads disagrees, and points to passage 1. The retrieval heads point to passage 3"
    )
    whole = page.locator(".al-passage-largest").all_inner_texts()
    answer.get_by_role("button", name="7", exact=True).click()
    settle(page)
    assert "part=9-13" in page.url and page.locator(".al-passage-largest").all_inner_texts() != whole

    page.get_by_label("Use passage 3").press("Space")
    settle(page)
    expect(page.get_by_label("Use passage 3")).to_be_focused()
    assert "7342" not in "".join(answer.inner_text().split())
    back(page)
    assert "7342" in "".join(answer.inner_text().split())

    page.get_by_role("button", name="Inspect head").click()
    expect(page.get_by_text("Tokens are merged into passages.")).to_be_visible(timeout=120_000)
    expect(page.locator("[data-view=head]")).to_contain_text("The boathouse lies at t…")


def test_the_messages_of_a_chat_are_passages(visit):
    earlier = {"turns": "1,2", "said.1": "One.", "said.2": "Two.", "role.2": "assistant"}
    page = visit("long_context", chat=1, count=1, text="Why?", order="2,1", **earlier)
    assert texts(page) == ["Two.", "One."]
    page.get_by_text("Show the code").click()
    expect(page.locator("code").first).to_contain_text("[{'role': 'assistant', 'content': 'Two.'}, {'role': 'user'")


def test_quick_moves_hold_and_a_file_takes_the_place_of_the_text(visit):
    page = visit("long_context", documents="One a.\n\nTwo <b>.\n\nThree c.", **SMALL)
    for _ in range(2):
        page.get_by_label("Move passage 1 down").click()
    settle(page)
    assert texts(page) == ["Two <b>.", "Three c.", "One a."] and "order=2%2C3%2C1" in page.url.replace(",", "%2C")

    press(page, "Documents")
    upload(page, "notes.txt", "猫が座った。\r\n\r\n犬も座った。\r\n".encode("utf-16"))
    expect(page.locator(".al-passage-text")).to_have_text(["猫が座った。", "犬も座った。"])


def test_the_answer_plays_while_the_window_slides(visit):
    page = visit("long_context", topic="cache", policy="window", budget=5, documents="a b c d e f g", text="h", **SMALL)
    kept = page.locator(".al-kept-prompt > [data-state=kept], .al-kept-answer > [data-state=kept]")
    expect(kept).to_have_count(5)
    page.get_by_label("Token of the answer").press("Home")
    expect(page.locator(".al-kept-prompt > [data-state=dropped]")).to_have_count(0)  # the prompt is read in full
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_label("Token of the answer")).to_have_value("2")
    expect(kept).to_have_count(5)
