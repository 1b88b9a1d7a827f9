"""Sets of prompts made by filling a template from lists of words, and the built-in sets, which are made so."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice, permutations, product
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_core.arrays import as_count
from attention_core.errors import InputError
from attention_core.io.prompts import as_prompts, with_notes
from attention_core.phrases import phrase
from attention_core.settings import SAMPLES

if TYPE_CHECKING:
    import pandas as pd

MAX_DRAWN = 10_000
_BLANK = re.compile(r"\{([^\W\d]+)(\d*)(?:/([1-9]))?\}")  # {list}, {list2} or {list2/form}
_TRIES = 20  # random draws for a prompt that is not in the set yet. Then so few are left that all can be listed
_MOST_LISTED = 20 * MAX_DRAWN  # reached only where many different draws spell the same prompt

Template = Mapping[str, str]  # a column of the table, and its text with blanks
Blanks = dict[str, list[tuple[str, ...]]]  # those that each list fills
Draw = dict[tuple[str, ...], str]  # a word for each blank, by its list and number


def prompts_from_template(
    template: Template | Sequence[Template], words: Mapping[str, Sequence[str]], count: int = 16, *, seed: int = 0
) -> pd.DataFrame:
    """`count` different prompts, or with a warning all that the words allow. Several templates share each draw.

    `{name1}` and `{name2}` are two different words of the list `name`, each the same throughout a row.
    A word may have forms, as in "key/keys": `{noun}` gives the first and `{noun/2}` the second.
    """
    templates = [template] if isinstance(template, Mapping) else list(template)
    if as_count(phrase("The number of prompts"), count) > MAX_DRAWN:
        raise InputError(
            phrase("{count:,} prompts are too many. The limit is {limit:,}.", count=count, limit=MAX_DRAWN)
        )
    random = np.random.default_rng(as_count("seed", seed, least=0))
    lists = {name: list(dict.fromkeys(each)) for name, each in words.items()}
    blanks = _blanks(templates, lists)
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    repeats = 0
    while len(rows) < count and repeats < _TRIES:
        known = len(rows)
        rows |= _filled(templates, _random_draw(blanks, lists, random))
        repeats = repeats + 1 if len(rows) == known else 0
    if len(rows) < count:
        draws = list(islice(_every_draw(blanks, lists), _MOST_LISTED))
        for index in random.permutation(len(draws)):
            rows |= _filled(templates, draws[index])
    table = as_prompts(list(rows.values())[:count])
    short = phrase(
        "These words give only {found:,} of the {count:,} different prompts that you asked for. Add words for more.",
        found=len(rows),
        count=count,
    )
    return with_notes(table, [short] if len(rows) < count else [])


def sample_prompts(name: str = "indirect_object", count: int = 16, *, seed: int = 0, mask: str = "") -> pd.DataFrame:
    """A built-in set: "indirect_object", "induction" or "agreement". Give a masked model's token as `mask`.

    The indirect objects come in mirrored pairs, so that a liking for one name cancels out.
    """
    templates, words = sample_template(name, mask)
    table = prompts_from_template(templates, words, count, seed=seed)
    if name == "induction" and not mask:  # its first word must not be the one that takes a model's idle attention
        table["start_token"] = True
    return table


def sample_template(name: str, mask: str = "") -> tuple[list[dict[str, str]], dict[str, list[str]]]:
    """The templates and the lists of words behind a built-in set."""
    samples = _samples()
    if name not in samples:
        raise InputError(
            phrase("There is no set called {name!r}. Choose from {names}.", name=name, names=", ".join(samples))
        )
    ending = f" {mask}{samples[name]['after_mask']}" if mask else ""
    templates = [
        each | {column: each[column] + ending for column in ("text", "patch_from")}
        for each in samples[name]["templates"]
    ]
    return templates, {name: listed.split() for name, listed in samples[name]["words"].items()}


def word_lists(text: str) -> dict[str, list[str]]:
    """Lines such as `name: Anna, Paul, Kate`."""
    lists = {}
    for number, line in enumerate(text.splitlines(), 1):
        if found := re.fullmatch(r"\s*([^\W\d]+)\s*[:：](.*)", line):
            lists[found[1]] = [word.strip() for word in re.split("[,、，]", found[2]) if word.strip()]
        elif line.strip():
            raise InputError(
                phrase(
                    "Line {line} is not a list. Write a name of letters, a colon, and words with commas between.",
                    line=number,
                )
            )
    return lists


@cache
def _samples() -> dict[str, Any]:
    return json.loads((SAMPLES / "prompt_templates.json").read_text(encoding="utf-8"))


def _blanks(templates: Sequence[Template], lists: Mapping[str, Sequence[str]]) -> Blanks:
    texts = [text for template in templates for text in template.values()]
    blanks: Blanks = {}
    for blank in dict.fromkeys(blank.group(1, 2) for text in texts for blank in _BLANK.finditer(text)):
        blanks.setdefault(blank[0], []).append(blank)
    for name, wanted in blanks.items():
        if (found := len(lists.get(name, ()))) < len(wanted):
            raise InputError(
                phrase(
                    "The template takes {wanted} from the list “{name}”, which has {found}. Add words to it.",
                    name=name,
                    wanted=len(wanted),
                    found=found,
                )
            )
    return blanks


def _random_draw(blanks: Blanks, lists: Mapping[str, Sequence[str]], random: np.random.Generator) -> Draw:
    return {
        blank: lists[name][i]
        for name, wanted in blanks.items()
        for blank, i in zip(wanted, random.choice(len(lists[name]), len(wanted), replace=False), strict=True)
    }


def _every_draw(blanks: Blanks, lists: Mapping[str, Sequence[str]]) -> Iterator[Draw]:
    choices = (islice(permutations(lists[name], len(wanted)), _MOST_LISTED) for name, wanted in blanks.items())
    for words in product(*choices):
        yield dict(zip(chain(*blanks.values()), chain(*words), strict=True))


def _filled(templates: Sequence[Template], drawn: Draw) -> dict[tuple[str, ...], dict[str, str]]:
    """A row for each template, by its cells."""

    def word_for(blank: re.Match[str]) -> str:
        word, form = drawn[blank.group(1, 2)], int(blank[3] or 1)
        if form > len(forms := word.split("/")):
            raise InputError(
                phrase(
                    "“{word}” has no form {form}. Write a word's forms with a slash, as in key/keys.",
                    word=word,
                    form=form,
                )
            )
        return forms[form - 1]

    rows = [{column: _BLANK.sub(word_for, text) for column, text in template.items()} for template in templates]
    return {tuple(row.values()): row for row in rows}
