"""What the shape of an expression tells: its terms, its linear parameters, its inverse."""

from collections.abc import Collection, Sequence

from curvewright.formula.functions import FUNCTIONS, Shape
from curvewright.formula.graph import (
    COMPARISONS,
    ONE,
    ZERO,
    Node,
    apply,
    constant_value,
    rewrite,
    walk,
)
from curvewright.formula.parser import expand

_LESS_ONE = {"exp": "expm1(u)", "cos": "-(2*sin(u/2)^2)", "cosh": "2*sinh(u/2)^2"}
# Past 40, ln(1 + exp(u)) is u to the last digit.
_SOFTPLUS = "where(u > 40, u, log1p(exp(u)))"


def terms(node: Node) -> list[tuple[Node, int]]:
    """The terms of a sum, each with its sign."""
    return _flatten(node, {"+": (1, 1), "-": (1, -1), "neg": (-1,)})


def factors(node: Node) -> list[tuple[Node, int]]:
    """The factors of a product, each with 1, or with -1 if it divides."""
    return _flatten(node, {"*": (1, 1), "/": (1, -1)})


def _flatten(root: Node, signs: dict[str, tuple[int, ...]]) -> list[tuple[Node, int]]:
    parts, stack = [], [(root, 1)]
    while stack:
        node, sign = stack.pop()
        if node.op in signs:
            stack += reversed(
                [(a, sign * s) for a, s in zip(node.args, signs[node.op], strict=True)]
            )
        else:
            parts.append((node, sign))
    return parts


def linear_parameters(root: Node, parameters: Sequence[str]) -> list[str]:
    """A large set of parameters in which the expression is linear all at once."""
    rivals: dict[str, set[str]] = {name: set() for name in parameters}
    sums_above = dict.fromkeys(parameters, 0)
    curved: set[str] = set()
    for node in walk(root):
        if node.op == "*":
            for mine, theirs in (node.args, node.args[::-1]):
                for name in mine.names.intersection(rivals):
                    rivals[name] |= theirs.names
                    sums_above[name] += mine.op in ("+", "-")
        elif node.op == "/":
            curved |= node.args[1].names
        elif node.op == "where":
            curved |= node.args[0].names
        elif node.args and node.op not in ("+", "-", "neg"):
            curved |= node.names
    candidates = {name for name in parameters if name not in curved | rivals[name]}
    chosen: set[str] = set()
    for name in sorted(parameters, key=lambda n: (len(rivals[n] & candidates), sums_above[n])):
        if name in candidates and chosen.isdisjoint(rivals[name]):
            chosen.add(name)
    return [name for name in parameters if name in chosen]


def largest_parts(roots: Sequence[Node], without: Collection[str]) -> list[Node]:
    """The largest subexpressions that use none of the names in `without`."""

    def is_free(node: Node) -> bool:
        return node.names.isdisjoint(without)

    return [node for node in walk(*roots, skip=is_free) if is_free(node)]


def steady_factor(root: Node, varying: Collection[str]) -> tuple[Node, Node]:
    """Two factors of `root`, the first of which uses none of the `varying` names."""
    steady, moving = ONE, ONE
    for part, sign in _flatten(root, {"*": (1, 1), "/": (1, -1), "neg": (1,)}):
        if part.op == "finite":
            outer, inner = steady_factor(part.args[0], varying)
            outer, part = apply("finite", outer), apply("finite", inner)
            steady = steady * outer if sign > 0 else steady / outer
        if part.names.isdisjoint(varying):
            steady = steady * part if sign > 0 else steady / part
        else:
            moving = moving * part if sign > 0 else moving / part
    return -steady if _is_negative(root) else steady, moving


def _is_negative(product: Node) -> bool:
    """Whether a product holds an odd number of minus signs."""
    flips, stack = 0, [product]
    while stack:
        node = stack.pop()
        flips += node.op == "neg"
        stack += node.args * (node.op in ("*", "/", "neg"))
    return flips % 2 == 1


def switching_names(root: Node, varying: Collection[str]) -> frozenset[str]:
    """The names that move a kink or a jump. A condition on none of the `varying` names only
    chooses between two curves."""
    switches = [
        node.args[0] if node.op == "where" else node
        for node in walk(root)
        if node.op in COMPARISONS
        or (node.op in FUNCTIONS and FUNCTIONS[node.op].shape is Shape.SWITCH)
    ]
    moving = (n for n in switches if n.op not in COMPARISONS or not n.names.isdisjoint(varying))
    return frozenset().union(*(node.names for node in moving))


def without_cancellation(root: Node) -> Node:
    """The same function, spelled so that small arguments keep their digits, large ones do not
    overflow on the way to a modest value, and every indeterminate form is NaN."""

    def rule(node: Node) -> Node:
        if node.op == "-" and ONE in node.args:
            left, right = node.args
            other = left if right is ONE else right
            if other.op in _LESS_ONE:
                less_one = expand(_LESS_ONE[other.op], *other.args)
                return less_one if right is ONE else -less_one
        if node.op == "ln" and (rest := _other_term(node.args[0], ONE)):
            node = apply("log1p", rest)
        if node.op == "log1p" and node.args[0].op == "exp":
            return expand(_SOFTPLUS, *node.args[0].args)
        if node.op == "/" and node.args[1].op == "+":
            return _divided_through(node)
        if node.op == "^" and _may_be_indeterminate(*node.args):
            return apply("+", node, apply("*", ZERO, node.args[1]))  # IEEE says 1^∞ is 1
        return node

    return rewrite(root, rule)


def _other_term(node: Node, term: Node) -> Node | None:
    """What is added to `term`, if the node is such a sum."""
    if node.op != "+" or term not in node.args:
        return None
    return node.args[node.args[0] is term]


def _divided_through(quotient: Node) -> Node:
    """u/(v + u) as 1/(1 + v/u), where u is an exponential or a power that can be infinite."""
    above, below = quotient.args
    for term in below.args:
        grows = term.op == "exp" or (term.op == "^" and term.args[1].names)
        if grows and (term, 1) in (parts := factors(above)):
            parts.remove((term, 1))
            rest = ONE
            for part, sign in parts:
                rest = rest * part if sign > 0 else rest / part
            return rest / (ONE + below.args[below.args[0] is term] / term)
    return quotient


def _may_be_indeterminate(base: Node, exponent: Node) -> bool:
    """Whether the exponent divides by something that the base also depends on."""
    return not base.names.isdisjoint(exponent.names) and any(
        part.op == "/" and not part.args[1].names.isdisjoint(base.names) for part in walk(exponent)
    )


def solve_for(node: Node, name: str, value: Node) -> Node | None:
    """What `name` must be for `node` to equal `value`; None unless the relation is one-to-one."""
    while node.args:
        inside = [name in arg.names for arg in node.args]
        if sum(inside) != 1:
            return None
        other = node.args[-1] if inside[0] else node.args[0]
        power = constant_value(other)
        match node.op, inside.index(True):
            case "+", _:
                value = value - other
            case "-", position:
                value = other - value if position else value + other
            case "neg", _:
                value = -value
            case "*", _:
                value = value / other
            case "/", position:
                value = other / value if position else value * other
            case "^", 1:
                value = apply("ln", value) / apply("ln", other)
            case "^", 0 if power is not None and power % 2 == 1:
                value = apply("sign", value) * apply("abs", value) ** (ONE / other)
            case "^", 0 if power is None or power % 2:
                value = value ** (ONE / other)
            case op, 0 if op in FUNCTIONS and (inverse := FUNCTIONS[op].inverse):
                value = expand(inverse, value=value)
            case _:
                return None
        node = node.args[inside.index(True)]
    return value
