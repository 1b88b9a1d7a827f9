"""The visitor's language: `lang` in the address, else the browser's. views/web/app/language.js is the switch."""

import threading

import streamlit as st

from attention_core import languages, phrases
from attention_core.io.links import LANGUAGE
from attention_core.phrases import blanks, in_english, say, say_as
from attention_core.ui import internals
from attention_core.ui.visit.session import Query, visit

_thread = threading.local()


def read() -> None:
    """Before anything is drawn. The language then holds for callbacks and fragments, until the next whole run."""
    now = visit()
    now.asked_language = languages.best_match(st.query_params.get(LANGUAGE))
    now.language = now.asked_language or languages.best_match(st.context.locale) or languages.ENGLISH


def in_links() -> Query:
    """A language that only came from the browser is left for the next browser to decide."""
    asked = visit().asked_language
    return {LANGUAGE: asked} if asked else {}


def for_keeper() -> dict[str, object]:
    shown = phrases.language()
    return {
        "shown": shown,
        "names": {code: languages.name(code) for code in languages.codes()},
        "label": say("Language"),
        "streamlit": {} if shown == languages.ENGLISH else {in_english(each): each for each in _streamlits_words()},
    }


def _streamlits_words() -> list[str]:
    """Exactly as Streamlit writes them. views/web/app/streamlit_words.js replaces them."""
    return [
        say_as("Streamlit: the button that chooses a file", "Upload"),
        blanks("{amount} per file"),
        say("Drag and drop a file here"),
        say("Press Enter to apply"),
        say("Press Enter to submit form"),
        say("Press Ctrl+Enter to apply"),
        say("Press ⌘+Enter to apply"),
        say("Press Ctrl+Enter to submit form"),
        say("Press ⌘+Enter to submit form"),
        blanks("Error: Number is outside the allowed range. Please enter a value between {amount} and {other}."),
        say("Error"),  # the same in a tooltip, where its first word is bold
        blanks(": Number is outside the allowed range. Please enter a value between {amount} and {other}."),
        say("No results"),
        say("Copy to clipboard"),
        say("Copied"),
        say("Show/hide columns"),
        say("Download as CSV"),
        say_as("Streamlit: in a table", "Search"),
        say("Fullscreen"),
        say("Close fullscreen"),
        blanks("View {amount} more"),
        blanks("{amount} more"),
        say("View less"),
        say("view more"),
        say("view less"),
        say("Main menu"),
        say_as("Streamlit: a theme", "System"),
        say_as("Streamlit: a theme", "Light"),
        say_as("Streamlit: a theme", "Dark"),
        say_as("Streamlit: the page", "Print"),
        say("Record screen"),
        say_as("Streamlit: to the server", "Connecting"),
    ]


def _of_this_thread() -> str:
    """Only a script's thread belongs to a visitor. The others do shared work, which is English."""
    if not hasattr(_thread, "visit"):  # asking the session for each phrase would take a fifth of a page's time
        if not internals.is_in_script():
            return languages.ENGLISH
        _thread.visit = visit()
    return _thread.visit.language


phrases.follow(_of_this_thread)
