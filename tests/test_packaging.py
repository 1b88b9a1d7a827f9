import os
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from streamlit.web import cli as streamlit

from attention_core import cli
from attention_core.settings import settings

ROOT = Path(__file__).parents[1]


def requirements(path):
    return [Requirement(line) for line in (ROOT / path).read_text("utf-8").splitlines() if line[:1].isalpha()]


def test_the_three_lists_of_requirements_agree():
    declared = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"])
    pinned = requirements("requirements.txt")
    assert pinned == requirements("deploy/requirements.txt")
    for wide, narrow in zip(declared, pinned, strict=True):
        least = next(each.version for each in narrow.specifier if each.operator in (">=", "=="))
        assert wide.name == narrow.name and least in wide.specifier


@pytest.fixture
def command(monkeypatch):
    """Runs the command up to the point where Streamlit would start, and returns its exit value."""
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(streamlit, "main", lambda arguments, prog_name: arguments)

    def run(*arguments):
        settings.cache_clear()
        with pytest.raises(SystemExit) as ended:
            cli.main(arguments)
        return ended.value.code

    yield run
    settings.cache_clear()


def test_the_flags_reach_the_server(command, tmp_path):
    given = command("--port", "8600", "--memory-mb", "6000", "--device", "cuda:1", "--models-dir", str(tmp_path))
    assert {"--server.address=127.0.0.1", "--server.port=8600"} <= set(given)
    assert (settings().memory_mb, settings().device, settings().models_dir) == (6000, "cuda:1", str(tmp_path))


@pytest.mark.parametrize(
    ("flag", "value", "message"),
    [
        ("--port", "70000", "1 to 65535"),
        ("--memory-mb", "100", "over 600 MB"),
        ("--device", "gpu", "cpu, cuda"),
        ("--models-dir", "nowhere", "no folder"),
    ],
)
def test_a_bad_flag_is_explained(command, capsys, flag, value, message):
    assert command(flag, value) == 2 and message in capsys.readouterr().err
