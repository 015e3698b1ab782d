"""A limit on the work that goes into answers nobody asked for, such as a print's intervals.

Work is counted, never timed, so the same fit always gets the same answers. A core does about one
unit a nanosecond. What an earlier question left in a cache is counted all the same.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field

from curvewright.formula.functions import FUNCTIONS
from curvewright.formula.graph import Node, walk

_ELEMENTARY, _COSTLY = 4, 80  # for one row, with derivatives; arithmetic counts 1
_SPECIAL = ("voigt", "voigt_dispersion", "gamma", "lgamma", "digamma", "wrightomega", "erfcx")


@dataclass
class _Allowance:
    left: float
    paid: set[Hashable] = field(default_factory=set)


_current: ContextVar[_Allowance | None] = ContextVar("allowance", default=None)


class _ExhaustedError(Exception):
    pass


@contextmanager
def at_most(work: float) -> Iterator[None]:
    """Leave the block as soon as more than this has been spent in it."""
    token = _current.set(_Allowance(work))
    try:
        with suppress(_ExhaustedError):
            yield
    finally:
        _current.reset(token)


def spend(work: float, once_for: Hashable = None) -> None:
    """Work whose result is kept counts `once_for` that result in each block."""
    if (allowance := _current.get()) is None or once_for in allowance.paid:
        return
    allowance.left -= work
    if once_for is not None:
        allowance.paid.add(once_for)
    if allowance.left < 0:
        raise _ExhaustedError


def affordable(wanted: int, work_of_each: float) -> int:
    allowance = _current.get()
    return wanted if allowance is None else int(min(wanted, allowance.left / work_of_each))


def row_work(expression: Node) -> int:
    """Of the expression and its derivatives at one row."""

    def work(node: Node) -> int:
        if node.op in _SPECIAL or (node.op == "^" and node.args[1].names):
            return _COSTLY
        return _ELEMENTARY if node.op in FUNCTIONS else 1

    return sum(work(node) for node in walk(expression) if node.args)
