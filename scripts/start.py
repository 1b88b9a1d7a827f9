"""Install into .venv, then start the app or run the tests. It needs only Python, on Linux, macOS or Windows.

python scripts/start.py run | test | quick | install
"""

import argparse
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OLDEST_PYTHON = (3, 11)
# The maths, the readers, the words, and the analyses on tiny models. They need no download and no browser.
QUICK_TESTS = (
    "test_attention.py", "test_kernels.py", "test_multihead_and_positions.py", "test_homework.py", "io", "modern",
    "languages/test_catalogues.py", "models/test_families.py", "analysis/test_patching.py", "ui/test_calls.py",
)  # fmt: skip
COMMANDS = {
    "run": ["streamlit", "run", "streamlit_app.py", "--server.address", "127.0.0.1"],
    "test": ["pytest", "-n", "2", "--dist", "loadgroup"],
    "quick": ["pytest", "-n", "2", "--dist", "loadgroup", *(f"tests/{each}" for each in QUICK_TESTS)],
    "install": [],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("action", choices=COMMANDS)
    action = parser.parse_args().action
    install("requirements.txt", "installed")
    if action != "run":
        install("requirements-dev.txt", "installed-dev")
    if action in ("test", "quick"):  # two workers fill two cores, and more threads would only take turns on them
        os.environ["OMP_NUM_THREADS"] = "1"
    if COMMANDS[action]:
        sys.exit(in_venv(*COMMANDS[action]))


def install(requirements: str, stamp_name: str) -> None:
    """Does nothing if this list has not changed since it was last installed."""
    stamp = ROOT / ".venv" / stamp_name
    if stamp.exists() and stamp.stat().st_mtime >= (ROOT / requirements).stat().st_mtime:
        return
    if not python().exists():
        if sys.version_info < OLDEST_PYTHON:
            sys.exit(f"Attention Lab needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
        venv.create(ROOT / ".venv", with_pip=True, symlinks=sys.platform != "win32")
    wants_cuda = os.environ.get("ATTENTION_LAB_DEVICE", "").startswith("cuda")
    if requirements == "requirements.txt" and sys.platform == "linux" and not wants_cuda:
        install_pytorch_for_cpu()
    if in_venv("pip", "install", "-r", requirements) and not install_without_pytorch(requirements):
        sys.exit(f"pip could not install {requirements}. Its messages above say why.")
    stamp.touch()


def install_without_pytorch(requirements: str) -> bool:
    """PyTorch has no build for an Intel Mac or for macOS 13, and the labs do not need it."""
    listed = (ROOT / requirements).read_text(encoding="utf-8").splitlines()
    pin = next((line for line in listed if line.startswith("torch==")), None)
    if pin is None or in_venv("pip", "install", "--dry-run", "--no-deps", pin, is_quiet=True) == 0:
        return False
    print("PyTorch cannot be installed here. Going on without it: the labs work, and real models do not.", flush=True)
    return in_venv("pip", "install", *(line for line in listed if line != pin)) == 0


def install_pytorch_for_cpu() -> None:
    """On Linux, the usual build brings several GB of CUDA. On macOS and Windows it has none."""
    listed = (ROOT / "deploy" / "requirements.txt").read_text(encoding="utf-8")
    pin, source = (re.findall(pattern, listed, re.MULTILINE)[0] for pattern in ("^torch==.+", "^--find-links (.+)"))
    print("Installing PyTorch's CPU build.", flush=True)
    asked = ["pip", "install", "--no-deps", f"{pin}+cpu"]
    if in_venv(*asked, is_quiet=True) == 0 or in_venv(*asked, "--find-links", source) == 0:  # pip's own sources first
        return
    print("The CPU build cannot be reached. The usual build downloads several GB of CUDA libraries.", flush=True)
    if sys.stdin.isatty() and not input("Download it? [y/N] ").lower().startswith("y"):
        sys.exit("Nothing was downloaded.")


def python() -> Path:
    return ROOT / ".venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def in_venv(*module_and_arguments: str, is_quiet: bool = False) -> int:
    try:
        return subprocess.run([python(), "-m", *module_and_arguments], cwd=ROOT, capture_output=is_quiet).returncode
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
