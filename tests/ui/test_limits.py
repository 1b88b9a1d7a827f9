"""What only the browser would stop, a link can still hold. So Python has every limit too."""

import json
import re

import pytest

from attention_core.settings import APP_ROOT
from attention_core.ui.widgets import editor
from tests.ui.test_pages import SMALL_TASK, VIEWS

LONG = "q" * 1500
LONGEST_DRAWN = 400
WITH_NO_MODEL = ("hand_lab", "projection_lab", "masks", "multi_head", "positions", "modern_attention")
MODEL = {"model": SMALL_TASK["model"]}


def longest_in_charts(app):
    specs = (json.dumps(offer.make().to_dict()) for offer in app.session_state["exports"].figures.values())
    return max((len(found) for spec in specs for found in re.findall("q{2,}|-{2,}", spec)), default=0)


@pytest.mark.parametrize(("page", "values"), [each for each in VIEWS if each[0] in WITH_NO_MODEL])
def test_no_label_in_a_link_makes_a_labs_export_slow(visit, page, values):
    shown = visit(page, values).session_state["visit"].current.shown
    for name in (name for name, text in shown.items() if re.search("[a-z]{2}[ ,][a-z]", text, re.IGNORECASE)):
        app = visit(page, values | {name: re.sub("[a-z]+", LONG, shown[name], count=1, flags=re.IGNORECASE)})
        assert longest_in_charts(app) <= LONGEST_DRAWN, name


@pytest.mark.parametrize(
    ("page", "values"),
    [
        ("inspect_heads", MODEL | {"text": "a " + "-" * 2000, "words": 1}),
        ("circuits", SMALL_TASK | {"step": "graph", "names": json.dumps({"1.0": LONG})}),
        ("circuits", MODEL | {"prompts": "typed", "rows": f"a {'-' * 2000},␣is,,", "circuit": ""}),
    ],
)
def test_nor_a_models(visit, page, values):
    assert longest_in_charts(visit(page, values)) <= LONGEST_DRAWN


def test_each_limit_in_a_view_has_its_twin_in_python():
    sources = "".join(path.read_text() for path in (APP_ROOT / "attention_core/views/web").rglob("*.js"))
    assert re.findall(r"maxlength\W+(\w+)", sources, re.IGNORECASE) == [str(editor.LONGEST_LABEL)]


@pytest.mark.parametrize("page", ["scaling", "multi_head", "positions", "efficient_attention", "masks"])
def test_no_number_outside_a_controls_range_is_used(visit, page):
    app = visit(page)
    ranges = {each.key.split(".")[1]: each for each in (*app.slider, *app.number_input)}
    assert ranges
    for beyond in (lambda each: each.min - 1, lambda each: each.max + 1):
        given = {name: str(type(each.value)(beyond(each))) for name, each in ranges.items()}
        assert not given.items() & visit(page, given).session_state["visit"].current.shown.items()
