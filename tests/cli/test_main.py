"""The command as a process: its arguments and its streams, as Windows would give them."""

import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

import curvewright as cw
from curvewright.cli import main

TABLE = "x,Время\n1,2.1\n2,3.9\n3,6.2\n4,7.9\n"


def run(*arguments, **options):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "curvewright", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, **options)


def test_what_is_redirected_is_utf8():
    printed = run("fit", "-", "Время = a*x", "--sigma", "0.1", input=TABLE.encode()).stdout.decode()
    assert all(text in printed for text in ("Время", "±", "χ²"))


@pytest.mark.parametrize("arguments", [["fit", "温度.csv", "a*x"], ["温度"]])
def test_so_is_a_complaint(arguments):
    done = run(*arguments)
    assert done.returncode == 2 and "温度" in done.stderr.decode()


@pytest.fixture
def as_on_windows(tmp_path, monkeypatch, capsys):
    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    monkeypatch.setattr(click.core, "os", Windows())
    monkeypatch.setattr(main.gc, "set_threshold", lambda _: None)
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text(TABLE, "utf-8")

    def printed(*arguments):
        monkeypatch.setattr(sys, "argv", ["curvewright", *arguments])
        with pytest.raises(SystemExit, match="0"):
            main.run()
        return capsys.readouterr().out

    return printed


def test_a_formula_is_no_file_pattern(as_on_windows):
    Path("assay.xlsx").touch()
    assert f"a = {60.1 / 30:.4f}" in as_on_windows("fit", "table.csv", "a*x", "--sigma", "0.01")


def test_files_are_still_found_by_pattern_and_from_home(as_on_windows, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    as_on_windows("fit", "~/table.csv", "a*x", "--save", "one.json")
    cw.fit("a*x + b", data=cw.read("table.csv"), y="Время").save("two.json")
    assert "a*x + b" in as_on_windows("compare", "*.json")
