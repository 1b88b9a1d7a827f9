"""Where the prompts come from: a built-in set, a grid, a file or a template."""

from typing import Any

import pandas as pd
import streamlit as st

from attention_core import analysis
from attention_core.figures.fields import digest
from attention_core.io import headings
from attention_core.io import prompts as tables
from attention_core.io.prompt_templates import prompts_from_template, sample_prompts, sample_template, word_lists
from attention_core.io.table_files import SUFFIXES
from attention_core.models.card import Card
from attention_core.models.prompt import Prompt
from attention_core.phrases import blanks, say, sentences
from attention_core.settings import settings
from attention_core.text.typed_answers import as_typed
from attention_core.ui import prose
from attention_core.ui.screens.circuits import shelf
from attention_core.ui.visit import keeper, serving, state
from attention_core.ui.visit.calls import Call, Written, call, loaded
from attention_core.ui.visit.session import Event
from attention_core.ui.widgets import controls, conversation, picture_input, prompt_rows, table_choices
from attention_core.ui.widgets.prompt_input import ANSWER_NAMES, AUTO, PROMPT_NAMES, brief, plainly

MAX_PROMPTS = 200
SAMPLES = (shelf.USUAL_TASK, "induction", "agreement")
_ABOUT_THE_SET = ("step", "position", "prompt")


def pick_origin(card: Card) -> str:
    origins = {"typed": say("Type them in a grid"), "template": say("Fill a template"), "upload": say("Upload a table")}
    if not card.classes:
        titles = say("Indirect objects"), say("Induction"), say("Subject and verb")
        origins = dict(zip(SAMPLES, titles, strict=True)) | origins
    default = next(iter(origins))
    origin = state.option("prompts", origins, default)

    def store(given: str) -> None:
        task = None if given == default else given
        state.choose({"prompts": task, **shelf.changing_to(task=task or shelf.USUAL_TASK)}, _ABOUT_THE_SET)

    tie, index = controls.tied("prompts", origin, store, default), list(origins).index(origin)
    st.selectbox(say("Prompts"), origins, index, origins.__getitem__, width=190, label_visibility="collapsed", **tie)
    return origin


def pick_prompts(card: Card, origin: str, is_editing: bool) -> Call[pd.DataFrame]:
    """Draws most controls only while `is_editing`."""
    state.protect("rows", "words", *(f"template_{name}" for name in tables.TYPED_COLUMNS))
    picked = serving.settled(_from(origin, card, is_editing)).named("prompts")
    table = serving.answer(picked)
    unused = headings.note_on_unused(table.attrs["unused"])  # an upload's columns have been told already
    if notes := [note for note in table.attrs["notes"] if note not in unused]:
        st.info(prose.literal(sentences(*notes)))
    return picked


def offer_own_prompt(card: Card) -> None:
    """The prompt that came with the visitor from another page, with its answer."""
    link = dict(state.current().chosen)
    text, rows = link.get("text", ""), link.get("rows", "")
    if not text.strip() or any(row["text"] == text for row in tables.from_text(rows)):
        return
    if link.keys() & set(picture_input.NAMES):
        prose.small(say("This page reads a set of texts. Your own is kept for the other pages."))
        return
    for name in link.keys() & {*PROMPT_NAMES, *ANSWER_NAMES}:
        state.text(name)  # they are on screen now, so Share carries them
    is_chat = card.has_chat_template and link.get("chat") in (AUTO, "1", "true")
    most = settings().max_generated
    count = state.integer("generate", most * (is_chat and link["chat"] == AUTO), 0, most)
    answer = link.get("reply", "")
    if count and not answer and card.task == "next_token":
        earlier = conversation.earlier("") if is_chat else []
        prompt = Prompt(
            [*earlier, {"role": "user", "content": text}] if earlier else text,
            link.get("pair") or None,
            chat=is_chat and not earlier,
            start_token={"1": True, "0": False}.get(link.get("start_token", "")),
            max_tokens=state.integer("first", 0, 0, 10**6) or None,
        )
        written = serving.answer(call(analysis.continuation, loaded(card.name), plainly(prompt), count=count))
        answer = written if is_chat else as_typed(prompt.pair or text, written)
    part = link["part"] if answer and "-" in link.get("part", "") else None
    own = {**link, "chat": is_chat or None, "part": part}
    values = prompt_rows.as_a_row(own, {"text": text, "target": answer}, after=rows)
    values |= {**dict.fromkeys(_ABOUT_THE_SET), **shelf.changing_to(task="typed")}
    label = prose.literal(say("Add your prompt to the set: {text}", text=brief(text)))
    controls.action(label, values, key="own_prompt", type="tertiary", icon=":material/move_down:")


def _from(origin: str, card: Card, is_editing: bool) -> Call[pd.DataFrame]:
    if origin == "upload":
        return _uploaded(is_editing)
    if origin == "typed":
        return _typed(card, is_editing)
    if origin == "template":
        return _from_template(card, is_editing)
    with controls.row():
        count, seed = _count_and_seed(is_editing)
        sample = call(sample_prompts, origin, count, seed=seed, mask=_mask(card)).run_in("here")
        if is_editing:
            table = serving.answer(sample)
            as_grid = _copied(origin, "typed", table) | {"rows": tables.to_text(table.to_dict("records"))}
            controls.action(say("Edit in a grid"), as_grid, icon=":material/edit:")
            as_template = _copied(origin, "template", table) | _template_values(origin, card)
            controls.action(say("Edit the template"), as_template)
    return sample


def _copied(sample: str, origin: str, table: pd.DataFrame) -> dict[str, object]:
    """It is the same task in another form, so the circuit and the start token go with it."""
    values = prompt_rows.copied(sample, origin) | shelf.changing_to(task=origin, takes_a_copy=True)
    if "start_token" in table and values[f"start_token.{origin}"] in (None, AUTO):
        values[f"start_token.{origin}"] = True
    return values | {"prompts": origin}


def _mask(card: Card) -> str:
    return card.mask_token if card.task == "fill_mask" else ""


def _count_and_seed(is_editing: bool) -> tuple[int, int]:
    if is_editing:
        return controls.number(
            "count", say("Number of prompts"), 1, MAX_PROMPTS, 8, resets=("prompt",), width=130
        ), controls.seed(0)
    return state.integer("count", 8, 1, MAX_PROMPTS), state.integer("seed", 0, 0, controls.MAX_SEED)


def _titles() -> dict[str, str]:
    return dict(
        zip(
            tables.TYPED_COLUMNS,
            (say("Text"), say("Answer"), say("Wrong answer"), say("Corrupted prompt")),
            strict=True,
        )
    )


def _explain_columns() -> None:
    prose.small(
        say(
            "The score says how much likelier the answer is than the wrong answer. Both may be any length. "
            "The corrupted prompt is the text with its clue changed, and needs the same number of tokens. To "
            "some models a space at the start matters: type it as ␣."
        )
    )


def _uploaded(is_editing: bool) -> Call[pd.DataFrame]:
    file = state.upload("table") if state.upload_name("table") else None
    if is_editing or file is None:
        stale = ("position", "prompt", *table_choices.names())
        file = controls.upload("table", say("A table of prompts"), SUFFIXES, resets=stale)
    if file is None:
        prose.halt(say("Choose a table with a prompt in each row, and perhaps its answers and a corrupted prompt."))
    titles = _titles() | {"pair": say("Second sentence"), "label": say("Label")}
    titles |= {"chat": say("Is a chat"), "start_token": say("Start token")}
    with controls.folded(say("Columns, and how the file is read")), controls.row():
        choices, layout = table_choices.pick(file)
        guesses = tables.places_in(layout, {})
        places = {
            part: table_choices.pick_column(
                "column" if part == "text" else f"{part}_column",
                title,
                layout.columns,
                guesses.get(part),
                is_needed=part == "text",
            )
            for part, title in titles.items()
        }
    given: dict[str, Any] = choices.given()
    if any(place != guesses.get(part) for part, place in places.items()):
        given |= {
            "column" if part == "text" else part: at for part, at in places.items() if part in guesses or at is not None
        }
    table_choices.tell_columns(layout.columns, {titles[part]: place for part, place in places.items()})
    return call(tables.read_prompts, file.name, data=Written(file.data), **given)


def _typed(card: Card, is_editing: bool) -> Call[pd.DataFrame]:
    default = tables.to_text(_classifier_rows(card) or sample_prompts(count=4, mask=_mask(card)).to_dict("records"))
    text = state.text("rows", default)
    rows = tables.from_text(text)

    if is_editing:
        _grid(rows)
        _explain_columns()
    if not rows:
        prose.halt(say("There is no prompt. Give one on each row."))
    return call(tables.as_prompts, rows).run_in("here")


def _grid(rows: list[dict[str, str]]) -> None:
    def store(event: Event) -> None:
        state.update(rows=tables.to_text(dict(zip(tables.TYPED_COLUMNS, row, strict=True)) for row in event["rows"]))

    cells = [list(row.values()) for row in rows]
    data = {
        "title": say("The prompts"),
        "columns": [{"title": title, "is_wide": name in ("text", "patch_from")} for name, title in _titles().items()],
        "rows": cells,
        "most_drawn": 2 * MAX_PROMPTS,
        "words": {"cell": blanks("{column} of prompt {row}"), "remove": blanks("Remove prompt {row}")},
    }
    keeper.mount("text_grid", "prompts", data | {"shows": digest(cells)}, store)


def _classifier_rows(card: Card) -> list[dict[str, str]]:
    if not card.classes:
        return []
    answers = {"target": card.classes[-1], "versus": card.classes[0] if len(card.classes) > 1 else ""}
    texts = ("The film was {}.", "We had a {} evening.", "What a {} idea that was.")
    return [{"text": text.format("wonderful"), **answers, "patch_from": text.format("terrible")} for text in texts]


def _template_values(sample: str, card: Card) -> dict[str, str]:
    templates, words = sample_template(sample, _mask(card))
    template = (_classifier_rows(card) or templates)[0]
    values = {f"template_{name}": tables.with_visible_space(text) for name, text in template.items()}
    return values | {"words": "\n".join(f"{name}: {', '.join(each)}" for name, each in words.items())}


def _from_template(card: Card, is_editing: bool) -> Call[pd.DataFrame]:
    defaults = _template_values(SAMPLES[0], card)
    if is_editing:
        template_side, lists = st.columns(2, gap="medium")
        with template_side:
            for name in ("text", "patch_from"):
                controls.text(f"template_{name}", _titles()[name], defaults[f"template_{name}"])
            with controls.row():
                for name in ("target", "versus"):
                    controls.text(f"template_{name}", _titles()[name], defaults[f"template_{name}"], width=110)
                _count_and_seed(is_editing)
        with lists:
            controls.text("words", say("Lists of words, one on each line"), defaults["words"], lines=5)
            prose.small(
                say(
                    "{{name1}} and {{name2}} are two different words from the list called name. "
                    "If a word has forms, as in key/keys, {{noun/2}} takes the second."
                )
            )
        _explain_columns()
    template = {name: state.text(f"template_{name}", defaults[f"template_{name}"]) for name in tables.TYPED_COLUMNS}
    words, (count, seed) = word_lists(state.text("words", defaults["words"])), _count_and_seed(is_editing=False)
    return call(prompts_from_template, template, words, count, seed=seed).run_in("here")
