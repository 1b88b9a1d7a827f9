"""The pictures of Inspect heads: one head, and all the heads."""

import threading
from dataclasses import replace

import streamlit as st

from attention_core.analysis.atlas.roles import badges
from attention_core.figures.curves import Curves, Line, Ruler
from attention_core.figures.grid import Feed
from attention_core.figures.head import HeadFigure
from attention_core.figures.looks import LooksFigure
from attention_core.figures.scale import Scale
from attention_core.models import viewing
from attention_core.models.run import Run
from attention_core.phrases import said, say, sentences
from attention_core.server import known_roles
from attention_core.settings import MB
from attention_core.ui import prose
from attention_core.ui.screens.inspect_heads.chosen import Chosen
from attention_core.ui.shell import toolbar
from attention_core.ui.visit.exports import Offer, exports
from attention_core.ui.widgets import answer_picker, controls, readings, show
from attention_core.ui.widgets.prompt_input import Asked

MOST_HTML_MB = 160
_MOST_CELLS_SENT_AHEAD = 144 * 32 * 32  # 0.6 MB: every head of BERT on 32 tokens
_MOST_LEGIBLE = 150  # rows of a map
_making_html = threading.Lock()  # one at a time bounds the memory


def one_head(chosen: Chosen, is_lead: bool = True) -> HeadFigure:
    view, shown = chosen.view, chosen.shown
    figure = replace(
        viewing.head_figure(shown, Scale.fitting("weights", shown.values, log=view.log), chosen.picture),
        title=view.title(chosen.layer, chosen.head),
        value_title=view.noun,
        pinned=chosen.pin.cell,
        grid_cell=chosen.grid_cell,
    )
    show.figure(figure, chosen.pin.store, lead=is_lead)
    return figure


def all_heads(chosen: Chosen) -> None:
    thumbnails = chosen.thumbnails
    is_whole = not chosen.picture and thumbnails.weights.shape[1:] == chosen.shown.values.shape
    if chosen.view.measure != "weights":
        feeds = Feed(viewing.LINK, "nothing")
    elif is_whole and thumbnails.weights.size <= _MOST_CELLS_SENT_AHEAD:
        feeds = Feed(viewing.LINK, "weights")
    else:
        feeds = Feed(viewing.LINK, "sketch")
    figure = viewing.grid_figure(chosen.stack, thumbnails, chosen.sort, chosen.tint)
    show.figure(replace(figure, selected=chosen.grid_cell, feeds=feeds))
    statistics = Offer(say("Statistics of every head"), lambda: chosen.run.statistics(chosen.kind))
    exports().tables["statistics"] = statistics


def reading(chosen: Chosen) -> None:
    """What to look at, and what the picture leaves unsaid."""
    view, shown = chosen.view, chosen.shown
    found = readings.of_row(shown, chosen.pin.row, view.noun)
    prose.takeaway(say("{title}: {reading}", title=view.title(chosen.layer, chosen.head), reading=found))
    notes = []
    roles = known_roles.of(chosen.run.card.name)
    if roles is not None and chosen.head is not None:
        named = [f"{said(role)} {score:.2f}" for role, score in badges(roles, (chosen.layer, chosen.head)).items()]
        st.markdown(" ".join(f":violet-badge[{each}]" for each in named) or f":gray-badge[{say('No simple role')}]")
    if chosen.merge == "passages":
        notes.append(say("Tokens are merged into passages."))
    elif chosen.merge == "sentences":
        notes.append(say("Tokens are merged into sentences."))
    elif view.merge_words:
        notes.append(say("Tokens that are parts of one word are merged."))
    if view.hide_special and chosen.picture:
        notes.append(
            say(
                "Special tokens, and the silence that pads the sound to 30 s, are hidden. They get {share:.1%} "
                "of the attention; the other numbers are unchanged.",
                share=shown.hidden_share,
            )
        )
    elif view.hide_special:
        notes.append(
            say(
                "The hidden tokens get {share:.1%} of the attention; the other numbers are unchanged.",
                share=shown.hidden_share,
            )
        )
    if chosen.kind in ("cross", "decoder"):
        notes.append(say("Each row is the token that the decoder read while it chose the next one."))
    prose.small(sentences(*notes, view.note))
    if chosen.merge == "none" and chosen.run.card.modality == "text" and len(shown.rows.labels) > _MOST_LEGIBLE:
        controls.action(
            say("Merge into sentences"), {"merge": "sentences"}, icon=":material/compress:", type="tertiary"
        )


def offer_as_html(chosen: Chosen, figure: HeadFigure, looks: LooksFigure | None = None) -> None:
    if not toolbar.is_open():  # gathering it reads every layer
        return
    run, is_slow = chosen.run, chosen.head is None or chosen.view.measure == "rollout"
    opening = viewing.Opening(
        chosen.kind,
        chosen.layer,
        chosen.head,
        *chosen.pin.tokens,
        switches=chosen.view,
        sort=chosen.sort,
        tint=chosen.tint,
        zoom=show.zoom_of(figure),
        values=chosen.values if is_slow else None,
        thumbnails=chosen.thumbnails.weights,
        looks=looks,
    )
    page = viewing.view_of(run.card, run.stacks, run.picture, run.notes, opening)
    if (megabytes := page.size / MB) > MOST_HTML_MB:
        exports().left_out.append(
            say(
                "There is no interactive HTML file: it would take {size:,.0f} MB, and the limit is {limit} MB. "
                "Shorten the input, or call run.view().save(path) in Python.",
                size=megabytes,
                limit=MOST_HTML_MB,
            )
        )
        return

    def make() -> bytes:
        with _making_html:
            return page.to_html()

    exports().files["attention.html"] = Offer(say("Every head, as one interactive HTML file"), make)
    rollout = say("It has no Rollout, unless that is on screen when you export.")
    if chosen.view.measure == "rollout":
        rollout = say("It has Rollout for this layer alone.")
    exports().left_out.append(sentences(say("The HTML file leaves out “Why this weight?”."), rollout))


def pick_answer(asked: Asked, run: Run) -> int | None:
    """The first token that is picked in the answer, if the run goes on past its prompt."""
    if asked.card.task == "next_token":
        picked = answer_picker.pick(
            asked, say("Pick a word to see where the model looked as it wrote it."), run.written
        )
        return picked.first_word if picked.labels else None
    if run.written:
        prose.takeaway(say("The model wrote: {text}", text=run.written))
    return None


def step_through_generation(chosen: Chosen) -> None:
    """A step is a row: one token, or under Words one word."""
    tokens, rows = chosen.stack.queries, chosen.shown.rows
    if tokens.boundary is None:
        return
    # The row of each token from the prompt's last on wrote the token after it.
    steps = [
        i for i, span in enumerate(rows.positions) if span.stop >= tokens.boundary and span.start < len(tokens) - 1
    ]
    if not steps:
        return
    step = min(max((chosen.pin.row or 0) - steps[0], 0), len(steps) - 1)

    def move(label: str, to: int, icon: str) -> None:
        exists = 0 <= to < len(steps)
        pinned = {"token": rows.positions[steps[to if exists else step]].start, "key": None}
        controls.action(label, pinned, icon=f":material/{icon}:", disabled=not exists, key=icon)

    written = tokens.labels[min(rows.positions[steps[step]].stop, len(tokens) - 1)]
    with st.container(horizontal=True, vertical_alignment="center"):
        move(say("Back"), step - 1, "chevron_left")
        move(say("Next token"), step + 1, "chevron_right")
        prose.small(
            say(
                "Step {step} of {steps}: the model wrote {written} from the attention of {row}, the token before it.",
                step=step + 1,
                steps=len(steps),
                written=prose.quoted(written),
                row=prose.quoted(rows.labels[steps[step]]),
            )
        )


def distance_by_layer(run: Run) -> None:
    by_layer = run.statistics().groupby("layer")["distance"].agg(mean="mean", low="min", high="max").reset_index()
    line = Line(say("mean and range of heads"), by_layer["layer"], by_layer["mean"], by_layer["low"], by_layer["high"])
    first, last = (f"{row['low']:.0f}–{row['high']:.0f}" for row in (by_layer.iloc[0], by_layer.iloc[-1]))
    prose.takeaway(
        say(
            "Heads in the first layer look {first} pixels away on average; in the last, {last}.", first=first, last=last
        )
    )
    description = say("Mean attention distance in pixels for each layer")
    title = say("Mean attention distance by layer")
    show.figure(Curves("distance", title, description, Ruler(say("layer")), Ruler(say("pixels")), [line]))
