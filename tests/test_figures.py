from xml.etree import ElementTree

import pytest
from PIL import Image

from attention_core import InputError, analysis, figures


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
    [("a.jpg", {}, ".svg, .pdf or .png"), ("a.svg", {"style": "pie"}, "heatmap"), ("a.svg", {"row": 7}, "0 to 6")],
)
def test_a_figure_that_cannot_be_made_says_why(shown, tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        figures.save(shown, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
