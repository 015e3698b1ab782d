"""A Pratt parser for formulas and conditions. It refuses text that people read in two ways."""

import math
import re
from dataclasses import dataclass
from functools import cache

from curvewright.errors import InputError, suggestion
from curvewright.formula import graph
from curvewright.formula.functions import ARGUMENTS, FUNCTIONS, SHORTHANDS, SPELLINGS
from curvewright.formula.graph import COMPARISONS, Node, apply
from curvewright.formula.tokens import Token, error_at, tokenize

MAX_LENGTH = 20_000
MAX_NESTING = 60
MAX_NAMES = 1_000
MAX_OPERATIONS = 20_000

BINDING = {"or": 1, "and": 2, "not": 3, "+": 5, "-": 5, "*": 6, "/": 6, "neg": 7, "^": 8}
BINDING |= dict.fromkeys(COMPARISONS, 4)

_MODULE = re.compile(r"^(?:np|numpy|math|scipy\.special|special)\.")
_CONSTANTS = {"pi": math.pi, "π": math.pi}
_MODULE_CONSTANTS = {"pi": math.pi, "e": math.e}
_LONGEST_QUOTED = 60
_CALLS = (*SPELLINGS, *SHORTHANDS)


def named_constant(name: str) -> float | None:
    bare = _MODULE.sub("", name)
    return (_CONSTANTS if bare == name else _MODULE_CONSTANTS).get(bare)


def _function_name(spelling: str) -> str:
    """The key in the function table that a spelling would have."""
    bare = _MODULE.sub("", spelling)
    if bare != spelling and f"np.{bare}" in SHORTHANDS:
        return f"np.{bare}"
    # Spreadsheets write EXP and LN; their LOG is the common logarithm, so it is not taken.
    return bare if bare.lower() == "log" else bare.lower()


@dataclass(frozen=True)
class Formula:
    """Parsed text. `places` holds the first token of each name, for errors found later.
    `relation` is the = or ~ that follows a left side."""

    source: str
    response: Node | None
    expression: Node
    places: dict[str, Token]
    relation: str = ""

    def error(self, name: str, message: str) -> InputError:
        token = self.places[name]
        return error_at(self.source, token.start, token.end, message)


def parse_formula(source: str, *, printed: bool = False) -> Formula:
    """`response = expression`, or an expression alone. Text that was `printed` from a graph has
    more spaces, digits and parentheses than were typed, so it may be longer and deeper."""
    parser = _Parser(source, printed=printed)
    parser.skip_signature()
    relation = parser.last.content if parser.position else ""
    response, expression = None, parser.expression()
    if parser.accept("=") or parser.accept("~"):
        relation = parser.last.content
        response, expression = expression, parser.expression()
    parser.finish()
    refuse_oversized(*filter(None, (response, expression)))
    return Formula(source, response, expression, parser.places, relation)


def parse_expression(source: str, *, condition: bool = False, printed: bool = False) -> Formula:
    """An expression with no response. A condition may also hold text, `in`, and `=` for `==`."""
    parser = _Parser(source, condition, printed)
    expression = parser.expression()
    parser.finish()
    refuse_oversized(expression)
    return Formula(source, None, expression, parser.places)


def refuse_oversized(*parts: Node) -> None:
    """A shorthand may use its argument twice, so short text can take an age to print."""
    sizes: dict[Node, int] = graph.fold(parts, lambda _, args: 1 + sum(args))
    if sum(sizes[part] for part in parts) > MAX_OPERATIONS:
        raise InputError(f"Written out, the formula has over {MAX_OPERATIONS:,} operations.")


@cache
def _template(source: str) -> Node:
    return parse_expression(source).expression


def expand(source: str, *args: Node, value: Node = graph.ZERO) -> Node:
    """An entry of the function table, with its arguments and the function's value put in."""
    return graph.substitute(_template(source), dict(zip(ARGUMENTS, args, strict=False), f=value))


class _Parser:
    def __init__(self, source: str, condition: bool = False, printed: bool = False) -> None:
        if len(source) > MAX_LENGTH and not printed:
            raise InputError(
                f"The formula is {len(source):,} characters long; the limit is {MAX_LENGTH:,}."
            )
        self.deepest = MAX_NESTING * (2 if printed else 1)
        self.source, self.condition = source, condition
        self.tokens = tokenize(source)
        self.position, self.depth = 0, -1
        self.places: dict[str, Token] = {}
        self.bare_logs: list[Token] = []

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    @property
    def last(self) -> Token:
        return self.tokens[self.position - 1]

    def take(self) -> Token:
        self.position += 1
        return self.last

    def sees(self, operator: str) -> bool:
        return self.next.kind == "operator" and self.next.content == operator

    def accept(self, operator: str) -> bool:
        seen = self.sees(operator)
        self.position += seen
        return seen

    def error(self, message: str, first: Token, last: Token | None = None) -> InputError:
        return error_at(self.source, first.start, (last or first).end, message)

    def span(self, first: Token, last: Token) -> str:
        return self.source[first.start : last.end]

    def skip_signature(self) -> None:
        """`f(x) = ...`, or a leading `~`, only says that the model follows."""
        name, *rest = self.tokens[:5]
        is_plain = name.kind == "name" and _function_name(name.content).lower() not in _CALLS
        if is_plain and [token.content for token in rest] == ["(", "x", ")", "="]:
            self.position = 5
        else:
            self.accept("~")

    def finish(self) -> None:
        if self.next.kind != "end":
            raise self.unexpected()

    def unexpected(self) -> InputError:
        token, before = self.next, self.last
        if token.kind != "operator" or token.content == "(":
            left, right = self.span(before, before), self.span(token, token)
            if before.kind == "name" and _function_name(left) in _CALLS:
                return self.error(f"A function needs parentheses: {left}({right}).", before, token)
            right = "(…)" if self.sees("(") else right
            return self.error(
                f"An operator is missing. For a product write {left}*{right}; put a column "
                "name that has spaces in backticks.",
                before,
                token,
            )
        reasons = {
            ")": "This parenthesis was never opened.",
            "=": "Only one = may stand between the response and the model; == compares.",
            "[": "Use round parentheses, not square brackets. A name that holds them goes in "
            "backticks, as `K[A1]` does.",
            ",": "A comma only separates a function's arguments. Write decimals with a point.",
        }
        return self.error(reasons.get(token.content, f"{token.content} cannot stand here."), token)

    def expression(self, floor: int = 0) -> Node:
        # The operands of a sum or a product lie no deeper than it does.
        deeper = floor not in (BINDING["+"], BINDING["*"])
        self.depth += deeper
        if self.depth > self.deepest:
            raise self.error(f"The formula nests more than {self.deepest} levels deep.", self.next)
        first = self.next
        left = self.operand()
        while (operator := self.infix()) and BINDING[operator] > floor:
            left = self.binary(operator, left, first)
        self.depth -= deeper
        return left

    def infix(self) -> str | None:
        """The operator that continues the expression, be it written or implied."""
        if self.implies_product():
            return "*"
        if self.condition and (self.sees("=") or self.sees_membership()):
            return "=="
        content = self.next.content
        return content if self.sees(content) and content in BINDING and content != "not" else None

    def implies_product(self) -> bool:
        after_value = self.last.kind == "number" or self.last[:2] == ("operator", ")")
        before_value = self.next.kind in ("name", "quoted") or self.sees("(")
        return after_value and before_value and not self.sees_membership()

    def sees_membership(self) -> bool:
        ahead = self.tokens[self.position + self.sees("not")]
        return self.condition and ahead[:2] == ("name", "in")

    def binary(self, operator: str, left: Node, first: Token) -> Node:
        if operator == "==" and self.sees_membership():
            return self.membership(left)
        if operator in COMPARISONS:
            return self.comparisons(left)
        if not self.implies_product():
            self.take()
        opening, logs_before = self.next, len(self.bare_logs)
        if operator == "^":
            self.refuse_raised_function(first)
            if opening.start == self.last.start:  # raised digits end their exponent plainly
                return apply("^", left, self.operand())
        right = self.expression(BINDING[operator] - (operator == "^"))
        if operator in ("/", "^") and self.implies_product():
            self.refuse_loose_factor(operator, first, opening)
        if operator == "^" and left is graph.number(10) and len(self.bare_logs) > logs_before:
            raise self.error(
                "In an exponent of 10, log can be read in two ways. Write log10 for the common "
                "logarithm, or ln for the natural one.",
                self.bare_logs[logs_before],
            )
        return apply(operator, left, right)

    def refuse_raised_function(self, base: Token) -> None:
        """In `sin²(x)` and `exp^(-x)` the function would otherwise become a parameter."""
        name = _function_name(base.content)
        if base is not self.tokens[self.position - 2] or base.kind != "name" or name not in _CALLS:
            return
        if self.next.kind == "number" and self.tokens[self.position + 1].content == "(":
            advice = f"Write the power after the call: {base.content}(…)^{self.next.content}."
            raise self.error(advice, base, self.next)
        if name == "exp" and self.next.kind != "number":
            raise self.error("exp is a function: write exp(…), with no ^.", base, self.last)

    def refuse_loose_factor(self, operator: str, first: Token, opening: Token) -> None:
        """`1/2x` and `e^2x`: is the last factor inside the divisor or exponent, or outside?"""
        closing, factor_start = self.last, self.next
        self.expression(BINDING["*"])
        head = self.source[first.start : opening.start]
        inner, factor = self.span(opening, closing), self.span(factor_start, self.last)
        raise self.error(
            f"{self.span(first, self.last)} can be read in two ways. Write "
            f"{head}({inner}*{factor}) or ({head}{inner})*{factor}.",
            first,
            self.last,
        )

    def comparisons(self, left: Node) -> Node:
        """`a < x < b` holds where each comparison does."""
        result = None
        while (operator := self.infix()) in COMPARISONS:
            self.take()
            right = self.expression(BINDING["<"])
            link = apply(str(operator), left, right)
            result, left = link if result is None else apply("and", result, link), right
        assert result is not None
        return result

    def membership(self, left: Node) -> Node:
        negated = self.accept("not")
        self.take()
        opening = self.next
        if not (self.accept("(") or self.accept("[")):
            raise self.error("`in` needs a list, as in: well in ('A1', 'A2').", opening)
        first, *others = [apply("==", left, item) for item in self.items(opening)]
        for other in others:
            first = apply("or", first, other)
        return apply("not", first) if negated else first

    def items(self, opening: Token) -> list[Node]:
        items = [self.expression()]
        while self.accept(","):
            items.append(self.expression())
        self.close(opening)
        return items

    def close(self, opening: Token) -> None:
        if self.next.kind == "end":
            raise self.error("This parenthesis is never closed.", opening)
        if not self.accept(")" if opening.content == "(" else "]"):
            raise self.unexpected()

    def operand(self) -> Node:
        token = self.take()
        if token.kind == "number":
            if math.isinf(float(token.content)):
                raise self.error("This number is too large for double precision.", token)
            return graph.number(float(token.content))
        if token.kind == "text":
            if not self.condition:
                raise self.error("Quote a column name with backticks, not quotation marks.", token)
            return graph.text(token.content)
        if token.kind in ("name", "quoted"):
            return self.named(token)
        if token.content == "(":
            inner = self.expression()
            self.close(token)
            return inner
        if token.content in ("-", "+"):
            inner = self.expression(BINDING["neg"])
            return apply("neg", inner) if token.content == "-" else inner
        if token.content in ("not", "~"):
            return apply("not", self.expression(BINDING["not"]))
        if token.content == "[":
            self.position -= 1
            raise self.unexpected()
        missing = "The formula is empty." if len(self.tokens) == 1 else "A value is missing here."
        raise self.error(missing, token)

    def named(self, token: Token) -> Node:
        name = token.content
        if token.kind == "name":
            if self.sees("("):
                return self.call(token)
            if (constant := named_constant(name)) is not None:
                return graph.number(constant)
        self.places.setdefault(name, token)
        if len(self.places) > MAX_NAMES:
            raise self.error(f"The formula has more than {MAX_NAMES:,} different names.", token)
        return graph.symbol(name)

    def call(self, token: Token) -> Node:
        name = _function_name(token.content)
        if token.content == "log":
            self.bare_logs.append(token)
        opening = self.take()
        args = self.items(opening)
        if name in SHORTHANDS:
            arity = len(_template(SHORTHANDS[name]).names)
        elif name in SPELLINGS:
            arity = SPELLINGS[name].arity
        else:
            raise self.unknown_function(token, opening, len(args))
        while name in ("min", "max") and len(args) > arity:
            args[:2] = [apply(name, *args[:2])]
        if len(args) != arity:
            wanted = f"{arity} argument{'s' * (arity > 1)}"
            raise self.error(f"{token.content} takes {wanted}, not {len(args)}.", token, self.last)
        if name in SHORTHANDS:
            return expand(SHORTHANDS[name], *args)
        return apply(SPELLINGS[name].name, *args)

    def unknown_function(self, token: Token, opening: Token, count: int) -> InputError:
        name, group = token.content, self.span(opening, self.last)
        group = group if len(group) <= _LONGEST_QUOTED else "(…)"
        glued = re.fullmatch(rf"(\w\d*)({'|'.join(SPELLINGS)})", name)
        near = suggestion(name, [*FUNCTIONS, *SHORTHANDS]) if len(name) > 2 else ""
        if name.lower() == "log":
            message = f"{name} can be read in two ways. Write ln{group} or log10{group}."
        elif glued:
            message = (
                f"There is no function {name}. For a product write {glued[1]}*{glued[2]}{group}."
            )
        elif count > 1:
            message = f"There is no function {name}.{near}"
        elif near or len(name) > 2:
            message = f"There is no function {name}.{near} For a product write {name}*{group}."
        else:
            message = (
                f"{name}{group} can be read in two ways. Write {name}*{group} for a product, or "
                f"name a function for a call, as in exp{group}."
            )
        return self.error(message, token)
