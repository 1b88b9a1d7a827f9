import doctest
import re
from dataclasses import fields
from pathlib import Path

import pytest

import attention_core
from attention_core import analysis, figures, formulas, kernels, masks, models, modern, multihead, positions
from attention_core.settings import Settings

ROOT = Path(__file__).parents[1]
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("name", ["README.md", "docs/api.md"])
def test_the_examples_run(name, load, monkeypatch, tmp_path):
    monkeypatch.setattr(models, "load", load)
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(ROOT / name), module_relative=False, encoding="utf-8")
    assert attempted and not failed


@pytest.mark.parametrize(
    "module", [attention_core, analysis, figures, formulas, kernels, masks, models, modern, multihead, positions]
)
def test_every_public_name_is_listed(module):
    listed = re.findall(r"`(?:\w+\.)?(\w+)", (ROOT / "docs" / "api.md").read_text(encoding="utf-8"))
    assert set(module.__all__) <= set(listed)


def test_every_setting_is_listed():
    page = (ROOT / "docs" / "models.md").read_text(encoding="utf-8")
    assert [field.name for field in fields(Settings) if f"`{field.name.upper()}`" not in page] == []


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_and_pictures_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
