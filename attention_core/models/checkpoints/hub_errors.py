"""What went wrong between here and the Hub, as a sentence that names the cause and the remedy."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from attention_core.errors import BusyError, InputError
from attention_core.phrases import phrase

if TYPE_CHECKING:
    from huggingface_hub.errors import HfHubHTTPError


class UnavailableError(InputError):
    """The Hub gives no answer just now, so an earlier download will do."""


class BadTokenError(InputError):
    pass


@contextmanager
def explained(name: object, use_token: bool) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except (InputError, BusyError):
        raise
    # Xet raises a plain RuntimeError. HTTPError is that of whichever client this version of the Hub's library uses.
    except (errors.HTTPError, RuntimeError, OSError, ValueError) as problem:
        # A failed download wraps the Hub's answer in an error about the cache.
        answer = next((each for each in (problem, problem.__cause__) if isinstance(each, errors.HfHubHTTPError)), None)
        if answer is not None:
            raise _refusal(name, answer, use_token) from None
        if getattr(problem, "errno", None) == errno.ENOSPC or "No space left" in str(problem):  # Xet gives no errno
            raise InputError(
                phrase("The disk is full, so {name} cannot be downloaded. Free some space.", name=name)
            ) from None
        if isinstance(problem, errors.HFValidationError):
            raise InputError(
                phrase("“{name}” is not a model's name. Use owner/name, as in openai-community/gpt2.", name=name)
            ) from None
        raise _unreachable(name) from None


def _refusal(name: object, answer: HfHubHTTPError, use_token: bool) -> InputError:
    from huggingface_hub import errors

    status, has_token = answer.response.status_code, "authorization" in answer.response.request.headers
    if isinstance(answer, errors.GatedRepoError):
        return _gated(name, use_token, has_token)
    if isinstance(answer, errors.RevisionNotFoundError):
        repo, _, revision = str(name).partition("#")[0].partition("@")
        return InputError(
            phrase("{repo} has no revision “{revision}”. Check the branch or commit.", repo=repo, revision=revision)
        )
    if status == 429:
        remedy = phrase("Try again in five minutes.")
        if use_token and not has_token:
            remedy = phrase("Try again in five minutes, or set HF_TOKEN, which has an allowance of its own.")
        return UnavailableError(
            phrase(
                "The Hub has had too many requests from here, so {name} must wait. {remedy}", name=name, remedy=remedy
            )
        )
    if status == 401 and has_token and answer.response.headers.get("X-Error-Code") != "RepoNotFound":
        return BadTokenError(
            phrase(
                "The Hub refused the token in HF_TOKEN while looking for {name}: it is wrong or has expired. Replace "
                "it, or remove it to use public models.",
                name=name,
            )
        )
    if status not in (401, 403, 404):
        return _unreachable(name)
    if has_token:
        return InputError(
            phrase("The Hub has no model called {name} that your HF_TOKEN may read. Check the spelling.", name=name)
        )
    return InputError(
        phrase(
            "The Hub has no public model called {name}, or does not offer it here. Check the spelling. A private "
            "model needs HF_TOKEN, and in the dashboard a place in ATTENTION_LAB_PRIVATE_MODELS.",
            name=name,
        )
    )


def _gated(name: object, use_token: bool, has_token: bool) -> InputError:
    if not use_token:
        return InputError(
            phrase(
                "{name} is gated, and visitors' downloads carry no token. The server's owner can accept its terms and "
                "list it in ATTENTION_LAB_PRIVATE_MODELS.",
                name=name,
            )
        )
    if has_token:
        return InputError(
            phrase(
                "{name} is gated, and the account of your token has no access yet. Accept its terms on its Hub page, "
                "and wait if its authors must approve.",
                name=name,
            )
        )
    return InputError(
        phrase(
            "{name} is gated. Accept its terms on its Hub page, then run Attention Lab with your HF_TOKEN.", name=name
        )
    )


def _unreachable(name: object) -> InputError:
    return UnavailableError(
        phrase(
            "{name} is not downloaded yet, and the Hugging Face Hub cannot be reached or broke off. Check the "
            "connection and try again. The labs and downloaded models work offline.",
            name=name,
        )
    )
