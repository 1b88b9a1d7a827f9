"""A class in the labs and on its own sentences, and ten sweeps at once."""

import random
import re
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from attention_core.ui.visit.sitemap import PAGES
from benchmarks.load.habits import HABITS, Habit, Values
from benchmarks.load.watched import BUDGET_MB, Watched, watched
from benchmarks.report import Report, ms
from benchmarks.stopwatch import new_text
from benchmarks.visitor import PATIENCE_S, Answer

PAUSE_S = (5, 15)
SHARE_STAYING = 0.6  # of requests that are another edit on the same page
SHARE_STARTING = 0.25  # of the times that a page asks whether to start long work
SWEEPS = 10
WITH_SWEEPS = ("ablation", "circuits")
STEPS = ("task", "heads", "paths", "graph", "proof")
UNASKED_S = 15  # about ten seconds


@dataclass
class Diary:
    """What one visitor met."""

    edits: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # seconds, by page
    arrivals: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    firsts: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # until a first result
    unasked: list[float] = field(default_factory=list)  # from there to the end of a sweep that started by itself
    counts: Counter[str] = field(default_factory=Counter)


def lesson(report: Report, visitors: int, duration_s: float) -> None:
    with watched() as server, ThreadPoolExecutor(visitors) as room:
        end = time.monotonic() + duration_s
        diaries = list(room.map(lambda number: _attend(server, number, end), range(visitors)))
        memory, idle_s = list(server.memory_mb), _idle_edit(server)
        counts = sum((diary.counts for diary in diaries), Counter(faults=server.logged("Traceback")))
    with watched() as server:  # the first would still take itself to be crowded
        alone = _first_results_alone(server)
    third, fourth = (max(quarter) for quarter in np.array_split(memory, 4)[2:])
    hand = float(np.percentile([each for diary in diaries for each in diary.edits["hand_lab"]] or [np.nan], 95))

    report.table(f"{visitors} visitors for {duration_s:.0f} s, from a cold start", "Measure", "Result")
    report.row("Requests; shown a place in the queue", f"{counts['requests']}; {counts['waited']}")
    report.row("Refused, 0", report.at_most(counts["refused"], 0, "{}"))
    report.row("Errors and tracebacks, 0", report.at_most(counts["faults"], 0, "{}"))
    report.row("Answers with wrong or another's data, 0", report.at_most(counts["wrong"], 0, "{}"))
    report.row(f"Peak memory, ≤ {BUDGET_MB:,} MB", report.at_most(max(memory), BUDGET_MB, "{:,.0f} MB"))
    report.row("Peak of the last quarter over the third, ≤ 1.05×", report.at_most(fourth / third, 1.05))
    report.row("Hand lab edit: idle; 95th percentile", f"{ms(idle_s)}; {ms(hand)}")
    report.row("Their ratio, ≤ 10×", report.at_most(hand / idle_s, 10))
    report.row("Long work that waited for a click; that got one", f"{counts['asked']}; {counts['started']}")
    report.row("Exact sweeps of over 3 s that did not say how long, 0", report.at_most(counts["untold"], 0, "{}"))
    unasked = max((each for diary in diaries for each in diary.unasked), default=0)
    report.row(f"Longest sweep that started unasked, ≤ {UNASKED_S} s", report.at_most(unasked, UNASKED_S, "{:.1f} s"))
    report.table("The first result", "Page", "Requests", "Alone", "95th percentile", "Ratio, ≤ 10×")
    for page in WITH_SWEEPS:
        if seconds := [each for diary in diaries for each in diary.firsts[page]]:
            slow = float(np.percentile(seconds, 95))
            report.row(page, len(seconds), ms(alone[page]), ms(slow), report.at_most(slow / alone[page], 10))
    report.table("Arrivals and edits together", "Page", "Requests", "Median", "95th percentile")
    for page in PAGES:
        if seconds := [each for diary in diaries for each in diary.edits[page] + diary.arrivals[page]]:
            report.row(page, len(seconds), *map(ms, np.percentile(seconds, [50, 95])))


def _attend(server: Watched, number: int, end: float) -> Diary:
    chance, diary, own_word = random.Random(number), Diary(), f"pupil{number:03d}"
    habits = {page: HABITS.get(page, Habit()) for page in PAGES}
    time.sleep(chance.uniform(0, PAUSE_S[1]))
    visitor = server.visitor()
    while time.monotonic() < end:
        is_staying = bool(visitor.page) and chance.random() < SHARE_STAYING
        page = visitor.page if is_staying else chance.choices(list(habits), [h.share for h in habits.values()])[0]
        values = habits[page].values(chance, own_word)
        patience = end - time.monotonic() + PATIENCE_S  # a long job may end only after the class has
        answer = visitor.set(values, patience) if is_staying else visitor.open(page, values, patience)
        (diary.edits if is_staying else diary.arrivals)[page].append(answer.seconds)
        strangers = set(re.findall(rb"pupil\d{3}", b"".join(answer.raw))) - {own_word.encode()}
        is_wrong = bool(strangers) or (answer.is_sound and not habits[page].is_own(answer, values))
        if is_wrong or not answer.is_sound:
            print(page, values, answer.errors, answer.exceptions, strangers)
        diary.counts.update(requests=1, waited=answer.has_waited, refused=answer.is_refused, wrong=is_wrong)
        diary.counts.update(faults=not (answer.is_sound or answer.is_refused))
        if page in WITH_SWEEPS:
            _note_sweep(diary, page, answer)
        if buttons := visitor.long_work():
            is_wanted = chance.random() < SHARE_STARTING
            diary.counts.update(asked=1, started=is_wanted)
            try:
                if is_wanted:
                    diary.counts.update(faults=not visitor.press(buttons[0], end - time.monotonic()).is_sound)
            except TimeoutError:  # the class has ended
                break
        time.sleep(max(min(chance.uniform(*PAUSE_S), end - time.monotonic()), 0))
    visitor.leave()
    return diary


def _note_sweep(diary: Diary, page: str, answer: Answer) -> None:
    first = min(answer.first_view_s, answer.seconds)
    diary.firsts[page].append(first)
    is_exact = any(text[0].isdigit() and "estimates" not in text for text in answer.progress)  # as in "0 of 144 heads"
    if is_exact and answer.seconds - first > 3 and not any("left" in text for text in answer.progress):
        diary.counts.update(untold=1)
        print(page, f"{answer.seconds - first:.1f} s", answer.progress)
    if page == "ablation":  # on Circuits, a visitor may only have joined a sweep that another asked for
        diary.unasked.append(answer.seconds - first)


def _first_results_alone(server: Watched) -> dict[str, float]:
    """Medians, with the model loaded and the input new."""
    chance = random.Random(0)
    requests: dict[str, list[Values]] = {
        "ablation": [HABITS["ablation"].values(chance, "pupil999") for _ in STEPS],
        "circuits": [{"step": step, "seed": seed} for seed, step in enumerate(STEPS, 1)],
    }

    def first_result(page: str, values: Values) -> float:
        visitor = server.visitor()
        answer = visitor.open(page, values)
        visitor.leave()
        return answer.first_view_s

    first_result("ablation", {})
    return {page: median(first_result(page, values) for values in each) for page, each in requests.items()}


def _idle_edit(server: Watched) -> float:
    visitor, chance = server.visitor(), random.Random(0)
    visitor.open("hand_lab")
    taken = [visitor.set(HABITS["hand_lab"].values(chance, "")).seconds for _ in range(21)]
    visitor.leave()
    return median(taken)


def sweeps(report: Report) -> None:
    chance = random.Random(0)
    with watched() as server, ThreadPoolExecutor(SWEEPS) as room:

        def sweep(text: str) -> float:
            visitor = server.visitor()
            answer = visitor.open("ablation", {"text": text})
            answers = [answer, *map(visitor.press, visitor.long_work())]
            visitor.leave()
            assert answers[-1].is_sound, (answers[-1].errors, answers[-1].exceptions)
            return sum(each.seconds for each in answers)

        alone = median([sweep(new_text(16, chance)) for _ in range(4)][1:])  # the first loads the model
        ends = sorted(room.map(sweep, [new_text(16, chance) for _ in range(SWEEPS)]))
    report.table(f"{SWEEPS} sweeps of GPT-2 on 14 words, asked for together", "Alone", "Each ends at", "First, ≤ 1.5×")
    report.row(f"{alone:.1f} s", ", ".join(f"{end:.1f}" for end in ends) + " s", report.at_most(ends[0] / alone, 1.5))
