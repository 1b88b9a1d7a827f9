"""What every public analysis has in common: the name of its input, `progress=`, and its report of skipped rows."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

from attention_core.errors import InputError, refusing_when_full
from attention_core.io.conllu import Skipped
from attention_core.jobs import Job, OnProgress
from attention_core.phrases import phrase

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

RELEASED_NAMES_OF_PROMPT = ("text", "given", "prompts")


class Analysis(Protocol[P, T_co]):
    __name__: str

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T_co: ...
    @overload
    def __call__(self, *args: Any, progress: OnProgress | None, **kwargs: Any) -> T_co: ...


@overload
def public(start: Callable[P, Job[T]]) -> Analysis[P, T]: ...
@overload
def public(start: Callable[P, T]) -> Analysis[P, T]: ...
def public(start: Callable[..., Any]) -> Any:
    """`start` takes the model first. Where the work is long it returns a `Job`, which the caller never sees.

    A program gets the job's result. The dashboard calls `start` itself, and takes the steps in its queue.
    """
    signature = inspect.signature(start)

    @wraps(start)
    def run(*args: Any, progress: OnProgress | None = None, **kwargs: Any) -> Any:
        if "prompt" in signature.parameters:
            args, kwargs = _with_one_name(args, kwargs)
        with refusing_when_full():
            found = start(*args, **kwargs)
            if isinstance(found, Job):
                found = found.finish(args[0] if args else kwargs["model"], progress)
            elif progress:
                progress(1, 1)
        if skipped := skipped_in(found):
            listed = " ".join(f"Row {each.line}: {each.reason}" for each in skipped[:5])
            warnings.warn(f"{len(skipped)} skipped, all listed in the result's `skipped`. {listed}", stacklevel=2)
        return found

    progress = inspect.Parameter(
        "progress", inspect.Parameter.KEYWORD_ONLY, default=None, annotation="OnProgress | None"
    )
    returns = str(signature.return_annotation)
    returns = returns[4:-1] if returns.startswith("Job[") else returns
    cast(Any, run).__signature__ = signature.replace(
        parameters=[*signature.parameters.values(), progress], return_annotation=returns
    )
    return run


def skipped_in(result: Any) -> Sequence[Skipped]:
    """A table lists the rows that could not be used in `.attrs["skipped"]`, and any other result in `.skipped`."""
    return result.attrs.get("skipped", ()) if hasattr(result, "attrs") else getattr(result, "skipped", ())


def _with_one_name(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    named = [kwargs.pop(name) for name in ("prompt", *RELEASED_NAMES_OF_PROMPT) if name in kwargs]
    if not named:
        return args, kwargs
    prompts = [each for each in (*args[1:2], *named) if each is not None] or [None]
    if len(prompts) > 1:
        raise InputError(phrase("Pass the prompt once. `text`, `given` and `prompts` are other names for it."))
    return ((args[0], prompts[0], *args[2:]), kwargs) if len(args) > 1 else (args, kwargs | {"prompt": prompts[0]})
