"""Every limit in one place. The defaults suit a public server with 2 cores and 2.7 GB.

`ATTENTION_LAB_<NAME>` in the environment overrides a field, as in `ATTENTION_LAB_MEMORY_MB=8000`.
"""

import os
import re
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

from attention_core.errors import InputError

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the entry script and the pages inside the package; a checkout has them beside it.
APP_ROOT = _PACKAGE / "app" if (_PACKAGE / "app" / "pages").is_dir() else _PACKAGE.parent

SAMPLES = _PACKAGE / "samples"
LOCALES = _PACKAGE / "locales"
MB = 1_000_000
MAX_GENERATED = 64  # tokens that a model writes in one run
LIBRARIES_MB = 600  # Streamlit, pandas, PyTorch and transformers, once imported
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


@dataclass(frozen=True)
class Settings:
    memory_mb: int = 2000  # the server and its workers; unless it is set, no more than the machine has
    max_model_mb: int = 800  # one model, as float32
    download_mb: int = 8000  # all the models that the dashboard has downloaded
    max_tokens: int = 1024
    max_matrix_side: int = 64
    upload_mb: int = 20
    max_megapixels: int = 50
    max_waiting: int = 128  # different long jobs in a queue
    results_disk_mb: int = 2000  # runs of long texts, in temporary files
    warm_up: str = "on"  # "off" leaves the default model, and PyTorch, until a visitor asks
    device: str = "cpu"
    models_dir: str = ""  # the one folder that visitors may load models from
    private_models: str = ""  # comma-separated Hub ids that visitors may load with the owner's token

    def __post_init__(self) -> None:
        if self.memory_mb <= LIBRARIES_MB:
            raise InputError(f"The memory budget must be over {LIBRARIES_MB} MB: the libraries take that.")
        if self.warm_up not in ("on", "off"):
            raise InputError(f"{variable_for('warm_up')} is {self.warm_up!r}. Use on or off.")
        if not re.fullmatch(r"cpu|mps|cuda(:\d+)?", self.device):
            raise InputError(f"The device is {self.device!r}. Use cpu, cuda, cuda:N or mps.")

    @property
    def models_bytes(self) -> int:
        """Room for loaded models."""
        return self._share(0.72)

    @property
    def results_bytes(self) -> int:
        """Room for cached runs and other results."""
        return self._share(0.10)

    @property
    def work_bytes(self) -> int:
        """Room for the temporary arrays of the one job that is running."""
        return self._share(0.14)

    @property
    def idle_bytes(self) -> int:
        """The most that the process may hold before a job, leaving room for the job and for its result."""
        return self.memory_mb * MB - self.work_bytes - self.results_bytes // 2

    def _share(self, fraction: float) -> int:
        return int((self.memory_mb - LIBRARIES_MB) * MB * fraction)


def variable_for(field: str) -> str:
    return f"ATTENTION_LAB_{field.upper()}"


@cache
def settings() -> Settings:
    """The settings of this process, read from the environment once."""
    overrides: dict[str, Any] = {}
    for field in fields(Settings):
        variable = variable_for(field.name)
        text = os.environ.get(variable, "").strip()
        if not text:
            continue
        if field.type is int and not (text.isdecimal() and int(text) > 0):
            raise InputError(f"{variable} is {text!r}. Set it to a whole number above 0.")
        overrides[field.name] = int(text) if field.type is int else text
    if "memory_mb" not in overrides:
        overrides["memory_mb"] = max(min(Settings.memory_mb, machine_bytes() // MB), LIBRARIES_MB + 1)
    return Settings(**overrides)


def machine_bytes() -> int:
    """The machine's memory, or its container's limit if that is less. psutil does not see containers."""
    import psutil

    limits = [file.read_text().strip() for file in _CONTAINER_LIMITS if os.access(file, os.R_OK)]
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdecimal())])
