"""The messages of a chat before its last. Each has a number of its own, so removing one moves no other."""

from collections.abc import Sequence

import streamlit as st

from attention_core.models.prompt import Message, Prompt, is_messages
from attention_core.phrases import phrase, say
from attention_core.ui.visit import state
from attention_core.ui.widgets import controls

MOST_MESSAGES = 20
PREFIXES = ("role.", "said.")  # of each message's names in the state


def edit(stale: Sequence[str], suffix: str, example: Prompt) -> list[Message]:
    """A row for each message, and a button for one more. Empty messages are left out."""
    roles = {"system": say("System"), "user": say("User"), "assistant": say("Assistant")}
    numbers, found = _numbers(suffix), []
    for number in numbers:
        role_name, text_name = (f"{prefix}{number}{suffix}" for prefix in PREFIXES)
        with st.container(horizontal=True, vertical_alignment="bottom", width=520, key=f"message-{number}{suffix}"):
            role = controls.menu(role_name, say("Role"), roles, "user", resets=stale, width=130)
            text = controls.text(text_name, say("Earlier message"), lines=2, resets=stale)
            rest = ",".join(each for each in numbers if each != number) or None
            values = dict.fromkeys([*stale, role_name, text_name]) | {f"turns{suffix}": rest}
            controls.action(say("Remove"), values, key=f"remove.{text_name}", type="tertiary")
        found.append({"role": role, "content": text})
    if len(numbers) < MOST_MESSAGES:
        new = str(max(map(int, numbers), default=0) + 1)
        role = "system" if not found else "assistant" if found[-1]["role"] == "user" else "user"
        values = {f"turns{suffix}": ",".join([*numbers, new]), f"role.{new}{suffix}": role, f"said.{new}{suffix}": None}
        controls.action(say("Add an earlier message"), values, key=f"add.turn{suffix}", icon=":material/add:")
    if not numbers and is_messages(example.source):
        return list(example.source[:-1])
    return [each for each in found if each["content"].strip()]


def earlier(suffix: str) -> list[Message]:
    """The same messages, with nothing drawn."""
    found = (
        {"role": state.text(f"role.{number}{suffix}", "user"), "content": state.text(f"said.{number}{suffix}")}
        for number in _numbers(suffix)
    )
    return [each for each in found if each["content"].strip()]


def _numbers(suffix: str) -> list[str]:
    def checked(listed: str) -> str:
        if len([int(each) for each in listed.split(",")]) > MOST_MESSAGES:
            raise ValueError(listed)
        return listed

    if not state.is_chosen(f"turns{suffix}"):
        return []
    expected = phrase("at most {limit} numbers of messages, such as 1,2", limit=MOST_MESSAGES)
    return list(dict.fromkeys(filter(None, state.read(f"turns{suffix}", "", checked, expected).split(","))))
