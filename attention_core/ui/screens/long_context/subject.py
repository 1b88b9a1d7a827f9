"""What the page reads: a model, the visitor's documents, and a question about them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from attention_core.analysis.long.passages import WRITTEN
from attention_core.analysis.scoring.long_texts import require_a_cache
from attention_core.errors import InputError, TooLongError
from attention_core.figures.figure import Figure
from attention_core.io import text_files
from attention_core.models.card import Card
from attention_core.models.catalogue import SMOL
from attention_core.models.prompt import Prompt, as_text, is_messages
from attention_core.phrases import say
from attention_core.settings import settings
from attention_core.text.passages import spans_of
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import call
from attention_core.ui.widgets import controls, conversation, model_picker, prompt_input, show

DOCUMENTS = """The garden shed stands behind the school. Its code is 1958, and the caretaker keeps the tools there.

The library opens at nine and closes at six. Visitors may borrow four books at a time.

The boathouse lies at the north end of the lake. Its code is 7342, and it holds twelve canoes.

Lunch is served in the main hall. On Fridays there is fish, and on Mondays there is soup."""
QUESTION, OPENING = "What is the code of the boathouse?", "The code of the boathouse is"

ABOUT_THE_ANSWER = ("part", "step", "layer", "head")
ABOUT_THE_PASSAGES = (*ABOUT_THE_ANSWER, "passage", "order", "off")
_ABOUT_THE_DOCUMENTS = (*ABOUT_THE_PASSAGES, "characters", "budget")
_MOST_CHARACTERS_PER_TOKEN, _USUAL = 12, 3
_FILES = ("txt", "md")
_drafts = count()


@dataclass(frozen=True)
class Subject:
    asked: prompt_input.Asked  # its prompt is the question alone
    documents: str
    count: int  # of the answer's tokens, at most

    @property
    def question(self) -> str:
        return as_text(self.asked.prompt)

    @property
    def text(self) -> str:
        return "\n\n".join(each for each in (self.documents.strip(), self.question.strip()) if each)

    @property
    def earlier(self) -> list[Any]:
        """The messages before the last."""
        source = self.asked.prompt.source
        return list(source[:-1]) if is_messages(source) else []

    def prompt(self, text: str | None = None, earlier: list[Any] | None = None) -> Prompt:
        """The documents and the question, or another text in their place."""
        text, earlier = self.text if text is None else text, self.earlier if earlier is None else earlier
        source = [*earlier, {"role": "user", "content": text}] if earlier else text
        return Prompt(source, chat=self.asked.prompt.is_chat and not earlier, start_token=self.asked.prompt.start_token)


def pick_model() -> Card:
    with controls.folded(say("Model"), "neurology"):
        typed = model_picker.pick_model(SMOL, modalities=("text",), resets=(*ABOUT_THE_ANSWER, "budget"), width=320)
    try:
        require_a_cache(card := serving.card(model_picker.confirmed(typed)))
    except InputError as problem:
        st.error(prose.literal(str(problem)))
        back = dict.fromkeys(["model", "chat", *ABOUT_THE_ANSWER])
        controls.action(say("Use SmolLM2"), back | {"chat": prompt_input.AUTO}, type="primary")
        raise prose.Halt from problem
    return card


def ask(card: Card, more: Callable[[], object] = lambda: None, beside: Callable[[], object] = lambda: None) -> Subject:
    """Call it in a row. `more` goes under More, and `beside` under Documents."""
    counts = []

    def options() -> None:
        most = settings().max_generated
        counts.append(controls.slider("count", say("Tokens to generate"), 1, most, WRITTEN, resets=ABOUT_THE_ANSWER))
        more()

    is_whole = len(spans_of(state.latest("text"), "passages")) > 1 or conversation.earlier("")
    with controls.folded(say("Documents"), "description"):
        typed = own_text("documents", say("Your documents"), "" if is_whole else DOCUMENTS, _ABOUT_THE_DOCUMENTS)
        beside()
    example = Prompt(QUESTION, chat=True) if card.has_chat_template else Prompt(OPENING, start_token=True)
    asked = prompt_input.ask(card, example, ABOUT_THE_ANSWER, reply=None, more=options)
    documents = from_file("documents", typed)
    if not as_text(asked.prompt).strip():
        prose.halt(say("Type a question about the documents."))
    if kept := state.integer("characters", 0, 0, 10**9):
        documents, label = documents[:kept], say("Only the first {count:,} characters are used.", count=kept)
        controls.action(label, {"characters": None}, icon=":material/close:", type="tertiary")
    if len(documents) > _MOST_CHARACTERS_PER_TOKEN * settings().max_context:
        message = say("The documents have {count:,} characters, far more than this page reads.", count=len(documents))
        _offer_a_cut(message, _USUAL * settings().max_context)
    return Subject(asked, documents, counts[0])


def own_text(name: str, label: str, default: str, stale: tuple[str, ...], **options: Any) -> str:
    """A box to type or paste into, and a file in its place. For a fold; `from_file` then reads the file."""
    is_typed = state.upload_name(name) is None
    text = controls.text(name, label, default, lines=5, resets=stale, width=520, **options) if is_typed else ""
    if controls.is_drawn() and (is_typed or state.upload(name)):
        controls.upload(name, say("Or a text file"), _FILES, stale)
    return text


def from_file(name: str, typed: str, stale: tuple[str, ...] = _ABOUT_THE_DOCUMENTS) -> str:
    """A file that the server has lost is asked for outside the fold, where it is seen."""
    if state.upload_name(name) is None:
        return typed
    file = state.upload(name) or controls.upload(name, say("Or a text file"), _FILES, stale)
    assert file is not None
    return serving.answer(call(text_files.decode, file.data))[0]


@contextmanager
def offering_a_cut(subject: Subject) -> Iterator[None]:
    """The question comes last, so it is the documents that are cut."""
    try:
        yield
    except TooLongError as problem:
        message = say(
            "The prompt has {count:,} tokens, and this page reads at most {limit:,} with this model.",
            count=problem.count,
            limit=problem.limit,
        )
        share = 0.95 * (problem.limit - subject.count) / problem.count
        _offer_a_cut(message, int(share * len(subject.text)) - len(subject.question))


def tell(subject: Subject, prompt: Prompt) -> None:
    if subject.asked.prompt.max_tokens:
        prose.small(say("This page reads the whole text, and not only its first tokens."))
    if subject.asked.prompt.image is not None:
        prose.small(say("This page reads the text alone, without the picture."))
    prompt_input.tell(replace(subject.asked, prompt=prompt))


def drafts(slot: DeltaGenerator, make: Callable[[Any], Figure], lead: bool = True) -> Callable[[Any], None]:
    """For `serving.follow`: draws a job's results so far. An id can be drawn only once in a run."""

    def draw(so_far: Any) -> None:
        figure = make(so_far)
        object.__setattr__(figure, "id", f"draft{next(_drafts)}")
        with slot:
            show.draft(figure, lead=lead)

    return draw


def _offer_a_cut(message: str, characters: int) -> None:
    st.error(prose.literal(message))
    if characters > 0:
        label = say("Use the first {count:,} characters of the documents", count=characters)
        controls.action(label, dict.fromkeys(ABOUT_THE_PASSAGES) | {"characters": characters}, type="primary")
    raise prose.Halt
