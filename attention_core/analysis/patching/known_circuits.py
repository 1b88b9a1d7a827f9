"""A published circuit, to compare with what one finds."""

from attention_core.io.circuits import Circuit
from attention_core.phrases import phrase, recalled


def _indirect_object() -> Circuit:
    """GPT-2's 26 heads of Wang et al. (2022), with the main paths between their classes."""
    movers, negative = [(9, 9), (9, 6), (10, 0)], [(10, 7), (11, 10)]
    backup = [(9, 0), (9, 7), (10, 1), (10, 2), (10, 6), (10, 10), (11, 2), (11, 9)]
    inhibition, induction = [(7, 3), (7, 9), (8, 6), (8, 10)], [(5, 5), (5, 8), (5, 9), (6, 9)]
    duplicate, previous = [(0, 1), (0, 10), (3, 0)], [(2, 2), (4, 11)]
    return (
        Circuit()
        .adding(backup)
        .adding(inhibition, movers + negative, "query")
        .adding(induction + duplicate, inhibition, "value")
        .adding(previous, induction, "key")
        .named(movers, phrase("name mover"))
        .named(negative, phrase("negative"))
        .named(backup, phrase("backup"))
        .named(inhibition, phrase("S-inhibition"))
        .named(induction, phrase("induction"))
        .named(duplicate, phrase("duplicate token"))
        .named(previous, phrase("previous token"))
    )


INDIRECT_OBJECT = _indirect_object()


def label_of(name: str) -> str:
    """A head's name for the screen: one of the paper's is translated, and a visitor's own is left alone."""
    return recalled(name) if name in INDIRECT_OBJECT.names.values() else name
