"""The one input of the real-model pages: a text or a conversation, its start token, and an answer to it.

It is one line, and the rest lies under More. Whatever is set there also stands in sight, on a button that unsets it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import streamlit as st

from attention_core.errors import TooLongError
from attention_core.figures.tokens import TokensFigure
from attention_core.models.card import Card
from attention_core.models.catalogue import QUESTION
from attention_core.models.prompt import Prompt, as_prompt, as_text, is_messages
from attention_core.phrases import say, say_count
from attention_core.settings import settings
from attention_core.text.tokens import Tokens
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, call, loaded
from attention_core.ui.widgets import controls, conversation, picture_input, show

if TYPE_CHECKING:
    from attention_core.models.model import Model

# Their names in a page's state. `chat` is 0, 1, or AUTO: a chat that is answered, if the model has a template.
PROMPT_NAMES = ("text", "pair", "chat", "turns", "start_token", "first", *picture_input.NAMES)
ANSWER_NAMES = ("generate", "reply", "part")
AUTO = "auto"
_WRITTEN_ON_REQUEST = 16  # tokens, after a plain text


@dataclass(frozen=True)
class Asked:
    card: Card
    prompt: Prompt
    reply: str = ""  # an answer that was typed
    generate: int = 0  # else the model writes one of up to so many tokens
    stale: Sequence[str] = ()  # the page's choices that are about this prompt
    suffix: str = ""  # of its names in the state, on a page with several prompts

    @property
    def model(self) -> Call[Any]:
        return loaded(self.card.name, f"model{self.suffix}")

    @property
    def argument(self) -> Any:
        """The prompt, for a call."""
        return plainly(self.prompt)

    def require_text(self, otherwise: str) -> None:
        if isinstance(self.prompt.source, str | list) and not as_text(self.prompt).strip():
            prose.halt(otherwise)


def plainly(prompt: Prompt) -> Any:
    """A text with no options is written as just that."""
    return prompt.source if prompt == Prompt(prompt.source) else prompt


def ask(
    card: Card,
    example: str | Prompt,
    stale: Sequence[str] = (),
    *,
    label: str = "",
    suffix: str = "",
    reply: str | None = "",
    draws_reply: bool = True,
    joins_pair: bool = False,
    more: Callable[[], object] | None = None,
) -> Asked:
    """Draws the field and its More button side by side, so call it in a row. Then call `tell` beneath that row.

    `reply` is the example's answer, or None on a page that has no use for one. Without `draws_reply`, the page draws
    `answer_field` itself. `more` draws the page's own controls under More.
    With `joins_pair`, a model that has no separator reads a second sentence after the first.
    """
    example, stale = as_prompt(example), (*stale, "part", *picture_input.ABOUT_THE_ANSWER)
    chat = _chat_setting(card, example, suffix)
    if has_picture := picture_input.is_wanted(card, chat == AUTO, suffix):
        chat = AUTO
    is_chat = chat != "0" and card.has_chat_template
    text = QUESTION if is_chat and chat == AUTO and not example.is_chat else as_text(example)
    text = picture_input.QUESTION if has_picture else text
    with st.container(key=f"prompt-text{suffix}"):
        shown = {"label_visibility": "visible" if label else "collapsed"}
        text = controls.text(
            f"text{suffix}", label or say("Text"), text, lines=2, resets=(*stale, f"first{suffix}"), **shown
        )
    prompt, generate, typed = Prompt(text, max_tokens=state.integer(f"first{suffix}", 0, 0, 10**6) or None), 0, ""
    if example.pair and not suffix:  # the model is of no use without one, so it stays in sight
        prompt = replace(prompt, pair=_second_sentence(example.pair, stale, suffix))
    prompt = picture_input.ask(card, prompt, has_picture, stale, suffix)
    with controls.folded(say("More"), suffix=suffix):
        if card.has_chat_template and not has_picture:
            _chat_switch(is_chat, stale, suffix)
        if is_chat:
            earlier = conversation.edit(stale, suffix, example)
            messages = [*earlier, {"role": "user", "content": text}]
            prompt = replace(prompt, source=messages) if earlier else replace(prompt, chat=True)
        elif not prompt.pair and (card.takes_pairs or (joins_pair and state.is_chosen("pair"))):
            prompt = replace(prompt, pair=_second_sentence(example.pair or "", stale, suffix, width=380))
        if card.causal:
            prompt = replace(prompt, start_token=_start_token(example.start_token, stale, suffix))
        if reply is not None:
            reply = reply if prompt == example and not state.is_chosen("generate") else ""
            typed = answer_field(reply, stale) if draws_reply else state.text("reply", _released_answer(reply))
            if card.task == "next_token":
                most, label = settings().max_generated, say("Tokens to generate")
                resets = (*stale, "reply", "target")
                generate = controls.slider("generate", label, 0, most, most * (chat == AUTO), resets=resets)
        if more:
            more()
        controls.toggle(f"reads{suffix}", say("Show what the model reads"))
    if card.task == "next_token" and reply is not None and (typed or not generate):
        count = settings().max_generated if is_chat else min(_WRITTEN_ON_REQUEST, settings().max_generated)
        values = dict.fromkeys([*stale, "reply", "target", "versus"]) | {"generate": count}
        controls.action(say("Write the answer"), values, icon=":material/edit_note:", key="prompt-write")
    return Asked(card, prompt, typed, 0 if typed else generate, stale, suffix)


def has_a_picture(card: Card) -> bool:
    """Whether `ask` will give the prompt one."""
    return bool(card.vision) and picture_input.is_wanted(card, _chat_setting(card, Prompt(""), "") == AUTO)


def answer_field(example: str, stale: Sequence[str]) -> str:
    hint = say(
        "Type a class name, or a text of any length. To some models a space at the start matters: type "
        "it as a space or as ␣."
    )
    default, own = _released_answer(example), say("the model's own")
    return controls.text("reply", say("Answer"), default, resets=stale, placeholder=own, help=hint)


def tell(asked: Asked) -> None:
    """What is set under More, what this model cannot use, and the tokens if they are asked for."""
    card, prompt, suffix = asked.card, asked.prompt, asked.suffix
    settled: dict[str, str] = {}
    is_given = card.modality == "text" and state.is_chosen(f"pair{suffix}")
    if is_given and (pair := state.text(f"pair{suffix}").strip()):
        settled["pair"] = say("Second sentence: {text}", text=brief(pair))
        if not prompt.pair:
            settled["pair"] = say(
                "This model reads only one text, so the second sentence is not used: {text}", text=brief(pair)
            )
    if count := len(conversation.earlier(suffix)):
        settled["turns"] = say_count("{count} earlier message", "{count} earlier messages", count)
        if not prompt.is_chat:
            settled["turns"] = say("Not used outside a chat: {what}", what=settled["turns"])
    settled |= picture_input.settled(card, prompt, suffix)
    if prompt.is_chat and prompt.image is None and not asked.generate:  # an answer on screen says as much
        settled["chat"] = say("The chat template is on")
    if prompt.start_token is not None:
        settled["start_token"] = say("With the start token") if prompt.start_token else say("With no start token")
    if prompt.max_tokens:
        settled["first"] = say("Only the first {count:,} tokens are used.", count=prompt.max_tokens)
    if asked.generate and state.is_chosen("generate"):
        settled["generate"] = say_count("Generates {count} token", "Generates {count} tokens", asked.generate)
    unset = {"chat": "0", "start_token": AUTO}  # an example may have either on
    offers = {name: (label, {name + suffix: unset.get(name)}) for name, label in settled.items()}
    text = as_text(prompt) if card.task == "next_token" and not prompt.is_chat else ""
    if text.endswith(" ") and text.strip():
        label = say("Remove the space at the end: to this model, a space is the start of the next word")
        offers["space"] = (label, {f"text{suffix}": text.rstrip(" ")})
    if offers:
        with st.container(horizontal=True, gap="xsmall"):
            for name, (label, values) in offers.items():
                options = {"icon": ":material/close:", "type": "tertiary", "wrap": True, "key": f"unset.{name}{suffix}"}
                controls.action(prose.literal(label), dict.fromkeys(asked.stale) | values, **options)
    picture_input.confirm_tiles(card, prompt, suffix)
    if state.flag(f"reads{suffix}") and as_text(prompt).strip():
        with offering_a_cut(suffix):
            show_tokens(f"reads{suffix}", serving.answer(call(_tokens_of, asked.model, prompt)))


def show_tokens(id: str, tokens: Tokens) -> None:
    labels = [
        "␣" * (at > 0 and tokens.spaced[at] and not tokens.special[at]) + each for at, each in enumerate(tokens.labels)
    ]
    title = say_count("The model reads {count:,} token", "The model reads {count:,} tokens", len(tokens))
    show.figure(TokensFigure(id, title, labels, tokens.ids, tokens.special))


@contextmanager
def offering_a_cut(suffix: str = "") -> Iterator[None]:
    """If the prompt is too long, the page ends with a way on."""
    try:
        yield
    except TooLongError as problem:
        st.error(prose.literal(str(problem)))
        offer_first(problem.limit, suffix)
        raise prose.Halt from problem


def offer_first(count: int, suffix: str = "") -> None:
    label = say("Use the first {count:,} tokens", count=count)
    controls.action(label, {f"first{suffix}": count}, type="primary", key=f"first{suffix}")


def in_a_link(asked: Asked) -> dict[str, object]:
    """The prompt and its answer, as another page's state. The model is not among them."""
    prompt, values = asked.prompt, state.current().chosen
    own: dict[str, object] = {"sequence" if asked.card.modality == "protein" else "text": as_text(prompt)}
    own |= {
        "pair": prompt.pair,
        "start_token": prompt.start_token,
        "first": prompt.max_tokens,
        "chat": prompt.is_chat or None,
    }
    earlier = prompt.source[:-1] if is_messages(prompt.source) else []
    for number, message in enumerate(earlier, 1):
        own |= {f"role.{number}": message["role"], f"said.{number}": message["content"]}
    own["turns"] = ",".join(str(number + 1) for number in range(len(earlier))) or None
    if asked.generate or "reply" in values:
        own |= {"generate": asked.generate or None, "reply": asked.reply or None, "part": values.get("part")}
    own |= picture_input.in_a_link(prompt, asked.suffix)
    return {name: value for name, value in own.items() if value is not None}


def brief(text: str) -> str:
    return prose.quoted(text if len(text) <= 60 else text[:60] + "…")


def _chat_setting(card: Card, example: Prompt, suffix: str) -> str:
    """A chat model opens as a chat. A link that gives a text and says nothing of a chat means plain text."""
    name = f"chat{suffix}"
    if not card.has_chat_template:
        return "0"
    has_text = any(map(state.is_chosen, ("text", "target", "patch_from", "generate")))
    default = str(int(example.is_chat)) if suffix else "0" if has_text else AUTO
    setting = state.option(name, [AUTO, "0", "1", "false", "true"], default)
    if setting == AUTO:
        state.current().chosen[name] = AUTO  # so that it stays a chat once a text is typed
    return {"false": "0", "true": "1"}.get(setting, setting)


def _chat_switch(is_chat: bool, stale: Sequence[str], suffix: str) -> None:
    def store(is_on: bool) -> None:
        state.choose({f"chat{suffix}": AUTO if is_on else "0"}, (*stale, "generate"))

    tie = controls.tied(f"chat{suffix}", is_chat, store)
    if controls.is_drawn():
        st.toggle(say("Use the chat template"), is_chat, **tie)


def _second_sentence(default: str, stale: Sequence[str], suffix: str, **options: Any) -> str | None:
    pair = controls.text(f"pair{suffix}", say("A second sentence"), default, lines=2, resets=stale, **options)
    return pair if pair.strip() else None


def _start_token(default: bool | None, stale: Sequence[str], suffix: str) -> bool | None:
    choices = {AUTO: say("As the tokenizer does"), "1": say("Add it"), "0": say("Leave it out")}
    hint = say("A special token that marks the start of a text. Some models work badly without it.")
    start = AUTO if default is None else str(int(default))
    chosen = controls.menu(f"start_token{suffix}", say("Start token"), choices, start, resets=stale, help=hint)
    return None if chosen == AUTO else chosen == "1"


def _released_answer(example: str) -> str:
    """Released links call a typed answer `target`, which Follow a sentence uses for a token's id."""
    return state.text("target") if state.is_chosen("target") and state.current().name != "follow_sentence" else example


def _tokens_of(model: Model, prompt: Prompt) -> Tokens:
    return model.encode(prompt).tokens
