import html
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from curvewright.cli.main import main

DATA = "x,y,g\n1,2.1,a\n2,3.9,b\n3,6.2,a\n4,7.8,b\n5,10.1,a\n6,12.2,b\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my data.csv").write_text(DATA)


def run(command, *arguments, file="my data.csv", **options):
    return CliRunner().invoke(main, [command, file, *arguments], **options)


@pytest.mark.parametrize(
    ("words", "plot", "start"),
    [
        (["fit", "y = a*x + b"], "p.png", b"\x89PNG"),
        (["fit", "line", "--by", "g"], "p.svg", b"<?xml"),
        (["discover", "--families", "line,power"], "p.PDF", b"%PDF"),
        (["eta", "--x", "g"], "p.png", b"\x89PNG"),
        (["describe"], "p.png", b"\x89PNG"),
        (["interpolate"], "p.png", b"\x89PNG"),
    ],
)
def test_the_command_in_the_report_runs_again_over_its_own_files(words, plot, start):
    first = run(*words, "--plot", plot, "--report", "r.html")
    assert first.exit_code == 0, first.output
    assert Path(plot).read_bytes().startswith(start)
    line = re.search('id="call">(.*?)<', Path("r.html").read_text(encoding="utf-8"))[1]
    again = CliRunner().invoke(main, shlex.split(html.unescape(line))[1:])
    assert (again.exit_code, again.output) == (0, first.output)


def test_a_report_of_standard_input_holds_the_data():
    assert run("describe", "--report", "r.html", file="-", input=DATA).exit_code == 0
    assert "2.1, 3.9, 6.2" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--plot", "my data.csv"], "ends in .png, .svg or .pdf"),
        (["--plot", "photo.png"], "not an earlier plot"),
        (["--report", "page.html"], "not an earlier report"),
        (["--report", "link.html"], "uses too"),
        (["--plot", "new.png", "--save", "new.png"], "uses too"),
        (["--plot", "absent/p.png"], "no folder"),
    ],
)
def test_no_other_file_is_overwritten(arguments, words, link):
    Path("photo.png").write_bytes(b"\x89PNG a photograph")
    Path("page.html").write_text("<p>Notes")
    link("my data.csv", "link.html")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run("fit", "line", *arguments)
    assert result.exit_code == 2
    assert words in result.output
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
