"""Why a checkpoint does not load, as a sentence that names it, the cause and a remedy."""

import re
from typing import Any

from attention_core.errors import InputError

_JAPANESE = re.compile("fugashi|unidic|ipadic", re.IGNORECASE)


def unsupported(name: str, config: Any, why: str) -> InputError:
    return InputError(f"{name} is a {config.model_type} model, which is not supported: {why}. Choose another model.")


def cannot_load(name: str, config: Any, problem: Exception) -> InputError:
    reason = (str(problem).strip() or type(problem).__name__).splitlines()[0][:200]
    if _JAPANESE.search(reason):
        return InputError(
            f"{name} splits Japanese into words with a dictionary that is not installed here. "
            'Install it with `pip install "attention-lab[japanese]"`, or choose Multilingual BERT.'
        )
    if isinstance(problem, ImportError):
        return InputError(f"{name} (a {config.model_type} model) needs a package that is not installed here: {reason}")
    return InputError(f"{name} (a {config.model_type} model) is damaged or not supported: {reason}")
