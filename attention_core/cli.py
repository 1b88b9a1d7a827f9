"""The `attention-lab` command: the whole app, from any folder."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from attention_core import __version__
from attention_core.errors import InputError
from attention_core.settings import APP_ROOT, DTYPES, assume_limits, settings, variable_for


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    given = parser.parse_args(arguments)
    if not 0 < given.port < 65536:
        parser.error(f"--port is {given.port}. Use 1 to 65535.")
    if given.models_dir:
        given.models_dir = given.models_dir.expanduser().resolve()
        if not given.models_dir.is_dir():
            parser.error(f"--models-dir: there is no folder {given.models_dir}.")
    for field in ("memory_mb", "max_model_mb", "max_tokens", "max_generated", "device", "dtype", "models_dir"):
        if getattr(given, field) is not None:
            os.environ[variable_for(field)] = str(getattr(given, field))
    assume_limits("machine")
    try:
        settings()
    except InputError as problem:
        parser.error(str(problem))

    from streamlit.web import cli as streamlit

    # Streamlit reads the theme from the .streamlit folder beside the entry script.
    options = ["--server.address=127.0.0.1", f"--server.port={given.port}"]
    options += ["--server.headless=true"] if given.no_browser else []
    sys.exit(streamlit.main(["run", str(APP_ROOT / "streamlit_app.py"), *options], prog_name="streamlit"))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="attention-lab", description="Start Attention Lab on 127.0.0.1.")
    option = parser.add_argument
    option("--port", type=int, default=8501, help="default: %(default)s")
    option("--memory-mb", type=int, metavar="MB", help="memory budget (default: three quarters of this machine's)")
    option("--max-model-mb", type=int, metavar="MB", help="largest model (default: what the budget has room for)")
    option("--max-tokens", type=int, metavar="N", help="longest text (default: what the budget has room for)")
    option("--max-generated", type=int, metavar="N", help="most tokens that a model adds to a text (default: 512)")
    option("--dtype", choices=DTYPES, help="precision of the weights; bfloat16 halves their memory (default: float32)")
    option("--device", help="cpu (default), cuda, cuda:N or mps")
    option("--models-dir", type=Path, metavar="FOLDER", help="put the checkpoints in this folder on the model menu")
    option("--no-browser", action="store_true", help="do not open a browser")
    option("--version", action="version", version=f"%(prog)s {__version__}")
    return parser
