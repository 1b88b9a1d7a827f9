import json
import os
import re
import shutil
import subprocess
import sys
import tracemalloc
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from PIL import Image

from attention_core import InputError, analysis, figures
from attention_core.attention import softmax
from attention_core.figures.charts import files
from attention_core.figures.charts.bars import bars
from attention_core.figures.circuit import CircuitFigure
from attention_core.figures.grid import Values, cell_text
from attention_core.figures.head import HeadFigure, Zoom
from attention_core.figures.predictions import Chip, PredictionFigure
from attention_core.figures.scale import UNIT, Scale
from attention_core.figures.table import Table
from attention_core.io import tables
from attention_core.text.axes import Axis
from attention_core.text.maps import HeadMap, matrix_frame
from attention_core.text.picture import Picture
from attention_core.text.tokens import Tokens
from attention_core.views import assets
from attention_core.views.standalone import RunView


@pytest.fixture(scope="module")
def shown(minilm):
    return analysis.head_map(minilm.run("the cat saw the <cat>"), 0, 0, hide_special=True)


@pytest.mark.parametrize(("style", "copies"), [("heatmap", 2), ("lines", 2), ("sentence", 1)])
def test_each_style_labels_every_token(shown, tmp_path, style, copies):
    figures.save(shown, tmp_path / "head.svg", title="Mine & yours", style=style, row=1)
    texts = [
        "".join(text.itertext()).strip() for text in ElementTree.parse(tmp_path / "head.svg").findall(".//{*}text")
    ]
    assert (texts.count("the"), texts.count("<")) == (2 * copies, copies) and "Mine & yours" in texts


def test_the_suffix_chooses_the_format(shown, tmp_path):
    for name in ("head.PNG", "head.pdf"):
        figures.save(shown, tmp_path / name)
    assert Image.open(tmp_path / "head.PNG").width > 1000 and (tmp_path / "head.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.jpg", {}, ".svg, .pdf or .png"),
        ("a.svg", {"style": "pie"}, "heatmap"),
        ("a.svg", {"row": 7}, "0 to 6"),
        ("a.svg", {"width": 3.3}, "width in points"),
        ("a.svg", {"font_size": "large"}, "font_size in points"),
        ("a.svg", {"width": 100, "font_size": 20}, "do not fit"),
        ("a.svg", {"colour_range": (1, 0)}, "the lower first"),
        ("a.svg", {"colour_range": (-1, 2)}, "centre colour_range on 0"),
    ],
)
def test_a_figure_that_cannot_be_made_says_why(shown, tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        figures.save(shown, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


HEADS = pd.DataFrame({"layer": [0, 0, 1, 1], "head": [0, 1, 0, 1], "effect": [0.5, -0.25, 0.1, 0]})


@pytest.mark.parametrize("style", ["heatmap", "lines", "sentence", "grid"])
def test_a_figure_takes_the_width_and_font_size_of_a_column(shown, tmp_path, style):
    given = {"shown": HEADS} if style == "grid" else {"shown": shown, "style": style}
    figures.save(**given, path=tmp_path / "a.pdf", width=240, font_size=8)
    page = pypdfium2.PdfDocument(tmp_path / "a.pdf")[0]
    texts = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT], max_depth=20)
    sizes = [text.get_font_size() * np.hypot(*text.get_matrix().get()[:2]) for text in texts]
    assert page.get_width() == pytest.approx(240, abs=0.5) and any(abs(size - 8) < 0.3 for size in sizes)


@pytest.mark.parametrize(("subtitle", "wanted"), [(None, ["Rows are layers"]), ("", []), ("Our run", ["Our run"])])
def test_a_figure_takes_a_colour_range_and_a_subtitle(tmp_path, subtitle, wanted):
    figures.save(HEADS, tmp_path / "a.svg", title="Heads", colour_range=(-2, 2), subtitle=subtitle)
    svg = ElementTree.parse(tmp_path / "a.svg")
    subtitles = svg.findall(".//{*}g[@class='mark-text role-title-subtitle']")
    assert ["".join(each.itertext())[:15] for each in subtitles] == wanted
    assert {"−2", "2"} <= set(svg.find(".//{*}g[@class='mark-group role-legend']").itertext())


def test_signs_in_labels_are_drawn_in_a_sans_font():
    signs = "␣↵∅←→−√∞≈○×…“”"
    for sign in signs:
        pdf = files.render(bars([f"{sign}cat"], [1], "score"), "pdf")
        assert all(b"Sans" in font for font in re.findall(rb"/BaseFont ?/(\S+)", pdf) or [b""]), sign


def test_a_circuit_keeps_long_names_whole_and_apart():
    names = {(1, head): f"copies the name that came just once, {head}" for head in range(5)}
    drawing = CircuitFigure("circuit", "", 5, names, {}, {}).chart()
    assert set(names.values()) <= set(texts_of(drawing))
    boxes = next(rows for rows in drawing.to_dict()["datasets"].values() if rows and "middle" in rows[0])[1:]
    assert all(left["x2"] < right["x"] for left, right in pairwise(boxes))


def test_a_row_of_answers_is_exported_as_bars():
    figure = PredictionFigure("Next token", [Chip("cat", "60%", 0.6, True), Chip("dog", "3%", 0.03, False)], list)
    assert {"Next token", "probability", "dog", "0.600"} <= set(texts_of(figure.exports()[0].chart()))


def texts_of(drawing):
    svg = ElementTree.fromstring(files.render(drawing, "svg"))
    return ["".join(text.itertext()).strip() for text in svg.findall(".//{*}text")]


def random_map(n, boundary=None):
    axis = replace(Axis.of(Tokens.plain([f"w{i}" for i in range(n)])), boundary=boundary)
    return HeadMap(softmax(3 * np.random.default_rng(n).normal(size=(n, n))).astype(np.float32), axis, axis)


@pytest.mark.parametrize("draw", [HeadFigure.chart, HeadFigure.lines_chart, HeadFigure.sentence_chart])
def test_a_still_marks_log_colour_and_the_second_sentence(draw):
    shown = random_map(6, boundary=4)
    figure = HeadFigure("head", "Head", shown, Scale.fitting("weights", shown.values, log=True))
    assert figure.data()["legend"] == "weight (log)" and "weight (log)" in texts_of(draw(figure))
    assert b'stroke-dasharray="4,3"' in files.render(draw(figure), "svg")
    assert b"stroke-dasharray" not in files.render(draw(replace(figure, map=random_map(6))), "svg")


def test_a_still_keeps_the_zoom_but_not_one_for_another_matrix():
    figure = HeadFigure("head", "Head", random_map(40), UNIT, zoom=Zoom.parse("10_20_8_8_40_40"))
    labels = {text for text in texts_of(figure.chart()) if text[1:].isdigit() and text[0] == "w"}
    assert labels == {f"w{i}" for i in (*range(10, 18), *range(20, 28))}
    assert replace(figure, map=random_map(41)).data()["zoom"] is None


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize("log", [False, True])
def test_the_browser_and_the_still_draw_the_same_lines_and_overlay(log):
    shown = random_map(90)
    scale = Scale.fitting("weights", shown.values, log=log)
    figure = HeadFigure("head", "", shown, scale, zoom=Zoom(5, 9, 70, 60, 90, 90))
    data = figure.data() | {"weights": shown.values.ravel().tolist(), "overlay": asdict(figure.overlay)}
    script = """
        import { readFileSync } from "node:fs";
        import { lineCells } from "./head/lines.js";
        import { veilPixel } from "./head/picture.js";
        const data = JSON.parse(readFileSync(0, "utf8"));
        const lines = lineCells({ data, m: 90, zoom: data.zoom }, data.zoom.top, data.zoom.rows);
        console.log(JSON.stringify([lines, [0, 0.5, 1].map((light) => veilPixel(data.overlay, light) >>> 0)]));"""
    command, web = ["node", "--input-type=module", "-e", script], Path(assets.__file__).parent / "web"
    done = subprocess.run(command, input=json.dumps(data), cwd=web, capture_output=True, text=True, check=True)
    lines, veil = json.loads(done.stdout)
    assert len(lines) == 300 and lines == [(5 + i) * 90 + 9 + j for i, j in figure.line_cells()]
    photograph = Image.new("RGBA", (3, 1), (200, 150, 90, 255))
    in_browser = Image.alpha_composite(photograph, Image.frombytes("RGBA", (3, 1), np.array(veil, "<u4").tobytes()))
    on_paper = figure.overlay.over(np.asarray(photograph)[..., :3], np.array([[0, 0.5, 1]]))
    assert np.abs(np.asarray(in_browser)[..., :3] - on_paper.astype(int)).max() <= 1


def test_a_still_outlines_the_query_patch_and_names_the_time():
    photograph = Picture(np.zeros((8, 8, 3), np.uint8), (2, 2), first_key=1)
    figure = HeadFigure("head", "", random_map(5), UNIT, picture=photograph)
    marked = np.argwhere((np.asarray(HeadFigure.lit_picture(figure, 2, 40, 40)) == (255, 160, 83)).all(axis=-1))
    assert marked.min(axis=0).tolist() == [0, 20] and marked.max(axis=0).tolist() == [20, 39]
    sound = replace(figure, picture=Picture(np.zeros((8, 10), np.uint8), (1, 5)))
    assert {"key: time", "w0", "w4"} <= set(texts_of(sound.picture_chart()))


def test_a_word_with_no_partner_is_an_empty_cell_and_a_masked_weight_is_zero():
    allowed = np.tri(3, dtype=bool) & [True, False, True] & np.array([[True], [False], [True]])
    shown = replace(random_map(3), values=allowed / 2, allowed=allowed)
    frame = matrix_frame(HeadFigure("a", "", shown, UNIT).for_table(), "abc", "abc")
    assert tables.to_csv(frame).decode().splitlines()[1:] == ["0: a,0.5,,0.0", "1: b,,,", "2: c,0.5,,0.5"]


def test_small_numbers_keep_their_digits():
    values = [0, 0.35, -0.004, 0.0312, -3.1e-5, 1.14, 20.4, np.nan]
    assert [cell_text(value) for value in values] == ["0", ".35", "−.004", ".031", "−3e−5", "1.1", "20", ""]


def test_a_grid_of_effects_writes_only_those_that_matter():
    effects = np.array([-0.84, 0.02, -3e-4, 0, np.nan])
    assert Values(effects, "effect", Scale.fitting("signed", effects)).texts() == ["−.84", ".020", "·", "0", ""]
    assert Values(np.array([0.62, 4e-5, 0.004]), "role", UNIT).texts() == [".62", "·", ".004"]
    assert Values(np.array([0.004, 4e-5]), "role").texts() == ["4e−3", "4e−5"]
    assert Table("t", "", np.array([[2e-4, 0]]), ["row"], digits=2).described()["cells"] == [["2.00e−4", "0"]]


def test_the_html_holds_little_more_memory_than_its_size():
    view = RunView("Large", {"layers": [np.ones(200_000 + i, np.float32) for i in range(30)]})
    tracemalloc.start()
    page = view.to_html()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(page) == view.size and page.endswith(b"</script>") and peak < 1.15 * len(page)


def test_a_control_character_in_a_figure_becomes_a_space(tmp_path):
    script = (
        "import attention_core as ac; from attention_core import figures\n"
        "for name in ('a.svg', 'a.png'):\n"
        "    title = 'One\\vtwo\\f\\0\\b\\x1b\\uffff\\ud800three \\\\u000b \\\\b'\n"
        "    figures.save(ac.attend([[1]], [[1]], [[1]]), name, title=title, tokens=['a\\vb'])"
    )
    root = Path(__file__).parents[1]  # in a process of its own, which the converter would abort
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(root)}, check=True)
    assert r"One two three \u000b \b" in " ".join(
        " ".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext()).split()
    )
