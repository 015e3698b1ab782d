"""Twins that turn the sign of a difference between parameters, as in ka - ke or top - bottom.

Of parameter sets that draw one curve, the canonical one makes those differences positive. A twin
is proposed by exchanging the two sides, or by turning signs. After an exchange those parameters
are held and the others refitted, since a scale such as V may have to follow.

Parameters run along the last axis, so one fit and a batch are served alike.
"""

from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations, islice, product
from typing import Any, NamedTuple

import numpy as np

from curvewright.formula.algebra import solve_for
from curvewright.formula.evaluate import evaluate
from curvewright.formula.graph import Node, names_in_order, walk
from curvewright.search.anatomy import Anatomy

_MOST_PAIRED, _MOST_WAYS = 4, 8

Change = dict[int, Node]  # by position, a parameter's new value in terms of the old ones


class Difference(NamedTuple):
    node: Node
    exchanges: list[Change]


@lru_cache(maxsize=2048)
def differences_of(anatomy: Anatomy) -> list[Difference]:
    """Between expressions of parameters, or between like curves: exp(-x/a) - exp(-x/b)."""
    found = []
    for node in walk(anatomy.expression):
        if node.op != "-" or any(side.names.isdisjoint(anatomy.parameters) for side in node.args):
            continue
        pairs = _unlike_parts(anatomy, *node.args) if anatomy.varies(node) else [node.args]
        ways = [_exchanges(anatomy, *pair) for pair in pairs]
        changes = [dict(ChainMap(*way)) for way in islice(product(*ways), _MOST_WAYS)]
        if pairs:
            found.append(Difference(node, changes))
    return sorted(found, key=lambda difference: anatomy.varies(difference.node))


def _unlike_parts(anatomy: Anatomy, left: Node, right: Node) -> list[tuple[Node, ...]]:
    """Where two curves differ only in expressions of parameters, those; and else nothing."""
    pairs, waiting = [], [(left, right)]
    while waiting:
        one, other = pair = waiting.pop()
        if one is other:
            continue
        if anatomy.searched(one) and anatomy.searched(other) and not any(map(anatomy.varies, pair)):
            pairs.append(pair)
        elif one.op == other.op and len(one.args) == len(other.args) > 0:
            waiting += zip(one.args, other.args, strict=True)
        else:
            return []
    return list(dict.fromkeys(pairs))


def _exchanges(anatomy: Anatomy, left: Node, right: Node) -> list[Change]:
    """The ways to give each side the other's value, by one searched parameter of each."""
    own = [
        [name for name in names_in_order(side) if name in anatomy.index and name not in other.names]
        for side, other in ((left, right), (right, left))
    ]
    return [
        {anatomy.index[one]: for_one, anatomy.index[other]: for_other}
        for one, other in product(*own)
        if (for_one := solve_for(left, one, right)) and (for_other := solve_for(right, other, left))
    ]


def negativity(anatomy: Anatomy, theta: np.ndarray, known: Mapping[str, Any]) -> np.ndarray:
    """How many differences are negative; where they disagree, the first counts for a little more.
    `known` holds the givens, and some values of each predictor along a first axis."""
    values, total = _named(anatomy, theta, known), np.zeros(theta.shape[:-1])
    for k, (node, _) in enumerate(differences_of(anatomy)):
        value = evaluate(node, values)
        if anatomy.varies(node):
            value = np.where((value > 0).any(axis=0), 0, np.nansum(value, axis=0))
        total += (value < 0) * (1 + 0.5 * (k == 0))
    return total


def log_distance(theta: np.ndarray, start: np.ndarray) -> np.ndarray:
    """From a start, which is NaN where it has no value. It is rounded, so that the last digits
    do not choose among equals."""
    ratios = np.log(abs(theta / start)).clip(-50, 50)
    return np.asarray(np.nansum(ratios**2 + 1e4 * (theta * start < 0), axis=-1).round(3))


def exchanges_of(anatomy: Anatomy) -> list[Change]:
    found = (tuple(sorted(change.items())) for _, own in differences_of(anatomy) for change in own)
    return list(map(dict, dict.fromkeys(found)))


def sign_changes_of(anatomy: Anatomy) -> list[list[int]]:
    """Sets of parameters whose signs might turn a difference of linear ones, as a slope's does."""
    if all(own for _, own in differences_of(anatomy)):
        return []
    places = list(anatomy.index.values())
    counts = (1, 2) if len(places) <= _MOST_PAIRED else (1,)
    return [list(chosen) for count in counts for chosen in combinations(places, count)]


def changed(
    anatomy: Anatomy, theta: np.ndarray, known: Mapping[str, Any], change: Change
) -> np.ndarray:
    values, proposal = _named(anatomy, theta, known), theta.copy()
    for j, node in change.items():
        proposal[..., j] = evaluate(node, values)
    return proposal


def _named(anatomy: Anatomy, theta: np.ndarray, known: Mapping[str, Any]) -> dict[str, Any]:
    return {**known, **dict(zip(anatomy.parameters, np.moveaxis(theta, -1, 0), strict=True))}
