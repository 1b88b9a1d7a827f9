"""Choosing a model and a head. The model pages share these."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal

import streamlit as st

from attention_core.models.card import Card, Head
from attention_core.models.catalogue import CATALOGUE, title_of
from attention_core.models.checkpoints.hub import split_tower
from attention_core.phrases import language, said, say, sentences
from attention_core.server import access
from attention_core.ui import prose
from attention_core.ui.visit import state
from attention_core.ui.widgets import controls

MEAN = "mean"


def pick_model(
    default: str,
    *,
    name: str = "model",
    modalities: Collection[str] | None = None,
    resets: Sequence[str] = (),
    width: int | Literal["stretch"] = "stretch",
    is_labelled: bool = True,
    also: Callable[[str], Mapping[str, object]] = lambda model: {},
) -> str:
    """The model as chosen or typed. Pass it to `confirmed` before loading it. `also` gives what changes with it."""
    chosen = access.in_full(state.text(name, default))
    offered = [
        model
        for model in access.offered()
        if not modalities or model not in CATALOGUE or CATALOGUE[model].modality in modalities
    ]
    names = list(dict.fromkeys([*offered, chosen]))

    def store(given: str | None) -> None:
        typed = given or default
        _asked_for().add(typed)
        head = [f"{part}{name.removeprefix('model')}" for part in ("layer", "head")]  # it was one of the old model's
        suffix, is_chat_model = name.removeprefix("model"), typed not in CATALOGUE or CATALOGUE[typed].is_chat_model
        chat = {f"chat{suffix}": "auto" if is_chat_model else None}  # a chat model opens as a chat
        state.choose({name: typed, **chat, **also(typed)}, [*resets, *head, *(() if suffix else ("generate", "part"))])

    if controls.is_drawn():
        st.selectbox(
            say("Model"),
            names,
            names.index(chosen),
            format_func=_describe,
            accept_new_options=True,
            label_visibility="visible" if is_labelled else "collapsed",
            help=say("Choose one, or type a Hugging Face id or address. Add `@revision` for a branch or commit."),
            width=width,
            **controls.tied(name, chosen, store, language()),  # or an old label would pass for a typed name
        )
    return chosen


def confirmed(chosen: str) -> str:
    """The model's canonical name. One that only a link asked for is not downloaded without a yes."""
    name = access.canonical(chosen)
    _ask_on_behalf_of_a_lesson(name, chosen)
    whole = split_tower(name)[0]
    if whole in access.offered() or split_tower(chosen)[0] in {split_tower(each)[0] for each in _asked_for()}:
        return name
    st.warning(prose.literal(say("This link asks for {name}, which is not on this server's menu.", name=name)))
    st.button(
        say("Download and open it"),
        type="primary",
        key=f"confirm.{chosen}",
        on_click=_asked_for().add,
        args=(chosen,),
    )
    raise prose.Halt


def pick_head(
    card: Card, default: Head, kind: str | None = None, suffix: str = "", offers_mean: bool = False
) -> tuple[int, int | None]:
    """Two small menus. The head is None for the mean of the layer."""
    layers, heads = card.layers(kind), card.shape(kind)[1]
    layer_names = {str(layer): str(layer) for layer in layers}
    nearest = min(layers, key=lambda layer: abs(layer - default[0]))
    head_names = {str(head): str(head) for head in range(heads)} | ({MEAN: say("mean")} if offers_mean else {})
    layer = controls.menu(f"layer{suffix}", say("Layer"), layer_names, str(nearest), width=80)
    head = controls.menu(
        f"head{suffix}", say("Head"), head_names, str(min(default[1], heads - 1)), width=92 if offers_mean else 80
    )
    return int(layer), None if head == MEAN else int(head)


def default_head(name: str) -> Head:
    return CATALOGUE[name].head if name in CATALOGUE else (0, 0)


def default_text(name: str) -> str:
    return CATALOGUE[name].text if name in CATALOGUE else next(iter(CATALOGUE.values())).text


def _describe(name: str) -> str:
    entry = CATALOGUE.get(name)
    return f"{said(entry.title)} · {entry.megabytes} MB · {said(entry.note)}" if entry else title_of(name)


def _asked_for() -> set[str]:
    return st.session_state.setdefault("asked_for", set())


def _ask_on_behalf_of_a_lesson(name: str, chosen: str) -> None:
    """A stranger's lesson starts no download, even of a model on the menu."""
    whole = split_tower(name)[0]
    if not state.current().asks_before_download or whole not in access.offered():
        return
    if chosen in _asked_for() or access.is_on_disk(whole):
        return
    message = say("This stop needs {model}, which has not been downloaded.", model=title_of(name))
    if whole in CATALOGUE:
        message = sentences(message, say("It is {megabytes} MB.", megabytes=CATALOGUE[whole].megabytes))
    st.warning(prose.literal(message))
    st.button(
        say("Download and open it"), f"confirm.{chosen}", type="primary", on_click=_asked_for().add, args=(chosen,)
    )
    raise prose.Halt
