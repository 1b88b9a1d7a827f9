import pytest

from attention_core import analysis
from attention_core.analysis.weights.arithmetic import Working

MEASURES = {
    "weights": lambda run, layer, head: run.weights(layer, head),
    "norm": analysis.norm_weighted,
    "rollout": lambda run, layer, head: analysis.rollout(run, layer),
    "contacts": analysis.contact_map,
}


def result_of(line):
    return float(line.parts[-1][0].replace("−", "-"))


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(("layer", "head"), [(0, 1), (3, None), (4, 7)])
@pytest.mark.parametrize("merge_words", [False, True])
def test_the_working_ends_in_the_cells_own_number(minilm, measure, layer, head, merge_words):
    run = minilm.run("The unhappiest hedgehogs sat.")
    values = MEASURES[measure](run, layer, head)
    shown = analysis.head_map(run, layer, head, merge_words=merge_words, values=values)
    earlier = analysis.rollout(run, layer - 1) if measure == "rollout" and layer else None
    for row, column in [(1, 2), (2, 2), (2, 3), (3, 0), (4, 1)]:
        block = shown.rows.positions[row], shown.columns.positions[column]
        working = Working(run, "self", layer, head, measure, values, block, earlier)
        assert result_of(working.to_cell()[-1]) == pytest.approx(shown.values[row, column], abs=5.1e-4)
        output = working.to_output()[-1]
        whole = run.head(layer, working.worked_head).output[working.pair[0], int(output.title.split()[-1]) - 1]
        assert result_of(output) == pytest.approx(whole, abs=5.1e-4)
