"""From a formula's text to its tree, or to an error that points at the mistake.

Python's `ast` reads the grammar, and only reads it. Whatever is not named here is refused.
"""

import ast
import difflib
import math
import re
import unicodedata
from functools import lru_cache, reduce

from attention_core.errors import InputError
from attention_core.formulas.tree import CONDITIONS, FUNCTIONS, NAMES, Operation, Tree
from attention_core.phrases import listed, phrase, phrase_count

MAX_LENGTH = 300  # characters
MAX_DEPTH = 20  # operations inside one another

_SIGNS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=", ast.And: "&", ast.Or: "|",
}  # fmt: skip
_CONSTANTS = {"inf": math.inf, "pi": math.pi}
_WORDS = (*NAMES, *_CONSTANTS, *FUNCTIONS, "if", "else", "and", "or", "not")
# As a textbook, a word processor or a Japanese keyboard writes them.
_SPELLINGS = {
    "−": "-", "–": "-", "ー": "-", "×": "*", "·": "*", "÷": "/", "^": "**", "²": "**2", "³": "**3",
    "≤": "<=", "≦": "<=", "≥": ">=", "≧": ">=", "≠": "!=", "∞": "inf", "π": "pi", "、": ",", "。": ".",
}  # fmt: skip
_TOKEN = re.compile(
    r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)|(?P<word>[a-z_]\w*)|\*\*|//|[<>=!]=|[-+*/%<>(),]|(?P<other>\S)",
    re.ASCII,
)
_MISFIT = phrase("This does not fit here. Is a number or a name missing?")
_NO_ELSE = phrase("An if needs an else, as in: score if key < 4 else -inf.")
_UNJOINED = phrase("Write these as separate comparisons, joined by “and”.")
_TOO_DEEP = phrase("More than {limit} operations are inside one another here. Simplify the formula.", limit=MAX_DEPTH)


class FormulaError(InputError):
    """`formula[start:end]` is the mistake. That is empty where something is missing."""

    def __init__(self, problem: str, formula: str, start: int, end: int) -> None:
        super().__init__(phrase("In the formula, at character {place}: {problem}", place=start + 1, problem=problem))
        self.problem, self.formula, self.start, self.end = problem, formula, start, end

    def __reduce__(self) -> tuple[type, tuple[str, str, int, int]]:
        return FormulaError, (self.problem, self.formula, self.start, self.end)


def parse(formula: str) -> Tree:
    if not isinstance(formula, str):
        raise InputError(phrase("Give the formula as text, such as “score / 2”."))
    if len(formula) > MAX_LENGTH:
        problem = phrase("This is past the limit of {limit} characters. Shorten the formula.", limit=MAX_LENGTH)
        raise FormulaError(problem, formula, MAX_LENGTH, len(formula))
    return _parsed(formula)


@lru_cache(maxsize=256)  # a model asks once for each head
def _parsed(formula: str) -> Tree:
    reader = _Reader(formula)
    reader.check_tokens()
    return _as_number(reader.tree(reader.grammar(), depth=0))


class _Reader:
    def __init__(self, formula: str) -> None:
        letters = [_plainly(letter) for letter in formula]
        self.formula, self.text = formula, "".join(letters).lstrip()
        places = [place for place, plain in enumerate(letters) for _ in plain]
        self.places = places[len(places) - len(self.text) :]  # where each letter of `text` stands in the formula

    def error(self, problem: str, start: int, end: int) -> FormulaError:
        if start >= len(self.text.rstrip()):
            return FormulaError(problem, self.formula, len(self.formula.rstrip()), len(self.formula.rstrip()))
        return FormulaError(problem, self.formula, self.places[start], self.places[min(end, len(self.text)) - 1] + 1)

    def error_at(self, node: ast.expr, problem: str) -> FormulaError:
        return self.error(problem, node.col_offset, node.end_col_offset or len(self.text))

    def check_tokens(self) -> None:
        """The common slips, each of which has better advice than the grammar could give."""
        opened, after_value = [], False
        for token in _TOKEN.finditer(self.text):
            text = token[0]
            if token.lastgroup == "other":
                raise self.error(_about_sign(text), *token.span())
            if token.lastgroup == "word" and text not in _WORDS:
                raise self.error(_about_word(text), *token.span())
            is_value = token.lastgroup == "number" or text in NAMES or text in _CONSTANTS
            if after_value and (is_value or text == "(" or text in FUNCTIONS):
                raise self.error(phrase("An operator is missing before this. To multiply, write *."), *token.span())
            if token.lastgroup == "word" and self.text[: token.start()][-1:] in tuple(".0123456789"):
                raise self.error(phrase("Put a space before this."), *token.span())
            if text == "(":
                opened.append(token)
            elif text == ")" and not (opened and opened.pop()):
                raise self.error(phrase("This bracket was never opened."), *token.span())
            after_value = is_value or text == ")"
        if opened:
            raise self.error(phrase("This bracket is never closed."), *opened[-1].span())

    def grammar(self) -> ast.expr:
        if not self.text:
            raise self.error(phrase("Type a formula, such as score / 2."), 0, 0)
        try:
            return ast.parse(self.text, mode="eval").body
        except (MemoryError, RecursionError):  # how Python's parser says that it is nested too deeply
            raise self.error(_TOO_DEEP, 0, len(self.text)) from None
        except SyntaxError as error:
            raise self.error_near((error.offset or len(self.text) + 1) - 1) from None

    def error_near(self, place: int) -> FormulaError:
        tokens = list(_TOKEN.finditer(self.text))
        if len(ifs := [token for token in tokens if token[0] == "if"]) > sum(token[0] == "else" for token in tokens):
            return self.error(_NO_ELSE, *ifs[-1].span())
        if found := next((token for token in tokens if token.end() > place), None):
            return self.error(_MISFIT, *found.span())
        return self.error(phrase("The formula ends too early. Add a number or a name."), len(self.text), len(self.text))

    def tree(self, node: ast.expr, depth: int) -> Tree:
        if depth > MAX_DEPTH:
            raise self.error_at(node, _TOO_DEEP)

        def number(inner: ast.expr) -> Tree:
            return _as_number(self.tree(inner, depth + 1))

        def condition(inner: ast.expr) -> Tree:
            return _as_condition(self.tree(inner, depth + 1))

        match node:
            case ast.Constant(int() | float() as value):
                return float(value)
            case ast.Name(name) if name not in FUNCTIONS:
                return _CONSTANTS.get(name, name)
            case ast.UnaryOp(ast.UAdd(), inner):
                return number(inner)
            case ast.UnaryOp(ast.USub(), inner):
                operand = number(inner)
                return -operand if isinstance(operand, float) else Operation("negative", (operand,))
            case ast.UnaryOp(ast.Not(), inner):
                return Operation("~", (condition(inner),))
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:  # not << or >>
                return Operation(_SIGNS[type(sign)], (number(left), number(right)))
            case ast.BoolOp(sign, parts):
                return _joined(_SIGNS[type(sign)], [condition(part) for part in parts])
            case ast.Compare(left, [sign], [right]):
                return Operation(_SIGNS[type(sign)], (number(left), number(right)))
            case ast.Compare(left, [first, second], [middle, right]):
                low, shared, high = number(left), number(middle), number(right)
                if _holds_comparison(middle):  # the middle is worked out twice, so nesting would double the work
                    raise self.error_at(middle, _UNJOINED)
                pairs = (_SIGNS[type(first)], (low, shared)), (_SIGNS[type(second)], (shared, high))
                return _joined("&", [Operation(*pair) for pair in pairs])
            case ast.Compare():
                raise self.error_at(node, _UNJOINED)
            case ast.IfExp(test, yes, no) | ast.Call(ast.Name("where"), [test, yes, no], []):
                return Operation("where", (condition(test), number(yes), number(no)))
            case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS and len(arguments) == FUNCTIONS[name][1]:
                return Operation(FUNCTIONS[name][0], tuple(map(number, arguments)))
            case ast.Call(ast.Name(name)) | ast.Name(name) if name in FUNCTIONS:
                raise self.error_at(node, _about_arguments(name))
            case ast.Tuple([_, _, *_]):
                raise self.error_at(
                    node, phrase("A comma only separates a function's numbers. Write decimals as in 0.5.")
                )
            case _:
                raise self.error_at(node, _MISFIT)


def _plainly(letter: str) -> str:
    if letter.isspace():
        return " "
    return _SPELLINGS.get(letter) or unicodedata.normalize("NFKC", letter).lower()


def _holds_comparison(node: ast.expr) -> bool:
    return any(isinstance(inner, ast.Compare) for inner in ast.walk(node))


def _joined(sign: str, conditions: list[Tree]) -> Tree:
    return reduce(lambda left, right: Operation(sign, (left, right)), conditions)


def _is_condition(tree: Tree) -> bool:
    return isinstance(tree, Operation) and tree.name in CONDITIONS


def _as_number(tree: Tree) -> Tree:
    """True counts as 1, and false as 0."""
    return Operation("where", (tree, 1.0, 0.0)) if _is_condition(tree) else tree


def _as_condition(tree: Tree) -> Tree:
    return tree if _is_condition(tree) else Operation("!=", (tree, 0.0))


def _about_sign(sign: str) -> str:
    if sign == "=":
        return phrase("To compare, write ==, <= or >=. The formula itself needs no “score =” in front.")
    if sign in "&|!~":
        return phrase("Write this as a word: and, or, not.")
    if sign in "?:":
        return _NO_ELSE
    return phrase("A formula cannot hold this character.")


def _about_word(word: str) -> str:
    if close := difflib.get_close_matches(word, _WORDS, n=1, cutoff=0.7):
        return phrase("There is no “{word}”. Did you mean {close}?", word=word, close=close[0])
    return phrase(
        "There is no “{word}”. The names are {names}. The functions are {functions}.",
        word=word,
        names=listed((*NAMES, *_CONSTANTS)),
        functions=listed(FUNCTIONS),
    )


def _about_arguments(name: str) -> str:
    count = FUNCTIONS[name][1]
    return phrase_count(
        "{name} takes {count} number in brackets, as in {example}.",
        "{name} takes {count} numbers in brackets, as in {example}.",
        count,
        name=name,
        example=f"{name}({('score', 'score, 0', 'key < 4, score, 0')[count - 1]})",
    )
