"""The chart's own models, and a formula's mistakes and export."""

from attention_core import InputError
from attention_core.models.checkpoints import config_file

CONFIG = {"n_layer": 12, "n_head": 12, "n_embd": 768}


def test_a_model_from_the_hub_joins_the_chart_and_one_that_fails_leaves_the_rest(visit, monkeypatch):
    def fetched(name):
        if name != "a/small":
            raise InputError("Not there.")
        return CONFIG

    monkeypatch.setattr(config_file, "fetch_config", fetched)
    app = visit("modern_attention", {"topic": "chart", "models": "DeepSeek-V3", "hub": "a/small, a/typo", "bytes": 1})
    sizes = app.session_state["exports"].tables["cache"].make().query("length == 1024")
    assert dict(zip(sizes["model"], sizes["bytes"] / 1024, strict=True)) == {"DeepSeek-V3": 35_136, "a/small": 18_432}
    assert ["typo" in each.value for each in app.error] == [True]


def test_a_mistake_is_marked_as_text_and_nothing_is_exported(visit):
    app = visit("modern_attention", {"topic": "formula", "formula": "1 <img>"})
    assert any("1 &lt;<mark>img</mark>&gt;" in each.proto.body for each in app.get("html"))
    assert not app.session_state["exports"].files and not app.session_state["exports"].arrays


def test_ablation_marks_a_mistake_too(visit):
    app = visit("ablation", {"experiment": "formula", "formula": "score + banana"})
    assert any("<mark>banana</mark>" in each.proto.body for each in app.get("html"))


def test_export_gives_the_formula_on_screen_for_flex_attention(visit):
    app = visit("modern_attention", {"topic": "formula", "formula": "score × 2^head"})
    assert b"return score * 2.0 ** head\n" in app.session_state["exports"].files["score_mod.py"].make()
