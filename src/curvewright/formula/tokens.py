"""Formula text as tokens that know their place."""

import re
from typing import NamedTuple

from curvewright.errors import InputError

_SHOWN_AROUND = 40


class Token(NamedTuple):
    kind: str  # number, name, quoted, text, operator or end
    content: str
    start: int
    end: int


_NOT_LETTERS = "⁰¹²³⁴-⁹¼-¾⅐-⅞"  # to a regular expression these are word characters
NAME = rf"[^\W\d{_NOT_LETTERS}](?:[^\W{_NOT_LETTERS}]|\.(?=\w))*"
_TOKEN = re.compile(
    rf"""
      (?P<space>\s+)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    | (?P<raised>⁻?[⁰¹²³⁴-⁹]+)
    | (?P<name>{NAME})
    | `(?P<quoted>[^`]+)`
    | (?P<text>'[^']*'|"[^"]*")
    | (?P<operator>\*\*|<=|>=|==|!=|&&|\|\||\.[*/^]|[-+*/^(),=~<>&|!\[\]−–×·⋅÷≤≥≠])
    """,
    re.VERBOSE,
)
_OPERATORS = {
    **dict.fromkeys(["**", ".^"], "^"),
    **dict.fromkeys(["×", "·", "⋅", ".*"], "*"),
    **dict.fromkeys(["÷", "./"], "/"),
    **dict.fromkeys(["−", "–"], "-"),
    **dict.fromkeys(["&", "&&", "and"], "and"),
    **dict.fromkeys(["|", "||", "or"], "or"),
    **dict.fromkeys(["!", "not"], "not"),
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
}
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
_UNCLOSED = {"`": "backtick", "'": "quotation mark", '"': "quotation mark"}


def tokenize(source: str) -> list[Token]:
    tokens, position = [], 0
    while position < len(source):
        match = _TOKEN.match(source, position)
        if match is None:
            stray = source[position]
            message = f"The character {stray!r} has no meaning in a formula."
            if stray in _UNCLOSED:
                message = f"This {_UNCLOSED[stray]} is never closed."
            raise error_at(source, position, position + 1, message)
        kind = str(match.lastgroup)
        content, span = match[kind], match.span()
        if kind == "raised":
            tokens.append(Token("operator", "^", *span))
        if kind in ("raised", "number"):
            tokens.append(Token("number", content.translate(_LOWERED), *span))
        elif kind == "operator" or (kind == "name" and content in _OPERATORS):
            tokens.append(Token("operator", _OPERATORS.get(content, content), *span))
        elif kind != "space":
            tokens.append(Token(kind, content[1:-1] if kind == "text" else content, *span))
        position = match.end()
    return [*tokens, Token("end", "", len(source), len(source))]


def error_at(source: str, start: int, end: int, message: str) -> InputError:
    """An error that shows the text, with a mark under the characters from `start` to `end`."""
    first = max(0, start - _SHOWN_AROUND)
    end = min(end, start + 2 * _SHOWN_AROUND)
    before = "…" if first else ""
    after = "…" if end + _SHOWN_AROUND < len(source) else ""
    shown = "".join(c if c.isprintable() else " " for c in source[first : end + _SHOWN_AROUND])
    mark = " " * (len(before) + start - first) + "^" * max(1, end - start)
    error = InputError(f"{message}\n    {before}{shown}{after}\n    {mark}")
    error.place = (start, end)
    return error
