"""Compare heads, the atlas and Ablation."""

import re

from playwright.sync_api import expect

from benchmarks.harness import settle
from tests.browser.actions import by_menu, press, readout, type_into, upload

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def test_the_model_text_and_head_follow_to_the_next_page(visit):
    page = visit("inspect_heads", model=MINILM, text="Dogs bark.", layer=2, head=3)
    by_menu(page, "compare_heads")
    expect(page.get_by_label("Panel A", exact=True)).to_have_value("Dogs bark.")
    expect(page.locator("[data-view=head]").first).to_have_attribute("data-shows", re.compile(r"Head 2\.3"))


def test_compared_panels_share_the_hover(visit):
    page = visit("compare_heads")
    page.locator("button.al-token", has_text="mat").first.hover()
    for index in range(3):
        expect(readout(page, index)).to_contain_text(re.compile(r"^.mat. \(6\)"))


def test_an_uploaded_corpus_is_previewed_and_a_long_job_stops(visit):
    page = visit("head_atlas", model=MINILM, corpus="upload")
    upload(page, "corpus.csv", "id;text\r\n1;Le café est fermé.\r\n2;\r\n3;Il était déjà tard.\r\n".encode("cp1252"))
    for words in ("2 sentences, read as Windows-1252", "1 skipped", "Over 2 sentences"):
        expect(page.get_by_text(words)).to_be_visible()
    press(page, "Preview, and how the file is read")
    page.get_by_role("combobox", name="Encoding").fill("KOI8")
    page.keyboard.press("Enter")
    expect(page.get_by_text("2 sentences, read as KOI8-R")).to_be_visible()
    page.get_by_text("Over 2 sentences").click()
    press(page, "Remove corpus.csv")
    page.locator("input[type=file]").set_input_files(
        {"name": "a.txt", "mimeType": "", "buffer": b"A cat sat.\n" * 90_000}
    )
    page.get_by_role("button", name="Measure every head on these sentences").click()
    expect(page.get_by_text("Strongest so far")).to_be_visible()
    page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    expect(page.get_by_text(re.compile("Stopped at .* of 90,000"))).to_be_visible()
    sampled = page.get_by_text("sentences drawn at random").inner_text().split()[4]
    expect(page.get_by_text(f"Over {sampled} sentences")).to_be_visible()
    expect(page.locator("[data-view=head-grid]")).to_be_visible()


def test_switching_a_head_off_moves_the_prediction(visit):
    page = visit("ablation", off="")
    for key in ["ArrowRight"] * 10 + ["Enter"]:
        page.locator("[data-view=head-grid] canvas").press(key)
    expect(page.get_by_text(re.compile(r"With 0\.10 off.* from 2\.006 to 0\.909"))).to_be_visible()


def test_a_point_is_read_off_by_keyboard_or_pointer_and_leads_to_its_head(visit):
    points = visit("ablation", off="10.7").locator("[data-view=head-points]")
    for _ in range(11):
        points.locator("svg").press("ArrowRight")
    expect(points.get_by_role("link")).to_have_text(re.compile(r"Head 0\.10: .*, −1\.1$"))
    points.locator(".al-points-chosen").hover(force=True)
    expect(points.get_by_role("link")).to_have_text("Head 10.7: 0.582, 0.802")
    expect(points.get_by_role("link")).to_have_attribute("href", re.compile("inspect_heads.*layer=10&head=7"))


def test_a_pronoun_is_traced_and_its_head_ablated(visit):
    page = visit("compare_heads", question="link")
    type_into(page, "Panel A", "The nurse thanked the pilots because they had waited.")
    expect(page.get_by_text("Head 3.10 gives the most weight from “they” to “pilots”")).to_be_visible()
    page.locator("[data-view=ranking] canvas").press("Enter")
    expect(page.locator("[data-view=head]").first).to_have_attribute("data-shows", re.compile(r"Head 3\.10"))
    expect(readout(page)).to_contain_text(re.compile(r"they.*→ .pilots"))
    settle(page)
    by_menu(page, "ablation")
    expect(page.get_by_test_id("stAlert")).to_contain_text("where the one word to predict goes")
    type_into(page, "Text", "The nurse thanked the pilots because [MASK] had waited.")
    expect(page.locator(".al-takeaway")).to_contain_text("With 3.10 off, the log-probability of they")
