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
    # Microsoft's C runtime and not Wine's; no debugger after a crash; no offer of .NET or Gecko.
    "WINEDLLOVERRIDES": "ucrtbase=n;winedbg.exe,mscoree,mshtml=d",
}


def run(*command, **options):
    return subprocess.run(command, check=True, **options)


def install_wine():
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]
    apt = apt if os.geteuid() == 0 else ["sudo", *apt]
    run(*apt, "update")
    run(*apt, "install", "-y", "--no-install-recommends", "wine", "wine64")


def install_python():
    """Whatever an interrupted attempt left is replaced."""
    if not shutil.which("micromamba"):
        sys.exit("micromamba is needed, to fetch Python for Windows.")
    shutil.rmtree(HOME, ignore_errors=True)
    HOME.mkdir(parents=True)
    # Wine's own programs have only Wine's C runtime.
    builtin = {"WINEDLLOVERRIDES": "mscoree,mshtml=d"}
    run("wine", "winecfg", "-v", "win10", env=os.environ | WINE | builtin)
    run(
        "micromamba", "create", "--yes", "--quiet", "--prefix", PYTHON, "--platform", "win-64",
        "--override-channels", "--channel", "conda-forge", f"python={VERSION}",
    )  # fmt: skip
    (HOME / "complete").touch()


def install_packages():
    uv = runpy.run_path(ROOT / "run.py")["find_uv"]()
    export = [uv, "export", "--quiet", "--project", ROOT, "--frozen", "--no-emit-project"]
    locked = run(*export, stdout=subprocess.PIPE).stdout
    run(
        uv, "pip", "install", "--quiet", "--target", PYTHON / "Lib" / "site-packages",
        "--python-platform", "x86_64-pc-windows-msvc", "--python-version", VERSION,
        "--no-deps", "--requirements", "-", input=locked,
    )  # fmt: skip


def main(arguments):
    if not shutil.which("wine"):
        install_wine()
    if not (HOME / "complete").exists():
        install_python()
    install_packages()
    environment = os.environ | WINE | {"PYTHONPATH": f"Z:{ROOT / 'src'}"}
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
