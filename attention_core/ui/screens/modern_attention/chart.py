"""Cache against context length, for named architectures and for any model's config."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.errors import InputError
from attention_core.experiments.cost import in_bytes
from attention_core.experiments.modern import caches, configs
from attention_core.experiments.modern.caches import ARCHITECTURES, LENGTHS, Architecture, Layers
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.film import Facts, Film, Frame
from attention_core.figures.frames import Frames
from attention_core.models.checkpoints import config_file
from attention_core.phrases import listed, phrase, say, say_count
from attention_core.server import access
from attention_core.ui import prose
from attention_core.ui.screens.modern_attention.framing import explain, problem, quickly
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, Written, call
from attention_core.ui.visit.exports import exports
from attention_core.ui.widgets import controls, show

MAX_HUB_MODELS, MAX_LINES = 3, 7  # there are seven colours
_SHOWN_FIRST = ["Llama 2 7B", "Llama 3 8B", "DeepSeek-V3", "gpt-oss-120b", "Qwen3-Next"]
_DESIGNS = {
    "Llama 2 7B": "MHA",
    "Llama 3 8B": "GQA",
    "Mistral 7B": phrase("GQA, window"),
    "Falcon 7B": "MQA",
    "DeepSeek-V3": "MLA",
    "gpt-oss-120b": phrase("GQA, some windows"),
    "Qwen3-Next": phrase("DeltaNet hybrid"),
}
_PRECISIONS = {"2": phrase("16 bits"), "1": phrase("8 bits"), "4": phrase("32 bits")}


def draw(top: DeltaGenerator) -> None:
    problem(top, say("Every conversation needs its own cache. How large does it grow?"))
    picture = st.container()
    named = controls.pills("models", say("Models"), {name: name for name in ARCHITECTURES}, _SHOWN_FIRST)
    with controls.row():
        size = int(controls.menu("bytes", say("Precision"), _PRECISIONS, "2", width=140))
        typed = controls.text("hub", say("Add models from the Hugging Face Hub"), placeholder="Qwen/Qwen3-8B, gpt2")
    chosen: dict[str, Any] = {name: ARCHITECTURES[name] for name in named} | _from_hub(typed) | _from_file()
    if not chosen:
        prose.halt(say("Choose at least one model."))
    if len(chosen) > MAX_LINES:
        prose.halt(say("The chart has colours for {limit} models. Take one away.", limit=MAX_LINES))
    architectures = {name: each.result if isinstance(each, Call) else each for name, each in chosen.items()}
    counting = quickly(caches.by_length, chosen, size)
    table = serving.answer(counting)
    with picture:
        show.figure(_film({name: table["bytes"][table["model"] == name].tolist() for name in chosen}))
    exports().add_note(say("Each number takes {bits} bits.", bits=8 * size))
    exports().add_table("cache", say("Size of the cache"), table)
    counted = [(name, listed(map(_in_words, each or ()))) for name, each in architectures.items()]
    prose.listing(say("What was counted"), counted)
    explain("chart", counting, Layers, caches.cache_bytes)


def _from_hub(typed: str) -> dict[str, Call[Architecture]]:
    names = list(dict.fromkeys(typed.replace(",", " ").replace("、", " ").split()))
    if len(names) > MAX_HUB_MODELS:
        st.error(say("Name at most {limit} models from the Hub.", limit=MAX_HUB_MODELS))
        return {}
    return _readable({name: quickly(config_file.fetch_config, name) for name in map(access.in_full, names)})


def _from_file() -> dict[str, Call[Architecture]]:
    fold = prose.expander(say("Or upload a config.json"), "upload", "config_file")
    if not (fold.open or state.upload_name("config")):
        return {}
    with fold if fold.open else st.container():
        file = controls.upload("config", say("For a gated or private model"), ["json"])
    return _readable({file.name: quickly(config_file.read_config, Written(file.data, repr(file.name)))} if file else {})


def _readable(sources: dict[str, Call[Any]]) -> dict[str, Call[Architecture]]:
    """A config that cannot be read gets a message, and the others are still drawn."""
    found = {}
    for name, config in sources.items():
        try:
            found[name] = serving.settled(call(configs.architecture_of, config).run_in("here"))
        except InputError as error:
            st.error(prose.literal(say("{name}: {detail}", name=name[:100], detail=error)))
    return found


def _film(sizes: dict[str, list[float]]) -> Film:
    """`sizes` are each model's bytes at each of LENGTHS."""
    lines = [Line(_with_design(name), LENGTHS, [count / 2**30 for count in counts]) for name, counts in sizes.items()]
    description, across = (
        say("The cache of each model, by the length of the text"),
        Ruler(say("tokens"), True, LENGTHS[::2]),
    )
    curves = Curves("cache", say("Size of the cache"), description, across, Ruler("GiB", log=True), lines, height=300)

    def frame(index: int, length: int) -> Frame:
        ranked = sorted(((counts[index], name) for name, counts in sizes.items()), reverse=True)
        rows = [(name, in_bytes(count)) for count, name in ranked]
        ends = {
            "length": length,
            "largest": rows[0][0],
            "most": rows[0][1],
            "smallest": rows[-1][0],
            "least": rows[-1][1],
        }
        if len(rows) == 1:
            sentence = say("At {length:,} tokens, {largest} needs {most}.", **ends)
        else:
            sentence = say("At {length:,} tokens, {largest} needs {most} and {smallest} needs {least}.", **ends)
        return Frame(sentence, [curves], [Facts(say("For one text"), rows)], length)

    length = int(state.option("length", list(map(str, LENGTHS)), "131072"))
    captions = [say("{length} tokens", length=f"{each:,}") for each in LENGTHS]
    player = Frames("length", say("Length, n"), LENGTHS, captions, length)
    return Film("chart", player, [frame(*each) for each in enumerate(LENGTHS)])


def _with_design(name: str) -> str:
    return say("{model} ({design})", model=name, design=_DESIGNS[name]) if name in _DESIGNS else name


def _in_words(layers: Layers) -> str:
    counted = say_count("{count} layer", "{count} layers", layers.count)
    about = {"layers": counted, "numbers": layers.numbers, "window": layers.window}
    if layers.kind == "state" and not layers.numbers:
        return say("{layers} with a fixed state that is not counted", **about)
    if layers.kind == "state":
        return say("{layers} with a fixed state of {numbers:,} numbers", **about)
    if layers.window:
        return say("{layers} with {numbers:,} numbers for each of the last {window:,} tokens", **about)
    if layers.kind == "latent":
        return say("{layers} with a latent of {numbers:,} numbers for each token", **about)
    return say("{layers} with {numbers:,} numbers of keys and values for each token", **about)
