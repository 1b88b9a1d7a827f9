"""The set-up script, with pip replaced by a list of what it was asked."""

import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from scripts import start


@pytest.fixture
def machine(tmp_path, monkeypatch):
    for name in ("requirements.txt", "requirements-dev.txt", "deploy/requirements.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(start.ROOT / name, tmp_path / name)
    monkeypatch.setattr(start, "ROOT", tmp_path)
    monkeypatch.setattr(start.venv, "create", lambda folder, **_: folder.mkdir(exist_ok=True))

    def run(platform, action="run", fails=lambda command: False, answer=None, **environment):
        asked = []

        def fake(command, **_):
            asked.append(" ".join([Path(command[0]).relative_to(tmp_path).as_posix(), *command[2:]]))
            return SimpleNamespace(returncode=int(fails(asked[-1])))

        terminal = SimpleNamespace(isatty=lambda: answer is not None)
        system = SimpleNamespace(platform=platform, version_info=sys.version_info, exit=sys.exit, stdin=terminal)
        monkeypatch.setattr(start, "sys", system)
        monkeypatch.setattr(start, "os", SimpleNamespace(environ=environment))
        monkeypatch.setattr(start, "subprocess", SimpleNamespace(run=fake))
        monkeypatch.setattr("builtins.input", lambda question: answer)
        monkeypatch.setattr(sys, "argv", ["start.py", action])
        with pytest.raises(SystemExit):
            start.main()
        return asked

    return run


def test_linux_takes_the_cpu_build_first_and_installs_only_once(machine):
    torch, rest, app = machine("linux")
    assert torch.endswith("+cpu") and rest.endswith("-r requirements.txt") and "streamlit run" in app
    assert machine("linux") == [app]


def test_cuda_is_not_downloaded_unawares(machine, capsys):
    asked = machine("linux", fails=lambda command: "+cpu" in command, answer="")
    assert len(asked) == 2 and "--find-links" in asked[1] and "GB of CUDA" in capsys.readouterr().out
    assert "+cpu" not in " ".join(machine("linux", ATTENTION_LAB_DEVICE="cuda"))


def test_the_labs_are_set_up_where_pytorch_has_no_build(machine, capsys):
    *_, rest, app = machine("darwin", fails=lambda command: "requirements.txt" in command or "torch==" in command)
    assert "streamlit>=" in rest and "torch" not in rest and "streamlit run" in app
    assert "the labs work" in capsys.readouterr().out


def test_another_fault_of_pips_is_not_blamed_on_pytorch(machine):
    assert "--dry-run" in machine("darwin", fails=lambda command: "requirements.txt" in command)[-1]


def test_windows_uses_its_own_paths(machine):
    asked = machine("win32", "test")
    assert [each.split()[:2] for each in asked] == [[".venv/Scripts/python.exe", n] for n in ("pip", "pip", "pytest")]


def test_the_upload_limit_reaches_streamlit(configure):
    configure(upload_mb=100)
    code = "import attention_core.ui.visit.serving, streamlit; print(streamlit.get_option('server.maxUploadSize'))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=start.ROOT).stdout
    assert printed.split() == ["150"]
