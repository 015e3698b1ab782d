"""Run Windows' own Python and C runtime on this checkout, under Wine on x86-64 Linux.

    python3 tools/on_windows.py                  the tests
    python3 tools/on_windows.py ARGUMENT...      as `python ARGUMENT...` would on Windows

It needs micromamba, and on Debian installs Wine. Python and the locked packages are installed
on the first run, into curvewright-wine in the user's cache folder.
"""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "curvewright-wine"
PREFIX, PYTHON = HOME / "prefix", HOME / "python"
VERSION = "3.11"  # later ones make a call that Wine 8 lacks
WINE = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    # Microsoft's C runtime before Wine's; no debugger after a crash; no offer of .NET or Gecko.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe,mscoree,mshtml=d",
    # A Dask cluster waits for the clock to read the same five times, and Wine's is too fine.
    "PYTEST_ADDOPTS": "--deselect tests/batch/test_elsewhere.py::test_a_cluster",
}


def run(*command, **options):
    return subprocess.run(command, check=True, **options)


def install_wine():
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]
    apt = apt if os.geteuid() == 0 else ["sudo", *apt]
    run(*apt, "update")
    run(*apt, "install", "-y", "--no-install-recommends", "wine", "wine64", "binutils")


def install_python():
    """Whatever an interrupted attempt left is replaced."""
    if not shutil.which("micromamba"):
        sys.exit("micromamba is needed, to fetch Python for Windows.")
    shutil.rmtree(HOME, ignore_errors=True)
    HOME.mkdir(parents=True)
    run("wine", "winecfg", "-v", "win10", env=os.environ | WINE)
    run(
        "micromamba", "create", "--yes", "--quiet", "--prefix", PYTHON, "--platform", "win-64",
        "--override-channels", "--channel", "conda-forge", f"python={VERSION}",
    )  # fmt: skip
    # Polars and calamine, being Rust, need a function that Wine 8 has only by its older name.
    exports = HOME / "bcryptprimitives.def"
    exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    run("ld", "-mi386pep", "--shared", "--entry=0", exports, "-o", PYTHON / "bcryptprimitives.dll")
    (HOME / "complete").touch()


def install_packages():
    """The project too, for its metadata. It is run from the checkout."""
    uv = runpy.run_path(ROOT / "run.py")["find_uv"]()
    export = [uv, "export", "--quiet", "--frozen", "--no-editable", "--no-hashes"]
    locked = run(*export, stdout=subprocess.PIPE, cwd=ROOT).stdout
    run(
        uv, "pip", "install", "--quiet", "--target", PYTHON / "Lib" / "site-packages",
        "--python-platform", "x86_64-pc-windows-msvc", "--python-version", VERSION,
        "--no-deps", "--requirements", "-", input=locked, cwd=ROOT,
    )  # fmt: skip


def main(arguments):
    if not all(map(shutil.which, ("wine", "ld"))):
        install_wine()
    if not (HOME / "complete").exists():
        install_python()
    install_packages()
    environment = os.environ | WINE | {"PYTHONPATH": f"Z:{ROOT / 'src'}"}
    environment.pop("CI", None)  # where a skipped test would be a failure
    command = ["wine", PYTHON / "python.exe", *arguments]
    # Through a pipe, since Python does not start under Wine when its output is a file.
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0
    ) as process:
        while printed := process.stdout.read(4096):
            os.write(sys.stdout.fileno(), printed)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["-m", "pytest", ROOT / "tests"]))
