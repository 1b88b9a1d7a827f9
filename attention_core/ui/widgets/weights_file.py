"""A visitor's own weights, from an NPZ file, in place of a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from attention_core import models
from attention_core.io import array_files
from attention_core.io.saved_state import Upload
from attention_core.models.run import Run
from attention_core.phrases import say, sentences
from attention_core.ui import prose
from attention_core.ui.visit import serving, state
from attention_core.ui.visit.calls import Call, Written, call
from attention_core.ui.widgets import controls


@dataclass(frozen=True)
class Opened:
    file: Upload
    running: Call[Run]  # settled


def is_chosen(suffix: str = "") -> bool:
    return state.upload_name(f"weights{suffix}") is not None


def offer(label: str, stale: Sequence[str], suffix: str = "") -> None:
    """A button that unfolds the way in. `stale` names the choices that were about the previous input."""
    with controls.folded(label, "upload_file") as is_open:
        if is_open:
            prose.small(
                say("It needs an array shaped (layer, head, query, key), and perhaps tokens. Our own exports open too.")
            )
            _upload(stale, suffix)


def ask(stale: Sequence[str], suffix: str = "") -> Opened:
    """The file that `is_chosen`, by name and with a way to remove it."""
    return open_file(_upload(stale, suffix) or prose.halt(say("Choose an NPZ file.")), stale, suffix)


def _upload(stale: Sequence[str], suffix: str = "") -> Upload | None:
    resets = (*stale, *_names(suffix))
    return controls.upload(f"weights{suffix}", say("Weights as an NPZ file"), array_files.SUFFIXES, resets)


def open_file(file: Upload, stale: Sequence[str], suffix: str = "", nth: int = 0) -> Opened:
    """Where each array holds one head, it opens on the `nth` that has the shape of the first."""
    shapes = serving.answer(call(_shapes_in, file.data))
    names, example = list(shapes), 0
    alike = [name for name in names if shapes[name] == shapes[names[0]]]
    array = alike[nth % len(alike) if len(shapes[names[0]]) == 2 else 0]
    with controls.row():
        if len(names) > 1:
            titles = {name: f"{name} ({' × '.join(map(str, shape))})" for name, shape in shapes.items()}
            resets = (*stale, *_names(suffix)[1:])
            array = controls.menu(f"array{suffix}", say("Array"), titles, array, resets=resets, width=260)
        if len(shape := shapes[array]) == 5 and shape[1] > 1:
            example = controls.number(f"example{suffix}", say("Example"), 0, shape[1] - 1, 0, width=130)
    running = serving.settled(
        call(models.read_weights, file.name, data=Written(file.data), array=array, example=example)
    )
    if notes := serving.answer(running).notes:
        prose.small(sentences(*notes))
    return Opened(file, running.named(f"run{suffix}"))


def _shapes_in(data: bytes) -> dict[str, tuple[int, ...]]:
    return {name: matrix.shape for name, matrix in array_files.read_arrays(data).matrices.items()}


def _names(suffix: str) -> list[str]:
    return [f"{name}{suffix}" for name in ("array", "example", "layer", "head")]
