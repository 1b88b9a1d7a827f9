"""A page's state: a map from names to text, which lives in the address.

Pages read it through the typed functions here, mostly by way of `controls`. The address bar shows all that
the visitor chose. A shared link holds what is on screen, defaults included, so later defaults cannot change it.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from attention_core.io.saved_state import SavedState, Upload
from attention_core.phrases import in_english, phrase, said
from attention_core.server.uploads import StoredFile
from attention_core.ui.visit import address, holding
from attention_core.ui.visit.session import Act, PageState, Query, Replacement, Visit, order, visit

T = TypeVar("T")
_UPLOAD = "upload."  # the state holds an upload's digest and name, and the session its bytes
_TOUR = ("tour", "answer", "lesson", "preview")


def current() -> PageState:
    page = visit().current
    assert page is not None, "state is read before the page has been opened"
    return page


@contextmanager
def act(seen: int | None = None) -> Iterator[Act]:
    """Whatever changes inside this is one act, and so one press of Back.

    An act in a picture says which count of `resets` the visitor had `seen`. What a control resets, such as a pinned
    word, belongs to that control's input. So the act does nothing if it sets a name that has been reset since.
    """
    page = current()
    if page.act:
        yield page.act
        return
    before, this = dict(page.chosen), Act(seen)
    page.act = this
    try:
        yield this
    finally:
        page.act = None
        changed = {name for name, _ in before.items() ^ page.chosen.items()}
        if seen is not None and any(page.reset_at.get(name, 0) > seen for name in changed):
            page.chosen = before
        elif changed:
            if seen is None and this.reset:
                page.resets += 1
                page.reset_at |= dict.fromkeys(this.reset, page.resets)
            if this.is_replacing:
                sides = ({name: at.get(name) for name in changed} for at in (before, page.chosen))
                page.replacement = Replacement(*sides)
            page.notes, page.from_link, page.unclaimed, page.is_on_screen = [], set(), set(), False
            address.write(page)


def date_of_picture() -> int:
    """For a view's handler. Its picture belongs to older input if the page's `resets` have passed this count."""
    page = current()
    return page.resets if page.act is None or page.act.seen is None else page.act.seen


def update(values: Mapping[str, object] | None = None, /, **more: object) -> None:
    """Change some values, from a callback. None returns one to its default."""
    page, values = current(), {**(values or {}), **more}
    if not holding.has_room_for(values.values(), visit()):
        holding.refuse_text()
        return
    with act() as this:
        for name, value in values.items():
            page.elsewhere.pop(name, None)
            if value is None:
                page.chosen.pop(name, None)
                this.reset.add(name)
            else:
                page.chosen[name] = to_text(value)


def protect(*names: str) -> None:
    """These names hold the visitor's own work, so Undo is offered whenever `replace` overwrites or clears one."""
    current().own_work.update(names)


def replace(values: Mapping[str, object]) -> None:
    """As `update`, for values that the visitor did not enter themselves: an example, or a return to the default."""
    page = current()
    with act() as this:
        work = {name: page.chosen[name] for name in page.own_work & values.keys() if page.chosen.get(name)}
        update(values)
        this.is_replacing |= not work.items() <= page.chosen.items()


def choose(values: Mapping[str, object], resets: Collection[str]) -> None:
    """From a callback: the visitor's choice, which returns the names in `resets` to their defaults."""
    with act():
        replace(dict.fromkeys(set(resets) - values.keys()))
        update(values)


def start_again(values: Mapping[str, object] | None = None) -> None:
    """Return the page to its defaults, or to these values. A lesson goes on."""
    replace(dict.fromkeys(current().chosen.keys() - _TOUR) | dict(values or {}))


def go(page: str, values: Mapping[str, object]) -> None:
    """From a callback: open a page in this state."""
    open_saved_state(SavedState(page, {name: to_text(value) for name, value in values.items()}))


def go_back_to_own_work(page: str, otherwise: Mapping[str, str]) -> None:
    """From a callback: open a page as the visitor left it, which only their browser may know, or else in this state."""
    query = address.as_text(address.query_of(otherwise, visit()))
    visit().orders.go = order(page=page, query=query, prefers_left=True)


def open_saved_state(saved: SavedState) -> None:
    now = visit()
    now.orders.go = order(page=saved.page, query=address.as_text(query_for(saved, now)))


def query_for(saved: SavedState, of: Visit) -> Query:
    uploads = {_UPLOAD + slot: _held(file, of) for slot, file in saved.uploads.items()}
    return address.query_of(saved.values | uploads, of)


def snapshot(is_complete: bool = True) -> SavedState:
    """Exactly what is on screen. A page that has not run to its end has not read all its values."""
    page = current()
    values = ({} if is_complete else page.chosen) | page.shown
    slots = [name.removeprefix(_UPLOAD) for name in values if name.startswith(_UPLOAD)]
    uploads = {slot: file for slot in slots if (file := upload(slot, is_worked_on=False))}
    for slot in uploads:
        del values[_UPLOAD + slot]
    return SavedState(page.name, values, uploads)


def notes(is_complete: bool) -> list[str]:
    """What was ignored in the link, and why."""
    page = current()
    if is_complete:
        if ignored := sorted(page.unclaimed - page.shown.keys()):
            names = _brief(", ".join(ignored))
            page.notes.append(phrase("These settings are not used here, and were ignored: {names}.", names=names))
        page.unclaimed = set()
    return list(dict.fromkeys(map(said, page.notes)))


def upload_name(slot: str) -> str | None:
    """The name of the file that the visitor chose, whether or not the server still has it."""
    return text(_UPLOAD + slot).partition("/")[2] if is_chosen(_UPLOAD + slot) else None


def upload(slot: str, is_worked_on: bool = True) -> Upload | None:
    key, _, name = current().chosen.get(_UPLOAD + slot, "").partition("/")
    if (file := visit().files.get(key)) is None:
        return None
    return Upload(name, holding.read(file, name) if is_worked_on else file.read())


def set_upload(slot: str, file: Upload | None, resets: Collection[str] = ()) -> None:
    """The same file again, after the server lost it, keeps the choices that were made about it."""
    held = file and _held(file, visit())
    if held != current().chosen.get(_UPLOAD + slot):
        protect(_UPLOAD + slot)
        replace(dict.fromkeys(resets) | {_UPLOAD + slot: held})


def _held(file: Upload, of: Visit) -> str:
    key = address.digest(file.data)
    of.files[key] = of.files.get(key) or StoredFile(file.data)
    return f"{key}/{file.name}"


def is_chosen(name: str) -> bool:
    return name in current().chosen


def latest(name: str, default: str = "") -> str:
    """For a handler: the value after any earlier acts, which may be newer than the run that drew its view."""
    page = current()
    return page.chosen.get(name, default)


def to_text(value: object) -> str:
    return str(int(value)) if isinstance(value, bool) else in_english(str(value))


def read(name: str, default: T, parse: Callable[[str], T], expected: str) -> T:
    """The chosen value, or the default if `parse` rejects it.

    A link's bad value gets a note. The visitor's own has only stopped fitting, and waits in case it fits again.
    """
    page = current()
    if name in page.chosen:
        try:
            value = parse(page.chosen[name])
        except ValueError:
            if name in page.from_link:
                about = {"name": name, "given": _brief(page.chosen.pop(name)), "expected": expected}
                page.notes.append(phrase("Ignored {name} = “{given}”: it must be {expected}.", **about))
        else:
            page.shown[name] = page.chosen[name]
            return value
    page.shown[name] = to_text(default)
    return default


def text(name: str, default: str = "") -> str:
    return read(name, default, str, "")


def flag(name: str, default: bool = False) -> bool:
    words = ["0", "1", "false", "true"]
    return read(name, default, lambda given: bool(words.index(given.lower()) % 2), phrase("0 or 1"))


def option(name: str, options: Collection[str], default: str) -> str:
    names = list(options)
    listed = ", ".join(names if len(names) <= 10 else [*names[:3], "…", *names[-2:]])
    return read(name, default, lambda given: names[names.index(given)], phrase("one of {options}", options=listed))


def integer(name: str, default: int, low: int, high: int) -> int:
    expected = phrase("a whole number from {low} to {high}", low=low, high=high)
    return read(name, default, lambda given: _within(int(given), low, high), expected)


def number(name: str, default: float, low: float, high: float) -> float:
    expected = phrase("a number from {low} to {high}", low=low, high=high)
    return read(name, default, lambda given: _within(float(given), low, high), expected)


def several(name: str, options: Collection[str], default: list[str], expected: str = "") -> list[str]:
    """A comma-separated choice of any of the options."""

    def parse(given: str) -> str:
        if not set(filter(None, given.split(","))) <= set(options):
            raise ValueError(given)
        return given

    listed = read(name, ",".join(default), parse, expected or phrase("some of {options}", options=", ".join(options)))
    return list(dict.fromkeys(filter(None, listed.split(","))))


def _within(value: Any, low: float, high: float) -> Any:
    if not (low <= value <= high and math.isfinite(value)):
        raise ValueError(value)
    return value


def _brief(given: str) -> str:
    return given if len(given) <= 80 else given[:80] + "…"
