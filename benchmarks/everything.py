"""Each feature beside its fastest peer: `python -m benchmarks.everything [WORD]`.

Every figure comes from a process of its own. *Warm* is a repeated call in Python. *Command* is the
whole process, against a script that reads the same file with NumPy and calls the peer; *cold* is
the same with an empty kernel cache. The memory is the command's peak. The web page is timed last.
"""

import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.timing import readable

MODEL = "a/(1 + exp((m - x)/s)) + c"
FUNCTION = """
from scipy.optimize import curve_fit
def f(x, a, m, s, c): return a/(1 + np.exp((m - x)/s)) + c
START = [4.4, 4.6, 1.1, 0.9]
"""
LMFIT = f"""{FUNCTION}
import lmfit
def fitted(): return lmfit.Model(f).fit(y, x=x, **dict(zip("amsc", START)))
"""
FIT = f"cw.fit({MODEL!r}, x, y, start=[4.4, 4.6, 1.1, 0.9])"
START = ["--start", "a=4.4,m=4.6,s=1.1,c=0.9"]
ROWS = (30, 1_000, 10_000)


class Feature(NamedTuple):
    """`ours` and `theirs` are expressions of x, y and the group g; `setup` is the peer's."""

    name: str
    ours: str
    command: list
    peer: str
    setup: str
    theirs: str
    sizes: tuple = ROWS


# fmt: off
FEATURES = [
    Feature("fit from a start", f"{FIT}.stderr", ["fit", MODEL, *START],
            "curve_fit", FUNCTION, "curve_fit(f, x, y, START)"),
    Feature("fit with no start", f"cw.fit({MODEL!r}, x, y).stderr", ["fit", MODEL],
            "differential_evolution", f"{FUNCTION}from scipy.optimize import differential_evolution as search",
            "curve_fit(f, x, y, search(lambda p: ((f(x[:, None], *p) - y[:, None])**2).sum(0), [(0, 9), (0, 10), (0.1, 5), (-5, 5)], vectorized=True, updating='deferred', polish=False, seed=0).x)"),
    Feature("polynomial", "cw.fit('poly3', x, y).stderr", ["fit", "poly3"],
            "polyfit", "", "np.polyfit(x, y, 3, cov=True)", (30, 10_000, 100_000)),
    Feature("fit and band", f"{FIT}.predict([1, 5, 9], 'prediction')", ["fit", MODEL, *START, "--at", "1", "5", "9"],
            "lmfit", LMFIT, "fitted().eval_uncertainty(x=np.array([1.0, 5, 9]), sigma=0.95)"),
    Feature("fit and profile intervals", f"{FIT}.intervals()", ["fit", MODEL, *START, "--intervals"],
            "lmfit", LMFIT, "fitted().conf_interval(sigmas=[0.95])"),
    Feature("Huber fit", f"{FIT[:-1]}, loss='huber').stderr", ["fit", MODEL, *START, "--loss", "huber"],
            "least_squares, scale given", f"{FUNCTION}from scipy.optimize import least_squares",
            "least_squares(lambda p: f(x, *p) - y, START, loss='huber', f_scale=0.1345)"),
    Feature("groups of 30, no starts", f"cw.fit_many({MODEL!r}, x, y, by=g).stderr", ["fit", MODEL, "--by", "g"],
            "curve_fit loop, starts given", FUNCTION,
            "[curve_fit(f, x[k:k + 30], y[k:k + 30], START) for k in range(0, len(x), 30)]", (30 * 96, 30 * 1536, 30 * 15360)),
    Feature("describe", "cw.describe(y)", ["describe", "--y", "y"],
            "NumPy", "", "(y.mean(), y.std(ddof=1), np.median(y), y.min(), y.max())", (30, 100_000, 1_000_000)),
    Feature("correlation ratio", "cw.correlation_ratio(g % 7, y).eta", ["eta", "--x", "g", "--y", "y"],
            "pandas", "import pandas as pd",
            "(lambda s: s.groupby(g % 7).transform('mean').var()/s.var())(pd.Series(y))", (300, 100_000, 1_000_000)),
    Feature("interpolate", "cw.interpolate(x, y)([1, 5, 9])", ["interpolate", "--at", "1", "5", "9"],
            "CubicSpline", "from scipy.interpolate import CubicSpline",
            "(lambda k: CubicSpline(x[k], y[k])([1, 5, 9]))(np.argsort(x))", (30, 100_000, 1_000_000)),
]
# fmt: on

SCRIPT = "import numpy as np\nx, y, g = np.loadtxt({path!r}, delimiter=',', skiprows=1).T.copy()\n"
WARM = """
import curvewright as cw
from benchmarks.timing import seconds
g = g.astype(int)
print(*seconds(lambda: {ours}, lambda: {theirs}, rounds=3))
"""


def write_data(path, rows):
    """Each run of 30 rows is a whole curve of its own."""
    random, g = np.random.default_rng(rows), np.arange(rows) // 30
    x = (np.arange(rows) % 30 + random.random(rows)) / 3
    y = 4 / (1 + np.exp(5 - x)) + 1 + 0.1 * random.standard_normal(rows)
    np.savetxt(path, np.c_[x, y, g], ["%.15g", "%.6g", "%d"], ",", header="x,y,g", comments="")


def whole_process(words, cache):
    """Its time, and its peak memory in MB."""
    environment = os.environ | {"CURVEWRIGHT_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": ""}
    begun = time.perf_counter()
    child = subprocess.Popen([sys.executable, *words], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0, words
    return time.perf_counter() - begun, usage.ru_maxrss / 1000


def measure(feature, rows, folder):
    path, cache = folder / f"{rows}.csv", tempfile.mkdtemp(dir=folder)
    if not path.exists():
        write_data(path, rows)
    script = SCRIPT.format(path=str(path)) + feature.setup + "\n"
    warm = script + WARM.format(ours=feature.ours, theirs=feature.theirs)
    ours, theirs = map(float, subprocess.check_output([sys.executable, "-c", warm]).split())
    command = ["-m", "curvewright", feature.command[0], str(path), *feature.command[1:]]
    cold = whole_process(command, cache)[0]
    (again, memory), (peer, _) = (
        min(whole_process(words, cache) for _ in range(2))
        for words in (command, ["-c", script + feature.theirs])
    )
    cells = [feature.name, feature.peer, f"{rows:,}", readable(ours), f"{theirs / ours:.3g}x"]
    cells += [readable(again), f"{peer / again:.3g}x", f"{peer / cold:.3g}x", f"{memory:.0f} MB"]
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    word = "".join(sys.argv[1:])
    print("| feature | peer | rows | warm | ratio | command | ratio | cold | memory |")
    print("|---|---|" + "--:|" * 7)
    with tempfile.TemporaryDirectory() as scratch:
        for each in (feature for feature in FEATURES if word in feature.name):
            for size in each.sizes:
                measure(each, size, Path(scratch))
    if not word:
        for name in ("files", "plots", "web"):
            runpy.run_module(f"benchmarks.{name}", run_name="__main__")
