"""The controls for a translation, a protein, a picture or a recording, and the run that any input leads to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from attention_core.errors import TooLongAudioError
from attention_core.io import fasta
from attention_core.models.card import Card, precision_note
from attention_core.models.catalogue import UBIQUITIN
from attention_core.models.checkpoints.hub import split_tower
from attention_core.models.prompt import Prompt
from attention_core.models.run import Run
from attention_core.phrases import said, say, say_as, sentences
from attention_core.ui import prose
from attention_core.ui.visit import calls, serving, state
from attention_core.ui.visit.calls import Call, Written, call
from attention_core.ui.widgets import controls, model_picker, picture_input, pins, prompt_input
from attention_core.ui.widgets.prompt_input import Asked

_STALE = (*pins.NAMES, "first")  # choices that were about the previous input


@dataclass(frozen=True)
class Heard(Asked):
    start: float | None = None  # the second of a recording


def ask(card: Card) -> Asked:
    return _CONTROLS[card.modality](card)


def tell(asked: Asked) -> None:
    """What is set under More, in sight, each on a button that unsets it."""
    if asked.card.tower:
        _offer_other_tower(asked.card)
    if not isinstance(asked, Heard):
        if isinstance(asked.prompt.source, str | list):
            prompt_input.tell(asked)
        return
    shown = {"start": say("From second {start:g}", start=asked.start)} if asked.start else {}
    if shown := shown | ({"target": say("Your own transcript")} if asked.reply else {}):
        with st.container(horizontal=True, gap="small"):
            for name, label in shown.items():
                unset = dict.fromkeys([name, *_STALE])
                controls.action(label, unset, icon=":material/close:", type="tertiary", key=f"unset.{name}")


def run(asked: Asked, *, with_answer: bool = True, leads_to_a_job: bool = False) -> Call[Run]:
    """The settled call that runs the input. If it is too long, the page ends with a way on."""
    asked.require_text(say("Type something above to see the model's attention."))
    options: dict[str, Any] = {"start": asked.start} if isinstance(asked, Heard) else {}
    if with_answer and asked.card.task in (None, "next_token"):
        options |= {name: value for name, value in (("target", asked.reply), ("generate", asked.generate)) if value}
    try:
        with prompt_input.offering_a_cut(asked.suffix):
            running = call(calls.run, asked.model, asked.argument, **options).named(f"run{asked.suffix}")
            running = serving.settled(running, leads_to_a_job=leads_to_a_job)
    except TooLongAudioError as problem:
        st.info(said(problem))
        with st.container(horizontal=True):
            for start in range(0, int(problem.seconds), problem.window)[:20]:
                controls.action(
                    say("{start} to {end:.0f} s", start=start, end=min(start + problem.window, problem.seconds)),
                    {"start": start},
                )
        raise prose.Halt from problem
    # The note on precision heads every model page.
    if notes := [note for note in serving.answer(running).notes if note != precision_note()]:
        prose.small(sentences(*notes))
    return running


def _offer_other_tower(card: Card) -> None:
    whole = split_tower(card.name)[0]
    label, other = say("Open the text encoder"), f"{whole}#text"
    if card.tower == "text":
        label, other = say("Open the image encoder"), whole
    values = dict.fromkeys(["layer", "head", *_STALE]) | {"model": other}
    controls.action(label, values, icon=":material/swap_horiz:", type="tertiary", key="tower")


def _of_text(card: Card, text: str, reply: str = "") -> Asked:
    return Asked(card, Prompt(text, max_tokens=state.integer("first", 0, 0, 10**6) or None), reply, stale=pins.NAMES)


def _text(card: Card) -> Asked:
    example, reply = model_picker.default_text(card.name), "" if card.task == "next_token" else None
    return prompt_input.ask(card, example, pins.NAMES, label=say("Text"), reply=reply)


def _translation(card: Card) -> Asked:
    text = controls.text(
        "text", say_as("the text to translate", "Source"), model_picker.default_text(card.name), lines=2, resets=_STALE
    )
    return _of_text(card, text, _target(say_as("the translation", "Target")))


def _target(label: str, **options: Any) -> str:
    return controls.text(
        "target", label, lines=2, resets=_STALE, placeholder=say("Leave empty and the model writes it"), **options
    )


def _protein(card: Card) -> Asked:
    resets = (*_STALE, "record")
    if state.upload_name("fasta") and (file := controls.upload("fasta", say("FASTA file"), fasta.SUFFIXES, resets)):
        records = serving.answer(call(fasta.read_records, file.data))
        last = len(records)
        number = (
            controls.number("record", say_as("of a protein", "Sequence"), 1, last, 1, resets=_STALE, width=130)
            if last > 1
            else 1
        )
        title = prose.quoted(records[number - 1].partition("\n")[0][:80])
        prose.small(say("Sequence {number:,} of {count:,}: {title}", number=number, count=last, title=title))
        return _of_text(card, records[number - 1])
    text = controls.text("sequence", say("Sequence or FASTA"), UBIQUITIN, lines=2, resets=_STALE)
    with controls.folded(say("File"), "upload_file") as is_open:
        if is_open:
            controls.upload("fasta", say("FASTA file"), fasta.SUFFIXES, resets)
    return _of_text(card, text)


def _image(card: Card) -> Asked:
    return Asked(card, Prompt(_file("image", say("Picture"), picture_input.SUFFIXES, "billiards.jpg")))


def _speech(card: Card) -> Asked:
    stale = (*_STALE, "start", "target")
    sound = _file("audio", say("Recording"), ["wav", "flac", "ogg", "mp3", "opus", "m4a"], "cat.flac", stale)
    with controls.folded(say("Record or trim"), "mic") as is_open:
        controls.recording("audio", say("Record your own"), stale)
        start = controls.number("start", say("Start at second"), 0.0, 36000.0, 0.0, resets=pins.NAMES)
        target = _target(say("Transcript"), width=380)
        if is_open and st.toggle(say("Listen")):
            st.audio(sound.value)
    return Heard(card, Prompt(sound), target, start=start if state.is_chosen("start") else None)


def _file(slot: str, label: str, types: Sequence[str], sample: str, resets: tuple[str, ...] = _STALE) -> Written:
    upload = controls.upload(slot, say("{label} (a sample is shown until you choose one)", label=label), types, resets)
    if upload:
        return Written(upload.data, repr(upload.name))
    return picture_input.sample(sample)


_CONTROLS: dict[str, Callable[[Card], Asked]] = {
    "text": _text,
    "translation": _translation,
    "protein": _protein,
    "image": _image,
    "speech": _speech,
}
