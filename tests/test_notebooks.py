"""The docs' notebooks, in a real kernel."""

import ast
from copy import deepcopy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs cells from top to bottom, and gives the outputs of each by its id."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def outputs(cells):
        notebook = nbformat.v4.new_notebook(cells=cells)
        NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
        return {cell.id: cell.outputs[-1] for cell in notebook.cells if cell.get("outputs")}

    return outputs


def cells_of(name):
    return nbformat.read(ROOT / "docs" / name, as_version=4).cells


def asking(id, source):
    return nbformat.v4.new_code_cell(source, id=id)


def test_the_notebooks_on_your_own_model_show_what_they_say(run):
    """They share a kernel, which is slow to start. Ours is installed already."""
    in_memory = [cell for cell in cells_of("model_in_memory.ipynb") if cell.id != "install"]
    is_shared = asking("shared", "print(lab.network.lm_head.weight.data_ptr() == model.lm_head.weight.data_ptr())")
    looked_at = asking("looked-at", "print(run.weights(0)[3:7].argmax(axis=1))")
    shown = run([*cells_of("your_own_model.ipynb"), looked_at, *in_memory, is_shared])
    assert shown["shared"].text == "True\n" and "al-run" in shown["heads"].data["text/html"]
    assert "␣paper" in shown["lens"].data["text/plain"].splitlines()[-1]
    assert shown["effects"].data["text/plain"].count(" -") >= 5
    assert shown["looked-at"].text == "[0 1 2 3]\n"
    assert "al-run" in shown["cell-5"].data["text/html"] and "al-run" in shown["cell-9"].data["text/html"]


def test_the_homework_fails_helpfully_as_given_and_passes_with_its_solutions(run, tmp_path):
    text = (ROOT / "docs" / "homework_solutions.py").read_text(encoding="utf-8")
    functions = [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)]
    solutions = {node.name: ast.get_source_segment(text, node) for node in functions}
    given = cells_of("homework.ipynb")
    solved = deepcopy(given)
    for cell in solved:
        if cell.id in solutions:
            cell.source = f"{solutions[cell.id]}\n\n{cell.source.splitlines()[-1]}"
        cell.id = f"solved-{cell.id}"
    shown = run([*given, *solved, asking("torch", "import sys; print('torch' in sys.modules)")])

    assert "not written yet" in shown["attention"].data["text/html"]
    for slip in ("divided by dₖ", "wrong axis", "after the softmax", "overflow"):
        assert slip in shown["mended"].data["text/html"]
    assert "Work this case by hand" in shown["one_key_at_a_time"].data["text/html"]
    assert shown["record"].text == "Your name: 0 of 3 passed\n"
    assert shown["solved-record"].text == "Your name: 3 of 3 passed\n"
    record = (tmp_path / "attention-homework.md").read_text(encoding="utf-8")
    assert record.count("✓") == 3 and "shrink = np.exp(largest - score)" in record
    assert shown["torch"].text == "False\n"
