"""A set of prompts, a row at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from attention_core.analysis.scoring.answers import Named, Stretch
from attention_core.errors import InputError
from attention_core.io.conllu import Skipped
from attention_core.io.prompts import Prompts, as_prompts
from attention_core.models.prompt import Message, Prompt, as_prompt, as_text

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Row:
    index: int  # in the table
    number: int  # for people: its line in a file, or else its place from 1
    prompt: Prompt
    label: str | None
    target: Named
    versus: Named
    patch_from: Any

    def skipped(self, reason: InputError | str) -> Skipped:
        return Skipped(self.number, str(reason), as_text(self.prompt)[:200])


class Rows:
    def __init__(self, prompts: Any) -> None:
        table = as_prompts(prompts)
        self.skipped: Sequence[Skipped] = tuple(table.attrs["skipped"])
        self._indices, self._first_line = table.index.tolist(), table.attrs["first_line"]
        self._columns = {str(name): table[name].tolist() for name in table if table[name].notna().any()}
        self.labels = [label_text(each) for each in self._columns.get("label", [None] * len(table))]

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, at: int) -> Row:
        cells, index = {name: column[at] for name, column in self._columns.items()}, self._indices[at]
        pair = None if cells.get("pair") is None else str(cells["pair"])
        prompt = as_prompt(cells["text"], pair, chat=bool(cells.get("chat")))
        if cells.get("start_token") is not None:
            prompt = replace(prompt, start_token=bool(cells["start_token"]))
        answers = (cells.get(name) for name in ("target", "versus", "patch_from"))
        return Row(index, index + self._first_line, prompt, self.labels[at], *answers)

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    @property
    def usual_tokens(self) -> int:
        """About how many a row has, for telling how long a job will take."""
        some = [self[at].prompt for at in range(0, len(self), max(len(self) // 200, 1))]
        return 2 + sum(len(as_text(each)) + len(each.pair or "") for each in some) // (4 * max(len(some), 1))

    def has(self, column: str) -> bool:
        """Whether any row has that cell filled."""
        return column in self._columns

    @property
    def distinct_labels(self) -> list[str]:
        return sorted({label for label in self.labels if label is not None})


def frame_prompts(
    prompts: Prompts,
    *,
    chat: bool | None = None,
    earlier: Sequence[Message] = (),
    start_token: bool | None = None,
    pair: str | None = None,
    max_tokens: int | None = None,
    stretch: tuple[int, int] | None = None,
) -> pd.DataFrame:
    """A set of texts, with these options of a `Prompt` in every row.

    After `earlier` messages, each text is the user's last. `stretch` is the start and stop of each target's `Stretch`.
    """
    table = as_prompts(prompts)
    columns: dict[str, Any] = {"chat": chat, "start_token": start_token, "pair": pair}
    if earlier or max_tokens:
        sources = ([*earlier, {"role": "user", "content": text}] if earlier else text for text in table["text"])
        columns["text"] = [as_prompt(source, max_tokens=max_tokens) for source in sources]
    if stretch and "target" in table:
        columns["target"] = [each and Stretch(each, *stretch) for each in table["target"]]
    return table.assign(**{name: cells for name, cells in columns.items() if cells is not None})


def with_blanks(prompts: Prompts, mask: str) -> pd.DataFrame:
    """A set of texts for a model that fills blanks. Where a text has no `mask`, that replaces its longest word."""

    def blanked(text: str) -> str:
        longest = max(re.finditer(r"\w+", text), key=lambda word: len(word[0]), default=None)
        return text if mask in text or not longest else text[: longest.start()] + mask + text[longest.end() :]

    table = as_prompts(prompts)
    return table.assign(text=table["text"].map(blanked))


def label_text(label: object) -> str | None:
    """1, 1.0, "1.0" and " 1" are one label."""
    text = "" if label is None else str(label).strip()
    return (text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text) or None
