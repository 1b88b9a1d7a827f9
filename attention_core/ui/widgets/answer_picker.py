"""The answer to a prompt, typed or written by the model, and the stretch of it that the visitor asks about."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from attention_core import analysis
from attention_core.figures.tokens import TokensFigure
from attention_core.models.prompt import as_text
from attention_core.phrases import phrase, say
from attention_core.text.typed_answers import as_typed
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import call
from attention_core.ui.widgets import show
from attention_core.ui.widgets.prompt_input import Asked, offering_a_cut

END = "end"  # as the picked part: what would come after the answer


@dataclass(frozen=True)
class Picked:
    text: str = ""  # the whole answer; with none, the model's likeliest is meant
    labels: Sequence[str] = ()  # of its tokens, if the model writes token by token
    part: range = range(0)

    @property
    def target(self) -> str | analysis.Stretch | None:
        if 0 < len(self.part) < len(self.labels):
            return analysis.Stretch(self.text, self.part.start, self.part.stop)
        return self.text or None

    @property
    def first_word(self) -> int:
        """The first picked token that is more than a space."""
        return next((at for at in self.part if self.labels[at].strip("␣")), self.part.start)


def pick(asked: Asked, hint: str, written: str | None = None) -> Picked:
    """`hint` says what a pick does on this page. `written` is the model's answer, if the page has it already."""
    text, prompt = asked.reply, asked.prompt
    if asked.card.task != "next_token" or not (text or asked.generate):
        return Picked(text)
    with offering_a_cut():
        if asked.generate:
            if written is None:
                written = serving.answer(call(analysis.continuation, asked.model, asked.argument, count=asked.generate))
            text = written if prompt.is_chat else as_typed(prompt.pair or as_text(prompt), written)
        if not text:
            prose.small(say("The model wrote nothing."))
            return Picked()
        tokens = serving.answer(call(analysis.answer_tokens, asked.model, asked.argument, text))
    labels = tokens["label"].tolist()
    part = part_of(len(labels))
    if asked.generate or len(labels) > 1:
        title = say("The model wrote") if asked.generate else say("Answer")
        if len(labels) >= asked.generate > 0 and prompt.is_chat:
            title = say("The model's first {count} tokens", count=asked.generate)
        figure = TokensFigure("answer_tokens", title, labels, tokens["id"].tolist(), picked=part, hint=hint)
        show.figure(figure, partial(store, tuple(asked.stale)))
    return Picked(text, labels, part)


def part_of(count: int, default: range | None = None) -> range:
    def checked(text: str) -> str:
        if text and text != END and not 0 <= _range_in(text).start < _range_in(text).stop <= count:
            raise ValueError(text)
        return text

    usual = f"{default.start}-{default.stop}" if default and default.stop <= count else ""
    text = state.read("part", usual, checked, phrase("some tokens of the answer, such as 0-{count}", count=count))
    return range(count) if text in ("", END) else _range_in(text)


def _range_in(text: str) -> range:
    start, _, stop = text.partition("-")
    return range(int(start), int(stop))


def store(stale: Sequence[str], start: int, stop: int) -> None:
    state.choose({"part": f"{start}-{stop}"}, stale)
