"""The questions to a fit, each answered only while its panel is open."""

import re
from typing import Any

import numpy as np

import curvewright as cw
from curvewright.show import summary
from curvewright.show.numbers import branches_text, figure, with_error
from curvewright.web import blocks, calls
from curvewright.web.blocks import Block
from curvewright.web.work import Work

_MOST_INFLUENTIAL = 200


def intervals(work: Work) -> list[Block]:
    details, level = work.details, work.details.level
    try:
        fit = work.fit
    except cw.InputError:
        return []  # it is said under the formula
    found = fit.intervals(details.method, level=level)
    rows = [(n, figure(fit.params[n]), _between(ends)) for n, ends in found.items()]
    shown = [blocks.grid(("Parameter", "Value", f"{level:.0%} interval"), rows)]
    shown += blocks.notes(found.notes)
    derived, slips = summary.derived(fit._estimate, level), []
    if text := details.derive.strip():
        try:
            derived[text] = fit.derive(text, level=level)
        except cw.InputError as error:
            slips.append({"kind": "error", "text": str(error).partition("\n    ")[0]})
    if derived:
        rows = []
        for name, each in derived.items():
            interval = "about " * summary.is_approximate(each) + _between(*each.branches)
            rows.append((name, with_error(each.value, each.stderr), interval))
        shown.append(blocks.grid(("Derived", "Value", f"{level:.0%} interval"), rows))
        shown += blocks.notes({note: None for each in derived.values() for note in each.notes})
    return [blocks.heading("Confidence intervals"), *shown, *slips]


def _between(*branches: tuple[float, float]) -> str:
    lower, upper = branches[0][0], branches[-1][1]
    is_width = lower < upper
    return branches_text(branches) if is_width else figure(lower if upper == upper else upper)


def predict(work: Work) -> list[Block]:
    fit, details = work.fit, work.details
    model = fit._estimate.problem.model
    places = {
        name: typed_values(details.at.get(name, ""), work.table[model.columns[name]])
        for name in model.predictors
    }
    if not all(map(len, places.values())):
        return []
    noise = _new_noise(work) if details.band == "prediction" else {}
    found = fit.predict(places or None, details.band, level=details.level, **noise)
    return blocks.table(found, _labels(work))


def invert(work: Work) -> list[Block]:
    details = work.details
    if not len(readings := typed_values(details.readings)):
        return []
    is_exact = details.reading_is == "exact"
    within = typed_values(details.within, work.table[work.setup.x])
    if len(within) not in (0, 2):
        raise cw.InputError("Say where to look by two values: the least x and the greatest.")
    found = work.fit.invert(
        readings, "confidence" if is_exact else "prediction", details.reading_is == "replicates",
        tuple(within) or None, level=details.level, **({} if is_exact else _new_noise(work)),
    )  # fmt: skip
    return blocks.table(found, _labels(work))


def typed_values(text: str, column: np.ndarray | None = None) -> Any:
    """A list as people type one. A comma between digits may be a decimal mark, and is refused."""
    if column is not None and column.dtype.kind == "M":
        try:
            return np.array([w.strip() for w in re.split("[;,]", text) if w.strip()], "M8[ms]")
        except ValueError:
            raise cw.InputError(
                "Write dates as 2026-03-31 or 2026-03-31 14:30, with commas between them."
            ) from None
    words = filter(None, re.split(r"(?:[\s;]|,(?=\s|$))+", text))
    return [calls.number(word, "Each value, with a space after it,") for word in words]


def _new_noise(work: Work) -> dict[str, Any]:
    setup, text = work.setup, work.details.new_noise.strip()
    if not text or not (setup.sigma or setup.weights):
        return {}
    return {"sigma" if setup.sigma else "weights": calls.number_or_text(text)}


def _labels(work: Work) -> dict[str, str]:
    ends = {end: f"{end} {work.details.level:.0%}" for end in ("lower", "upper")}
    return {**work.fit._estimate.problem.model.columns, **ends}


def residuals(work: Work) -> list[Block]:
    fit = work.fit
    try:
        test = fit.lack_of_fit(level=work.details.level)
        verdict = [blocks.paragraph(test.sentence), *blocks.notes(test.notes)]
    except cw.InputError as error:
        verdict = [blocks.paragraph(str(error))]
    found, shown = fit.diagnostics(), np.arange(len(fit.rows))
    title = "Each point"
    if len(shown) > _MOST_INFLUENTIAL:
        shown = np.argsort(-abs(found["studentized"]))[:_MOST_INFLUENTIAL]
        title = f"The {_MOST_INFLUENTIAL} points that lie farthest out, of {len(fit.rows):,}"
    forms = {"residual": ".4g", "studentized": ".2f", "leverage": ".3f", "cooks": ".3f"}
    columns = [_set(found[key][shown], form) for key, form in forms.items()]
    header = ("Row", "Residual", "Studentized", "Leverage", "Cook's distance")
    table = blocks.grid(header, zip(_set(fit.rows[shown] + 1, "d"), *columns, strict=True))
    opening = [blocks.heading("Is the model's shape right?"), *verdict]
    return [*opening, blocks.heading(title), *blocks.notes(found.notes), table]


def compare(work: Work) -> list[Block]:
    models = list(work.details.kept)
    if work.model not in models and work.model.formula.strip():
        models.append(work.model)
    if len(models) < 2:
        return []
    found = cw.compare([work.result_for(model) for model in models])
    forms = {"dof": ".0f", "sse": ".5g", "aicc": ".1f", "bic": ".1f", "weight": ".0%"}
    columns = [
        _set(found[key], form) for key, form in (forms | {"f": ".3g", "pvalue": ".2g"}).items()
    ]
    header = ("Model", "dof", "Sr", "AICc", "BIC", "weight", "F", "p", "verdict")
    names = [each.formula for each in models]
    table = blocks.grid(header, zip(names, *columns, found["verdict"].tolist(), strict=True))
    advice = (
        "Where one model is a special case of another, the verdict follows their F test at 5%, and "
        "otherwise the lowest AICc. Weight is each model's share of the evidence."
    )
    return [table, *blocks.notes(found.notes), blocks.paragraph(advice)]


def _set(values: np.ndarray, form: str) -> list[str]:
    return [format(value, form) if value == value else "-" for value in values.tolist()]


def working(work: Work) -> list[Block]:
    return blocks.working(work.fit.steps())
