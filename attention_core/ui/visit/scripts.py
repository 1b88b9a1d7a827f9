"""Calls, written as the script for "Show the code". It leaves the page's numbers in `result`, and tests run it."""

from __future__ import annotations

import inspect
import operator
import sys
from dataclasses import MISSING, fields, is_dataclass
from typing import Any

import numpy as np

from attention_core.ui.visit import calls
from attention_core.ui.visit.calls import Call, Written

_PUBLIC = ("analysis", "kernels", "masks", "models", "multihead", "positions")  # what users import, if it has the name
_IMPORTS = {
    "math": "import math",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "ac": "import attention_core as ac",
}
_OPERATORS: dict[Any, str] = {
    operator.and_: "&",
    operator.or_: "|",
    operator.sub: "-",
    operator.add: "+",
    operator.matmul: "@",
    operator.truediv: "/",
}
_LONGEST_LIST = 200  # characters; a longer one has an item on each line


def script(result: Call[Any], *printed: Call[Any]) -> str:
    writer = _Writer()
    for each in printed:
        writer.lines.append(f"print({writer.source(each)})")
    ending = [f"result = {writer.source(result)}", "print(result)"]
    packages = [f"from {package} import {', '.join(sorted(names))}" for package, names in sorted(writer.names.items())]
    imports = [line for line in _IMPORTS.values() if line in writer.imports]
    return "\n".join([*imports, *packages, "", *writer.lines, *ending])


class _Writer:
    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.names: dict[str, set[str]] = {}  # imported from each package
        self.lines: list[str] = []
        self._variables: dict[str, Call[Any]] = {}

    def source(self, value: Any) -> str:
        if isinstance(value, Call):
            return self._variable(value) if value.name else self._call(value)
        if isinstance(value, Written):
            if value.source.startswith("files("):
                self.names.setdefault("importlib.resources", set()).add("files")
            return value.source
        if isinstance(value, np.ndarray):
            rows = "[\n" + "".join(f"    {row},\n" for row in value.tolist()) + "]"
            return f"{self._short('np')}.array({rows if value.ndim > 1 else value.tolist()})"
        if isinstance(value, dict):
            return "{" + ", ".join(f"{name!r}: {self.source(each)}" for name, each in value.items()) + "}"
        if isinstance(value, list):
            return f"[{self._items(value)}]"
        if isinstance(value, tuple):
            return f"({self._items(value)})"
        if isinstance(value, slice):
            return ":".join("" if end is None else str(end) for end in (value.start, value.stop))
        if isinstance(value, float) and np.isinf(value):
            return f"{'-' * (value < 0)}{self._short('np')}.inf"
        if is_dataclass(value) and not isinstance(value, type):
            own = [
                (each.name, each.default is MISSING, getattr(value, each.name)) for each in fields(value) if each.init
            ]
            needed = tuple(given for _, is_needed, given in own if is_needed)
            return self._call(
                Call(type(value), needed, {name: given for name, is_needed, given in own if not is_needed})
            )
        return repr(str(value) if isinstance(value, str) else value.item() if isinstance(value, np.generic) else value)

    def _items(self, values: list[Any] | tuple[Any, ...]) -> str:
        items = list(map(self.source, values))
        if len(", ".join(items)) > _LONGEST_LIST and all(len(item) > 20 for item in items):
            return "\n" + "".join(f"    {item},\n" for item in items)
        return ", ".join(items) + "," * (isinstance(values, tuple) and len(items) == 1)

    def _variable(self, call: Call[Any]) -> str:
        if self._variables.get(call.name) != call:
            self.lines.append(f"{call.name} = {self._call(call)}" + f"  # {call.remark}" * bool(call.remark))
            self._variables[call.name] = call
        return call.name

    def _call(self, call: Call[Any]) -> str:
        function, first = call.function, call.arguments[0] if call.arguments else None
        if calls.is_model(call):
            call = Call(function, (call.arguments[0].removeprefix("local:"),), call.options)
        if function is calls.as_it_is:
            return self.source(first)
        if function is getattr:
            return f"{self._operand(first)}.{call.arguments[1]}"
        if function is operator.getitem and isinstance(first, Call) and "," in first.name:  # an unpacked tuple
            return self.source(first).split(", ")[call.arguments[1]]
        if function is operator.getitem:
            return f"{self._operand(first)}[{self.source(call.arguments[1])}]"
        if function in _OPERATORS:
            is_chained = isinstance(first, Call) and first.function is function  # a & b & c needs no brackets
            left = self.source(first) if is_chained else self._operand(first)
            return f"{left} {_OPERATORS[function]} {self._operand(call.arguments[1])}"
        arguments, options = _without_defaults(call)
        written = [self.source(each) for each in arguments]
        named = [f"{name}={source}" for name, each in options.items() if (source := self.source(each))]
        if function is calls.run or (inspect.isfunction(function) and "." in function.__qualname__):  # a method
            return f"{self._operand(first)}.{function.__name__}({', '.join([*written[1:], *named])})"
        return f"{self._name_of(function)}({', '.join([*written, *named])})"

    def _operand(self, value: Any) -> str:
        is_sum = isinstance(value, Call) and not value.name and value.function in _OPERATORS
        return f"({self.source(value)})" if is_sum else self.source(value)

    def _name_of(self, function: Any) -> str:
        name, root = function.__name__, function.__module__.partition(".")[0]
        if inspect.ismethod(function):  # of a class
            return f"{self._name_of(function.__self__)}.{name}"
        if root != "attention_core":
            short = {"numpy": "np", "pandas": "pd"}.get(root, root)
            return name if root == "builtins" else f"{self._short(short)}.{name}"
        if vars(sys.modules[root]).get(name) is function:
            return f"{self._short('ac')}.{name}"
        public = (f"{root}.{each}" for each in _PUBLIC)
        found = next((each for each in public if getattr(sys.modules.get(each), name, None) is function), None)
        package, _, module = (found or function.__module__).rpartition(".")
        self.names.setdefault(package, set()).add(module)
        return f"{module}.{name}"

    def _short(self, name: str) -> str:
        self.imports.add(_IMPORTS[name])
        return name


def _without_defaults(call: Call[Any]) -> tuple[list[Any], dict[str, Any]]:
    """What is left out of a script makes no difference to it."""
    is_ours = call.function.__module__.startswith("attention_core")
    parameters = inspect.signature(call.function).parameters if is_ours else {}
    defaults = {name: each.default for name, each in parameters.items()}

    def is_default(name: str, value: Any) -> bool:
        default = defaults.get(name)
        return (name in defaults or value is None) and type(value) is type(default) and bool(value == default)

    arguments, names = list(call.arguments), list(parameters)
    while 0 < len(arguments) <= len(names) and is_default(names[len(arguments) - 1], arguments[-1]):
        arguments.pop()
    return arguments, {name: value for name, value in call.options.items() if not is_default(name, value)}
