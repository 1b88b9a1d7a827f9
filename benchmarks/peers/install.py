"""Other tools, installed for the benchmarks alone. Each gets a folder of its own beside `.venv`."""

import json
import select
import subprocess
import sysconfig
import venv
from pathlib import Path
from typing import Any

from benchmarks.harness import ROOT


def python_with(name: str, *requirements: str) -> Path:
    """An interpreter that has these packages, and otherwise ours: so every tool runs on the same PyTorch."""
    folder = ROOT / f".venv-{name}"
    python, done = folder / "bin" / "python", folder / "installed"
    if not done.exists() or done.read_text() != repr(requirements):
        venv.create(folder, with_pip=True, clear=True)
        own_packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
        (own_packages / "shared.pth").write_text(sysconfig.get_path("purelib"))
        subprocess.run([python, "-m", "pip", "install", "-qq", *requirements], check=True)
        done.write_text(repr(requirements))
    return python


def scripts(name: str, *packages: str) -> Path:
    """The `node_modules` that holds these npm packages, so that no script comes from a CDN."""
    folder = ROOT / f".venv-{name}"
    if not (folder / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *packages], check=True)
    return folder / "node_modules"


class Worker:
    """A script of this folder in a peer's interpreter. It answers each line with a line of JSON."""

    def __init__(self, python: Path, script: str, *arguments: str) -> None:
        command = [str(python), "-P", str(Path(__file__).with_name(script)), *arguments]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, question: object, limit_s: float) -> Any:
        """Raises TimeoutError, having ended the worker, if the answer takes longer than the limit."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps(question), file=self._process.stdin, flush=True)
        if not select.select([self._process.stdout], [], [], limit_s)[0]:
            self.close()
            raise TimeoutError
        return json.loads(self._process.stdout.readline())

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
