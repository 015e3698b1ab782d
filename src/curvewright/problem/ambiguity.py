"""Names that would be fitted as parameters, but may stand for a constant, a product or a model.

Each rule reads the expression's structure. The same rules refuse typed text and put backticks
into printed text, so that what is printed reads back.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from curvewright.catalogue.names import find_family
from curvewright.formula.algebra import terms
from curvewright.formula.graph import (
    COMPARISONS,
    ONE,
    Node,
    constant_value,
    names_in_order,
    number,
    symbol,
    walk,
)
from curvewright.formula.parser import Formula, parse_formula
from curvewright.formula.printing import name_text, to_text

LETTER = re.compile(r"[^\W\d_]\d*")  # with optional digits: c, a0
# As Mathematica, Fortran, C, JavaScript and other Python libraries spell the two constants.
_PI = re.compile(r"Pi|PI|M_PI|[\w.]+\.(?:pi|Pi|PI)")
_EULER = re.compile(r"M_E|(?:Math|math|np|numpy|scipy|sp|sympy|constants)(?:\.\w+)*\.[eE]")
_LIBRARY = re.compile(r"(?:Math|math|np|numpy|scipy)\..+")
_MOST_WORDS = 4  # in a model's name
_SUMS, _PRODUCTS = ("+", "-"), ("*", "/")
# Through these a predictor is still a coordinate, a distance or a logarithmic axis.
_COORDINATE = (*_SUMS, *_PRODUCTS, "neg", "^", "sqrt", "abs", "hypot", "ln", "log10", "log2")

Power = tuple[Node, Node]  # a base and its exponent


def refuse_ambiguous(formula: Formula, predictors: Collection[str], spare: Collection[str]) -> None:
    """`spare` are the columns that the response does not use."""
    has_x = any(column.strip().lower() == "x" for column in spare)
    axes = [*predictors, *["x"] * has_x] if predictors else [*spare, "x"]

    def hidden(quoted: re.Match[str]) -> str:
        return quoted[0] if quoted[1] in predictors else f"`{'?' * len(quoted[1])}`"

    bare = formula
    if "`" in formula.source:  # backticks settle only the use that they enclose
        bare = parse_formula(re.sub(r"`([^`]+)`", hidden, formula.source))
    for name, other_way in _other_readings(bare.expression, predictors, axes):
        raise replace(formula, places=bare.places).error(
            name,
            f"{name} can be read in two ways. Write {other_way}, or `{name}` in backticks for a "
            "parameter.",
        )


def unambiguous(expression: Node, columns: Collection[str], spell: Callable[[str], str]) -> str:
    """The text, with backticks around each parameter that would otherwise be refused or misread."""
    predictors = expression.names.intersection(columns)
    axes = [*predictors, *["x"] * ("x" not in columns)]
    quoted = {name for name, _ in _other_readings(expression, predictors, axes)}
    if is_euler(expression, predictors):
        quoted.add("e")
    return to_text(expression, lambda name: f"`{name}`" if name in quoted else spell(name))


def _other_readings(
    expression: Node, predictors: Collection[str], axes: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Each parameter that may mean something else, with the way to write that. `axes` are the
    columns that its name might be a product with."""
    parameters = [name for name in names_in_order(expression) if name not in predictors]
    for name in parameters:
        if constant := _constant(name, expression, predictors):
            yield name, constant
        for axis in axes:
            head = name.removesuffix(axis)
            if head != name and LETTER.fullmatch(head):
                has_twin = any(head + other in parameters for other in predictors if other != axis)
                if not _measures(symbol(name), symbol(axis), expression, has_twin):
                    yield name, f"{head}*{name_text(axis)} for a product"
    if predictors or not expression.args:  # any other formula is refused for having no predictor
        yield from _models(expression, predictors)


def is_euler(expression: Node, predictors: Collection[str]) -> bool:
    """e is Euler's number if it is only ever a base, and some power of it moves with the data."""
    if "e" in predictors or "e" not in expression.names:
        return False
    exponents, is_only_a_base = _exponents(symbol("e"), expression)
    return is_only_a_base and any(not power.names.isdisjoint(predictors) for power in exponents)


def _exponents(base: Node, expression: Node) -> tuple[list[Node], bool]:
    """The powers that `base` is raised to, and whether it has no other use."""
    uses = [node for node in walk(expression) if base in node.args]
    exponents = [node.args[1] for node in uses if node.op == "^" and node.args[1] is not base]
    return exponents, len(exponents) == len(uses) > 0


def _constant(name: str, expression: Node, predictors: Collection[str]) -> str | None:
    plain = unicodedata.normalize("NFKC", name)  # equation editors have their own π and e
    if _PI.fullmatch(plain) or (plain == "π" != name):
        return "pi for 3.14159…"
    is_raised = plain in ("e", "E") and name != "e" and _is_raised(name, expression, predictors)
    if is_raised or _EULER.fullmatch(plain):
        return "exp(…) for a power of Euler's number"
    return "the number itself for a library's constant" if _LIBRARY.fullmatch(name) else None


def _is_raised(name: str, expression: Node, predictors: Collection[str]) -> bool:
    """Whether the name is used as Euler's number is. A square is not, and nor is the E of
    `x^n/(E^n + x^n)`, which is raised to the same power as the data."""
    exponents, is_only_a_base = _exponents(symbol(name), expression)
    of_data = {
        node.args[1]
        for node in walk(expression)
        if node.op == "^" and not node.args[0].names.isdisjoint(predictors)
    }
    return any(
        not power.names.isdisjoint(predictors)
        or (is_only_a_base and power.names and power not in of_data)
        for power in exponents
    )


def _measures(name: Node, axis: Node, expression: Node, has_twin: bool) -> bool:
    """Whether some use makes `name` a position, a width or a rate along the axis, as cx, sx and
    kx are in `x - cx`, `(x - x0)^2/(2*sx^2)` and `kx*x`. A product with the axis would cancel or
    repeat it there. `has_twin` is for a name such as sx beside sy."""
    outermost = {term for term, _ in terms(expression)}
    for node in _whole(expression, _SUMS + COMPARISONS + ("min", "max")):
        parts = [term for term, _ in terms(node)] if node.op in _SUMS else node.args
        powers = [factors[0] for part in parts if len(factors := _powers(part)) == 1]
        if any(_is_shifted(base, axis) and (name, power) in powers for base, power in powers):
            return True
    return any(
        _scales(name, axis, _powers(node), has_twin or node not in outermost)
        for node in _whole(expression, _PRODUCTS)
    )


def _scales(name: Node, axis: Node, factors: Sequence[Power], is_argument: bool) -> bool:
    """In a whole term of the formula, `ax*(x - b)` and `(a + x)/bx` may well hold products."""
    own = {_divides(power) for base, power in factors if base is name}
    above = [base for base, power in factors if axis.name in base.names and not _divides(power)]
    if own and axis in above:
        return True
    divides = True in own or any(_divides_term(name, base) for base, _ in factors)
    return is_argument and any(
        _is_coordinate(base, axis) if divides else own and _is_shifted(base, axis) for base in above
    )


def _divides_term(name: Node, node: Node) -> bool:
    """As sx does in a coefficient of a quadratic form, `cos(t)^2/sx^2 + sin(t)^2/sy^2`."""
    return any(
        base is name and _divides(power) for term, _ in terms(node) for base, power in _powers(term)
    )


def _whole(expression: Node, operators: tuple[str, ...]) -> list[Node]:
    """The nodes of these operators, less those that only begin a longer sum or product."""
    nodes = [node for node in walk(expression) if node.op in operators]
    chains = {node for node in nodes if node.op in _SUMS + _PRODUCTS}
    partial = {node.args[0] for node in chains} & chains
    elsewhere = {arg for node in walk(expression) if node.op not in operators for arg in node.args}
    return [node for node in nodes if node not in partial or node in elsewhere]


def _powers(product: Node) -> list[Power]:
    """The factors that are no numbers, each with its exponent."""
    found, stack = [], [(product, ONE)]
    while stack:
        node, power = stack.pop()
        if node.op in ("*", "neg"):
            stack += [(arg, power) for arg in node.args]
        elif node.op == "/":
            stack += [(node.args[0], power), (node.args[1], -power)]
        elif node.op in ("^", "sqrt") and node.args[0].names:
            exponent = node.args[1] if node.op == "^" else number(0.5)
            stack.append((node.args[0], power * exponent))
        elif node.names:
            found.append((node, power))
    return found


def _divides(power: Node) -> bool:
    return power.op == "neg" or power.value < 0


def _is_shifted(node: Node, axis: Node) -> bool:
    """Whether this is the axis itself, counted from any origin."""
    node = node.args[0] if node.op == "abs" else node
    return [term for term in terms(node) if axis.name in term[0].names] == [(axis, 1)]


def _is_coordinate(node: Node, axis: Node) -> bool:
    return all(
        part.op in _COORDINATE for part in walk(node) if part.args and axis.name in part.names
    )


def _models(expression: Node, predictors: Collection[str]) -> Iterator[tuple[str, str]]:
    """A model's name as a whole term. A name that is also used in another way is a parameter, as
    in `Emax + (E0 - Emax)*exp(-k*x)`; and `offset` draws the same curve in either reading."""
    parts = [(*_counted(term), sign) for term, sign in terms(expression)]
    used = set(predictors).union(*(term.names for _, term, _ in parts if term.args))
    words = [term.name if term.name not in used else "" for _, term, _ in parts]
    for place, (count, _, _) in enumerate(parts):
        if not words[place]:
            continue
        # The parser took the hyphens of michaelis-menten for minus signs, and 4pl for 4*pl.
        following = range(place + 1, min(place + _MOST_WORDS, len(parts)))
        joined = [*takewhile(lambda k: parts[k][2] < 0 and len(words[k]) > 1, following)]
        for last in reversed([place, *joined]):
            name = "-".join(words[place : last + 1])
            family = find_family(count + name) or find_family(name)
            if family and family.shape != "constant":
                yield words[place], _way_to_model(family.name, bool(expression.args))


def _counted(term: Node) -> tuple[str, Node]:
    """`3*gaussian` is three terms."""
    count = constant_value(term.args[0]) if term.op == "*" else None
    return (f"{abs(count):.0f}", term.args[1]) if count and count.is_integer() else ("", term)


def _way_to_model(name: str, is_term: bool) -> str:
    if is_term:
        return f"out the formula of the model {name} (a name can only be added to other names)"
    return f"{name} with no left side for the model, and choose x and y"
