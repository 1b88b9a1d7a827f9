"""What people call the columns of their tables, and which column then plays which part."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from attention_core.phrases import listed, phrase

# For each part, patterns for its heading, the surest first. They are matched in lower case, with _ between words.
Names = Mapping[str, Sequence[str]]
_TEXTS = r"(text|sentence|utterance|content|prompt|review|comment)s?|文|本文|例文|テキスト"
_SECOND = r"(sentence|text|question|文)_?[2b]|pair|hypothesis|passage|context|2_string|second_sentence|2つ目の文|仮説"
_LABEL = r"(gold_)?labels?|class|category|sentiment|ラベル|分類"
OF_PROMPTS: Names = {
    "text": ("text|prompt|sentence", rf"clean(_(text|prompt|input))?|{_TEXTS}|プロンプト", "input|question"),
    "pair": ("pair", _SECOND),
    "target": ("target|answer", "(correct|right|clean)_(answer|token)|correct|completion|答え|正解"),
    "versus": (
        "versus",
        "(wrong|incorrect)(_(answer|token))?|corrupt(ed)?_answer|vs|rival|distractor|対抗候補|不正解|誤答",
    ),
    "patch_from": ("patch_from", "(corrupt(ed)?|contrast|counterfactual)(_(text|prompt|input))?|対照文|改変プロンプト"),
    "label": ("label", _LABEL),
    "chat": ("chat",),
    "start_token": ("start_token",),
}
FIRST_OF_A_PAIR = (r"(sentence|text|question|文)_?[1a]|premise|query|question|1_string|claim|前提|質問",)
SECOND_OF_A_PAIR = (_SECOND,)
AFTER_A_FIRST = (_TEXTS, "document|evidence")  # a second sentence, but only beside a first
LABEL = (f"{_LABEL}|target|y", "quality|is_duplicate|entailment_judgment")

_KNOWN = [pattern for names in (*OF_PROMPTS.values(), FIRST_OF_A_PAIR, AFTER_A_FIRST, LABEL) for pattern in names]
_ROW_NUMBERS = r"id|idx|index|no|番号|unnamed_0"


def find(headings: Sequence[object], patterns: Sequence[str], taken: Sequence[int | None] = ()) -> int | None:
    """The first column that is not taken and has such a heading."""
    names = [_plain(heading) for heading in headings]
    matches = (i for each in patterns for i, name in enumerate(names) if i not in taken and re.fullmatch(each, name))
    return next(matches, None)


def are_known(cells: Sequence[str]) -> bool:
    """Whether a row names two parts or more. One such word, as "wrong" or "clean", may as well be data."""
    return len({_plain(cell) for cell in cells if len(cell) < 30 and find([cell], _KNOWN) == 0}) > 1


def unused(headings: Sequence[object], used: Sequence[int | None]) -> list[str]:
    return [each if isinstance(each, str) else str(each) for i, each in enumerate(headings) if i not in used]


def note_on_unused(names: Sequence[str]) -> list[str]:
    """No sentence or one. Nobody needs telling that their rows' numbers were not read."""
    telling = [name for name in names if find([name], [_ROW_NUMBERS]) is None]
    return [phrase("These columns are not used: {names}.", names=listed(telling[:20]))] if telling else []


def _plain(heading: object) -> str:
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", str(heading)).casefold()))
