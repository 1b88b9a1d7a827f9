import io
import re

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import expect

from attention_core import analysis, models
from attention_core.settings import SAMPLES
from benchmarks.harness import serve
from tests.browser.actions import colours_on, download, press, readout
from tests.tiny_models import tiny, tiny_tokenizer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def read_numbers(page):
    return [float(number) for number in re.findall(r"\d\.\d+(?:e.\d+)?", readout(page).inner_text().replace("−", "-"))]


def test_every_format_downloads_and_the_html_works_alone(visit, open_url, tmp_path):
    page = visit("inspect_heads", model="gpt2", text="猫 </script><!-- =1+1 犬", layer=4, head=11, token=2)
    shown = readout(page).inner_text()
    press(page, "Export")
    assert "猫 1/3" in download(page, "SVG").decode()
    # Characters that no font has share one placeholder glyph, so two of them read back as the same character.
    drawn = pypdfium2.PdfDocument(download(page, "PDF"))[0].get_textpage().get_text_range()
    assert {"猫", "犬"} <= set(drawn), "the PDF has no Japanese glyphs"
    assert Image.open(io.BytesIO(download(page, "PNG"))).width > 2000
    assert "0: 猫 1/3" in download(page, "CSV").decode("utf-8-sig")
    assert np.load(io.BytesIO(download(page, "NPZ")))["Head 4.11"][2, 1] > 0.9

    (tmp_path / "run.html").write_bytes(download(page, "interactive HTML"))
    alone = open_url((tmp_path / "run.html").as_uri(), offline=True)
    expect(readout(alone)).to_have_text(shown)
    alone.locator("[data-view=head-grid] canvas").click(position={"x": 70, "y": 30})
    expect(alone.locator("[data-view=head]")).to_have_attribute("data-shows", "Head 0.0")


@pytest.mark.parametrize("family", ["gemma2", "gpt_oss", "t5", "bloom"])
def test_the_browsers_softmax_on_a_long_text_equals_ours(open_url, tmp_path, family):
    run = models.load(tiny(family), tiny_tokenizer()).run(
        "a b c d e f g " * 6, **{"target": "a b"} if family == "t5" else {}
    )
    run.view(1, 3, token=30).save(tmp_path / "run.html")
    page = open_url((tmp_path / "run.html").as_uri())
    assert read_numbers(page) == pytest.approx(np.sort(run.weights(1, 3)[30])[:-4:-1], abs=6e-5)


def test_the_html_opens_on_the_screens_view(visit, open_url, tmp_path):
    text, zoom = "Unbelievably, the cat sat. " * 7, "2_3_20_20_42_42"
    switches = {"words": 1, "hide": 1, "log": 1, "measure": "rollout", "sort": "entropy", "tint": "self"}
    page = visit("inspect_heads", model=MINILM, text=text, token=7, **switches, **{"zoom.head": zoom})
    press(page, "Export")
    (tmp_path / "run.html").write_bytes(download(page, "interactive HTML"))
    alone = open_url((tmp_path / "run.html").as_uri(), offline=True)
    for selector in (".al-heading", "[data-view=head] .al-readout", ".al-footer", "[data-view=head-grid] .al-readout"):
        expect(alone.locator(selector)).to_have_text(page.locator(selector).all_text_contents())
    expect(alone.locator("[data-view=head]")).to_have_attribute("data-window", "2,3,20,20")


def test_the_htmls_own_switches_give_pythons_numbers(open_url, minilm, tmp_path):
    run = minilm.run("Unbelievably, the unhappiest cat sat. " * 7)
    run.view(2, 3, token=2).save(tmp_path / "run.html")
    page = open_url((tmp_path / "run.html").as_uri())
    page.get_by_label("Words").check()
    page.get_by_label("Hide special tokens").check()
    for measure, head in (("Weights", 3), ("Weights", None), ("Norm-weighted", None), ("Norm-weighted", 5)):
        page.get_by_label("Show", exact=True).select_option(measure)
        page.get_by_label("Head", exact=True).select_option("mean" if head is None else str(head))
        values = analysis.norm_weighted(run, 2, head) if measure != "Weights" else None
        wanted = analysis.head_map(run, 2, head, merge_words=True, hide_special=True, values=values).values[0]
        assert read_numbers(page) == pytest.approx(np.sort(wanted)[:-4:-1], abs=6e-5)


def test_two_runs_show_themselves_in_one_notebook(open_url, minilm, tmp_path):
    cells = [minilm.run(text)._repr_html_() for text in ("One cat", "Two more dogs")]
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8">{"".join(cells)}', encoding="utf-8")
    page = open_url((tmp_path / "notebook.html").as_uri(), offline=True)
    expect(page.locator("button.al-token")).to_have_count(4 + 5)
    assert [colours_on(canvas) > 50 for canvas in page.locator("[data-view=head-grid] canvas").all()] == [True, True]


def test_the_cloud_entry_answers_a_deep_link_from_the_repository_root(open_url):
    with serve("deploy/streamlit_app.py") as cloud:
        page = open_url(cloud.address("masks", text="just three words"))
        expect(page.get_by_text("Your mask allows 6 of 9 cells")).to_be_visible()
        assert page.locator("html").evaluate("html => getComputedStyle(html).fontSize") == "15px", (
            "the theme is missing"
        )


@pytest.mark.parametrize(
    ("name", "sample"), [("facebook/dinov2-small", "billiards.jpg"), ("openai/whisper-tiny", "cat.flac")]
)
def test_the_html_of_a_picture_or_a_sound_lights_up_its_input(open_url, load, tmp_path, name, sample):
    is_sound = sample.endswith("flac")
    run = load(name).run(SAMPLES / sample, target="The cat" if is_sound else None)
    kind = "cross" if is_sound else None
    token = len(run.stack(kind).queries) - 1
    run.view(3, 2, kind, token).save(tmp_path / "run.html")
    page = open_url((tmp_path / "run.html").as_uri())
    shown = analysis.head_map(run, 3, 2, kind=kind, hide_special=is_sound)
    n, m = shown.values.shape
    expect(page.locator("[data-view=head]")).to_have_attribute("data-window", f"0,0,{n},{m}")
    assert m == run.picture.first_key + np.prod(run.picture.grid)  # no column for the silence that pads a sound
    assert pytest.approx(shown.values[-1].max(), abs=6e-5) in read_numbers(page)
    assert all(colours_on(page.locator(f"[data-view={view}] canvas").first) > 50 for view in ("head", "head-grid"))
