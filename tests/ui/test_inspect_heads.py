from attention_core.ui.screens.inspect_heads import inspector

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def labels(app):
    return [button.label.replace("\\", "") for button in app.button]


def test_a_second_sentence_is_in_sight_and_only_a_pair_model_reads_it(visit):
    pair = {"text": "Mary went", "pair": "Dogs bark"}
    app = visit("inspect_heads", {"model": MINILM, **pair})
    assert "Second sentence: “Dogs bark”" in labels(app)
    assert app.session_state["exports"].arrays["head"].make().shape == (7, 7)
    app = visit("inspect_heads", {"model": "gpt2", **pair})
    assert (
        "This model reads only one text, so the second sentence is not used: “Dogs bark”" in labels(app)
        and not app.warning
    )
    assert app.session_state["exports"].arrays["head"].make().shape == (2, 2)


def test_next_token_moves_a_word_at_a_time_under_words(visit):
    app = visit("inspect_heads", {"model": "gpt2", "text": "Pneumonoultramicro Pneum", "generate": 8, "words": 1})
    seen = []
    while not (button := app.button(key="chevron_right")).disabled:
        button.click().run()
        seen.append(app.session_state["visit"].current.shown["token"])
        assert len(seen) == len(set(seen))
    assert seen


def test_an_html_file_past_its_limit_is_named_and_not_offered(visit, monkeypatch):
    monkeypatch.setattr(inspector, "MOST_HTML_MB", 0)
    exports = visit("inspect_heads", {"model": MINILM}, share=True).session_state["exports"]
    assert not exports.files and "the limit is 0 MB" in exports.left_out[0]
