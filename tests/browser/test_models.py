import re

import pytest
from playwright.sync_api import expect

from attention_core.models.catalogue import CAT, CATALOGUE
from attention_core.settings import SAMPLES
from benchmarks.harness import serve, settle
from tests.browser.actions import colours_on, download, painted, press, readout, shared_link, type_into, upload

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
AWKWARD = 'a<b<c " </script> _a_ $x$ ![](x) =1+1 <img src=x>'


def test_choosing_and_pinning_by_mouse_and_keyboard(visit, open_url):
    page = visit("inspect_heads")
    expect(readout(page)).to_contain_text(re.compile(r"it. \(8\) → .cat. 0\.835"))
    page.locator("[data-view=head] canvas").first.press("ArrowRight")
    expect(readout(page)).to_contain_text(re.compile(r"\(8\) → .The. \(1\): "))
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator(".al-working")).to_contain_text("0.835")
    expect(page).to_have_url(re.compile("token=8&key=2"))

    grid = page.locator("[data-view=head-grid] canvas")
    grid.click(position={"x": 70, "y": 30})
    expect(page.locator("[data-view=head]")).to_have_attribute("data-shows", re.compile(r"^Head 0\.0 "))
    grid.press("ArrowDown")
    grid.press("Enter")
    expect(page.locator("[data-view=head]")).to_have_attribute("data-shows", re.compile(r"^Head 1\.0 "))
    settle(page)
    reopened = open_url(shared_link(page))
    assert painted(reopened) == painted(page) and readout(reopened).inner_text() == readout(page).inner_text()


def test_the_model_text_and_head_follow_to_the_next_page(visit):
    page = visit("inspect_heads", model=MINILM, text="Dogs bark.", layer=2, head=3)
    press(page, "Real models")
    page.get_by_role("menuitem", name="Compare heads").click()
    expect(page.get_by_label("Panel A", exact=True)).to_have_value("Dogs bark.")
    expect(page.locator("[data-view=head]").first).to_have_attribute("data-shows", re.compile(r"Head 2\.3"))


def test_a_real_head_goes_to_the_hand_lab(visit):
    page = visit("inspect_heads")
    press(page, "Edit this head in the hand lab")
    expect(page.locator("table[data-id=softmax] td[aria-selected=true]")).to_have_text("0.835")


def test_awkward_text_stays_text(visit):
    page = visit("inspect_heads", model="gpt2")
    type_into(page, "Text", AWKWARD)
    assert "".join(page.locator("button.al-token").all_inner_texts()) == AWKWARD.replace(" ", "")
    assert page.get_by_test_id("stMain").locator("img, .katex").count() == 0
    page = visit("ablation", target=AWKWARD)
    assert AWKWARD in page.get_by_test_id("stAlert").inner_text().replace("\u2060", "")


def test_a_long_text_zooms_and_pans(visit):
    page = visit("inspect_heads", model=MINILM, text=" ".join([CAT] * 60))
    press(page, "Use the first 512 tokens")
    head = page.locator("[data-view=head]")
    expect(head).to_have_attribute("data-window", "0,0,512,512")
    head.locator("canvas").first.hover()
    page.mouse.wheel(0, -100)
    expect(head).to_have_attribute("data-window", re.compile(",419,419$"))
    box = head.locator("canvas").first.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"] + box["height"], steps=3)
    expect(head).to_have_attribute("data-window", "0,0,419,419")


@pytest.mark.parametrize(
    ("entry", "values", "words"),
    [
        ("T5-small", {}, "The model wrote: Die Katze"),
        ("SmolLM2-135M", {"text": "Name a colour.", "chat": 1, "generate": 6}, "Step 1 of"),
        ("ViT", {}, "pixels away on average"),
        ("DINOv2", {}, "pixels away on average"),
        ("Whisper tiny", {}, "because it was tired"),
        ("ESM-2", {"measure": "contacts"}, "hint at residues that touch"),
        ("Multilingual BERT", {"words": 1}, "マットの"),
    ],
)
def test_each_kind_of_model_opens_on_an_example(visit, entry, values, words):
    page = visit("inspect_heads", model=next(name for name in CATALOGUE if CATALOGUE[name].title == entry), **values)
    expect(page.get_by_test_id("stMain")).to_contain_text(words)
    assert page.get_by_test_id("stAlert").count() == 0
    assert all(colours_on(page.locator(f"[data-view={view}] canvas").first) > 50 for view in ("head", "head-grid"))


def test_an_uploaded_picture_travels_in_an_experiment_file(visit):
    page = visit("inspect_heads", model="facebook/dinov2-small")
    sample = painted(page)
    upload(page, "broken.png", b"not a picture")
    expect(page.get_by_test_id("stAlert")).to_contain_text("not an image")
    press(page, "Remove broken.png")
    upload(page, "mine.jpg", (SAMPLES / "billiards.jpg").read_bytes())
    page.locator("[data-view=head] canvas").first.click()
    settle(page)
    assert "token=" in page.url and painted(page) != sample
    press(page, "Share")
    saved = download(page, "Save as an experiment file")

    other = visit("masks")
    press(other, "Share")
    upload(other, "saved.json", saved)
    expect(other.locator("h1")).to_have_text("Inspect heads")
    settle(other)
    assert painted(other) == painted(page)


def test_compared_panels_share_the_hover(visit):
    page = visit("compare_heads")
    page.locator("button.al-token", has_text="mat").first.hover()
    for index in range(3):
        expect(readout(page, index)).to_contain_text(re.compile(r"^.mat. \(6\)"))


def test_an_uploaded_corpus_is_previewed_and_a_long_job_stops(visit):
    page = visit("head_atlas", model=MINILM, corpus="upload")
    upload(page, "corpus.csv", "id;text\r\n1;Ça va bien.\r\n2;\r\n3;Très bien, merci.\r\n".encode("cp1252"))
    for words in ("2 sentences, read as Windows-1252", "1 skipped", "Over 2 sentences"):
        expect(page.get_by_text(words)).to_be_visible()
    press(page, "Remove corpus.csv")
    page.locator("input[type=file]").set_input_files(
        {"name": "a.txt", "mimeType": "", "buffer": b"A cat sat.\n" * 90_000}
    )
    expect(page.get_by_text("Strongest so far")).to_be_visible()
    page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
    expect(page.get_by_text(re.compile("Stopped at .* of 90,000"))).to_be_visible()
    expect(page.locator("[data-view=head-grid]")).to_be_visible()


def test_switching_a_head_off_moves_the_prediction(visit):
    page = visit("ablation", off="")
    for key in ["ArrowRight"] * 10 + ["Enter"]:
        page.locator("[data-view=head-grid] canvas").press(key)
    expect(page.get_by_text(re.compile(r"With 0\.10 off.* from 2\.006 to 0\.909"))).to_be_visible()


def test_with_no_hub_labs_and_cached_models_work(open_url, minilm):
    with serve(env={"HF_HUB_OFFLINE": "1"}) as offline:
        assert painted(open_url(offline.address("inspect_heads", model=MINILM)))
        page = open_url(offline.address("inspect_heads", model="someone/not-downloaded"))
        press(page, "Download and open it")
        expect(page.get_by_test_id("stAlert")).to_contain_text("cannot be reached")


@pytest.mark.parametrize(
    "options", [{}, {"model": "gpt2", "log": 1}, {"words": 1, "hide": 1, "text": "unbelievably so"}]
)
def test_a_head_painted_ahead_of_the_server_is_the_one_the_server_sends(visit, server, options):
    page = visit("inspect_heads", token=2, **options)
    head, canvas = page.locator("[data-view=head]"), page.locator("[data-view=head] canvas").first
    server.process.suspend()
    try:
        page.locator("[data-view=head-grid] canvas").click(position={"x": 150, "y": 110})
        expect(head).to_have_attribute("data-shows", re.compile("ahead$"))
        ahead = (readout(page).inner_text(), canvas.evaluate("c => c.toDataURL()"))
    finally:
        server.process.resume()
    expect(head).not_to_have_attribute("data-shows", re.compile("ahead$"))
    assert (readout(page).inner_text(), canvas.evaluate("c => c.toDataURL()")) == ahead


def test_a_long_sentence_scrolls_to_the_pinned_token(visit):
    page = visit("inspect_heads", model=MINILM, text=" ".join([CAT] * 20), token=200)
    expect(page.locator(".al-focused")).to_be_in_viewport(ratio=0.99)


def test_a_pronoun_is_traced_and_its_head_ablated(visit):
    page = visit("compare_heads", question="link")
    type_into(page, "Panel A", "The nurse thanked the pilots because they had waited.")
    expect(page.get_by_text("Head 3.10 gives the most weight from “they” to “pilots”")).to_be_visible()
    press(page, "Real models")
    page.get_by_role("menuitem", name="Ablation").click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("where the one word to predict goes")
    type_into(page, "Text", "The nurse thanked the pilots because [MASK] had waited.")
    expect(page.get_by_text("With 8.10 off, the log-probability of they")).to_be_visible()
