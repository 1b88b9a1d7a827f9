"""One head of one run, as the visitor wants to see it."""

from collections.abc import Hashable
from dataclasses import dataclass

from attention_core.analysis import maps
from attention_core.arrays import Floats
from attention_core.figures import switches
from attention_core.figures.grid import Thumbnails
from attention_core.lazy import cached_property
from attention_core.models.card import Card
from attention_core.models.catalogue import CATALOGUE
from attention_core.models.layers import Stack
from attention_core.models.patterns import statistic_titles
from attention_core.models.run import Run
from attention_core.phrases import say
from attention_core.text.maps import HeadMap
from attention_core.text.picture import Picture
from attention_core.ui.visit import serving, state
from attention_core.ui.widgets import controls, measures, model_picker, pins


@dataclass(frozen=True)
class Chosen:
    run: Run
    run_key: Hashable
    kind: str
    layer: int
    head: int | None  # None: the layer's mean
    view: measures.View
    sort: str  # a statistic, or "none"
    tint: str

    @property
    def stack(self) -> Stack:
        return self.run.stack(self.kind)

    @property
    def picture(self) -> Picture | None:
        return None if self.kind == "decoder" else self.run.picture

    @property
    def grid_cell(self) -> int | None:
        return None if self.head is None else self.layer * self.run.card.shape(self.kind)[1] + self.head

    @cached_property
    def values(self) -> Floats:
        """The measure, token by token."""
        return self.view.values(self.run, self.run_key, self.layer, self.head, self.kind)

    @cached_property
    def shown(self) -> HeadMap:
        return self.view.trim(self.run, self.layer, self.values, self.kind)

    @cached_property
    def pin(self) -> pins.Pin:
        return pins.Pin(self.shown, self._first_query())

    @property
    def query(self) -> int:
        """The position of the pinned query, or with none of the last. Of a merged word, its last token."""
        return self.shown.rows.positions[-1 if self.pin.row is None else self.pin.row][-1]

    @cached_property
    def thumbnails(self) -> Thumbnails:
        """On a photograph, where the pinned patch looks in each head. Else each head's whole map."""
        run, picture, view = self.run, self.picture, self.view
        if run.card.modality == "image" and picture:
            query = self.pin.row or 0
            rows = serving.in_turn((self.run_key, "rows", query), lambda: maps.query_rows(run, query))
            return Thumbnails(rows[:, picture.first_key :].reshape(-1, *picture.grid), backdrop=picture.pixels)
        if view.merge_words or view.hide_special:
            trims = (self.kind, view.merge_words, view.hide_special)
            return Thumbnails(serving.in_turn((self.run_key, *trims), lambda: maps.thumbnails(run, *trims)))
        return Thumbnails(maps.thumbnails(run, self.kind))

    def _first_query(self) -> int | None:
        """The token to open on: the example's own, the class token, or the first that the model wrote."""
        tokens, entry = self.stack.queries, CATALOGUE.get(self.run.card.name)
        if self.run.card.modality == "image":
            return 0
        if self.run.written and tokens.boundary:
            return tokens.boundary - 1
        if entry and entry.word in tokens.labels and state.current().shown.get("text") == entry.text:
            return max(i for i, label in enumerate(tokens.labels) if label == entry.word)
        return None


def pick(run: Run, run_key: Hashable) -> Chosen:
    """The head is in sight, and the ways to show it are folded away."""
    card, labels = run.card, switches.labels()
    kind = _pick_kind(card)
    layer, head = model_picker.pick_head(card, model_picker.default_head(card.name), kind, offers_mean=True)
    statistics = {name: title for name, title in statistic_titles().items() if name in run.stack(kind).statistics}
    with controls.folded(say("View"), "visibility"):
        view = measures.pick_view(card, kind)
        sort = controls.menu("sort", labels["sort"], {"none": labels["layer"], **statistics}, "none")
        tint = controls.menu("tint", labels["tint"], {"none": labels["nothing"], **statistics}, "none")
    return Chosen(run, run_key, kind, layer, head, view, sort, tint)


def _pick_kind(card: Card) -> str:
    if len(card.shapes) == 1:
        return card.kind()
    return controls.menu("kind", switches.labels()["kind"], switches.kinds(), "cross", resets=pins.NAMES, width=120)
