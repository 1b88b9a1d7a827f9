"""An analysis, declared once: a function and its arguments, held as one value.

From that value come the work (`serving.answer` and `serving.follow`), its key in the cache, and its lines in
"Show the code" (`script`). So the code that is shown is the code that ran.

    effects = call(analysis.head_effects, loaded(card.name), prompt, target=" Mary")

An argument may be another call, also inside a list, a dict or a dataclass. It then stands for its result.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from operator import getitem
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from attention_core import models
from attention_core.jobs import Job
from attention_core.lazy import cached_property
from attention_core.settings import settings

T = TypeVar("T")

# In the queue for heavy work; in the labs' own process; in the visitor's thread; there too, and never cached.
# For the labs' process, the function, its arguments and its result travel by pickle.
Where = Literal["queue", "worker", "here", "each time"]


@dataclass(frozen=True, eq=False)
class Call(Generic[T]):
    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    where: Where = "queue"
    name: str = ""  # its variable in the script; with none it is written in place
    result: T | None = None  # if it is at hand already
    remark: str = ""  # a comment on its line

    @cached_property
    def key(self) -> tuple[str, bytes]:
        described = [self.function.__module__, self.function.__qualname__, self.arguments, sorted(self.options.items())]
        return self.function.__name__, hashlib.blake2b(repr(mapped(described, _identity)).encode()).digest()[:16]

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and self.key == other.key

    @property
    def model_name(self) -> str | None:
        """Of the model that it takes as an argument of its own."""
        return next((each.arguments[0] for each in self.arguments if is_model(each)), None)

    def named(self, name: str, remark: str = "") -> Call[T]:
        return replace(self, name=name, remark=remark)

    def unpacked(self, *names: str) -> list[Call[Any]]:
        """The parts of a tuple, each with its own variable."""
        return [self.named(", ".join(names))[index] for index in range(len(names))]

    def run_in(self, where: Where) -> Call[T]:
        return replace(self, where=where)

    def but(self, **options: Any) -> Call[T]:
        return replace(self, options={**self.options, **options}, result=None)

    def attribute(self, name: str) -> Call[Any]:
        return Call(getattr, (self, name), where="each time")

    __iter__ = None  # indexing would otherwise make it an endless sequence

    def __getitem__(self, index: object) -> Call[Any]:
        return Call(getitem, (self, index), where="each time")


@dataclass(frozen=True, eq=False)
class Written:
    """An argument that a script writes in another way, as a file by its name. With no source it is left out."""

    value: Any
    source: str = ""


def call(function: Callable[..., T], /, *arguments: Any, **options: Any) -> Call[T]:
    return Call(function, arguments, options)


def at_once(function: Callable[..., T], /, *arguments: Any, **options: Any) -> Call[T]:
    """For work so light that neither the queue nor the cache is worth it."""
    return Call(function, arguments, options, "each time")


def given(name: str, value: T, remark: str = "") -> Call[T]:
    """A value that the script spells out, in a variable."""
    return at_once(as_it_is, value).named(name, remark)


def as_it_is(value: T) -> T:
    return value


def finished(make_job: Callable[..., Job[T]], /, *arguments: Any, **options: Any) -> Call[T]:
    """The result of a lab's job, for `serving.follow`."""
    return call(Job.finish, Call(make_job, arguments, options, "here"))


def loaded(model_name: str, variable: str = "model") -> Call[Any]:
    """A model, as an argument. The server lends its own copy, so a result must not keep it."""
    dtype = {} if settings().dtype == "float32" else {"dtype": settings().dtype}
    return Call(models.load, (model_name,), dtype, name=variable)


def is_model(argument: object) -> bool:
    return isinstance(argument, Call) and argument.function is models.load


def run(model: Any, *arguments: Any, **options: Any) -> models.Run:
    """`Model.run`, which cannot be named without importing PyTorch."""
    return model.run(*arguments, **options)


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """The value with `change` applied to every call, written argument and array inside it."""
    if isinstance(value, Call | Written | np.ndarray | bytes):
        return change(value)
    if type(value) in (list, tuple):
        return type(value)(mapped(each, change) for each in value)
    if isinstance(value, dict):
        return {name: mapped(each, change) for name, each in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        own = {each.name: getattr(value, each.name) for each in fields(value) if each.init}
        return replace(value, **mapped(own, change))
    return value


def _identity(value: Call[Any] | Written | np.ndarray | bytes) -> object:
    """Short, so that the cache's keys do not hold on to an upload."""
    if isinstance(value, Call):
        return value.key
    if isinstance(value, Written):
        return mapped(value.value, _identity)
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, _identity(value.tobytes())
    return hashlib.blake2b(value).digest()
