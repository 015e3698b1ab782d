"""One series of a batch with shared parameters. Its curve and band are its own, but any question
that refits concerns the other series too, and so is put to the joint fit."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn

from curvewright.errors import InputError
from curvewright.fitting.adopting import share_of
from curvewright.fitting.joint import Whole
from curvewright.fitting.result import Fit
from curvewright.fitting.wide import Borrowed, WideEstimate, WideFit
from curvewright.formula.graph import substitute, symbol
from curvewright.formula.parser import parse_expression
from curvewright.formula.printing import to_text
from curvewright.infer.derive import Derived
from curvewright.infer.hypothesis import Test
from curvewright.infer.intervals import Intervals
from curvewright.notes import Note

_SHARED = Note(
    "shared",
    "This series was fitted together with others, so its standard errors, noise level and degrees "
    "of freedom are those of `fits.joint`.",
)


def joint_fit(whole: Whole) -> Fit:
    return Fit(whole.estimate) if whole.grouping.written_out else WideFit(WideEstimate(whole))


class Share(Borrowed):
    """Figures that charge for parameters belong to the joint fit alone."""

    adjusted_r2 = aicc = bic = reduced_chi2 = pvalue = math.nan
    is_share = True

    def __init__(self, whole: Whole, place: int) -> None:
        problem = whole.series.problem(int(whole.numbers[place]), alone=False)
        # A named model's derived quantities would be profiled on this series alone.
        model = replace(problem.model, family=None)
        problem = problem._replace(model=model, notes=(*problem.notes, _SHARED))
        self.whole, self.number = whole, place
        self.names = {name: whole.grouping.name(name, place) for name in problem.model.parameters}
        names = [self.names[name] for name in problem.layout.free]
        super().__init__(problem, share_of(whole, problem, place, names))

    @property
    def residual_sd(self) -> float:
        return math.sqrt(self.whole.sse / self.dof) if self.dof else math.nan


class SeriesFit(Fit):
    __slots__ = ()
    _estimate: Share

    def intervals(
        self, method: Any = "profile", resamples: int = 2000, seed: int = 0, *, level: float = 0.95
    ) -> Intervals:
        if method == "wald":
            return super().intervals(method, level=level)
        joint = joint_fit(self._estimate.whole)
        return self._part_of(joint.intervals(method, resamples, seed, level=level))

    def _part_of(self, found: Intervals) -> Intervals:
        """Of the joint fit's intervals, this series' own."""
        own = Intervals({name: found[joint] for name, joint in self._estimate.names.items()})
        own.params, own.notes = self.params, found.notes
        return own

    def derive(self, expression: str, *, level: float = 0.95) -> Derived:
        joint = joint_fit(self._estimate.whole)
        if not isinstance(expression, str):
            return joint.derive(expression)
        function = parse_expression(expression).expression
        renamed = substitute(function, {k: symbol(v) for k, v in self._estimate.names.items()})
        return replace(joint.derive(to_text(renamed), level=level), expression=to_text(function))

    def test(
        self, values: Mapping[str, float] | None = None, /, *, level: float = 0.95, **named: float
    ) -> Test:
        if isinstance(values, Mapping | None):
            given, named = {**(values or {}), **named}, {}
            values = {self._estimate.names.get(name, name): v for name, v in given.items()}
        return joint_fit(self._estimate.whole).test(values, level=level, **named)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(
            "This series shares parameters with others, and alone it would leave them out. Put "
            "that question to fits.joint."
        )

    lack_of_fit = steps = save = _refuse
