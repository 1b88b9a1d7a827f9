"""Pictures with words: SmolVLM's first answer beside transformers' own, and a public server's memory.

python -m benchmarks.pictures [--rounds 3] [--tiles 2]
"""

import argparse
from itertools import count

import torch
import transformers
from PIL import Image

from attention_core import analysis, models
from attention_core.models.catalogue import CATALOGUE, SMOLVLM
from attention_core.settings import MB, SAMPLES, Settings
from benchmarks import harness, stopwatch
from benchmarks.report import Report, medians, ms, peak_mb, seconds

QUESTION, MOST_TOKENS = CATALOGUE[SMOLVLM].text, 32


def in_python(report: Report, rounds: int) -> None:
    model, numbers = models.load(SMOLVLM), count()
    network = transformers.AutoModelForImageTextToText.from_pretrained(SMOLVLM, dtype=torch.float32)
    processor = transformers.AutoProcessor.from_pretrained(SMOLVLM, do_image_splitting=False)
    messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}]
    picture = Image.open(SAMPLES / "scene.png")
    answers = set()

    def ours() -> None:
        picture.putpixel((0, 0), (next(numbers), 0, 0))  # so that it has not been seen before
        answers.add(model.run(models.Prompt(QUESTION, image=picture), generate=MOST_TOKENS).written)

    def theirs() -> None:
        text = processor.apply_chat_template(messages, add_generation_prompt=True)
        inputs = processor(images=[picture], text=text, return_tensors="pt")
        ids = network.generate(**inputs, max_new_tokens=MOST_TOKENS, do_sample=False)
        answers.add(processor.decode(ids[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True))

    first, own = medians(lambda: seconds(ours), lambda: seconds(theirs), rounds=rounds)
    assert len(answers) == 1, answers
    report.table("A new picture", "Answer and every head", "transformers' generate", "Ratio, ≤ 1.3×")
    report.row(ms(first), ms(own), report.at_most(first / own, 1.3))

    runs: list[object] = []
    model.network.get_encoder(modality="image").register_forward_hook(lambda tower, *_: runs.append(tower))
    prompt = models.Prompt("What color is the car?", image=picture)
    second = seconds(lambda: model.run(prompt, generate=MOST_TOKENS))
    blocked = seconds(lambda: analysis.changed_answer(model, prompt, " The car is red.", region="00/11"))
    report.table("The same picture again", "A second question", "A blocked region", "Runs of the vision tower, 0")
    report.row(ms(second), ms(blocked), report.at_most(len(runs), 0, "{}"))

    report.table("Weights", "Held as", "Size")
    for dtype in (torch.float32, torch.bfloat16):
        size = sum(each.nbytes for each in model.network.parameters() if each.dtype == dtype)
        report.row(str(dtype).removeprefix("torch."), f"{size / MB:.0f} MB")


def on_a_server(report: Report, tiles: int) -> None:
    with harness.serve() as server, harness.chromium() as browser:
        page, budget = harness.new_page(browser), Settings.memory_mb
        traffic = stopwatch.Traffic(page)

        def visit(title: str, name: str, **values: object) -> None:
            def opened() -> None:
                page.goto(server.address(name, model=SMOLVLM, **values))
                harness.settle(page)
                if "tiles" in values:
                    page.get_by_role("button", name="Read the picture in").click()
                    harness.settle(page)
                page.locator("[data-lead][data-ready=true]").wait_for(timeout=1000)

            taken = []
            peak = peak_mb(lambda: taken.append(seconds(opened)), server.process)
            report.row(title, ms(taken[0]), report.at_most(peak, budget, "{:,.0f} MB"))

        report.table("`streamlit run`, with the default limits", "Page", "Drawn", f"Peak memory, ≤ {budget:,} MB")
        visit("Inspect heads, with the model's load", "inspect_heads")
        before = traffic.received
        for word in page.locator(".al-looks-words bdi").all():
            word.hover()
        harness.settle(page)
        received = traffic.received - before
        visit("Word effects", "word_effects")
        visit("The vision tower's heads", "inspect_heads", stack="tower")
        visit(f"Inspect heads, {tiles} x {tiles} tiles", "inspect_heads", tiles=tiles)
        report.table("Pointing at every word of the answer", "Bytes from the server, 0")
        report.row(report.at_most(received, 0, "{:,}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tiles", type=int, default=2)
    options, report = parser.parse_args(), Report()
    in_python(report, options.rounds)
    on_a_server(report, options.tiles)
    report.finish()


if __name__ == "__main__":
    main()
