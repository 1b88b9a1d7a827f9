"""The model pages on a hybrid, on two towers and in bfloat16."""

import pytest
import transformers

from attention_core.ui.visit import serving
from tests.models.test_checkpoints import EYES, WORDS, built, image_processor, saved
from tests.tiny_models import tiny
from tests.tiny_tokenizers import MOST_IDS

TASK = {"prompts": "typed", "rows": "The cat sat,␣on,␣it,The mat sat", "circuit": "1.0,3.1"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    saved(tiny("lfm2", transformers.AutoModelForCausalLM, vocab_size=MOST_IDS), root / "hybrid")
    saved(tiny("llama", transformers.AutoModelForCausalLM, vocab_size=MOST_IDS), root / "half")
    image_processor().save_pretrained(saved(built("clip", text_config=WORDS, vision_config=EYES), root / "clip"))
    return root


@pytest.mark.parametrize(
    ("page", "values"),
    [
        ("inspect_heads", {"words": 1, "sort": "entropy", "tint": "self"}),
        *(("compare_heads", {"question": question}) for question in ("change", "link", "check", "alike")),
        ("head_atlas", {"corpus": "paste", "lines": "The cat sat.\nDogs bark."}),
        ("ablation", {}),
        ("word_effects", {"text": "The cat sat", "steps": 16}),
        *(("circuits", TASK | {"step": step}) for step in ("heads", "paths", "proof")),
        ("ablation", {"experiment": "kernel", "scope": "some", "heads": "3.1"}),
    ],
)
def test_a_page_names_only_the_heads_that_a_hybrid_has(visit, configure, folder, page, values):
    configure(models_dir=folder)
    app = visit(page, {"model": "local:hybrid"} | values)
    assert not [each.value for each in (*app.error, *app.warning)]
    assert all(menu.options == ["1", "3"] for menu in app.selectbox if menu.label == "Layer")
    tables = [offer.make() for offer in app.session_state["exports"].tables.values()]
    assert all(set(table["layer"].dropna()) <= {1, 3} for table in tables if "head" in table)
    assert all(offer.make() is not None for offer in app.session_state["exports"].figures.values())


def test_a_button_leads_from_one_tower_to_the_other(visit, configure, folder):
    configure(models_dir=folder)
    app = visit("inspect_heads", {"model": "local:clip"})
    next(button for button in app.button if button.label == "Open the text encoder").click().run()
    assert not app.error and not app.warning and serving.card("local:clip#text").modality == "text"
    assert "Open the image encoder" in [button.label for button in app.button]


@pytest.mark.parametrize("page", ["inspect_heads", "ablation"])
def test_the_precision_is_stated_and_is_in_the_code(visit, configure, folder, page):
    configure(models_dir=folder, dtype="bfloat16")
    app = visit(page, {"model": "local:half"}, show_code=True)
    said = [each.proto.body for kind in ("html", "caption") for each in app.get(kind)]
    assert not app.error and sum("runs in bfloat16" in text for text in said) == 1
    assert any("dtype='bfloat16'" in code.value for code in app.code)


@pytest.mark.parametrize(
    ("page", "values"),
    [
        ("follow_sentence", {"open": "answer"}),
        ("circuits", TASK | {"circuit": "", "step": "heads", "method": "direct"}),
    ],
)
def test_in_bfloat16_direct_effects_state_the_gap_in_their_sum(visit, configure, folder, page, values):
    configure(models_dir=folder, dtype="bfloat16")
    app = visit(page, {"model": "local:half"} | values)
    said = [each.proto.body for kind in ("html", "caption") for each in app.get(kind)]
    assert not app.error and sum("the sum of the parts is 0.0" in text for text in said) == 1
