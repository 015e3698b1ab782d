"""What the search is given: a formula, its compiled form, and the data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from curvewright.engine.points import Points
from curvewright.formula.graph import Node
from curvewright.search.anatomy import Anatomy, anatomy_of
from curvewright.solve.batch import Outcome, Plan, descend, holding
from curvewright.tables.blocks import thinned_rows


@dataclass
class Task:
    """`expression` is the formula as typed; the points' program may also hold its limits. The
    residuals of a stand-in that `is_denoised` never look like noise."""

    expression: Node
    points: Points
    columns: Mapping[str, np.ndarray]
    bounds: np.ndarray | None
    is_denoised: bool = False

    @cached_property
    def anatomy(self) -> Anatomy:
        return anatomy_of(self.expression, *self.points.program.recipe[1:])

    @cached_property
    def weights(self) -> np.ndarray:
        """Relative to the largest, so that sums of them stay in range."""
        roots = self.points.root_weights
        return (
            np.broadcast_to(1.0, self.points.count) if roots is None else (roots / roots.max()) ** 2
        )

    @cached_property
    def weight_unit(self) -> float:
        """The largest weight, by which a sum under `weights` is less than the engine's."""
        roots = self.points.root_weights
        return 1.0 if roots is None else float(roots.max() ** 2)

    @cached_property
    def order(self) -> np.ndarray:
        """The rows in order of the predictor that takes the most values."""
        columns = [self.columns[name] for name in self.anatomy.predictors]
        if len(columns) > 1:
            columns.sort(key=lambda column: -len(np.unique(column[:10_000])))
        return np.argsort(columns[0] if columns else self.weights, kind="stable")

    def named(self, theta: np.ndarray) -> dict[str, Any]:
        """Every name's value, for the NumPy evaluator. The parameters are `theta`'s first axis."""
        program = self.points.program
        values = zip(
            (*program.parameters, *program.givens), (*theta, *self.points.givens), strict=True
        )
        return {**self.columns, **dict(values)}

    def residuals(self, theta: np.ndarray) -> np.ndarray:
        """0 where the model is not finite."""
        residuals = self.points.values(theta)
        np.subtract(self.points.y, residuals, out=residuals)
        return (
            residuals
            if np.isfinite(residuals).all()
            else np.nan_to_num(residuals, posinf=0, neginf=0)
        )

    def sse(self, theta: np.ndarray) -> float:
        return float(self.losses(self.points.values(theta), slice(None)).sum())

    def losses(self, fitted: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """What each of these rows adds to the objective, up to a constant."""
        y, weights = self.points.y[rows], self.weights[rows] * self.weight_unit
        if self.points.poisson:
            return np.asarray(2 * weights * (fitted - np.where(y > 0, y * np.log(fitted), 0)))
        return np.asarray(weights * (y - fitted) ** 2)

    @cached_property
    def sst(self) -> float:
        mean = np.average(self.points.y, weights=self.weights)
        return float(self.weights @ (self.points.y - mean) ** 2 * self.weight_unit)

    def interest(self, residuals: np.ndarray) -> np.ndarray:
        """How often to draw a position at each row: mostly where a fit misses the data."""
        misfit, signed = np.empty(len(residuals)), (residuals * np.sqrt(self.weights))[self.order]
        misfit[self.order] = np.convolve(signed / abs(signed).max(), [1, 1, 1])[1:-1] ** 2
        return np.asarray(np.nan_to_num(misfit / misfit.mean()) + 0.7)

    def pattern(self, residuals: np.ndarray) -> float:
        """The correlation of neighbouring residuals, in standard deviations of that of noise."""
        ordered = (residuals * np.sqrt(self.weights))[self.order]
        ordered /= abs(ordered).max()
        return float(ordered[1:] @ ordered[:-1] / (ordered @ ordered) * np.sqrt(len(ordered)))

    def looks_like_noise(self, residuals: np.ndarray) -> bool:
        """A wave that was missed leaves no pattern if it is fast, so they must be small too."""
        explained = self.weights @ residuals**2 * self.weight_unit < 0.25 * self.sst
        return bool(explained and self.pattern(residuals) < 1.5)

    def descend(self, starts: np.ndarray, plan: Plan, bounds: np.ndarray | None = None) -> Outcome:
        return descend(self.points, starts, self.bounds if bounds is None else bounds, plan)

    def holding(self, theta: np.ndarray, held: np.ndarray) -> np.ndarray:
        return holding(self.bounds, theta, held)

    def thinned(self, size: int) -> Task:
        """The same task on at most `size` of its rows, from all over the data."""
        if self.points.count <= size:
            return self
        rows = thinned_rows(self.points.count, size)
        columns = {name: self.columns[name][rows] for name in self.anatomy.predictors}
        weights = self.weights[rows] * (self.points.count / size)
        return self.on_rows(columns, self.points.y[rows], weights)

    def on_rows(
        self, columns: Mapping[str, np.ndarray], y: np.ndarray, weights: np.ndarray
    ) -> Task:
        """The same task on other data, whose weights are on the scale of `self.weights`."""
        roots = self.points.root_weights
        scaled = np.sqrt(weights) * (1.0 if roots is None else roots.max())
        points = Points(self.points.program, columns, self.points.givens, y, scaled)
        return replace(self, points=points, columns=columns)
