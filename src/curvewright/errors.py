"""The package's one error and one warning."""

from collections.abc import Iterable


class InputError(ValueError):
    """The input cannot be used. The message names the row, column or term at fault."""

    place: tuple[int, int] | None = None
    """Where the fault starts and ends in a formula's text, if it has one place."""


class FitWarning(UserWarning):
    """A fit did not converge, or an interpolant swings. The result's notes say more."""


def listing(names: Iterable[str], most: int = 20) -> str:
    """Names as a sentence lists them: "a, b and c"."""
    items = list(names)
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most} more"]
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the closest known name; or nothing."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.7)
    return f" Did you mean {by_folded[close[0]]}?" if close else ""
