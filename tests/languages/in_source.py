"""Finding, by reading the source, words that would reach a visitor without passing through a catalogue."""

import ast
import re

from scripts.messages import CALLS

NAMES = re.compile(  # the same in every language
    r"Attention Lab|LayerNorm|PyTorch|NumPy|FlashAttention|RoPE|ALiBi|Hugging Face|[Ss]oftmax|CoNLL-U"
    r"|\b(?:NaN|[KMGTP]iB|int8|max|tanh|exp|cos|sin|log)\b"
)
_WORD = re.compile(r"(?<![\w:/.-])[A-Za-z][a-z]{2,}\b(?![/(])")
_ERRORS = re.compile(r"(InputError|BusyError|TooLong\w*)$")
_SAYS_NOTHING = {"container", "columns", "code", "empty", "rerun", "set_page_config", "get", "setdefault", "pop"}
_SPOKEN_OPTIONS = {"label", "help", "placeholder", "alt", "title", "display_text"}


def python_bypasses(source):
    """Literal words given to an error that users meet, or to Streamlit."""
    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
        name = ast.unparse(call.func)
        spoken = []
        if _ERRORS.search(name) or name in ("prose.small", "prose.takeaway", "prose.halt", "prose.literal"):
            spoken = call.args
        elif name.startswith("st.") and name.split(".")[-1] not in _SAYS_NOTHING and "components" not in name:
            spoken = [*call.args[:1], *(each.value for each in call.keywords if each.arg in _SPOKEN_OPTIONS)]
        for text in (text for node in spoken for text in _literals(node)):
            if _WORD.search(NAMES.sub("", re.sub(r"<[^>]*>?|^[^<]*>", "", text))):
                yield f"{call.lineno}: {text!r}"


def said_too_early(source):
    """`say` in a constant, a default or a cached function would keep the language of whoever came first."""

    def inside(node):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            decorators = " ".join(map(ast.unparse, getattr(node, "decorator_list", [])))
            children = [node.args, *(node.body if re.search(r"cache\b", decorators) else [])]
        else:
            children = ast.iter_child_nodes(node)
        if isinstance(node, ast.Call) and ast.unparse(node.func) in CALLS and ast.unparse(node.func).startswith("say"):
            yield f"{node.lineno}: {ast.unparse(node)}"
        for child in children:
            yield from inside(child)

    return inside(ast.parse(source))


def javascript_bypasses(source):
    """Strings that read as English: a capitalised word, two plain words, or any word given as a label."""
    code = re.sub(r"/\*.*?\*/|(?<![:\"])//[^\n]*", "", source, flags=re.DOTALL)
    for found in re.finditer(r'"[^"\n]*"|`[^`]*`', code):
        text, before = found[0][1:-1], code[: found.start()].rpartition("\n")[2]
        if re.search(r"querySelector(All)?\($|closest\($|matches\($|key\.startsWith\($|Error\($", before):
            continue
        text = NAMES.sub(
            "",
            re.sub(
                r"\$\{[^}]*\}|Math\.\w+|\S*(al-|[=\[:(])\S*|\b(Enter|Escape|Shift|Control|Tab|Home|End|Backspace|Delete)\b",
                "#",
                text,
            ),
        )
        is_label = re.search(
            r'(aria-label"|(?<!roles: { )title|ariaLabel|textContent|placeholder)\s*[:=] ([^,;]*\?\? )?$', before
        )
        if re.search(r"\b[A-Z][a-z]{2,}\b|\b[a-z]{2,} [a-z]{2,}\b(?!-)", text) or (is_label and _WORD.search(text)):
            yield found[0]


def _literals(node):
    """Of a literal, an f-string, a sum or a choice of them. What a call returns is that call's business."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
    elif isinstance(node, ast.IfExp):
        yield from (*_literals(node.body), *_literals(node.orelse))
    elif isinstance(node, ast.BinOp | ast.BoolOp | ast.List | ast.Tuple):
        for child in ast.iter_child_nodes(node):
            yield from _literals(child)
