"""The controls for each kind of input, and the run that they lead to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from attention_core.errors import TooLongAudioError, TooLongError
from attention_core.io import fasta
from attention_core.models.card import Card, precision_note
from attention_core.models.catalogue import UBIQUITIN
from attention_core.models.checkpoints.hub import split_tower
from attention_core.models.run import Run
from attention_core.phrases import said, say, say_as, say_count, sentences
from attention_core.settings import SAMPLES, settings
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, model_picker, pins, snippets

_STALE = (*pins.NAMES, "first")  # choices that were about the previous input


@dataclass(frozen=True)
class Input:
    """The arguments of `Model.run`."""

    source: str | bytes
    pair: str | None = None
    target: str | None = None
    generate: int = 0
    chat: bool = False
    max_tokens: int | None = None
    start: float | None = None
    path: str = ""  # what a script would open instead of the bytes

    @property
    def options(self) -> dict[str, Any]:
        """Those that are set, by name."""
        named = {name: getattr(self, name) for name in ("pair", "target", "generate", "chat", "max_tokens")}
        return {name: value for name, value in named.items() if value} | (
            {} if self.start is None else {"start": self.start}
        )


def ask(card: Card) -> Input:
    return _CONTROLS[card.modality](card)


def show_folded(card: Card, given: Input) -> None:
    """What is set under More, in sight, each on a button that unsets it."""
    if card.tower:
        _offer_other_tower(card)
    shown: dict[str, str] = {}
    if card.modality == "text" and (pair := state.text("pair").strip()):
        brief = prose.quoted(pair if len(pair) <= 60 else pair[:60] + "…")
        shown["pair"] = say("Second sentence: {text}", text=brief)
        if not given.pair:
            shown["pair"] = say("Not used, as this model reads one text: {text}", text=brief)
    if given.generate:
        shown["generate"] = say_count("Generates {count} token", "Generates {count} tokens", given.generate)
    if given.chat:
        shown["chat"] = say("Chat template")
    if given.start:
        shown["start"] = say("From second {start:g}", start=given.start)
    if given.target and card.modality == "speech":
        shown["target"] = say("Your own transcript")
    if shown:
        with st.container(horizontal=True, gap="small"):
            for name, label in shown.items():
                unset = dict.fromkeys([name, *_STALE])
                controls.action(
                    prose.literal(label), unset, icon=":material/close:", type="tertiary", key=f"unset.{name}"
                )


def _offer_other_tower(card: Card) -> None:
    whole = split_tower(card.name)[0]
    label, other = say("Open the text tower"), f"{whole}#text"
    if card.tower == "text":
        label, other = say("Open the image tower"), whole
    values = dict.fromkeys(["layer", "head", *_STALE]) | {"model": other}
    controls.action(label, values, icon=":material/swap_horiz:", type="tertiary", key="tower")


def of_text(text: str, cut_name: str = "first") -> Input:
    """`cut_name` is the name in the state of how many tokens to use, where 0 is all."""
    return Input(text, max_tokens=state.integer(cut_name, 0, 0, 10**6) or None)


def run(name: str, given: Input, cut_name: str = "first", leads_to_a_job: bool = False) -> Run:
    """Run the input, offering a way out if it is too long."""
    if isinstance(given.source, str) and not given.source.strip():
        prose.halt(say("Type something above to see the model's attention."))
    try:
        found = serving.run(name, given.source, leads_to_a_job=leads_to_a_job, **given.options)
    except TooLongError as problem:
        st.error(prose.literal(str(problem)))
        controls.action(
            say("Use the first {count:,} tokens", count=problem.limit),
            {cut_name: problem.limit},
            type="primary",
            key=cut_name,
        )
        raise prose.Halt from problem
    except TooLongAudioError as problem:
        st.info(said(problem))
        with st.container(horizontal=True):
            for start in range(0, int(problem.seconds), problem.window)[:20]:
                controls.action(
                    say("{start} to {end:.0f} s", start=start, end=min(start + problem.window, problem.seconds)),
                    {"start": start},
                )
        raise prose.Halt from problem
    cut = [say("Only the first {count:,} tokens are used.", count=given.max_tokens)] if given.max_tokens else []
    if notes := cut + [note for note in found.notes if note != precision_note()]:  # that one heads every model page
        prose.small(sentences(*notes))
    return found


def snippet(name: str, given: Input, result: str) -> str:
    source = ", ".join(
        [given.path or repr(given.source), *(f"{name}={value!r}" for name, value in given.options.items())]
    )
    imports = "from importlib.resources import files\n" if given.path.startswith("files(") else ""
    return snippets.script(
        imports + snippets.MODEL_IMPORTS, snippets.load(name), f"run = model.run({source})", result=result
    )


def _text(card: Card) -> Input:
    text = controls.text("text", say("Text"), model_picker.default_text(card.name), lines=2, resets=_STALE)
    pair, generate, chat = "", 0, False
    with controls.folded(say("More")):
        if card.task == "next_token":
            most = settings().max_generated
            generate = controls.slider("generate", say("Tokens to generate"), 0, most, 0, resets=_STALE)
        if card.has_chat_template:
            chat = controls.toggle("chat", say("Use the chat template"), resets=_STALE)
        if card.takes_pairs and not chat:
            pair = controls.text("pair", say("A second sentence"), lines=2, resets=_STALE, width=380)
    return replace(of_text(text), pair=pair, generate=generate, chat=chat)


def _translation(card: Card) -> Input:
    text = controls.text(
        "text", say_as("the text to translate", "Source"), model_picker.default_text(card.name), lines=2, resets=_STALE
    )
    return replace(of_text(text), target=_target(say_as("the translation", "Target")))


def _target(label: str, **options: Any) -> str:
    return controls.text(
        "target", label, lines=2, resets=_STALE, placeholder=say("Leave empty and the model writes it"), **options
    )


def _protein(card: Card) -> Input:
    resets = (*_STALE, "record")
    if state.upload_name("fasta") and (file := controls.upload("fasta", say("FASTA file"), fasta.SUFFIXES, resets)):
        records = serving.in_turn(("fasta", serving.fingerprint(file.data)), lambda: fasta.read_records(file.data))
        last = len(records)
        number = (
            controls.number("record", say_as("of a protein", "Sequence"), 1, last, 1, resets=_STALE, width=130)
            if last > 1
            else 1
        )
        title = prose.quoted(records[number - 1].partition("\n")[0][:80])
        prose.small(say("Sequence {number:,} of {count:,}: {title}", number=number, count=last, title=title))
        return of_text(records[number - 1])
    text = controls.text("sequence", say("Sequence or FASTA"), UBIQUITIN, lines=2, resets=_STALE)
    with controls.folded(say("File"), "upload_file") as is_open:
        if is_open:
            controls.upload("fasta", say("FASTA file"), fasta.SUFFIXES, resets)
    return of_text(text)


def _image(card: Card) -> Input:
    return _file(
        "image",
        say("Picture"),
        ["png", "jpg", "jpeg", "webp", "gif", "bmp", "tif", "tiff", "avif", "heic", "heif"],
        "billiards.jpg",
    )


def _speech(card: Card) -> Input:
    stale = (*_STALE, "start", "target")
    given = _file("audio", say("Recording"), ["wav", "flac", "ogg", "mp3", "opus", "m4a"], "cat.flac", stale)
    with controls.folded(say("Record, or more"), "mic") as is_open:
        controls.recording("audio", say("Record your own"), stale)
        start = controls.number("start", say("Start at second"), 0.0, 36000.0, 0.0, resets=pins.NAMES)
        target = _target(say("Transcript"), width=380)
        if is_open and st.toggle(say("Listen")):
            st.audio(given.source)
    return replace(given, target=target, start=start if state.is_chosen("start") else None)


def _file(slot: str, label: str, types: list[str], sample: str, resets: tuple[str, ...] = _STALE) -> Input:
    upload = controls.upload(slot, say("{label} (a sample is shown until you choose one)", label=label), types, resets)
    if upload:
        return Input(upload.data, path=repr(upload.name))
    return Input((SAMPLES / sample).read_bytes(), path=f'files("attention_core") / "samples" / "{sample}"')


_CONTROLS: dict[str, Callable[[Card], Input]] = {
    "text": _text,
    "translation": _translation,
    "protein": _protein,
    "image": _image,
    "speech": _speech,
}
