"""What holds for every figure: it has a view, Altair waits for an export, and a note reaches each kind of file."""

import io
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from attention_core import figures, views
from attention_core.figures.charts import files, geometry
from attention_core.figures.figure import Figure
from attention_core.figures.grid import GridFigure, Values
from attention_core.figures.table import Table
from attention_core.io.tables import to_csv
from attention_core.phrases import phrase, said, speaking
from attention_core.ui.visit.exports import Exports

MODULES = [each.name for each in pkgutil.walk_packages(figures.__path__, f"{figures.__name__}.")]
TABLE = Table("weights", "Weights", np.eye(2), ["a", "b"], ["a", "b"])
NOTE = phrase("It needs no model.")


def test_every_view_belongs_to_a_figure_and_every_figure_has_its_view():
    for name in MODULES:
        import_module(name)
    folders = {each.parent.name for each in Path(views.__file__).parent.glob("web/*/view.js")}
    not_pictures = {"directory", "editor", "spotlight", "stage", "text_grid", "unmade"}
    assert {figure.view for figure in Figure.__subclasses__()} == folders - not_pictures


def test_declaring_figures_imports_no_chart_library():
    script = f"import sys, {', '.join(MODULES)}; assert not {{'altair', 'vl_convert'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("chart", "own_words"),
    [
        (TABLE.chart, ["Weights"]),
        (GridFigure.of_heads("g", "Map", (1, 2), Values(np.ones(2), "x"), note="Its own").chart, ["Map", "Its own"]),
        (lambda: geometry.vectors({"key": (np.eye(2), ["a", "b"])}, "Keys"), []),
    ],
    ids=["a title", "a subtitle", "no title"],
)
def test_a_picture_carries_notes_in_the_visitors_language(chart, own_words):
    with speaking("ja"):
        spec, translated = files.for_paper(chart(), [NOTE, "word " * 40]), said(NOTE)
    lines = [each.strip() for each in ElementTree.fromstring(files.render(spec, "svg")).itertext()]
    assert translated != NOTE and {translated, *own_words} <= set(lines)
    assert [line.count("word") for line in lines if "word" in line] == [18, 18, 4]


def test_numbers_carry_notes_in_english_and_stay_tables():
    offered = Exports()
    offered.add(*TABLE.exports())
    frame = offered.tables["weights"].make()
    assert "export_note" not in np.load(io.BytesIO(offered.to_npz())) and b"note" not in to_csv(frame, offered.notes)
    with speaking("ja"):
        for note in ("=First, 2 rows.", said(NOTE), said(NOTE)):
            offered.add_note(note)
        csv, npz = pd.read_csv(io.BytesIO(to_csv(frame, offered.notes))), np.load(io.BytesIO(offered.to_npz()))
    assert list(csv.pop("export_note")) == [f"'=First, 2 rows. {NOTE}"] * 2 and csv.equals(frame)
    assert list(npz["export_note"]) == ["=First, 2 rows.", NOTE] and (npz["Weights"] == np.eye(2)).all()
