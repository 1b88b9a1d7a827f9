"""A class that each brings a large file, one that uses every model, and ten words behind six long texts."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from attention_core.models.catalogue import CATALOGUE, GPT2, SMOLVLM
from attention_core.settings import MB
from benchmarks.load.habits import HABITS
from benchmarks.load.watched import BUDGET_MB, Watched, watched
from benchmarks.report import Report
from benchmarks.stopwatch import new_text
from benchmarks.visitor import Answer, Visitor

UPLOADING, ON_THE_MENU, LONG_TEXTS = 30, 39, 6
FILE_MB, LONG_TOKENS = 9.5, 1000
_PATIENCE_S = 1800


def labelled_rows(chance: random.Random, count: int) -> list[tuple[str, str]]:
    texts = [new_text(chance.randint(12, 24), chance) for _ in range(500)]
    return [(f"{texts[i % len(texts)]} {i}", chance.choice(["positive", "negative"])) for i in range(count)]


def uploads(report: Report, students: int) -> None:
    def upload(number: int) -> tuple[Visitor, Answer]:
        lines = (f"{text},{label}\n" for text, label in labelled_rows(random.Random(number), 150_000))
        content = ("text,label\n" + "".join(lines)).encode()[: int(FILE_MB * MB)].rpartition(b"\n")[0]
        visitor = server.visitor()
        visitor.open("word_effects", {"test": "errors", "set": "upload"})
        return visitor, visitor.upload("own.csv", content, _PATIENCE_S)

    with watched() as server, ThreadPoolExecutor(students) as room:
        visitors, answers = zip(*room.map(upload, range(students)), strict=True)
        report.table(f"{students} students each upload a labelled file of {FILE_MB} MB, and stay", "Measure", "Result")
        unread = sum(not visitor.offers("Test the model on these rows") for visitor in visitors)
        report.row("Files that were not read, 0", report.at_most(unread, 0, "{}"))
        _judge(report, server, list(answers))
        for visitor in visitors:
            visitor.leave()


def menu(report: Report, students: int) -> None:
    """Each opens a model, types a sentence of their own if it reads text, and then tries one of the other pages."""

    def study(number: int) -> list[Answer]:
        chance, entry = random.Random(number), list(CATALOGUE.values())[number % len(CATALOGUE)]
        time.sleep(chance.uniform(0, 10))
        visitor = server.visitor()
        answers = [visitor.open("inspect_heads", {"model": entry.name}, _PATIENCE_S)]
        if entry.modality in ("text", "translation"):
            answers.append(visitor.set({"text": new_text(12, chance), "generate": 4}, _PATIENCE_S))
        if entry.name == SMOLVLM:
            answers.append(visitor.open("word_effects", {"model": entry.name, "generate": 4}, _PATIENCE_S))
        page = "long_context" if number % 13 == 0 else "modern_attention"
        answers.append(visitor.open(page, HABITS[page].values(chance, "own"), _PATIENCE_S))
        staying.append(visitor)
        return answers

    staying: list[Visitor] = []
    with watched() as server, ThreadPoolExecutor(students) as room:
        answers = [answer for own in room.map(study, range(students)) for answer in own]
        report.table(f"{students} students on {min(students, len(CATALOGUE))} models of the menu", "Measure", "Result")
        _judge(report, server, answers)
        for visitor in staying:
            visitor.leave()


def overtaking(report: Report, tokens: int) -> None:
    chance = random.Random(0)

    def follow(text: str) -> float:
        visitor = server.visitor()
        answer = visitor.open("follow_sentence", {"model": GPT2, "text": text})
        visitor.leave()
        assert answer.is_sound and answer.views, (answer.errors, answer.exceptions)
        return answer.seconds

    with watched() as server, ThreadPoolExecutor(LONG_TEXTS) as room:
        short = median([follow(new_text(12, chance)) for _ in range(4)][1:])  # the first loads the model
        long = follow(new_text(tokens, chance))
        texts = [room.submit(follow, new_text(tokens, chance)) for _ in range(LONG_TEXTS)]
        time.sleep(long / 4)
        waited = follow(new_text(12, chance)) - short
        last = max(each.result() for each in texts)
        report.table(f"Ten words just after {LONG_TEXTS} texts of {tokens:,} tokens, on GPT-2", "Measure", "Result")
        report.row("Alone: ten words; a long text", f"{short:.1f} s; {long:.1f} s")
        report.row("The last long text", f"{last:.1f} s")
        report.row("The ten words' wait, in long texts, ≤ 1", report.at_most(waited / long, 1, "{:.2f}"))
        report.row(f"Peak memory, ≤ {BUDGET_MB:,} MB", report.at_most(max(server.memory_mb), BUDGET_MB, "{:,.0f} MB"))


def _judge(report: Report, server: Watched, answers: list[Answer]) -> None:
    for answer in (each for each in answers if not each.is_sound):
        print(answer.errors, answer.exceptions)
    report.row("Refused or failed, 0", report.at_most(sum(not each.is_sound for each in answers), 0, "{}"))
    report.row("Longest wait", f"{max(each.seconds for each in answers):.0f} s")
    report.row(f"Peak memory, ≤ {BUDGET_MB:,} MB", report.at_most(max(server.memory_mb), BUDGET_MB, "{:,.0f} MB"))
