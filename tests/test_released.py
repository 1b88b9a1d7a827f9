"""Programs written against a release keep working: its names, arguments, flags, settings and printed snippets."""

import inspect
import pkgutil
from dataclasses import fields
from itertools import permutations
from operator import attrgetter

import numpy as np
import pytest

from attention_core import InputError, cli, models
from attention_core.analysis.public import RELEASED_NAMES_OF_PROMPT, public
from attention_core.settings import Settings
from tests.released import CHAOTIC, STORED, assert_projects_to, close_to, fingerprint, parts_of, projections, read_json

INTERFACES = [read_json(path) for path in sorted(STORED.glob("release_*/interface.json"))]
SNIPPETS = sorted(STORED.glob("release_*/snippets/*.txt"))
assert INTERFACES and SNIPPETS, "with nothing stored, the tests below would be skipped"


def released(part):
    return [item for interface in INTERFACES for item in interface[part].items()]


def find(path, bert):
    """A dotted name. Those that begin with `model.` are on what `models.load` returns."""
    if path.startswith("model."):
        return attrgetter(path.removeprefix("model."))(bert)
    return pkgutil.resolve_name(path)


@pytest.mark.parametrize(("path", "parameters"), released("signatures"))
def test_a_released_call_still_means_the_same(bert, path, parameters):
    now = inspect.signature(find(path, bert)).parameters
    for position, (name, passing, default) in enumerate(parameters):
        if name in RELEASED_NAMES_OF_PROMPT and name not in now:  # the next test calls it by that name
            name = "prompt"
        assert name in now, f"{name} is gone"
        if passing == "KEYWORD_ONLY":
            assert now[name].kind.name in ("KEYWORD_ONLY", "POSITIONAL_OR_KEYWORD")
        else:
            assert (list(now).index(name), now[name].kind.name) == (position, passing)
        assert default is None or repr(now[name].default) == default
    added = [each for name, each in now.items() if name not in ["prompt", *(name for name, *_ in parameters)]]
    assert not [each for each in added if each.default is each.empty and "VAR" not in each.kind.name]


@pytest.mark.parametrize(("path", "parameters"), [each for each in released("signatures") if ".analysis." in each[0]])
def test_a_released_name_for_the_prompt_still_reaches_it(path, parameters):
    function = pkgutil.resolve_name(path)
    now = inspect.signature(function).parameters
    for name in {name for name, *_ in parameters} - now.keys():
        others = {each: () for each, *_ in parameters if each in now and now[each].default is now[each].empty}
        with pytest.raises(InputError, match="Pass the prompt once"):
            function(**others, prompt="one", **{name: "another"})
    assert (
        public(lambda model, prompt: prompt)(None, text="a")
        == public(lambda model, prompt: prompt)(None, given="a")
        == "a"
    )


@pytest.mark.parametrize(("path", "members"), released("members"))
def test_a_released_class_keeps_its_members(path, members):
    found = pkgutil.resolve_name(path)
    assert set(members) <= {*dir(found), *getattr(found, "__dataclass_fields__", ())}


@pytest.mark.parametrize(("flag", "value"), released("flags"))
def test_a_released_flag_is_still_read(flag, value):
    given = cli._parser().parse_args([flag] if value is True else [flag, value])
    assert str(getattr(given, flag.removeprefix("--").replace("-", "_"))) == str(value)


def test_the_released_settings_are_still_read():
    assert {name for name, _ in released("settings")} <= {field.name for field in fields(Settings)}


def test_projections_tell_apart_what_fingerprints_do_not():
    identity, uniform, anti_diagonal = np.eye(6), np.full((6, 6), 1 / 6), np.eye(6)[::-1]
    for one, other in permutations([identity, uniform, anti_diagonal], 2):
        assert fingerprint(one) == close_to(fingerprint(other))
        assert_projects_to(projections(one), one + 1e-6, "rounding")
        with pytest.raises(AssertionError):
            assert_projects_to(projections(one), other, "another matrix")
    with pytest.raises(AssertionError):
        assert_projects_to(projections(["cat", "sat"]), ["sat", "cat"], "other words")


def assert_fingerprints(stored, result, sample=""):
    if isinstance(stored, dict):
        for column, numbers in stored.items():
            assert fingerprint(result.sort_index()[column]) == close_to(numbers, sample), column
    else:
        assert fingerprint(result) == close_to(stored)


@pytest.mark.parametrize("snippet", SNIPPETS, ids=lambda path: f"{path.parents[1].name}-{path.stem}")
def test_a_printed_snippet_gives_the_same_numbers(snippet, load, monkeypatch):
    monkeypatch.setattr(models, "load", load)
    exec(snippet.read_text(encoding="utf-8"), namespace := {})
    result, release, name = namespace["result"], snippet.parents[1], snippet.stem
    if (release / "results.json").exists():
        assert_fingerprints(read_json(release / "results.json")[name], result, name)
    if name in CHAOTIC:
        result = result.query("entrant in ['scaled', 'attention'] or step < 10")  # where rounding does not grow
        assert_fingerprints(read_json(release / "steady_training.json")[name], result)
    parts = parts_of(result)
    for part, stored in read_json(release / "projections.json")[name].items():
        assert_projects_to(stored, parts[part], part)
