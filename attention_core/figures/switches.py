"""The ways to show a real head: as which measure, by token or by word, and in which colours."""

from dataclasses import dataclass

from attention_core.phrases import say


@dataclass(frozen=True)
class Measure:
    label: str
    noun: str  # what one cell is
    note: str


def measures() -> dict[str, Measure]:
    return {
        "weights": Measure(
            say("Weights"),
            say("weight"),
            say("Weights show where a head looked. They do not prove what caused the prediction."),
        ),
        "norm": Measure(
            say("Norm-weighted"),
            say("share"),
            say(
                "Each weight times the size of what its value adds. It shows how much a key moves this head's "
                "output, but not whether later layers use it."
            ),
        ),
        "rollout": Measure(
            say("Rollout"),
            say("flow"),
            say(
                "The mean of the heads, multiplied through every layer up to this one. It estimates how input "
                "tokens spread, but ignores values and feed-forward layers."
            ),
        ),
        "contacts": Measure(
            say("Contact map"),
            say("score"),
            say(
                "Weights are averaged in both directions, and each amino acid's overall level is subtracted. "
                "Marks far from the diagonal hint at amino acids that touch. They do not predict the protein's "
                "shape."
            ),
        ),
    }


@dataclass(frozen=True)
class Switches:
    measure: str = "weights"
    merge_words: bool = False
    hide_special: bool = False
    log: bool = False

    @property
    def noun(self) -> str:
        return measures()[self.measure].noun

    @property
    def note(self) -> str:
        return measures()[self.measure].note

    def title(self, layer: int | str, head: int | str | None) -> str:
        if self.measure == "rollout":
            return say("Rollout to layer {layer}", layer=layer)
        name = say("Head {head}", head=f"{layer}.{head}")
        if head is None:
            name = say("Layer {layer}, mean of heads", layer=layer)
        titles = {"norm": say("{name}, norm-weighted", name=name), "contacts": say("{name}, contact map", name=name)}
        return titles.get(self.measure, name)


def labels() -> dict[str, str]:
    """Of the controls, in the app and in a saved run alike. Each is under its name in the state."""
    return {
        "kind": say("Attention"),
        "layer": say("Layer"),
        "head": say("Head"),
        "mean": say("mean"),
        "measure": say("Show"),
        "words": say("Words"),
        "hide": say("Hide special tokens"),
        "log": say("Logarithmic colours"),
        "sort": say("Sort heads by"),
        "tint": say("Colour heads by"),
        "nothing": say("Nothing"),
    }


def kinds() -> dict[str, str]:
    return {"cross": say("Cross"), "encoder": say("Encoder"), "decoder": say("Decoder")}
