"""Every limit in one place. The defaults below suit a public server with 2 cores and 2.7 GB.

On a user's own machine (the `attention-lab` command and the Python API) some of them grow with its memory.
`ATTENTION_LAB_<NAME>` in the environment overrides a field, as in `ATTENTION_LAB_MEMORY_MB=8000`.
"""

import math
import os
import re
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from attention_core.errors import InputError
from attention_core.phrases import phrase

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the entry script and the pages inside the package; a checkout has them beside it.
APP_ROOT = _PACKAGE / "app" if (_PACKAGE / "app" / "pages").is_dir() else _PACKAGE.parent

SAMPLES = _PACKAGE / "samples"
MB = 1_000_000
DTYPES = ("float32", "bfloat16")
LIBRARIES_MB = 600  # Streamlit, pandas, PyTorch and transformers, once imported
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


@dataclass(frozen=True)
class Settings:
    limits: str = "machine"  # "server" keeps these defaults, however large the machine is
    memory_mb: int = 2000  # the server and its workers; unless it is set, no more than the machine has
    max_model_mb: int = 800  # one model, in the precision that it is loaded in
    download_mb: int = 8000  # all the models that the dashboard has downloaded
    max_tokens: int = 1024
    max_context: int = 2048  # tokens of a text that is read a stretch at a time, as on Long contexts
    max_generated: int = 64  # tokens that a causal model adds in one run
    max_matrix_side: int = 64
    upload_mb: int = 20
    max_megapixels: int = 50
    max_waiting: int = 128  # different long jobs in a queue
    results_disk_mb: int = 2000  # runs of long texts, in temporary files
    uploads_disk_mb: int = 2000  # all visitors' files, likewise
    warm_up: str = "on"  # "off" leaves the default model, and PyTorch, until a visitor asks
    device: str = "cpu"
    dtype: str = "float32"  # of a model's weights
    models_dir: str = ""  # the one folder that visitors may load models from
    private_models: str = ""  # comma-separated Hub ids that visitors may load with the owner's token

    def __post_init__(self) -> None:
        if self.memory_mb <= LIBRARIES_MB:
            raise InputError(
                phrase("The memory budget must be over {least} MB: the libraries take that.", least=LIBRARIES_MB)
            )
        if self.warm_up not in ("on", "off"):
            raise InputError(
                phrase("{variable} is {value!r}. Use on or off.", variable=variable_for("warm_up"), value=self.warm_up)
            )
        if self.limits not in ("machine", "server"):
            raise InputError(
                phrase(
                    "{variable} is {value!r}. Use machine or server.",
                    variable=variable_for("limits"),
                    value=self.limits,
                )
            )
        if self.dtype not in DTYPES:
            raise InputError(
                phrase(
                    "{variable} is {value!r}. Use float32 or bfloat16.",
                    variable=variable_for("dtype"),
                    value=self.dtype,
                )
            )
        if not re.fullmatch(r"cpu|mps|cuda(:\d+)?", self.device):
            raise InputError(phrase("The device is {device!r}. Use cpu, cuda, cuda:N or mps.", device=self.device))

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
    def files_bytes(self) -> int:
        """Room for the uploads that pages are working on, with their tables and jobs."""
        return self._share(0.14)

    @property
    def texts_bytes(self) -> int:
        """Room for the long texts in visitors' pages."""
        return self._share(0.05)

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
            raise InputError(
                phrase("{variable} is {text!r}. Set it to a whole number above 0.", variable=variable, text=text)
            )
        overrides[field.name] = int(text) if field.type is int else text
    is_own, machine_mb = overrides.get("limits") != "server", machine_bytes() // MB
    memory_mb = max(min(Settings.memory_mb, machine_mb), machine_mb * 3 // 4 if is_own else 0, LIBRARIES_MB + 1)
    overrides.setdefault("memory_mb", memory_mb)
    given = Settings(**overrides)
    return replace(given, **_grown(given) | overrides) if is_own else given


def assume_limits(kind: str) -> None:
    """Say whether this process, and those it starts, is a "server" or a user's "machine", unless that is set."""
    if not os.environ.get(variable_for("limits"), "").strip():
        os.environ[variable_for("limits")] = kind
        settings.cache_clear()


def _grown(given: Settings) -> dict[str, Any]:
    """The limits that a memory budget allows. None falls below a server's."""
    model_mb = max(given.max_model_mb, given.models_bytes // MB)
    tokens = math.sqrt(max(given.work_bytes, 1) / (16 * 4))  # a run holds some 16 float32 matrices of n x n at once
    return {
        "max_model_mb": model_mb,
        "download_mb": max(given.download_mb, 4 * model_mb),
        "max_tokens": max(given.max_tokens, 2 ** math.floor(math.log2(tokens))),
        "max_context": max(given.max_context, 2 ** math.floor(math.log2(max(given.work_bytes, 1) / 40_000))),
        "max_generated": 512,
    }


def machine_bytes() -> int:
    """The machine's memory, or its container's limit if that is less. psutil does not see containers."""
    import psutil

    limits = [file.read_text().strip() for file in _CONTAINER_LIMITS if os.access(file, os.R_OK)]
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdecimal())])
