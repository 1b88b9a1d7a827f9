"""A class at once: 30 visitors for 5 minutes on one server, and then a server that cannot reach the Hub.

python -m benchmarks.classroom [SECONDS]
"""

import random
import re
import socket
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from attention_core import attend, models
from attention_core.models.catalogue import BERT, GPT2
from attention_core.ui.visit.sitemap import LABS, PAGES
from benchmarks.harness import Server, serve
from benchmarks.report import Report, ms
from benchmarks.stopwatch import new_text
from benchmarks.visitor import Answer, Visitor

VISITORS = 30
THINKING_S = (2, 10)
# Together these are larger than the room for models, so they keep replacing one another.
MODELS = (BERT, GPT2, "distilbert/distilbert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2")
SHARE_OF_LABS, SHARE_LONG, SHARE_ABANDONED = 0.55, 0.1, 0.05


@dataclass
class Diary:
    """What one visitor met."""

    lab_seconds: list[float] = field(default_factory=list)
    model_seconds: list[float] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


def attend_class(server: Server, number: int, end: float) -> Diary:
    chance, diary, visitor = random.Random(number), Diary(), Visitor(server)
    own_word, turn = f"pupil{number:02d}", number
    time.sleep(chance.uniform(0, THINKING_S[1]))
    while time.monotonic() < end:
        if chance.random() < SHARE_OF_LABS:
            answer, is_right = _use_a_lab(visitor, chance, own_word)
            diary.lab_seconds.append(answer.seconds)
        else:
            turn += 1
            tokens = 512 if chance.random() < SHARE_LONG else chance.randint(8, 40)
            values = {"model": MODELS[turn % len(MODELS)], "text": new_text(tokens, chance)}
            is_abandoned = chance.random() < SHARE_ABANDONED
            found = visitor.ask("inspect_heads", values, patience_s=0.3 if is_abandoned else 300)
            if found is None:
                diary.counts["abandoned" if is_abandoned else "faults"] += 1
                visitor.leave()
                visitor = Visitor(server)
                continue
            answer, is_refused = found, any("busy" in alert for alert in found.alerts)
            shown = answer.views["head"]["rows"]["labels"] if "head" in answer.views else []
            is_right = is_refused or "".join(filter(str.islower, shown)) == values["text"].replace(" ", "")
            diary.model_seconds.append(answer.seconds)
            diary.counts.update(long=tokens == 512, waited=answer.has_waited, refused=is_refused)
        strangers = set(re.findall(rb"pupil\d\d", b"".join(answer.raw))) - {own_word.encode()}
        diary.counts.update(faults=len(answer.exceptions), wrong=bool(strangers) or not is_right)
        time.sleep(chance.uniform(*THINKING_S))
    visitor.leave()
    return diary


def _use_a_lab(visitor: Visitor, chance: random.Random, own_word: str) -> tuple[Answer, bool]:
    """The answer, and whether it shows this visitor's own numbers."""
    page = chance.choice([name for name, entry in PAGES.items() if entry.section == LABS])
    x = np.array([[chance.randint(-9, 9) / 4 for _ in range(2)] for _ in range(3)])
    typed = ";".join(",".join(map(str, row)) for row in x)
    values: dict[str, dict[str, Any]] = {
        "hand_lab": {"x": typed},
        "projection_lab": {"x": typed},
        "masks": {"text": f"{own_word} types {chance.random():.3f}"},
        "efficient_attention": {"topic": "flash", "seed": chance.randrange(10**6)},
    }
    answer = visitor.ask(page, values.get(page, {"seed": chance.randrange(10**6)}))
    assert answer is not None, f"{page} did not answer"
    if page == "hand_lab":
        return answer, np.allclose(answer.views["matrices"]["tables"][2]["values"], attend(x, x, x).weights)
    if page == "masks":
        return answer, answer.views["matrices"]["tables"][0]["rows"][0] == own_word
    return answer, bool(answer.views) and not answer.alerts


def under_load(report: Report, duration_s: float) -> None:
    memory: list[float] = []
    with serve() as server, ThreadPoolExecutor(VISITORS) as pool:
        end = time.monotonic() + duration_s
        visits = [pool.submit(attend_class, server, number, end) for number in range(VISITORS)]
        while wait(visits, timeout=0.1).not_done:
            memory.append(server.rss_mb)
        diaries, log = [visit.result() for visit in visits], server.log.read_text()
    if tracebacks := log.count("Traceback"):
        print(log, file=sys.stderr)
    counts = sum((diary.counts for diary in diaries), Counter())
    labs = np.concatenate([diary.lab_seconds for diary in diaries])
    runs = np.concatenate([diary.model_seconds for diary in diaries])
    third, fourth = (max(quarter) for quarter in np.array_split(memory, 4)[2:])

    report.table(f"{VISITORS} visitors for {duration_s:.0f} s, from a fresh start", "Measure", "Result")
    report.row("Lab requests; model requests (of 512 tokens)", f"{len(labs)}; {len(runs)} ({counts['long']})")
    report.row(
        "Saw “Waiting”; refused; abandoned", "; ".join(str(counts[c]) for c in ("waited", "refused", "abandoned"))
    )
    report.row("Crashes and tracebacks, 0", report.at_most(counts["faults"] + tracebacks, 0, "{}"))
    report.row("Answers with wrong or another's data, 0", report.at_most(counts["wrong"], 0, "{}"))
    report.row("Peak memory, ≤ 2,000 MB", report.at_most(max(memory), 2000, "{:,.0f} MB"))
    report.row("Peak of the last quarter over the third, ≤ 1.05×", report.at_most(fourth / third, 1.05))
    report.row("Lab answer, median", ms(float(np.median(labs))))
    report.row("Lab answer, 95th percentile, ≤ 1 s", report.at_most(float(np.percentile(labs, 95)), 1, "{:.2f} s"))
    report.row("Model answer, median; 95th percentile", "; ".join(f"{s:.1f} s" for s in np.percentile(runs, [50, 95])))


def without_the_hub(report: Report) -> None:
    report.table("A Hub that accepts connections and never answers", "Request", "Outcome", "≤ 10 s")
    missing = "facebook/esm2_t6_8M_UR50D@never-downloaded"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "ATTENTION_LAB_PRIVATE_MODELS": missing}
        with serve(env=env) as server:
            visitor = Visitor(server)
            for name, page, values, works in [
                ("A lab", "hand_lab", {}, True),
                ("A cached model, with the import of PyTorch", "inspect_heads", {}, True),
                ("Any other model", "inspect_heads", {"model": missing}, False),
            ]:
                answer = visitor.ask(page, values)
                assert answer and bool(answer.views) == works and not answer.exceptions, name
                outcome = "works" if works else re.sub(r"[\\\u2060]", "", answer.alerts[0])
                report.row(name, outcome, report.at_most(answer.seconds, 10, "{:.1f} s"))
            visitor.leave()


if __name__ == "__main__":
    figures = Report()
    for each in MODELS:
        models.load(each)  # so that no download falls in the measurement
    under_load(figures, float(sys.argv[1]) if sys.argv[1:] else 300)
    without_the_hub(figures)
    figures.finish()
