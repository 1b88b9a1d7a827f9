"""One head of one run, as the visitor wants to see it."""

from dataclasses import dataclass

from attention_core.analysis.weights import maps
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
from attention_core.ui.visit.calls import Call, call
from attention_core.ui.widgets import controls, measures, model_picker, pins


@dataclass(frozen=True)
class Chosen:
    running: Call[Run]  # settled
    kind: str
    layer: int
    head: int | None  # None: the layer's mean
    view: measures.View
    sort: str  # a statistic, or "none"
    tint: str
    first_picked: int | None  # of the answer's tokens, if the run has an answer
    merge: str = "none"  # or the unit that takes the place of words: "sentences" or "passages"

    @property
    def run(self) -> Run:
        return serving.answer(self.running)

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
    def _measured(self) -> Call[Floats]:
        return serving.settled(self.view.measured(self.running, self.layer, self.head, self.kind))

    @property
    def values(self) -> Floats:
        """The measure, token by token."""
        return serving.answer(self._measured)

    @property
    def mapping(self) -> Call[HeadMap]:
        return self.view.trimmed(self.running, self.layer, self._measured, self.kind)

    @cached_property
    def shown(self) -> HeadMap:
        return serving.answer(self.mapping)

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
            rows = serving.answer(call(maps.query_rows, self.running, query))
            return Thumbnails(rows[:, picture.first_key :].reshape(-1, *picture.grid), backdrop=picture.pixels)
        if view.merge_words or view.hide_special:
            trims = (self.kind, view.merge_words, view.hide_special)
            return Thumbnails(serving.answer(call(maps.thumbnails, self.running, *trims)))
        return Thumbnails(maps.thumbnails(run, self.kind))

    def _first_query(self) -> int | None:
        """The token to open on: the example's own, the class token, or the one that predicts the picked answer."""
        tokens, entry = self.stack.queries, CATALOGUE.get(self.run.card.name)
        if self.run.card.modality == "image":
            return 0
        if self.first_picked is not None and tokens.boundary:
            return min(tokens.boundary + self.first_picked, len(tokens)) - 1
        if entry and entry.word in tokens.labels and state.current().shown.get("text") == entry.text:
            return max(i for i, label in enumerate(tokens.labels) if label == entry.word)
        return None


def pick(running: Call[Run], first_picked: int | None) -> Chosen:
    """The head is in sight, and the ways to show it are folded away."""
    run = serving.answer(running)
    card, labels = run.card, switches.labels()
    kind = _pick_kind(card)
    layer, head = model_picker.pick_head(card, model_picker.default_head(card.name), kind, offers_mean=True)
    statistics = {name: title for name, title in statistic_titles().items() if name in run.stack(kind).statistics}
    with controls.folded(say("View"), "visibility"):
        merge = _pick_merge(card)
        view = measures.pick_view(card, kind, is_aligned=merge != "none")
        sort = controls.menu("sort", labels["sort"], {"none": labels["layer"], **statistics}, "none")
        tint = controls.menu("tint", labels["tint"], {"none": labels["nothing"], **statistics}, "none")
    if merge != "none":
        running = serving.settled(call(Run.merged, running, merge).run_in("each time"))
    return Chosen(running, kind, layer, head, view, sort, tint, first_picked, merge)


def _pick_merge(card: Card) -> str:
    if card.modality not in ("text", "translation"):
        return "none"
    units = {"none": switches.labels()["nothing"], "sentences": say("Sentences"), "passages": say("Passages")}
    hint = say("A long text is easier to read in larger units. A passage ends at a blank line.")
    return controls.menu("merge", say("Merge tokens into"), units, "none", help=hint)


def _pick_kind(card: Card) -> str:
    if len(card.shapes) == 1:
        return card.kind()
    return controls.menu("kind", switches.labels()["kind"], switches.kinds(), "cross", resets=pins.NAMES, width=120)
