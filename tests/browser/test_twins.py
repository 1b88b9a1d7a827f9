"""The browser's attention, arithmetic and sentence against Python's, on seeded random traces."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import attention_core as ac
from attention_core.experiments import arithmetic
from attention_core.settings import APP_ROOT
from attention_core.text.maps import map_of_trace
from attention_core.ui.widgets import readings

STAGES = ("scores", "scaled", "logits", "weights", "output")
_IN_THE_BROWSER = """async (given) => {
    const { cases, words } = JSON.parse(given);
    const [{ attend }, { previewOf }, { explain }, { readingOfRow }] = await Promise.all(
        ["attend", "trace", "working", "reading"].map((name) => import(`/shared/${name}.js`)));
    const written = ({ title, parts }) => `${title}: ${parts.map(([text]) => text).join("")}`;
    return JSON.stringify(cases.map(({ q, k, v, options, row, column, labels }) => {
        const trace = previewOf(q, k, v, options);
        const explained = (step, cell) => explain(trace, step, row, cell, words.working).map(written);
        const lines = [...explained("softmax", column), ...explained("mix", 0)];
        return { ...attend(q, k, v, options), lines, reading: readingOfRow(trace, row, labels, words.reading) };
    }));
}"""


def random_case(chance):
    n, m, d_k, d_v = chance.integers(1, 12, 4)
    is_round, size = chance.random() < 0.5, chance.choice([1, 1, 1, 100, 1e100])  # round numbers tie and cancel

    def draw(*shape):
        return chance.integers(-1, 2, shape) / 2 if is_round else chance.normal(size=shape)

    twists = {
        "allowed": (chance.random((n, m)) < 0.7) & (chance.random((n, 1)) < 0.8),  # some rows are empty
        "scale": chance.choice([1, 0.25]),
        "bias": draw(n, m),
        "softcap": 5.0,
        "sink": chance.choice([0, 2.5, 2000]),
    }
    return {
        "q": (draw(n, d_k) * (size if size == 100 or not is_round else 1) * (chance.random() < 0.9)).tolist(),
        "k": draw(m, d_k).tolist(),
        "v": draw(m, d_v).tolist(),
        "options": {name: np.array(value).tolist() for name, value in twists.items() if chance.random() < 0.4},
        "row": int(chance.integers(n)),
        "column": int(chance.integers(m)),
        "labels": {"queries": [f"q{i}" for i in range(n)], "keys": [f"猫{j}" for j in range(m)], "is_self": False},
    }


@pytest.fixture(scope="module")
def pairs(browser):
    chance = np.random.default_rng(0)
    cases = [random_case(chance) for _ in range(400)]
    page, web = browser.new_page(), APP_ROOT / "attention_core/views/web"
    # The sources, straight from the disk: no request leaves the browser.
    page.route("**/", lambda route: route.fulfill(body="", content_type="text/html"))
    page.route("**/*.js", lambda route: route.fulfill(path=web / route.request.url.split("/", 3)[3]))
    page.goto("http://127.0.0.1/")
    words = {"working": arithmetic.words(), "reading": readings.row_words()}
    answers = json.loads(page.evaluate(_IN_THE_BROWSER, json.dumps({"cases": cases, "words": words})))
    page.close()

    def in_python(case):
        options = dict(case["options"])
        allowed = options.pop("allowed", None)
        return ac.attend(case["q"], case["k"], case["v"], allowed and np.array(allowed), **options)

    return [(case, in_python(case), answer) for case, answer in zip(cases, answers, strict=True)]


def test_attend_has_the_same_stages(pairs):
    assert any(not trace.allowed[0].any() for _, trace, _ in pairs)
    for _, trace, answer in pairs:
        for stage in STAGES:
            theirs = np.nan_to_num(np.array(answer[stage], float), nan=-np.inf)  # JSON writes -inf as null
            assert_allclose(theirs, getattr(trace, stage), rtol=1e-9, atol=1e-12, err_msg=stage)


def test_the_arithmetic_and_the_sentence_are_the_same(pairs):
    for case, trace, answer in pairs:
        lines = arithmetic.explain(trace, "softmax", case["row"], case["column"])
        assert answer["lines"] == [str(line) for line in lines + arithmetic.explain(trace, "mix", case["row"], 0)]
        shown = map_of_trace(trace, case["labels"]["queries"], case["labels"]["keys"])
        assert answer["reading"] == readings.of_row(shown, case["row"])
