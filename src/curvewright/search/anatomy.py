"""The parts of a formula that the search treats as units: its terms, waves and denominators."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from curvewright.formula.algebra import factors, largest_parts, terms
from curvewright.formula.derivatives import derivative, gradient
from curvewright.formula.functions import FUNCTIONS, Shape
from curvewright.formula.graph import ZERO, Node, names_in_order, substitute, symbol, walk

_LEVEL_OFF = ("sin", "cos", "sinc", "tanh", "atan", "erf", "erfc")


class Wave(NamedTuple):
    """The argument of a periodic function. It runs along `carrier`, such as x or ln x."""

    argument: Node
    carrier: Node
    frequency: str | None
    phase: str | None


class Anatomy:
    """`groups` and `like_terms` hold positions among the parameters, linear ones excepted."""

    def __init__(
        self, expression: Node, parameters: Sequence[str], linear_count: int, givens: Sequence[str]
    ) -> None:
        self.expression, self.parameters = expression, parameters
        self.unknowns = {*parameters, *givens}
        self.predictors = [n for n in names_in_order(expression) if n not in self.unknowns]
        self.index = {name: j for j, name in enumerate(parameters) if j >= linear_count}
        nodes = [n for n in walk(expression) if self.varies(n) and self.searched(n)]
        inner_sums = {a for n in nodes if n.op in ("+", "-") for a in n.args}
        sums = [n for n in nodes if n.op in ("+", "-") and n not in inner_sums]
        self.waves = [
            self._wave(argument)
            for argument in dict.fromkeys(
                n.args[0]
                for n in nodes
                if n.op in FUNCTIONS and FUNCTIONS[n.op].shape is Shape.WAVE
            )
        ]
        # A sinc has aliases as a wave does, but its argument is drawn as a peak's is.
        self.oscillations = self.waves + [self._wave(n.args[0]) for n in nodes if n.op == "sinc"]
        self.modulators = {
            inner
            for wave in self.waves
            for inner in self._oscillations_in(wave.argument)
            if inner != wave
        }
        self.modulated = {
            wave for wave in self.waves if len(self._oscillations_in(wave.argument)) > 1
        }
        # The frequencies of waves that multiply each other add up.
        self.products = {
            (one, other)
            for node in nodes
            if node.op == "*" and len(self.oscillations) > 1
            for one, other in product(*map(self._oscillations_in, node.args))
            if one != other
        }
        divisors = [f for n in nodes if n.op == "/" for f, _ in factors(n.args[1])]
        self.denominators = [d for d in dict.fromkeys(divisors) if d in sums]
        parts = [term for node in sums for term, _ in terms(node)]
        parts += [node for node in nodes if node.op in FUNCTIONS]
        found = [tuple(sorted(self.searched(part))) for part in parts]
        found += [(j,) for j in self.index.values()]
        self.groups = [g for g in dict.fromkeys(found) if 0 < len(g) < len(self.index)]
        phases = {wave.phase for wave in self.waves}
        # Each position, with a sum such as x - m that is zero there.
        self.positions = {
            self.index[term.name]: node
            for node in reversed(sums)
            if any(self.varies(term) and not self.searched(term) for term, _ in terms(node))
            for term, _ in terms(node)
            if term.op == "symbol" and term.name in self.index and term.name not in phases
        }
        self.like_terms = list(dict.fromkeys(like for s in sums for like in self._like_terms(s)))

    @cached_property
    def views(self) -> list[tuple[str, ...]]:
        """The sets of predictors along which a searched parameter can place a feature."""

        def is_bent(node: Node) -> bool:
            return node.op not in ("+", "-", "*", "neg") or not self.searched(node)

        def along(node: Node) -> tuple[str, ...]:
            return tuple(name for name in self.predictors if name in node.names)

        parts = [part for part in walk(self.expression, skip=is_bent) if is_bent(part)]
        found = [along(part) for part in parts if self.searched(part)]
        # A product of peaks is one spot.
        found += [along(term) for term, _ in terms(self.expression) if self.searched(term)]
        return [view for view in dict.fromkeys(found) if view]

    @cached_property
    def exchanges(self) -> list[tuple[list[int], list[int]]]:
        """The positions of two terms of unlike shape, which may have taken each other's feature."""
        alike = [{j for term in like for j in term} for like in self.like_terms]
        placed = [
            sorted(own, key=lambda j: sorted(self.positions[j].names - self.unknowns))
            for term, _ in terms(self.expression)
            if (own := self.positions.keys() & self.searched(term))
        ]
        return [
            (one, other)
            for one, other in combinations(placed, 2)
            if len(one) == len(other) == len({*one, *other}) / 2
            and not any({*one, *other} <= members for members in alike)
        ]

    @cached_property
    def sizes(self) -> list[int]:
        """The parameters that are heights, widths or rates: no baseline, position or phase."""
        alone = [term for term, _ in terms(self.expression) if not self.searched(term)]
        others = {wave.phase for wave in self.waves}.union(*(term.names for term in alone))
        slopes = gradient(self.expression, self.parameters)
        return [
            j
            for j, name in enumerate(self.parameters)
            if name not in others and j not in self.positions and slopes[j] is not ZERO
        ]

    def envelope(self, wave: Wave) -> list[int]:
        """The other searched parameters of the terms that hold the wave."""
        holding = [term for term, _ in terms(self.expression) if wave.argument in walk(term)]
        others = {j for term in holding for j in self.searched(term)}
        return sorted(others - {*self.searched(wave.argument)})

    def weakest_gain(self, theta: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """About what the weakest part of a fit takes off the sum of squares: the least Wald
        statistic of its `sizes`, from `errors` for a noise level of 1. Or 0, where one has none."""
        if not self.sizes:
            return np.zeros(theta.shape[:-1])
        wald = (theta[..., self.sizes] / errors[..., self.sizes]) ** 2
        return np.asarray(np.nan_to_num(wald, posinf=0).min(axis=-1))

    def varies(self, node: Node) -> bool:
        return not node.names <= self.unknowns

    def searched(self, node: Node) -> list[int]:
        return [self.index[name] for name in node.names if name in self.index]

    def is_bounded(self, node: Node) -> bool:
        """Whether the node stays within a fixed range, however far the predictors run."""

        def ends(part: Node) -> bool:
            return part.op in _LEVEL_OFF or not self.varies(part)

        return all(
            ends(part)
            or part.op in ("+", "-", "*", "neg")
            or (part.op in ("/", "^") and not self.varies(part.args[1]))
            for part in walk(node, skip=ends)
        )

    def _oscillations_in(self, node: Node) -> list[Wave]:
        inside = set(walk(node))
        return [wave for wave in self.oscillations if wave.argument in inside]

    def _wave(self, argument: Node) -> Wave:
        carriers = [n for n in largest_parts([argument], without=self.unknowns) if n.names]
        names = [name for name in names_in_order(argument) if name in self.index]
        steady = [name for name in names if not self.varies(derivative(argument, name))]
        moving = [name for name in names if name not in steady]
        running = [term for term, _ in terms(argument) if not self.is_bounded(term)]
        moving.sort(key=lambda name: not any(name in term.names for term in running))
        return Wave(argument, carriers[0], next(iter(moving), None), next(iter(steady), None))

    def _like_terms(self, node: Node) -> list[tuple[tuple[int, ...], ...]]:
        """Sets of terms that differ only in their parameters. Each term is given as its own
        parameters, led by the one to sort on: its position if it has one."""
        by_shape: dict[frozenset[Node], list[list[str]]] = {}
        for term, _ in terms(node):
            bent = [f.args[0] if f.op == "neg" else f for f, _ in factors(term)]
            bent = [f for f in bent if self.varies(f) and self.searched(f)]
            names = [n for f in bent for n in names_in_order(f) if n in self.index]
            names = list(dict.fromkeys(names))
            blanks = {name: symbol(f"`{k}") for k, name in enumerate(names)}
            by_shape.setdefault(frozenset(substitute(f, blanks) for f in bent), []).append(names)
        result = []
        for members in by_shape.values():
            own = [
                [self.index[name] for name in slot]
                for slot in zip(*members, strict=True)
                if len(set(slot)) == len(members) > 1
            ]
            own.sort(key=lambda slot: slot[0] not in self.positions)
            if own:
                result.append(tuple(zip(*own, strict=True)))
        return result


anatomy_of = lru_cache(maxsize=2048)(Anatomy)
