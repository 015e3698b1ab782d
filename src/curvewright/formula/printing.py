"""An expression as text that parses back to the same values."""

import re
from collections.abc import Callable

from curvewright.formula.graph import COMPARISONS, PI, Node, fold
from curvewright.formula.parser import BINDING, named_constant
from curvewright.formula.tokens import NAME

_ATOM = max(BINDING.values()) + 1
_RESERVED = ("and", "or", "not", "in")


def exact_name(name: str) -> str:
    """A name as it must be typed."""
    is_plain = re.fullmatch(NAME, name) and name not in _RESERVED and named_constant(name) is None
    return name if is_plain else f"`{name}`"


def name_text(name: str) -> str:
    """As `exact_name`, with any character that could steer a terminal blanked."""
    return "".join(c if c.isprintable() else " " for c in exact_name(name))


def number_text(value: float) -> str:
    return re.sub(r"e\+?(-?)0*", r"e\1", repr(value).removesuffix(".0"))


def to_text(root: Node, spell_name: Callable[[str], str] = name_text) -> str:
    def visit(node: Node, args: list[tuple[str, int]]) -> tuple[str, int]:
        """The text, and how tightly its outermost operator binds."""
        if node.op == "symbol":
            return spell_name(node.name), _ATOM
        if node.op == "text":
            return repr(node.name), _ATOM
        if node.op == "number":
            shown = "pi" if node is PI else number_text(node.value)
            return shown, BINDING["neg"] if node.value < 0 else _ATOM
        if node.op in ("min", "max") and node.args[0].op == node.op:  # as many arguments as typed
            return f"{args[0][0][:-1]}, {args[1][0]})", _ATOM
        if node.op not in BINDING:
            return f"{node.op}({', '.join(text for text, _ in args)})", _ATOM
        return _operation(node.op, args)

    return fold([root], visit)[root][0]


def _operation(op: str, args: list[tuple[str, int]]) -> tuple[str, int]:
    binding = BINDING[op]

    def enclosed(arg: tuple[str, int], least: int) -> str:
        return arg[0] if arg[1] >= least else f"({arg[0]})"

    if op == "not":
        return f"not {enclosed(args[0], binding)}", binding
    if op == "neg":
        inner, binding = (
            enclosed(args[0], BINDING["*"]),
            min(binding, max(args[0][1], BINDING["*"])),
        )
        return (inner[1:] if inner.startswith("-") else f"-{inner}"), binding
    left = enclosed(args[0], binding + (op == "^" or op in COMPARISONS))
    right = enclosed(args[1], binding + 1)
    if right.startswith("-") and op in ("+", "-"):
        op, right = "-" if op == "+" else "+", right[1:]
    elif right.startswith("-") and op in ("*", "/"):
        right = f"({right})"
    return (f"{left}{op}{right}" if binding >= BINDING["*"] else f"{left} {op} {right}"), binding
