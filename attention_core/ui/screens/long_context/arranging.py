"""The prompt, cut into passages, as the visitor has moved them and left some out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from attention_core.errors import InputError
from attention_core.figures.passages import Passage
from attention_core.models.prompt import Prompt
from attention_core.phrases import phrase, say
from attention_core.text.passages import MARK, Unit, spans_of
from attention_core.ui import prose
from attention_core.ui.screens.long_context.subject import ABOUT_THE_PASSAGES, Subject
from attention_core.ui.visit import state
from attention_core.ui.widgets import controls, conversation

MOST_PASSAGES = 120
_UNITS: dict[str, Unit] = {"blank_lines": "passages", "sentences": "sentences", "hand": "marks"}


@dataclass(frozen=True)
class Arranged:
    passages: Sequence[Passage]  # in their new order
    question: str
    prompt: Prompt

    @property
    def used(self) -> list[Passage]:
        return [each for each in self.passages if each.is_on]


def pick_cut() -> str:
    cuts = {"blank_lines": say("Blank lines"), "sentences": say("Sentences"), "hand": say("My own marks")}
    has_messages = state.latest("chat") != "0" and conversation.earlier("")
    cuts |= {"messages": say("Messages")} if has_messages else {}
    default = "messages" if has_messages and not state.is_chosen("documents") else "blank_lines"
    cut = controls.segments("cut", say("Passages end at"), cuts, default, resets=ABOUT_THE_PASSAGES)
    if controls.is_drawn() and cut == "hand":
        prose.small(say("Type {mark} wherever one passage ends and the next begins.", mark=MARK))
    elif controls.is_drawn() and not has_messages:
        prose.small(say("To test the messages of a chat, add them under More."))
    return cut


def arrange(subject: Subject, cut: str) -> Arranged:
    if cut == "messages" and subject.earlier:
        passages = _in_order([each["content"].strip() for each in subject.earlier])
        earlier = [subject.earlier[each.number - 1] for each in passages if each.is_on]
        return Arranged(passages, subject.text, subject.prompt(earlier=earlier))
    unit, text = _UNITS.get(cut, "passages"), subject.documents.strip()
    question, last_gap = subject.question.strip(), "\n\n"
    if not text:  # a whole prompt, as from another page: its last part is the question
        *before, (start, _) = spans_of(question, unit) or [(0, 0)]
        end = before[-1][1] if before else 0
        text, question, last_gap = question[:end], question[start:], "\n\n" if unit == "marks" else question[end:start]
    spans = spans_of(text, unit)
    if not spans:
        prose.halt(say("There is no passage to test. Add some under Documents."))
    gaps = ["\n\n" if unit == "marks" else text[end:start] for (_, end), (start, _) in pairwise(spans)]
    passages = _in_order([text[start:end] for start, end in spans])
    kept = [(each.text, gap) for each, gap in zip(passages, [*gaps, last_gap], strict=True) if each.is_on]
    whole = "".join(part + gap for part, gap in kept[:-1]) + kept[-1][0] + last_gap + question
    return Arranged(passages, question, subject.prompt(whole))


def _in_order(texts: Sequence[str]) -> list[Passage]:
    if len(texts) > MOST_PASSAGES:
        raise InputError(
            phrase(
                "That makes {count:,} passages, and this page tests at most {limit}. Choose another way to split "
                "the text.",
                count=len(texts),
                limit=MOST_PASSAGES,
            )
        )
    numbers = [str(number) for number in range(1, len(texts) + 1)]
    expected = phrase("numbers of passages, from 1 to {count}", count=len(texts))
    order, off = (state.several(name, numbers, [], expected) for name in ("order", "off"))
    off = off if len(off) < len(numbers) else []
    return [Passage(int(each), texts[int(each) - 1], each not in off) for each in dict.fromkeys([*order, *numbers])]
