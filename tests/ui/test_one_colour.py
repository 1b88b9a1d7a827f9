"""What helps the answer is blue and what hinders it is red, on screen in both themes and on paper."""

import base64
import io
import json
import re
import struct

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor

from attention_core import figures
from attention_core.figures.circuit import CircuitFigure
from attention_core.figures.palette import PALETTE
from attention_core.figures.word_bars import WordBars

MODEL = "distilbert/distilgpt2"
TASK = {"model": MODEL, "prompts": "typed", "rows": "The keys,␣are,␣is,The key\n", "step": "heads"}
ADDS, FALLS = 1, -1  # the sign of the number of something that helps


def is_blue(colour):
    red, _, blue = ImageColor.getrgb(colour) if isinstance(colour, str) else colour
    return blue > red


def drawn_on(app):
    for element in app.main:
        if element.type == "bidi_component" and element.proto.bytes:
            (length,) = struct.unpack_from("<I", element.proto.bytes)
            data = json.loads(element.proto.bytes[4 : 4 + length])
            yield from data.get("tables") or [data | {"id": data.get("mount", {}).get("key", "").rpartition(".")[2]}]


@pytest.mark.parametrize(
    ("page", "values", "helping"),
    [
        ("circuits", TASK, {"effect_map": FALLS, "by_position": FALLS}),
        ("circuits", TASK | {"method": "direct"}, {"effect_map": ADDS}),
        ("ablation", {"model": MODEL, "text": "The keys"}, {"effect_map": FALLS}),
        ("follow_sentence", {"model": MODEL, "text": "The keys"}, {"direct_effects": ADDS}),
        ("word_effects", {"model": MODEL, "text": "The keys", "steps": 16}, {"word_effects": ADDS}),
    ],
    ids=["patching", "direct effect", "ablation", "follow a sentence", "word effects"],
)
def test_on_every_page(visit, page, values, helping):
    shown = {each["id"]: each for each in drawn_on(visit(page, values))}
    for id, sign in helping.items():
        scale = shown[id]["rows"][-1]["scale"] if id == "word_effects" else shown[id]["scale"]  # the last is occlusion
        for theme in PALETTE.values():
            hinders, *_, helps = theme[scale["scheme"]][::sign]
            assert is_blue(helps) and not is_blue(hinders) and scale["low"] == -scale["high"]


def test_in_the_graph_and_the_words_that_a_head_writes():
    assert all(is_blue(theme["helps"]) and not is_blue(theme["hinders"]) for theme in PALETTE.values())
    paths = {((0, 0), None, ""): 2.0 * FALLS, ((0, 1), None, ""): -1.0 * FALLS}
    graph = CircuitFigure("circuit", "", 2, {(0, 0): "", (0, 1): ""}, paths, {})
    assert {link.sender: link.sign for link in graph.links} == {"0.0": "helps", "0.1": "hinders"}
    key = graph.chart().to_dict()["layer"][0]["encoding"]["color"]["scale"]
    assert key["domain"][0] == "helps the answer" and list(map(is_blue, key["range"])) == [True, False]
    (bars,) = WordBars("writes", "", [("up", 1.0)], [("down", -1.0)]).chart().to_dict()["datasets"].values()
    assert {bar["value"]: is_blue(bar["colour"]) for bar in bars} == {1: True, -1: False}


@pytest.mark.parametrize(("columns", "sign"), [({}, FALLS), ({"part": "head"}, ADDS)], ids=["patched", "direct"])
def test_in_a_saved_table_of_heads(tmp_path, columns, sign):
    figures.save(pd.DataFrame({"layer": 0, "head": [0, 1], "effect": [sign, -sign], **columns}), tmp_path / "a.svg")
    cells = base64.b64decode(re.search(r"base64,([^\"]+)", (tmp_path / "a.svg").read_text())[1])
    pixels = np.asarray(Image.open(io.BytesIO(cells)))
    assert [is_blue(pixels[50, x]) for x in (50, 150)] == [True, False]
