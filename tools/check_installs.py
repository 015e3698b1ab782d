"""Install the project as a user would, outside the checkout, and run its main job.

    python tools/check_installs.py OLDEST_PYTHON [NEWEST_PYTHON]

The last commit is what is checked. It is installed as a wheel at the lowest versions of its
dependencies and extras, and passes the whole suite there. Given the newest Python, it does so from
its git URL at the highest versions too, and each release of llvmlite that it allows then runs the
engine's tests. This needs uv, git and a package index.
"""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MAIN_JOB = """
import numpy as np
import curvewright as cw

x, rates = np.linspace(0, 5, 40), np.linspace(0.5, 2, 50)
y = 3 * np.exp(-rates[:, None] * x) + 1 + np.random.default_rng(0).normal(0, 0.002, (50, 40))
np.testing.assert_allclose(cw.fit_many("a*exp(-b*x) + c", x, y).params["b"], rates, rtol=0.01)
np.testing.assert_allclose(cw.discover(x, y[0]).best(x), y[0], atol=0.01)
"""


class Checker:
    def __init__(self, folder):
        self.folder, self.source, self.failures = folder, folder / "source", 0
        self.environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        self.environment["CURVEWRIGHT_CACHE"] = str(folder / "kernels")
        self.run("git", "clone", "--quiet", ROOT, self.source)
        self.settings = tomllib.loads((self.source / "pyproject.toml").read_text("utf-8"))
        if (shared := ROOT.parent / "shared").is_dir():  # the reference data
            (folder / "shared").symlink_to(shared)

    def run(self, *command, cwd=None):
        return subprocess.run(
            command, cwd=cwd or self.folder, env=self.environment, check=True, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        ).stdout  # fmt: skip

    def check(self, title, step, *arguments):
        try:
            step(*arguments)
            print(f"ok      {title}", flush=True)
        except (subprocess.CalledProcessError, AssertionError) as error:
            self.failures += 1
            print(f"FAILED  {title}\n{getattr(error, 'stdout', error)}", flush=True)

    def install(self, python, *requirements):
        self.run("uv", "pip", "install", "--python", python, *requirements)

    def new_python(self, base, name):
        self.run("uv", "venv", "--python", base, name)
        return self.folder / name / ("Scripts" if os.name == "nt" else "bin") / "python"

    def ships_everything(self, wheel):
        tracked = self.run("git", "ls-files", cwd=self.source / "src").splitlines()
        missing = {*tracked, "curvewright/py.typed"} - {*zipfile.ZipFile(wheel).namelist()}
        assert not missing, f"The wheel lacks {sorted(missing)}."

    def main_job(self, python, *requirements):
        self.install(python, *requirements)
        command, table = python.with_name("curvewright"), self.source / "examples/cooling.csv"
        assert "±" in self.run(command, "fit", table, "a*exp(-x/tau) + c")
        self.run(python, "-W", "error", "-c", MAIN_JOB)

    def tests(self, python, path):
        """The development tools come at whatever versions suit what is installed."""
        pins = self.run("uv", "pip", "freeze", "--quiet", "--python", python).splitlines()
        listed = self.settings["dependency-groups"]["dev"]
        self.install(python, *pins, *(t.split(">=")[0] for t in listed if isinstance(t, str)))
        self.run(python, "-m", "pytest", "-q", "--tb=short", path, cwd=self.source)


def main(checker, oldest, newest=None):
    project = checker.settings["project"]
    declared = [*project["dependencies"], *chain(*project["optional-dependencies"].values())]
    checker.run("uv", "build", "--wheel", "--out-dir", ".", checker.source)
    [wheel] = checker.folder.glob("*.whl")
    checker.check("the wheel holds every file", checker.ships_everything, wheel)

    # To uv, only what is named on the command line is direct.
    lowest = [wheel, *declared, "--resolution", "lowest-direct", "--only-binary", ":all:"]
    url = [f"git+{checker.source.as_uri()}"]
    for name, base, requirements in [
        ("oldest-wheel-lowest", oldest, lowest),
        ("newest-git", newest, url),
        ("newest-wheel", newest, [wheel]),
        ("oldest-git", oldest, url),
    ]:
        python = checker.new_python(base, name)
        checker.check(f"{name}: main job", checker.main_job, python, *requirements)
        if name in ("oldest-wheel-lowest", "newest-git"):
            checker.check(f"{name}: tests", checker.tests, python, "tests")
        if newest is None:
            return checker.failures

    first, past = re.search(r"llvmlite>=0\.(\d+),<0\.(\d+)", " ".join(declared)).groups()
    for minor in range(int(first), int(past)):
        release = f"llvmlite==0.{minor}.*"
        checker.check(f"{release}: main job", checker.main_job, python, release)
        checker.check(f"{release}: engine tests", checker.tests, python, "tests/engine")
    return checker.failures


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(1 if main(Checker(Path(scratch)), *sys.argv[1:]) else 0)
