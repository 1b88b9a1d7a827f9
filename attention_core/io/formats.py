"""The format number that links and saved states share, and the steps from each format to the next.

To rename a name, or to change what a value means, add a step to `MIGRATIONS`, which raises `FORMAT`.
Then add a folder of samples to `tests/stored/`.
"""

import re
from collections.abc import Callable, Mapping
from typing import Literal

from attention_core.errors import InputError
from attention_core.phrases import phrase

Migration = Callable[[str, dict[str, str]], dict[str, str]]  # from a page's name and old values to its new values

MIGRATIONS: list[Migration] = []  # the first leads from format 1 to format 2
FORMAT = len(MIGRATIONS) + 1


def up_to_date(
    page: str, values: Mapping[str, str], version: object, origin: Literal["link", "file"]
) -> dict[str, str]:
    """Values of any earlier format, as today's. `origin` is named in a refusal."""
    if not re.fullmatch(r"[1-9][0-9]{0,8}", str(version)):
        if origin == "link":
            raise InputError(phrase("This link has no valid format number, so its settings were not opened."))
        raise InputError(phrase("This file has no valid format number, so its settings were not opened."))
    if int(str(version)) > FORMAT:
        formats = {"version": version, "newest": FORMAT}
        if origin == "link":
            raise InputError(
                phrase(
                    "This link was made by a newer Attention Lab (format {version}; this one reads up to {newest}), "
                    "so its settings were not opened. Update Attention Lab to open it.",
                    **formats,
                )
            )
        raise InputError(
            phrase(
                "This file was made by a newer Attention Lab (format {version}; this one reads up to {newest}), so "
                "its settings were not opened. Update Attention Lab to open it.",
                **formats,
            )
        )
    migrated = dict(values)
    for step in MIGRATIONS[int(str(version)) - 1 :]:
        migrated = step(page, migrated)
    return migrated
