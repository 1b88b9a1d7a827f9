from streamlit.runtime.scriptrunner import StopException

from attention_core.ui.visit import state


def test_typed_text_survives_a_click_that_stops_its_callback(visit, monkeypatch):
    def stop(values):
        raise StopException

    app = visit("masks")
    with monkeypatch.context() as patch:
        patch.setattr(state, "update", stop)
        next(box for box in app.text_input if box.label == "Words").set_value("one two three").run()
    app.run()
    assert app.session_state["visit"].current.chosen["text"] == "one two three"
