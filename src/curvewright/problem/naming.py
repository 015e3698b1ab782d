"""Matching a formula's names to columns, and refusing names that can be read in two ways."""

import re
from collections.abc import Collection, Sequence

from curvewright.catalogue.names import find_family, no_such_model, unknown_name
from curvewright.errors import InputError, listing
from curvewright.formula.algebra import terms
from curvewright.formula.graph import ZERO, names_in_order, symbol
from curvewright.formula.parser import MAX_LENGTH, Formula, parse_formula
from curvewright.formula.printing import name_text, to_text
from curvewright.problem.ambiguity import LETTER
from curvewright.tables.frames import Frame

_COORDINATES = ("x", "y", "z", "t")


def predictor_columns(
    formula: Formula, names: Collection[str], columns: Sequence[str], x: str | None
) -> dict[str, str]:
    """Letter case is overlooked if no name is exactly a column. Otherwise a name that matches only
    loosely may as well be a parameter, and the user must choose."""
    exact = {name: name for name in names if name in columns}
    if x is not None and "x" in names:
        exact["x"] = x
    frame, loose = Frame(dict.fromkeys(columns)), dict[str, str]()
    for name, token in formula.places.items():
        is_exact = name in exact or (token.kind == "quoted" and name_text(name) == name)
        column = None if is_exact or name not in names else frame.find(name)
        if column is not None and column not in exact.values():
            loose[name] = column
    for name, column in loose.items():
        if name == "x" or name_text(name) != name:
            continue
        beside_x = "x" in loose and len(name) == 1 and name not in _COORDINATES
        if exact or beside_x or list(loose.values()).count(column) > 1:
            raise formula.error(
                name,
                f"{name} can be read in two ways. Write {name_text(column)} for the column, or "
                f"`{name}` in backticks for a parameter.",
            )
    return loose | exact


def unquoted_columns(text: str, columns: Collection[str]) -> InputError | None:
    """The error for text that could be read if its columns' names were written properly."""
    spellings = sorted(filter(str.strip, columns), key=len, reverse=True)
    if not spellings or len(text) > MAX_LENGTH:
        return None
    # A file's heading "Time (s)" is the column Time, so a unit may follow a name.
    either = "|".join(map(re.escape, spellings))
    pattern = re.compile(rf"`[^`]*`|(?<![\w.])({either})(?!\w)( \([^()]*\)| \[[^\[\]]*\])?")
    changed = {}

    def respell(match: re.Match[str]) -> str:
        if not match[1] or (not match[2] and not re.search(r"[^\d.]", match[1])):
            return match[0]
        if name_text(match[1]) != match[0]:
            changed[match[1]] = name_text(match[1])
        return name_text(match[1])

    mended = pattern.sub(respell, text)
    try:
        parse_formula(mended)
    except InputError:
        return None
    if all(name == spelling for name, spelling in changed.items()):
        if not re.search(rf"(?:{either}) [(\[][^-+()\[\]]*[)\]]", text):
            return None  # x (x + 1) lacks an operator, and has no unit
        return InputError(f"A column is named without its unit. Write: {mended}")
    return InputError(f"A column's name that has spaces or signs goes in backticks: {mended}")


def refuse_without_predictor(formula: Formula, columns: Sequence[str]) -> None:
    """Only a lone constant may do without one."""
    expression, word = formula.expression, formula.expression.name
    if word and not formula.relation and not LETTER.fullmatch(word):
        raise no_such_model(word, f", and for a constant y = {name_text(word)}")
    if expression.args and (error := unknown_name(formula.source)):
        raise error
    if formula.relation and expression.args:
        name = formula.source.partition(formula.relation)[2].strip()
        if find_family(name):
            raise InputError(f"A model's name stands alone: write {name}, and choose x and y.")
    if expression.args and any(len(n) > 4 and find_family(n) for n in expression.names):
        raise InputError(
            "The formula uses no predictor. Named models can only be added to one another, as in "
            "gaussian + gaussian + line; anything else needs their formulas typed out."
        )
    if expression.args and expression.names:
        raise InputError(
            f"The formula uses no predictor: none of {listing(names_in_order(expression))} is a "
            f"column. The columns are {listing(map(name_text, columns))}. Use a column's name in "
            "the formula, or say which column is x."
        )


def refuse_list_of_terms(formula: Formula) -> None:
    """For a formula with no parameter. After ~, R would give each term a coefficient."""
    if formula.relation != "~":
        return
    left = to_text(formula.response or symbol("y"))
    moving = [term for term, _ in terms(formula.expression) if term.names]
    letters = [*"abcdfghk", *(f"b{k}" for k in range(len(moving) + len(formula.places)))]
    intercept, *slopes = (symbol(name) for name in letters if name not in formula.places)
    fitted = sum((b * term for b, term in zip(slopes, moving, strict=False)), ZERO + intercept)
    raise InputError(
        f"The formula has no parameter. Write {left} = {to_text(fitted)} to fit coefficients, or "
        f"{left} = {to_text(formula.expression)} to compare the data with that law itself."
    )
