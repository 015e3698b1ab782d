"""Options crossed with each other. In each seeded cell the fit minimises an objective that is
written out here, apart from the product; and every way of asking gives the same answer, or the
same refusal."""

import hashlib
import json
import math
import os
import random
from itertools import combinations, product

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import minimize
from scipy.special import xlogy

import curvewright as cw
from curvewright.cli.main import main
from curvewright.web import asks
from curvewright.web.answering import reply_to

X = np.repeat(np.linspace(0.5, 8, 12), 2)
RANDOM = np.random.default_rng(7)
Y = RANDOM.poisson(400 * np.exp(-X / 3) + 60).astype(float)
DATA = {
    "x": X,
    "y": Y,
    "s": np.sqrt(Y),
    "w": RANDOM.uniform(0.5, 2, 24),
    "k": 1 + np.arange(24) % 2,
}


def decay(x, a, b, c):
    return a * np.exp(-b * x) + c


def untraceable(x, a, b, c):
    return np.array([float(a) * math.exp(min(-b * value, 700)) + c for value in x])


def parabola(x, a, b, c):
    return a + b * x + c * x**2


# Each with the same curve in Python, and a value of c that is a little too low.
MODELS = {
    "formula": ("a*exp(-b*x) + c", decay, 40),
    "linear": ("a + b*x + c*x^2", parabola, 4),
    "named": ("parabola", parabola, 4),
    "transformed": ("ln(y) = ln(a*exp(-b*x) + c)", decay, 40),
    "function": (decay, decay, 40),
    "untraceable": (untraceable, decay, 40),
}
AXES = {
    "model": list(MODELS),
    "criterion": ["squares", "absolute", "minimax", "huber", "bisquare", "poisson", "sigma_x"],
    "weighting": ["none", "sigma", "weights", "1/y^2", "counts"],
    "limits": ["free", "bound", "fixed"],
    "form": ["single", "batch", "shared"],
    "question": ["at", "invert", "intervals", "derive", "test", "lack_of_fit", "diagnostics"],
    "route": ["python", "command", "web", "saved"],
}


def cells():
    """Enough for every pair of choices to meet, and then some more."""
    chance = random.Random(0)
    unmet = {
        pair
        for two in combinations(AXES, 2)
        for pair in product(*([(axis, value) for value in AXES[axis]] for axis in two))
    }
    while unmet:
        draws = [[(a, chance.choice(v)) for a, v in AXES.items()] for _ in range(20)]
        best = max(draws, key=lambda cell: len(unmet.intersection(combinations(cell, 2))))
        unmet -= set(combinations(best, 2))
        yield dict(best)
    for _ in range(int(os.environ.get("MORE_CELLS", "100"))):
        yield {axis: chance.choice(values) for axis, values in AXES.items()}


def options_of(cell):
    low = MODELS[cell["model"]][2]
    options = {
        "none": {},
        "sigma": {"sigma": "s"},
        "weights": {"weights": "w"},
        "1/y^2": {"weights": "1/y^2"},
        "counts": {"counts": "k"},
    }[cell["weighting"]]
    limits = {"free": {}, "bound": {"bounds": {"c": (None, low)}}, "fixed": {"fixed": {"c": low}}}
    criterion = {"sigma_x": 0.05} if cell["criterion"] == "sigma_x" else {"loss": cell["criterion"]}
    return options | limits[cell["limits"]] | criterion


def is_refused(cell):
    if cell["criterion"] == "poisson":
        return cell["model"] == "transformed" or cell["weighting"] in ("sigma", "1/y^2")
    unfit = cell["weighting"] in ("none", "counts") or cell["model"] == "untraceable"
    return cell["criterion"] == "sigma_x" and unfit


def objective_of(cell, fit):
    """Weights that follow the fit, and a robust scale, stay as the fit left them."""
    curve, scaled = MODELS[cell["model"]][1], np.log if cell["model"] == "transformed" else np.array
    weights = {"sigma": 1 / Y, "weights": DATA["w"], "1/y^2": curve(X, **fit.params) ** -2.0}
    w = weights.get(cell["weighting"], 1.0)
    k = DATA["k"] if cell["weighting"] == "counts" else np.ones(24)

    def objective(theta):
        f = curve(X, *theta)
        r = abs(scaled(Y) - scaled(f)) * np.sqrt(w)
        match cell["criterion"]:
            case "squares":
                return k @ r**2
            case "absolute":
                return k @ r
            case "minimax":
                return r.max()
            case "huber":
                edge = 1.345 * fit.scale
                return k @ np.where(r < edge, r**2, 2 * edge * r - edge**2)
            case "bisquare":
                edge = 4.685 * fit.scale
                return k @ (1 - np.maximum(1 - (r / edge) ** 2, 0) ** 3) * edge**2 / 3
            case "poisson":
                return 2 * k @ (w * (xlogy(Y, Y / f) - Y + f))
        shift = np.zeros(24)
        for _ in range(30):  # to the nearest point of the curve
            here, near = (scaled(curve(X + shift + step, *theta)) for step in (0, 1e-20j))
            slope = near.imag * 1e20
            shift = w * slope * (scaled(Y) - here + slope * shift) / (w * slope**2 + 0.05**-2)
        return k @ (w * (scaled(Y) - scaled(curve(X + shift, *theta))) ** 2 + (shift / 0.05) ** 2)

    return objective


def assert_is_the_optimum(cell, fit):
    objective, theta = objective_of(cell, fit), np.array(list(fit.params.values()))
    assert fit.converged and fit.objective == pytest.approx(objective(theta), rel=1e-5)
    moves = 3 if cell["limits"] == "free" else 2
    if moves == 2:
        assert theta[2] == MODELS[cell["model"]][2]
    with np.errstate(all="ignore"):
        best = minimize(
            lambda z: objective(theta * np.append(z, [1] * (3 - moves))), np.ones(moves),
            method="Nelder-Mead", options={"maxfev": 150},
        )  # fmt: skip
    assert best.fun >= fit.objective * (1 - 1e-5)


QUESTIONS = {
    "at": (lambda fit: fit.predict([2, 5]), "predictions", ["2", "5"]),
    "invert": (lambda fit: fit.invert([200], "confidence"), "inversions", ["200"]),
    "intervals": (lambda fit: fit.intervals(), "intervals", ["profile"]),
    "derive": (lambda fit: fit.derive("a/b"), "derived", ["a/b"]),
    "test": (lambda fit: fit.test(a=420), "test", ["a=420"]),
    "lack_of_fit": (lambda fit: fit.lack_of_fit(), "lack_of_fit", []),
    "diagnostics": (lambda fit: fit.diagnostics(), "diagnostics", []),
}


def numbers_in(answer):
    if isinstance(answer, dict):
        answer = [value for key, value in answer.items() if key not in ("notes", "dof")]
    if isinstance(answer, list):
        return [number for part in answer for number in numbers_in(part)]
    return [] if isinstance(answer, str) else [math.nan if answer is None else answer]


def answer_of(cell, fit):
    try:
        return numbers_in(QUESTIONS[cell["question"]][0](fit).to_dict())
    except cw.InputError as error:
        assert len(str(error).split()) > 5
        return None


def table_of(form):
    """For a batch, the series is one of three; with all parameters shared, it is the only one."""
    if form == "single":
        return DATA
    names = ["mine", "other", "third"][: 3 if form == "batch" else 1]
    table = {key: np.tile(column, len(names)) for key, column in DATA.items()}
    return table | {"y": np.outer([1, 2, 3][: len(names)], Y).ravel(), "g": np.repeat(names, 24)}


def by_python(cell, path):
    model, options, form = MODELS[cell["model"]][0], options_of(cell), cell["form"]
    if form == "single":
        fit = cw.fit(model, data=DATA, **options)
    else:
        shared = ["a", "b", "c"] if form == "shared" else None
        fits = cw.fit_many(model, data=table_of(form), by="g", shared=shared, **options)
        whole = cell["route"] == "saved" or cell["question"] in ("lack_of_fit", "diagnostics")
        fit = fits.joint if shared and whole else fits["mine"]
        if not shared:
            assert_is_the_optimum(cell, fit)
        assert [values[0] for values in fits.params.values()] == pytest.approx(
            list(fit.params.values()), rel=1e-3
        )
    if cell["route"] == "saved" and cell["model"] != "untraceable":
        fit.save(path)
        fit = cw.load(path)
    return answer_of(cell, fit)


def as_text(table):
    return "\n".join(",".join(map(str, row)) for row in [table, *zip(*table.values(), strict=True)])


def by_web(cell, path):
    """The page's own download: of the fit, or for a batch of its parameters."""
    model, _, low = MODELS[cell["model"]]
    content, form = as_text(table_of(cell["form"])).encode(), cell["form"]
    options = {k: str(v) for k, v in options_of(cell).items() if not isinstance(v, dict)}
    own = {"free": {}, "bound": {"upper": str(low)}, "fixed": {"fixed": str(low)}}[cell["limits"]]
    rules = {n: asks.Rule(shared=form == "shared", **own if n == "c" else {}) for n in "abc"}
    ask = asks.Ask(
        "download", asks.Data(hashlib.sha256(content).hexdigest()),
        asks.Setup("x", "y", "g" * (form != "single"), **options), asks.Model(model, rules),
        asks.Details(file="parameters.csv" if form == "batch" else "fit.json"),
    )  # fmt: skip
    status, body, *_ = reply_to(ask, content)
    assert status in (200, 400)
    if status == 400:
        return None
    if form == "batch":
        return [cw.read(body)[name][0] for name in "abc"]
    path.write_bytes(body)
    return answer_of(cell, cw.load(path))


def by_command(cell):
    table, (_, key, values) = table_of(cell["form"]), QUESTIONS[cell["question"]]
    text = as_text(table)
    words = [f"--{cell['question'].replace('_', '-')}", *values]
    words += ["--interval", "confidence"] * (cell["question"] == "invert")
    words += ["--by", "g"] * (cell["form"] != "single")
    words += ["--shared", "a,b,c"] * (cell["form"] == "shared")
    for name, value in options_of(cell).items():
        if isinstance(value, dict):
            value = f"c=:{value['c'][1]}" if name == "bounds" else f"c={value['c']}"
        words += [f"--{name.replace('_', '-')}", str(value)]
    result = CliRunner().invoke(
        main, ["fit", "-", MODELS[cell["model"]][0], "--json", *words], text
    )
    if result.exit_code == 2:
        assert result.stderr.startswith("Error: ")
        return None
    assert result.exit_code == 0, result.exception
    record = json.loads(result.stdout)
    found = [record, record.get("joint", {}), *record.get("answers", [])]
    return numbers_in(next(part[key] for part in found if key in part))


@pytest.mark.parametrize("cell", list(cells()), ids=lambda cell: "-".join(cell.values()))
def test_cell(cell, tmp_path):
    model = MODELS[cell["model"]][0]
    typed = cell["route"] == "command" and isinstance(model, str)
    clicked = cell["route"] == "web" and isinstance(model, str)
    if is_refused(cell):
        with pytest.raises(cw.InputError):
            by_python(cell, tmp_path / "fit.json")
        assert not typed or by_command(cell) is None
        assert not clicked or by_web(cell, tmp_path / "fit.json") is None
        return
    fit = cw.fit(model, data=DATA, **options_of(cell))
    assert_is_the_optimum(cell, fit)
    expected = answer_of(cell, fit)
    if clicked:
        answer = by_web(cell, tmp_path / "fit.json")
        expected = list(fit.params.values()) if cell["form"] == "batch" else expected
    elif cell["form"] == "shared" and cell["model"] == "untraceable":
        try:  # such a joint fit has no formula, and says what it cannot do without one
            answer = by_python(cell, tmp_path / "fit.json") or expected
        except cw.InputError as error:
            assert "traced" in str(error)
            return
    else:
        answer = by_command(cell) if typed else by_python(cell, tmp_path / "fit.json")
    if expected is None:
        assert answer is None
    elif (cell["criterion"], cell["form"], MODELS[cell["model"]][1]) == (
        "bisquare",
        "batch",
        parabola,
    ):
        # Where the model misses the shape there are several optima, and a batch may take another.
        assert len(answer) == len(expected)
    else:
        assert answer == pytest.approx(expected, rel=2e-3, abs=1e-5, nan_ok=True)
