"""Weights, workbooks and FASTA files that visitors bring."""

import io
import re

import openpyxl
from playwright.sync_api import expect

from tests.browser.actions import download, press, upload

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def test_an_export_opens_again_in_inspect_and_compare(visit):
    page = visit("inspect_heads", model=MINILM, text="Dogs bark.", layer=2, head=3)
    press(page, "Export")
    exported = download(page, "NPZ")
    page.keyboard.press("Escape")
    press(page, "Open your own weights")
    upload(page, "mine.npz", exported)
    expect(page.get_by_text("mine.npz gives only the weights")).to_be_visible()
    expect(page.locator("button.al-token", has_text="bark").first).to_be_visible()
    press(page, "Remove mine.npz")
    expect(page.get_by_label("Text", exact=True)).to_have_value("Dogs bark.")

    page = visit("compare_heads", model=MINILM)
    press(page, "Your own weights in A")
    upload(page, "mine.npz", exported)
    expect(page.locator("[data-view=head]").nth(1)).to_have_attribute("data-shows", re.compile(r"Head 0\.0"))
    expect(page.get_by_role("button", name="Use a model in B")).to_be_visible()


def test_a_workbook_is_read_as_the_visitor_says(visit):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["id", "text"], [1, "Dogs bark."], [2, "Cats purr."], [3, "It rains."]):
        book.active.append(row)
    book.save(file)
    page = visit("head_atlas", model=MINILM, corpus="upload")
    upload(page, "mine.xlsx", file.getvalue())
    expect(page.get_by_text("Over 3 sentences")).to_be_visible()
    assert page.get_by_text("What does head").bounding_box()["y"] < 800  # the file's settings are folded away
    press(page, "Preview, and how the file is read")
    page.get_by_label("Starts at line").fill("3")
    page.keyboard.press("Enter")
    for words in ("Over 2 sentences", "2 skipped"):
        expect(page.get_by_text(words)).to_be_visible()


def test_a_fasta_file_offers_each_sequence(visit):
    page = visit("inspect_heads", model="facebook/esm2_t6_8M_UR50D")
    press(page, "File")
    upload(page, "two.fasta", b">first\nMKTAYIAK\n>second\nGGWGG\n")
    page.get_by_label("Sequence", exact=True).fill("2")
    page.keyboard.press("Enter")
    expect(page.locator("button.al-token", has_text="W3").first).to_be_visible()
