"""A stopped contest or race compares like with like, and says what it covers."""

import pandas as pd
import pytest

from attention_core.experiments import training
from attention_core.ui.screens.efficient_attention import race
from attention_core.ui.screens.training.contests import distance_sentence


def stopped_at(contest, runs):
    for _ in range(runs):
        contest.advance(None)
    return contest.result()


def test_a_stopped_contest_compares_at_the_distance_that_both_have_run():
    results = stopped_at(training.distance_contest(steps=2, seed=5), 7)  # attention at six distances, the RNN at one
    standing = training.standing(training.like_for_like(results))
    last = results.query("length == 3 and step == 2").set_index("entrant")["accuracy"]
    assert {name: mean for name, (mean, _, _) in standing.accuracy.items()} == last.to_dict()
    assert "lies 2 tokens back, with 1 seed" in distance_sentence(standing)


@pytest.mark.parametrize(("runs", "seeds"), [(1, []), (2, [5]), (3, [5]), (4, [5, 6])])
def test_a_seed_counts_once_both_have_run_it(runs, seeds):
    results = stopped_at(training.scaling_contest(d_k=4, steps=2, seed=5), runs)
    assert training.like_for_like(results)["seed"].unique().tolist() == seeds


def test_a_stopped_race_compares_measured_times_at_one_length_and_names_who_has_not_run():
    rows = [("naive", 256, 0.004, False), ("naive", 512, 0.016, True), ("flash", 256, 0.002, False)]
    results = pd.DataFrame([*rows, ("flash", 512, 0.008, False)], columns=["kernel", "length", "seconds", "predicted"])
    sentence = race.sentence(results, entrants=4)
    assert sentence.startswith("At 256 tokens, on this server: 4.0 ms for naive, 2.0 ms for flash. Not run yet: window")
    assert sentence.endswith("linear.")
