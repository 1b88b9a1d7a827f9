"""The product's colours, for both themes. Query, key and value each keep one colour throughout."""

from typing import Any

# The ramps rise steadily in lightness away from the page, so they read in grey and to colour-blind eyes.
PALETTE: dict[str, dict[str, Any]] = {
    "light": {
        "query": "#b85400",
        "key": "#1769c2",
        "value": "#087a58",
        "accent": "#5f3bc4",
        "alert": "#d1293d",
        "weights": ["#f6f4fc", "#d9d0f3", "#b3a1e7", "#8c6fd6", "#6540b9", "#38147c"],
        "signed": ["#17568f", "#5b9bcf", "#b7d4ea", "#f5f4f7", "#f3c2b4", "#db7461", "#a11d2e"],
        "amount": ["#fdf9e9", "#fbe7a1", "#f6c453", "#e99a2c"],
    },
    "dark": {
        "query": "#ffa053",
        "key": "#6db3ff",
        "value": "#43d1a2",
        "accent": "#b9a3ff",
        "alert": "#ff6b7a",
        "weights": ["#1d1b2c", "#3a2d73", "#5f45b5", "#8c6fe3", "#bfabfb", "#f3eeff"],
        "signed": ["#a5d3fa", "#4f97d1", "#27527d", "#211f2c", "#7a3537", "#d26a5c", "#ffbba6"],
        "amount": ["#201d22", "#4d3a14", "#805a0d", "#b87c08"],
    },
}

# What helps the answer is blue, and what hinders it is red, whichever sign its number has.
for _theme in PALETTE.values():
    _theme["helps"], _theme["hinders"] = _theme["signed"][1], _theme["signed"][-2]
    _theme["support"] = _theme["signed"][::-1]  # what a part adds to the score: it helps if that is positive
    _theme["removal"] = _theme["signed"]  # how the score changes without a part: it helps if that is negative

# A chart cannot know the theme, so its colours sit between the two and read on either.
QUERY, KEY, VALUE, ACCENT, GREY = "#dd7318", "#3587e0", "#16a379", "#8663e0", "#8b899a"
SERIES = [ACCENT, QUERY, VALUE, KEY, "#d8509a", "#a68b00", GREY]
BY_LAYER = ["#2fb5a8", "#4f7fe0", "#b04fd0"]  # from the first to the last


def css_variables() -> str:
    """The single colours as `--al-query` and so on, following the page's `color-scheme`."""
    light, dark = PALETTE["light"], PALETTE["dark"]
    names = [name for name, colour in light.items() if isinstance(colour, str)]
    return f":root {{ {' '.join(f'--al-{name}: light-dark({light[name]}, {dark[name]});' for name in names)} }}"
