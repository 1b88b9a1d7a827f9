"""One visitor asks for the most that the limits allow, while two others keep working."""

import io
import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

import openpyxl
from PIL import Image

from attention_core.models.catalogue import GPT2, SMOLVLM
from attention_core.settings import MB, Settings
from benchmarks.load.crowds import labelled_rows
from benchmarks.load.habits import HABITS
from benchmarks.load.watched import BUDGET_MB, Watched, watched
from benchmarks.report import Report, seconds
from benchmarks.stopwatch import new_text
from benchmarks.visitor import Answer, Visitor

SMOL, VIT = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/vit-base-patch16-224"
_LONG_RUN = r"Computed a Run of \d{2,} MB"


def _long_text(seed: int) -> str:
    return new_text(Settings.max_tokens + 2, random.Random(seed))


def _sound(answer: Answer) -> None:
    assert answer.is_sound and answer.views, (answer.errors, answer.exceptions)


def _png(visitor: Visitor, server: Watched) -> str:
    _sound(visitor.open("inspect_heads", {"model": GPT2, "text": _long_text(0)}))
    visitor.unfold("Export")
    return "{} x {} pixels".format(*Image.open(io.BytesIO(visitor.download("PNG".__eq__))).size)


def _words(visitor: Visitor, server: Watched) -> str:
    _sound(visitor.open("inspect_heads", {"model": GPT2, "text": _long_text(0), "words": 1, "hide": 1}))
    return ""


def _panels(model: str, count: int) -> Callable[[Visitor, Watched], str]:
    def compare(visitor: Visitor, server: Watched) -> str:
        texts = {f"text{suffix}": _long_text(seed) for seed, suffix in enumerate(["", "_b", "_c", "_d"][:count])}
        _sound(visitor.open("compare_heads", {"model": model, "panels": count, **texts}))
        runs = server.logged(_LONG_RUN)
        click = visitor.set({"layer": 1, "head": 1})
        _sound(click)
        assert runs >= count and server.logged(_LONG_RUN) == runs, "a click ran the model again"
        return f"a click takes {click.seconds:.1f} s and no pass"

    return compare


def _html(visitor: Visitor, server: Watched) -> str:
    _sound(visitor.open("inspect_heads", {"model": SMOL, "text": _long_text(0)}))
    visitor.unfold("Export")
    return f"{len(visitor.download(lambda label: 'HTML' in label)) / MB:.0f} MB"


@cache
def _largest_webp() -> bytes:
    file = io.BytesIO()
    Image.radial_gradient("L").resize((8160, 6120)).save(file, "WEBP", method=0)
    return file.getvalue()


def _picture(visitor: Visitor, server: Watched) -> str:
    visitor.open("inspect_heads", {"model": VIT})
    _sound(visitor.upload("large.webp", _largest_webp()))
    return ""


@cache
def _largest_corpus() -> bytes:
    chance = random.Random(0)
    lines = "".join(f"{new_text(chance.randint(8, 20), chance)}\n" for _ in range(1000)).encode()
    return lines * (Settings.upload_mb * MB // len(lines))


def _corpus(visitor: Visitor, server: Watched) -> str:
    visitor.open("head_atlas", {"corpus": "upload"})
    answer = visitor.upload("large.txt", _largest_corpus())
    assert answer.is_sound, answer.errors
    with suppress(TimeoutError):  # the whole job would take hours
        raise AssertionError(visitor.press(visitor.long_work()[0], patience_s=8).errors)
    return "left 8 s into its job"


@cache
def _workbook() -> bytes:
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for number, (text, label) in enumerate([("text", "label"), *labelled_rows(random.Random(0), 100_000)]):
        sheet.append([text, label, f"source {number % 7}"])
    book.save(file)
    return file.getvalue()


def _sheet(visitor: Visitor, server: Watched) -> str:
    visitor.open("word_effects", {"test": "errors", "set": "upload"})
    first, again = visitor.upload("large.xlsx", _workbook()), visitor.set({"text_column": 2})
    _sound(again)
    told = [any("rows so far" in text for text in each.progress) for each in (first, again)]
    assert told == [True, False], "it showed no progress, or was parsed again"
    return f"read in {first.seconds:.1f} s, and another column in {again.seconds:.1f} s"


def _label(visitor: Visitor, server: Watched) -> str:
    _sound(visitor.open("hand_lab", {"tokens": "a" * 20_000 + ",b,c"}))
    visitor.unfold("Export")
    return f"the PNG takes {seconds(lambda: visitor.download('PNG'.__eq__)):.1f} s"


def _tiles(visitor: Visitor, server: Watched) -> str:
    assert not visitor.open("inspect_heads", {"model": SMOLVLM, "tiles": 2}).views, "it did not ask first"
    _sound(visitor.press("Read the picture"))
    return ""


def _context(visitor: Visitor, server: Watched) -> str:
    documents = "\n\n".join(new_text(900, random.Random(seed)) for seed in range(2))
    visitor.open("long_context", {"documents": documents, "reply": "Yes."})
    _sound(visitor.press("Test the passages"))
    return ""


LOADS = {
    "png": ("A PNG of GPT-2's heads on 1,024 tokens", _png),
    "words": ("Words at 1,024 tokens", _words),
    "two": ("Two GPT-2 panels of 1,024 tokens", _panels(GPT2, 2)),
    "four": ("Four SmolLM2 panels of 1,024 tokens", _panels(SMOL, 4)),
    "html": ("Offline HTML of SmolLM2 at 1,024 tokens", _html),
    "picture": ("A 50-megapixel WebP", _picture),
    "corpus": ("A 20 MB corpus", _corpus),
    "sheet": ("An XLSX of 100,000 rows", _sheet),
    "label": ("A link with a label of 20,000 letters, exported", _label),
    "tiles": ("A picture in 2 x 2 tiles on SmolVLM", _tiles),
    "context": ("Two passages of 900 words on Long contexts", _context),
}


def heavy(report: Report, loads: Sequence[str]) -> None:
    for name, prepare in {"picture": _largest_webp, "corpus": _largest_corpus, "sheet": _workbook}.items():
        if name in loads:
            prepare()
    report.table(
        "The heaviest requests, in turn on one server",
        "Request",
        "Takes",
        f"Peak memory, ≤ {BUDGET_MB:,} MB",
        "Longest wait for a hand-lab edit",
        "Longest wait for a sentence on BERT",
        "Note",
    )
    with watched() as server, ThreadPoolExecutor(2) as room:
        others = [server.visitor(), server.visitor()]
        for other, page in zip(others, ("hand_lab", "inspect_heads"), strict=True):
            other.open(page)
        for title, load in map(LOADS.__getitem__, loads):
            is_over, visitor = threading.Event(), server.visitor()
            waits = [room.submit(_longest_wait, other, is_over) for other in others]
            start, first_sample = time.perf_counter(), len(server.memory_mb)
            try:
                note = load(visitor, server)
            finally:
                is_over.set()
                visitor.leave()
            taken = time.perf_counter() - start
            longest = [f"{wait.result():.1f} s" for wait in waits]
            peak = report.at_most(max(server.memory_mb[first_sample:]), BUDGET_MB, "{:,.0f} MB")
            report.row(title, f"{taken:.1f} s", peak, *longest, note)
        for other in others:
            other.leave()


def _longest_wait(visitor: Visitor, is_over: threading.Event) -> float:
    chance, longest = random.Random(), 0.0
    while not is_over.wait(1):
        is_lab = visitor.page == "hand_lab"
        answer = visitor.set(HABITS["hand_lab"].values(chance, "") if is_lab else {"text": new_text(12, chance)})
        _sound(answer)
        longest = max(longest, answer.seconds)
    return longest
