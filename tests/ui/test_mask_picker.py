import pytest

from attention_core import masks
from attention_core.ui.widgets import controls, mask_picker


@pytest.mark.parametrize("is_open", [False, True])
def test_in_a_fold_it_gives_the_same_mask_and_draws_only_while_open(visit, monkeypatch, is_open):
    pick_mask = mask_picker.pick_mask

    def in_a_fold(*arguments):
        with controls.folded():
            return pick_mask(*arguments)

    monkeypatch.setattr(mask_picker, "pick_mask", in_a_fold)
    app = visit("masks", {"patterns": "window", "window": 3}, **{"masks.fold.More": is_open})
    assert (app.session_state["exports"].arrays["mask"].make() == masks.window(3).additive(5)).all()
    assert ("Window size" in [field.label for field in app.number_input]) == is_open
