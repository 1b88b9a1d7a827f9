"""How an answer is typed: `␣` is a space, `↵` a line break, and `##` begins the end of a word."""

import re

ENDING = "##"


def with_real_spaces(typed: str) -> str:
    return typed.replace("␣", " ").replace("↵", "\n")


def is_ending(answer: str) -> bool:
    return re.match(rf"{ENDING}\w", answer) is not None


def runs_on(before: str, answer: str) -> bool:
    """Whether the answer starts a word where a space is usual. Scripts with no capitals mostly have no spaces."""
    return _has_case(answer[:1]) and (_has_case(before[-1:]) or before.endswith(tuple("0123456789,.;:!?")))


def as_typed(before: str, written: str) -> str:
    """What the model wrote after a text, as one would type it to mean just that."""
    return ENDING + written if runs_on(before, written) else written


def _has_case(character: str) -> bool:
    return character.lower() != character.upper()
