"""The learner's record: their answers, their place in the tour, and their latest trace. The browser keeps it."""

import json
from collections.abc import Mapping, Sequence

from attention_core.attention import AttentionTrace, attend
from attention_core.errors import InputError
from attention_core.experiments import presets
from attention_core.ui.visit.session import Orders, order, visit

Labelled = tuple[AttentionTrace, Sequence[str], Sequence[str]]  # with its queries and keys
_MOST_CHARACTERS = 20_000  # a larger trace, such as a real head's, is too slow to send with every rerun


def ask_browser() -> None:
    """For a page that shows the record. If the browser has one, the page runs again with it."""
    orders = visit().orders
    orders.send_record = orders.send_record or order()


def restore(stored: Mapping[str, object]) -> None:
    now = visit()
    now.record |= {name: text for name, text in stored.items() if isinstance(text, str) and name not in now.record}


def forget() -> None:
    """For a shared computer: the record, and the work on other pages that the browser was keeping."""
    now = visit()
    now.record, now.orders = {}, Orders(forget=order(), send_record=now.orders.send_record)
    now.files.clear()
    now.large_values.clear()


def answer_to(exercise: str) -> str | None:
    return visit().record.get(f"answer.{exercise}")


def note_answer(exercise: str, choice: str) -> None:
    """The first answer stands."""
    _note(f"answer.{exercise}", answer_to(exercise) or choice)


def stop() -> str:
    """Where the tour was left, or nothing."""
    return visit().record.get("stop", "")


def note_stop(name: str) -> None:
    _note("stop", name)


def note_trace(trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str]) -> None:
    arrays = {"q": trace.q, "k": trace.k, "v": trace.v, "mask": trace.allowed}
    inputs = {name: values.tolist() for name, values in arrays.items()} | {"scale": trace.scale}
    _note("trace", json.dumps([inputs, list(queries), list(keys)]))


def trace_in(record: Mapping[str, str]) -> Labelled:
    try:
        inputs, queries, keys = json.loads(record["trace"])
        return attend(**inputs), queries, keys
    except (KeyError, TypeError, ValueError, InputError):  # there is none yet, or the browser's copy is damaged
        return attend(presets.X, presets.X, presets.X), presets.TOKENS, presets.TOKENS


def _note(name: str, text: str) -> None:
    now = visit()
    now.record[name] = text
    if len(text) <= _MOST_CHARACTERS:
        now.orders.record[name] = text
