"""Calling a learner's function in the form that it was written for: NumPy or PyTorch, with or without a batch."""

import inspect
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from attention_core.arrays import Floats, as_floats
from attention_core.homework.cases import MASKED_SQUARE, SQUARE, Case
from attention_core.lazy import cached_property

Function = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Attempt:
    """What came of one call: numbers, an error, or neither."""

    case: Case
    output: Floats | None = None
    error: Exception | None = None
    returned: str = ""  # the type of a result that is not numbers
    changed: tuple[str, ...] = ()  # the inputs that the function wrote into

    def gave(self, output: Floats | None) -> bool:
        """As nearly as float32 can. None stands for an error."""
        if self.output is None or output is None:
            return self.error is not None and output is None
        if self.output.shape != output.shape:
            return False
        if output.size and abs(self.output.item(0) - output.item(0)) > 1e-3 * (1 + abs(output.item(0))):
            return False  # one cell rules out most of the thousands of recipes
        return np.allclose(self.output, output, 1e-4, 1e-4, equal_nan=True)

    @property
    def has_right_shape(self) -> bool:
        return self.output is not None and self.output.shape == self.case.expected.shape

    @cached_property
    def is_right(self) -> bool:
        return self.gave(self.case.expected)

    @property
    def failing_line(self) -> traceback.FrameSummary | None:
        """The innermost line in the file, or the notebook's cell, that holds the function."""
        frames = traceback.extract_tb(self.error.__traceback__) if self.error else []
        theirs = [frame for frame in frames if frame.filename != __file__ and "site-packages" not in frame.filename]
        return next((frame for frame in reversed(theirs) if frame.filename == theirs[0].filename), None)


@dataclass(frozen=True)
class Caller:
    function: Function
    uses_torch: bool = False
    batch_axes: int = 0  # in front of (tokens, width): none, a batch, or a batch and heads
    mask_type: type = bool  # or float, for arithmetic such as `1 - mask`, which PyTorch refuses on booleans
    mask_has_heads: bool = True  # false if the function adds that axis itself, as with `mask.unsqueeze(1)`

    def __call__(self, case: Case) -> Attempt:
        added = (1,) * (self.batch_axes + 2 - case.q.ndim)
        given = {name: self._converted(name, each.reshape(added + each.shape)) for name, each in case.inputs.items()}
        if "mask" in given and not self.mask_has_heads:
            given["mask"] = given["mask"][:, 0]
        before = {name: as_floats(name, each).copy() for name, each in given.items()}
        try:
            with _undisturbed(self.function):
                result = self._call(given)
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # their lines stay, and their arrays go
            return Attempt(case, error=error)
        changed = tuple(name for name, each in given.items() if not np.array_equal(as_floats(name, each), before[name]))
        try:
            output = as_floats("The output", _output_in(result))
        except (ValueError, TypeError, RuntimeError):
            return Attempt(case, returned="None" if result is None else type(result).__name__, changed=changed)
        if output.shape[:-2] == added:
            output = output.reshape(output.shape[len(added) :])
        return Attempt(case, output, changed=changed)

    def _converted(self, name: str, values: np.ndarray) -> Any:
        copy: np.ndarray = values.astype(self.mask_type if name == "mask" else float)
        if not self.uses_torch:
            return copy
        return sys.modules["torch"].from_numpy(copy if copy.dtype == bool else copy.astype(np.float32))

    def _call(self, given: Mapping[str, Any]) -> Any:
        q, k, v, mask = given["q"], given["k"], given["v"], given.get("mask")
        if name := mask_parameter(self.function):
            return self.function(q, k, v, **{name: mask})
        return self.function(q, k, v) if mask is None else self.function(q, k, v, mask)


def caller_for(function: Function) -> Caller:
    """The first form in which the function takes a mask; or else runs; or else gets furthest."""
    running, failures = [], []
    for uses_torch in _libraries(function):
        for batch_axes, mask_has_heads in ((0, True), (1, True), (2, True), (2, False)):
            caller = Caller(function, uses_torch, batch_axes, mask_has_heads=mask_has_heads)
            if (attempt := caller(SQUARE)).error:
                failures.append((getattr(attempt.failing_line, "lineno", 0), caller))
                continue
            with_numbers = replace(caller, mask_type=float)
            running.append(
                with_numbers if caller(MASKED_SQUARE).error and not with_numbers(MASKED_SQUARE).error else caller
            )
            if not attempt.has_right_shape or running[-1](MASKED_SQUARE).has_right_shape:
                return running[-1 if attempt.has_right_shape else 0]
        if running:
            return running[0]
    return max(failures, key=lambda failure: failure[0])[1]


def body_of(function: Function) -> Function:
    return getattr(function, "forward", function)


def mask_parameter(function: Function) -> str:
    """The keyword that takes the mask, if one is named for it."""
    parameters = _parameters(function) or []
    return next((each.name for each in parameters[3:] if "mask" in each.name and each.kind != each.POSITIONAL_ONLY), "")


def takes_mask(function: Function) -> bool:
    parameters = _parameters(function)
    return parameters is None or len(parameters) > 3 or any(each.kind == each.VAR_POSITIONAL for each in parameters)


def _parameters(function: Function) -> list[inspect.Parameter] | None:
    try:
        return list(inspect.signature(body_of(function)).parameters.values())
    except ValueError:  # PyTorch's own functions have no signature
        return None


def _libraries(function: Function) -> Iterator[bool]:
    """Whether to pass tensors, likeliest first. Only the learner ever imports PyTorch."""
    used: list[object] = [function, *type(function).__mro__]
    if inspect.isfunction(function):
        names = inspect.getclosurevars(function)
        used += [*names.globals.values(), *names.nonlocals.values()]
    packages = {module.__name__.partition(".")[0] for module in map(inspect.getmodule, used) if module}
    if "torch" in packages:
        yield True
    yield False
    if not packages & {"torch", "numpy"} and "torch" in sys.modules:
        yield True


def _output_in(result: Any) -> Any:
    """The output may come with the weights: first in a pair, or under the name `output`."""
    if isinstance(result, Mapping):
        return result.get("output")
    if isinstance(result, tuple | list) and result and getattr(result[0], "ndim", 0) >= 2:
        return result[0]
    return getattr(result, "output", result)


@contextmanager
def _undisturbed(function: Function) -> Iterator[None]:
    """With a module's dropout off, and without a hundred copies of the function's prints and warnings."""
    in_training = [module for module in getattr(function, "modules", list)() if module.training]
    try:
        for module in in_training:
            module.training = False
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    finally:
        for module in in_training:
            module.training = True
