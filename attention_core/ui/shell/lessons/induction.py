"""The lesson "Induction, end to end": five steps on GPT-2, and the same five on a smaller model."""

from attention_core.io.lessons import Choice, Stop
from attention_core.models.catalogue import GPT2, PYTHIA
from attention_core.phrases import phrase

_LARGE, _SMALL = {"model": GPT2}, {"model": PYTHIA}
_REPEAT = {"topic": "repeat", "words": "Lamp river tiger paper cloud stone."}
_SOURCES = {"text": "Lamp river tiger paper cloud stone. Lamp river tiger", "beside": "1"}
_KEYS = {"topic": "weights", "measure": "key"}

STOPS = {
    "loss": Stop(phrase("A repeat is no surprise"), "head_atlas", _LARGE | _REPEAT),
    "head": Stop(
        phrase("The heads that look one word on"),
        "head_atlas",
        _LARGE | {"role": "induction"},
        question=Choice(
            phrase("In “tiger paper … tiger”, where does an induction head at the second “tiger” look?"),
            (phrase("At the first “tiger”"), phrase("At “paper”"), phrase("At the word just before it")),
            1,
            phrase("It looks at the word that should come next, and copies it."),
        ),
    ),
    "sources": Stop(
        phrase("Why does it look there?"),
        "inspect_heads",
        _LARGE | _SOURCES | {"layer": "5", "head": "5", "token": "10", "key": "4"},
        question=Choice(
            phrase("Which head wrote most of what makes this key stand out?"),
            ("2.2", "3.0", "4.11"),
            2,
            phrase("It has the longest bar under the key. Head 3.0 writes the query."),
        ),
    ),
    "back": Stop(
        phrase("One step back"),
        "inspect_heads",
        _LARGE | _SOURCES | {"layer": "4", "head": "11", "token": "4", "trail": "5.5.10.4"},
    ),
    "composition": Stop(phrase("The weights agree"), "head_atlas", _LARGE | _KEYS | {"layer": "5", "head": "5"}),
    "ablation": Stop(phrase("Switch them off"), "head_atlas", _LARGE | _REPEAT | {"off": "5.1,5.5,6.9,7.2,7.10"}),
    "small_loss": Stop(phrase("Another model"), "head_atlas", _SMALL | _REPEAT),
    "small_head": Stop(phrase("Its induction heads"), "head_atlas", _SMALL | {"role": "induction"}),
    "small_sources": Stop(
        phrase("The same two steps"),
        "inspect_heads",
        _SMALL | _SOURCES | {"start_token": "1", "layer": "3", "head": "6", "token": "12", "key": "5"},
    ),
    "small_composition": Stop(
        phrase("Its weights agree too"), "head_atlas", _SMALL | _KEYS | {"layer": "3", "head": "6"}
    ),
    "small_ablation": Stop(phrase("No head to spare"), "head_atlas", _SMALL | _REPEAT | {"off": "2.1"}),
}
