"""The learner's record: their answers, seed, place in each lesson and latest trace. The browser keeps it.

It is a map from names to text. The session has a copy, and sends each change until the browser has told it back.
"""

import json
import secrets
from collections.abc import Mapping, Sequence

from attention_core.attention import AttentionTrace, attend
from attention_core.errors import InputError
from attention_core.experiments import presets
from attention_core.io.homework import MAX_SEED
from attention_core.io.record import Labelled
from attention_core.ui.visit.session import Orders, PageState, order, visit

_ASKED = "asked"  # a browser with no record does not answer, so a page that must know writes this into it
_LARGEST_TRACE = 20_000  # characters. A larger one, such as a real head's, is too slow to send with every rerun


def ask_browser() -> None:
    """For a page that shows the record. If the browser has one, the page runs again with it."""
    orders = visit().orders
    orders.send_record = orders.send_record or order()


def refresh() -> None:
    """Ask again, since another tab may have added to it. This time the browser answers even if it has none."""
    orders = visit().orders
    orders.send_record = order()
    orders.record[_ASKED] = "1"


def refresh_on_arrival() -> None:
    now = visit()
    if not now.is_record_fresh:
        now.is_record_fresh = True
        refresh()


def has_arrived() -> bool:
    """Until then, what is missing from the session's copy may still be in the browser's."""
    return _ASKED in visit().record


def restore(stored: Mapping[str, object]) -> None:
    now = visit()
    for name, text in stored.items():
        if now.orders.record.get(name) == text:
            del now.orders.record[name]
        is_newer_here = name in now.orders.record or (name == "trace" and name in now.record)
        if isinstance(text, str) and not is_newer_here:
            now.record[name] = text


def forget() -> None:
    """For a shared computer: the record, and the work on other pages that the browser was keeping."""
    now = visit()
    now.record, now.orders = {}, Orders(forget=order(), send_record=now.orders.send_record)
    now.files.clear()
    now.large_values.clear()
    now.earlier_drafts.clear()
    assert now.current is not None
    now.current = PageState(now.current.name)  # or the next person's Undo would bring the work back
    now.pages = {now.current.name: now.current}


def read(name: str) -> str:
    return visit().record.get(name, "")


def write(name: str, text: str) -> None:
    now = visit()
    if now.record.get(name) != text:
        now.record[name] = now.orders.record[name] = text


def seed() -> int | None:
    """The student's own, drawn once. None until the browser has said whether it has one."""
    if (known := as_seed(read("seed"))) is not None or not has_arrived():
        return known
    write("seed", str(secrets.randbelow(MAX_SEED + 1)))
    return int(read("seed"))


def as_seed(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) <= len(str(MAX_SEED)) else None


def note_trace(trace: AttentionTrace, queries: Sequence[str], keys: Sequence[str]) -> None:
    arrays = {"q": trace.q, "k": trace.k, "v": trace.v, "mask": trace.allowed}
    inputs = {name: values.tolist() for name, values in arrays.items()} | {"scale": trace.scale}
    text = json.dumps([inputs, list(queries), list(keys)])
    if len(text) <= _LARGEST_TRACE:
        write("trace", text)
    else:
        visit().record["trace"] = text


def trace_in(record: Mapping[str, str]) -> Labelled:
    try:
        inputs, queries, keys = json.loads(record["trace"])
        return attend(**inputs), queries, keys
    except (KeyError, TypeError, ValueError, InputError):  # there is none yet, or the browser's copy is damaged
        return attend(presets.X, presets.X, presets.X), presets.TOKENS, presets.TOKENS
