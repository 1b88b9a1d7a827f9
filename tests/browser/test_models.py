import re

import pytest
from playwright.sync_api import expect

from attention_core.models.catalogue import CAT, CATALOGUE
from attention_core.settings import SAMPLES
from benchmarks.harness import serve, settle
from tests.browser.actions import back, colours_on, download, painted, press, readout, shared_link, type_into, upload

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
    expect(page.locator("[data-view=head]")).to_have_attribute("data-shows", re.compile(r"^Head 1\.0 "))
    settle(page)
    reopened = open_url(shared_link(page))
    assert painted(reopened) == painted(page) and readout(reopened).inner_text() == readout(page).inner_text()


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


def test_the_zoom_goes_to_the_pinned_token_and_is_kept(visit, open_url):
    page = visit("inspect_heads", model=MINILM, text=" ".join([CAT] * 27), token=251, layer=0, head=0)
    head = page.locator("[data-view=head]")
    press(page, "Zoom in")
    zoomed = head.get_attribute("data-window")
    top, _, rows, _ = map(int, zoomed.split(","))
    assert rows == 149 and top <= 251 < top + rows
    expect(open_url(shared_link(page)).locator("[data-view=head]")).to_have_attribute("data-window", zoomed)
    back(page)
    expect(head).to_have_attribute("data-window", "0,0,299,299")


def test_arrow_keys_run_through_the_heads_of_a_long_text_with_the_server_paused(visit, server):
    page = visit("inspect_heads", model=MINILM, text=" ".join([CAT] * 10), layer=0, head=0)
    head = page.locator("[data-view=head]")
    server.process.suspend()
    try:
        for key, name in (("ArrowRight", "0.1"), ("ArrowDown", "1.1"), ("ArrowRight", "1.2")):
            page.locator("[data-view=head-grid] canvas").press(key)
            expect(head).to_have_attribute("data-shows", f"Head {name} 112 ahead")
        assert colours_on(head.locator("canvas").first) > 50
    finally:
        server.process.resume()
    expect(head).to_have_attribute("data-shows", re.compile(r"^Head 1\.2 112 [0-9a-f]{8}$"))
    expect(page).to_have_url(re.compile("layer=1&head=2"))


@pytest.mark.parametrize(
    ("entry", "values", "words"),
    [
        ("T5-small", {}, "The model wrote: Die Katze"),
        ("SmolLM2-135M", {"text": "Name a colour.", "chat": 1, "generate": 6}, "Step 1 of"),
        ("ViT", {}, "pixels away on average"),
        ("DINOv2", {}, "pixels away on average"),
        ("Whisper tiny", {}, "because it was tired"),
        ("ESM-2", {"measure": "contacts"}, "hint at amino acids that touch"),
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
