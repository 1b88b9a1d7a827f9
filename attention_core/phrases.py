"""Words for a visitor: whole sentences with named placeholders, so that a translation can reorder them."""


def say(template: str, /, **values: object) -> str:
    """`say("Head {head} looks at {word}.", head="8.10", word="cat")`. The template is always a literal."""
    return template.format(**values)


def say_count(one: str, many: str, count: int, /, **values: object) -> str:
    """The same, for a sentence that depends on `{count}`."""
    return (one if count == 1 else many).format(count=count, **values)
