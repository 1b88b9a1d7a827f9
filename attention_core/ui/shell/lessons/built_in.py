"""The lessons that come with the app. Their notes are in locales/<language>/lessons/, under each stop's name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from attention_core.analysis.patching.known_circuits import INDIRECT_OBJECT
from attention_core.io.circuits import Circuit
from attention_core.io.lessons import Cell, Choice, Exercise, Lesson, Number, Stop
from attention_core.phrases import phrase, said
from attention_core.ui import prose
from attention_core.ui.shell.lessons import induction


@dataclass(frozen=True)
class BuiltIn:
    name: str  # in links, and of its file of notes
    title: str
    summary: str
    stops: Mapping[str, Stop]  # by their names in links

    def note(self, stop: str) -> str:
        """Markdown."""
        return prose.sections(self.name)[stop].replace("\n\n", " ")

    def as_lesson(self) -> Lesson:
        """In the visitor's language and in plain text, as their own lesson is."""
        return Lesson(_plain(self.title), tuple(self._plain_stop(name) for name in self.stops))

    def _plain_stop(self, name: str) -> Stop:
        stop, question = self.stops[name], self.stops[name].question
        if isinstance(question, Choice):
            question = replace(question, choices=tuple(map(_plain, question.choices)))
        if isinstance(question, Choice | Number):
            question = replace(question, text=_plain(question.text), why=_plain(question.why))
        note = re.sub(r":\w+\[([^]]*)]", r"\1", self.note(name)).replace("*", "").replace("\n", " ")
        return replace(stop, title=_plain(stop.title), note=note, question=question)


def _plain(kept: str) -> str:
    return str.__str__(said(kept))


TOUR = BuiltIn(
    "tour",
    phrase("The guided tour"),
    phrase("A longer course through the labs, from a hand calculation to real heads, with six exercises."),
    {
        "why": Stop(phrase("Why attention?"), ""),
        "score": Stop(phrase("Score"), "hand_lab", {"step": "score"}),
        "softmax": Stop(phrase("Scale and softmax"), "hand_lab", {"step": "softmax"}),
        "mix": Stop(phrase("Mix"), "hand_lab", {"step": "mix", "column": "0"}),
        "third_token": Stop(
            phrase("Your turn"), "hand_lab", {"step": "softmax"}, question=Exercise("third_token", {"x": "1,0;0,1;2,0"})
        ),
        "projections": Stop(
            phrase("Query, key and value"),
            "projection_lab",
            question=Exercise("only_wv", {"wv": "2,-0.5;0.5,1", "before": "wv:1,-0.5;0.5,1"}),
        ),
        "mistakes": Stop(phrase("Common mistakes"), "projection_lab", {"mistakes": "1"}),
        "scaling": Stop(phrase("Why divide the scores?"), "scaling"),
        "masks": Stop(
            phrase("Masks"),
            "masks",
            {"text": "I love learning"},
            question=Exercise("larger_mask", {"text": "I love deep learning"}),
        ),
        "multi_head": Stop(phrase("Many heads"), "multi_head", question=Exercise("one_head", {"heads": "1"})),
        "positions": Stop(phrase("Word order"), "positions"),
        "cost": Stop(phrase("What attention costs"), "efficient_attention", {"topic": "cost"}),
        "flash": Stop("FlashAttention", "efficient_attention", {"topic": "flash"}),
        "training": Stop(
            phrase("Learning to look"), "training", question=Exercise("long_range", {"topic": "distance"})
        ),
        "follow": Stop(phrase("A whole transformer"), "follow_sentence"),
        "inspect": Stop(phrase("A real model"), "inspect_heads"),
        "compare": Stop(phrase("A head changes its mind"), "compare_heads"),
        "words": Stop(phrase("Which words mattered?"), "word_effects"),
        "ablation": Stop(
            phrase("Weights are not explanations"),
            "ablation",
            {"off": ""},
            question=Exercise("weights_and_causes", {"off": "10.7"}),
        ),
        "circuits": Stop(
            phrase("Heads work together"), "circuits", {"step": "graph", "circuit": "9.6,9.9,10.0", "node": "9.9"}
        ),
    },
)

# The tour's stop at a real model offers this too, with the note "japanese". It is a large download, so it is no stop.
IN_JAPANESE = {
    "model": "google-bert/bert-base-multilingual-cased",
    "text": "猫が魚を食べた。",
    "layer": "5",
    "head": "8",
    "token": "4",
}

_X = {"x": "1,0;0,1;1,1"}
NEWCOMER = BuiltIn(
    "newcomer",
    phrase("Attention in ten minutes"),
    phrase("For a newcomer: the whole idea on three words, and then inside a real model."),
    {
        "look": Stop(phrase("Words look at words"), ""),
        "vectors": Stop(phrase("A word is a list of numbers"), "hand_lab", _X | {"step": "score"}),
        "score": Stop(phrase("A query meets each key"), "hand_lab", _X | {"step": "score"}),
        "weights": Stop(
            phrase("Scores become weights"),
            "hand_lab",
            _X | {"step": "softmax"},
            question=Choice(
                phrase("One weight in a row grows. What do the others do?"),
                (phrase("They grow"), phrase("They shrink"), phrase("They stay")),
                1,
                phrase("A row always sums to 1, so one word gains only what the others lose."),
            ),
        ),
        "mix": Stop(phrase("Weights mix the values"), "hand_lab", _X | {"step": "mix", "column": "0"}),
        "own": Stop(
            phrase("Your own numbers"),
            "hand_lab",
            _X | {"step": "softmax", "row": "0", "column": "0"},
            question=Number(
                phrase("What weight does “mat” give to “sat”?"),
                Cell("softmax", 2, 1),
                why=phrase("The row is the word that looks, and the column is the word that it looks at."),
            ),
            varies=True,
        ),
        "roles": Stop(phrase("One word, three parts to play"), "projection_lab"),
        "heads": Stop(phrase("A real model has many heads"), "inspect_heads"),
        "next_word": Stop(phrase("From attention to the next word"), "follow_sentence"),
    },
)

_MOVERS, _INHIBITORS = [(9, 6), (9, 9), (10, 0)], [(7, 3), (7, 9), (8, 6), (8, 10)]
_WRITERS = Circuit().adding(_MOVERS)
_STEERED = _WRITERS.adding(_INHIBITORS, _MOVERS, "query")
_FOUND = _STEERED.adding([(3, 0), (5, 5), (6, 9)], _INHIBITORS, "value")
_DEEPER = _FOUND.adding([(0, 1), (0, 10), (10, 7), (11, 10)])  # what the proof offers, and then offers next
_HOLDING = _DEEPER.adding([(2, 2), (4, 3), (4, 11), (9, 7)])
FIRST_CIRCUIT = BuiltIn(
    "first_circuit",
    phrase("A first circuit"),
    phrase("Work back from an answer of GPT-2 to the heads behind it, and test them."),
    {
        "task": Stop(phrase("A task with a right answer"), "circuits", _WRITERS.to_values() | {"step": "task"}),
        "writers": Stop(
            phrase("Who writes the answer?"),
            "circuits",
            _WRITERS.to_values() | {"step": "heads", "method": "direct"},
            question=Choice(
                phrase("Head 10.7 has a large negative effect. What does it do?"),
                (phrase("It helps"), phrase("It hinders"), phrase("Nothing")),
                1,
                phrase("It looks at the right name, and then writes against it."),
            ),
        ),
        "queries": Stop(
            phrase("Who tells them where to look?"),
            "circuits",
            _WRITERS.to_values() | {"step": "paths", "receivers": "9.6,9.9,10.0", "into": "query"},
        ),
        "values": Stop(
            phrase("Who noticed the repeat?"),
            "circuits",
            _STEERED.to_values() | {"step": "paths", "receivers": "7.3,7.9,8.6,8.10", "into": "value"},
        ),
        "graph": Stop(phrase("The circuit"), "circuits", _FOUND.to_values() | {"step": "graph", "node": "9.9"}),
        "proof": Stop(
            phrase("Is it enough?"),
            "circuits",
            _FOUND.to_values() | {"step": "proof"},
            question=Number(
                phrase("What is the score with only the circuit?"),
                Cell("faithfulness", 1, "score"),
                0.05,
                phrase("That is no better than random heads. These ten matter, but they are not enough."),
            ),
        ),
        "deeper": Stop(phrase("The missing heads"), "circuits", _DEEPER.to_values() | {"step": "proof"}),
        "holds": Stop(phrase("A circuit that holds"), "circuits", _HOLDING.to_values() | {"step": "proof"}),
        "paper": Stop(
            phrase("The published circuit"),
            "circuits",
            replace(INDIRECT_OBJECT, edges=(), names={}).to_values() | {"step": "proof"},
        ),
    },
)

_MODERN = "modern_attention"
TODAYS_MODELS = BuiltIn(
    "todays_models",
    phrase("Attention in today's models"),
    phrase("How recent models save memory and stay stable. Then write a formula of your own."),
    {
        "chart": Stop(phrase("The cache is the problem"), _MODERN, {"topic": "chart"}),
        "sharing": Stop(
            phrase("Share the keys and values"),
            _MODERN,
            {"topic": "cache", "layout": "MHA"},
            question=Choice(
                phrase("32 heads share 8 key/value heads. What happens to the cache?"),
                (phrase("It stays"), phrase("It falls to a quarter"), phrase("It falls to an eighth")),
                1,
                phrase("Only keys and values are stored, and there are now 8 of each in place of 32."),
            ),
        ),
        "latent": Stop(phrase("Store one latent"), _MODERN, {"topic": "cache", "part": "latent"}),
        "writing": Stop(
            phrase("A memory of fixed size"),
            _MODERN,
            {"topic": "memory", "step": "8", "beta": "0.5"},
            question=Number(
                phrase("With β = 0.5, how much of “mat” does the cat keep after it moves?"),
                Cell("state", 0, 0),
                why=phrase("The first write stored half of “mat”, and the second took half of that away."),
            ),
        ),
        "recall": Stop(phrase("Why hybrids keep full layers"), _MODERN, {"topic": "memory", "part": "recall"}),
        "steady": Stop(phrase("Steady scores"), _MODERN, {"topic": "steady"}),
        "nothing": Stop(phrase("Letting a head do nothing"), _MODERN, {"topic": "steady", "part": "nothing"}),
        "top_k": Stop(phrase("Choosing keys by content"), _MODERN, {"topic": "top_k"}),
        "formula": Stop(phrase("Your own formula"), _MODERN, {"topic": "formula"}),
    },
)

INDUCTION = BuiltIn(
    "induction",
    phrase("Induction, end to end"),
    phrase("How a model continues a repeated phrase. Find the head that does it, and test it, in GPT-2 and Pythia."),
    induction.STOPS,
)

BUILT_IN = {each.name: each for each in (NEWCOMER, TOUR, INDUCTION, FIRST_CIRCUIT, TODAYS_MODELS)}
