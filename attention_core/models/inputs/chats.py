"""A conversation, written out as the one text that a chat model reads."""

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import TemplateError

from attention_core.errors import InputError
from attention_core.models.prompt import Message
from attention_core.phrases import phrase


def checked_messages(messages: Sequence[Message]) -> list[Message]:
    for number, message in enumerate(messages, 1):
        if not (isinstance(message.get("role"), str) and isinstance(message.get("content"), str)):
            raise InputError(
                phrase(
                    'Message {number} needs a role and a text, as in {{"role": "user", "content": "Hello"}}.',
                    number=number,
                )
            )
    return list(messages)


def in_template(name: str, tokenizer: Any, messages: Sequence[Mapping[str, Any]]) -> str:
    """It ends where the assistant goes on: at a new turn, or inside a last message that is its own."""
    if not getattr(tokenizer, "chat_template", None):
        raise InputError(phrase("{name} has no chat template. Switch chat off, or choose SmolLM2.", name=name))
    is_open = messages[-1]["role"] == "assistant"
    try:
        return tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=not is_open, continue_final_message=is_open
        )
    except (TemplateError, ValueError) as problem:  # such as a template that wants the roles to take turns
        reason = str(problem).partition("\n")[0][:200]
        raise InputError(
            phrase("The chat template of {name} refuses this conversation: {reason}", name=name, reason=reason)
        ) from None
