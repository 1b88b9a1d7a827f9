"""Why a checkpoint does not load, as a sentence that names it, the cause and a remedy."""

import re
from typing import Any

from attention_core.errors import InputError
from attention_core.phrases import phrase

_JAPANESE = re.compile("fugashi|unidic|ipadic", re.IGNORECASE)


def unsupported(name: str, config: Any, why: str) -> InputError:
    return InputError(
        phrase(
            "{name} is a {model_type} model, which is not supported: {why}. Choose another model.",
            name=name,
            model_type=config.model_type,
            why=why,
        )
    )


def cannot_load(name: str, config: Any, problem: Exception) -> InputError:
    reason = (str(problem).strip() or type(problem).__name__).splitlines()[0][:200]
    if _JAPANESE.search(reason):
        return InputError(
            phrase(
                "{name} splits Japanese into words with a dictionary that is not installed here. Install it with `pip "
                'install "attention-lab[japanese]"`, or choose Multilingual BERT.',
                name=name,
            )
        )
    if isinstance(problem, ImportError):
        return InputError(
            phrase(
                "{name} (a {model_type} model) needs a package that is not installed here: {reason}",
                name=name,
                model_type=config.model_type,
                reason=reason,
            )
        )
    return InputError(
        phrase(
            "{name} (a {model_type} model) is damaged or not supported: {reason}",
            name=name,
            model_type=config.model_type,
            reason=reason,
        )
    )
