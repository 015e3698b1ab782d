"""Questions to a fit, beside their peers: `python -m benchmarks.questions [PART OF A NAME]`.

Each side starts from its own finished fit, and the answers are checked against each other first.
"""

import math
import sys

import lmfit
import numpy as np
import statsmodels.api as sm
from scipy import stats
from scipy.optimize import brentq, curve_fit

import curvewright as cw
from benchmarks.timing import report, seconds
from curvewright.infer.profile import _known

DECAY, TRUTH = "a*exp(-b*x) + c", (5.0, 0.4, 1.0)
RESAMPLES, READINGS, PLACES = 2_000, 10_000, 1_000_000


def decay(x, a, b, c):
    return a * np.exp(-b * x) + c


def decay_jacobian(x, a, b, c):
    e = np.exp(-b * x)
    return np.array([e, -a * x * e, np.ones_like(x)]).T


def measured(count):
    x = np.linspace(0, 10, count)
    y = decay(x, *TRUTH) + 0.1 * np.random.default_rng(count).standard_normal(count)
    return x, y, cw.fit(DECAY, x, y)


def bootstrap(count):
    x, _, fit = measured(count)
    start, fitted, residuals = list(fit.params.values()), fit.fitted, fit.residuals

    def ours():
        return list(fit.intervals("bootstrap", RESAMPLES).values())

    def theirs(jac=None):
        imitations = fitted + np.random.default_rng(0).choice(residuals, (RESAMPLES, count))
        values = [curve_fit(decay, x, y, start, jac=jac, check_finite=False)[0] for y in imitations]
        return np.quantile(values, [0.025, 0.975], axis=0).T

    np.testing.assert_allclose(ours(), theirs(), rtol=0.05)
    mine, *peers = seconds(ours, theirs, lambda: theirs(decay_jacobian), rounds=3)
    report(f"Bootstrap, {count:,} points", mine, "curve_fit, best of two", min(peers), 50)


def profile(count):
    x, y, fit = measured(count)

    def prepared(**options):
        minimizer = lmfit.Minimizer(
            lambda p: decay(x, *p.valuesdict().values()) - y, lmfit.create_params(**fit.params),
            nan_policy="propagate", **options,
        )  # fmt: skip
        result = minimizer.leastsq()
        return lambda: lmfit.conf_interval(minimizer, result, sigmas=[0.95])

    def jacobian(p):
        return decay_jacobian(x, *p.valuesdict().values())[:, [each.vary for each in p.values()]]

    peers = prepared(), prepared(Dfun=jacobian)
    for peer in peers:
        ends = [(low[1], high[1]) for low, _, high in peer().values()]
        np.testing.assert_allclose(list(fit.intervals().values()), ends, rtol=1e-3)

    def afresh():
        _known.clear()  # a fit remembers its profiles
        fit.intervals()

    mine, *times = seconds(afresh, *peers, rounds=5)
    report(f"Profile, {count:,} points", mine, "lmfit, best of two", min(times), 50)


def bands(shape):
    """statsmodels takes only the linear model. It is handed the finished design matrix."""
    (x, y, _), new = measured(50), np.linspace(0, 10, PLACES)
    formula, model = {
        "line": ("a + b*x", lmfit.Model(lambda x, a, b: a + b * x)),
        "decay": (DECAY, lmfit.Model(decay)),
    }[shape]
    fit = cw.fit(formula, x, y)
    result = model.fit(y, x=x, **fit.params)

    def by_lmfit():
        centre, half = result.eval(x=new), result.eval_uncertainty(x=new, sigma=0.95)
        return centre - half, centre + half

    peers = {"lmfit": by_lmfit}
    if shape == "line":
        line, design = sm.OLS(y, sm.add_constant(x)).fit(), sm.add_constant(new)
        peers["statsmodels"] = lambda: line.get_prediction(design).conf_int().T
    for peer in peers.values():
        np.testing.assert_allclose(fit.predict(new)["upper"], peer()[1], atol=1e-3)
    mine, *times = seconds(lambda: fit.predict(new), *peers.values())
    fastest, name = min(zip(times, peers, strict=True))
    report(f"Bands of a {shape} at {PLACES:,} places", mine, name, fastest)


def inversion(count):
    """The loops use plain floats and `math`, which is the quickest that Python offers."""
    _, _, fit = measured(count)
    readings = fit(np.random.default_rng(1).uniform(0.5, 4, READINGS))
    (a, b, c), variance, reach = (
        fit.params.values(),
        fit.residual_sd**2,
        stats.t.isf(0.025, fit.dof),
    )
    (aa, ab, ac), (_, bb, bc), (_, _, cc) = fit.covariance.tolist()
    reach, plain = float(reach), readings.tolist()

    def miss(x, y):
        return a * math.exp(-b * x) + c - y

    def edge(x, y, side):
        e = math.exp(-b * x)
        g = -a * x * e
        spread = e * (aa * e + 2 * (ab * g + ac)) + g * (bb * g + 2 * bc) + cc + variance
        return a * e + c - y + side * reach * math.sqrt(spread)

    def only_x():
        return [brentq(miss, 0, 10, (y,), 1e-9) for y in plain]

    def all_three():
        return [
            (x, brentq(edge, x - 3, x, (y, -1), 1e-9), brentq(edge, x, x + 3, (y, 1), 1e-9))
            for x, y in zip(only_x(), plain, strict=True)
        ]

    found = fit.invert(readings)
    ours = np.transpose([found[name] for name in ("x", "lower", "upper")])
    np.testing.assert_allclose(ours, all_three(), atol=1e-7)
    mine, three, one = seconds(lambda: fit.invert(readings), all_three, only_x, rounds=5)
    work = f"Inverting {READINGS:,} readings, {count:,} points"
    report(work, mine, "brentq, x and bounds", three, 50)
    report(work, mine, "brentq, x alone", one, 50)


STUDIES = {
    bootstrap: (12, 100, 2_000),
    profile: (12, 100, 2_000, 50_000),
    bands: ("line", "decay"),
    inversion: (12, 2_000),
}

if __name__ == "__main__":
    for study, sizes in STUDIES.items():
        for size in sizes if "".join(sys.argv[1:]) in study.__name__ else ():
            study(size)
