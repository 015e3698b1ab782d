"""`--plot` and `--report`, which every command with a result takes."""

import re
import shlex
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from curvewright.checksums import BLANK, is_intact, sealed
from curvewright.cli.outputs import check_output
from curvewright.cli.values import WORDS
from curvewright.errors import InputError, listing
from curvewright.files import write_atomically
from curvewright.show.shown import Shown

_SUFFIXES = {"plot": (".png", ".svg", ".pdf"), "report": (".html", ".htm")}
# How each format names the program that made the file.
_OUR_MARK = re.compile(
    rb"Software\0Curvewright|<dc:title>Curvewright<|/Creator \(Curvewright\)"
    rb'|<meta name="generator" content="Curvewright">'
)
_COMMENTS = dict.fromkeys((".svg", ".html", ".htm"), "<!-- {} -->\n")
_LARGEST = 2**27  # bytes; no file of ours is larger
_PATHS = "curvewright.pictures"


def picture_options(command: Callable[..., None]) -> Callable[..., None]:
    """The paths are checked before any work is done. The command calls `write_pictures`."""

    @click.option("--plot", metavar="PATH", help="Draw the result, as .png, .svg or .pdf.")
    @click.option("--report", metavar="PATH", help="Write a report, as one .html file.")
    @wraps(command)
    def with_pictures(**options: Any) -> None:
        paths = {kind: path for kind in _SUFFIXES if (path := options.pop(kind)) is not None}
        for kind, path in paths.items():
            if Path(path).suffix.lower() not in _SUFFIXES[kind]:
                endings = listing(_SUFFIXES[kind]).replace(" and ", " or ")
                raise InputError(
                    f"--{kind} needs a name that ends in {endings}, which {path} does not."
                )
            check_output(kind, _is_ours, f"an earlier {kind}")
        click.get_current_context().meta[_PATHS] = paths
        command(**options)

    return with_pictures


def _is_ours(file: Path) -> bool:
    """Only the text formats, in which a comment can hold it, have a checksum."""
    content = file.read_bytes() if file.stat().st_size <= _LARGEST else b""
    return bool(_OUR_MARK.search(content)) and is_intact(content) is not False


def _write(path: str, content: bytes) -> None:
    comment = _COMMENTS.get(Path(path).suffix.lower(), "").format(BLANK)
    write_atomically(path, sealed(content + comment.encode()))


def write_pictures(result: Shown) -> None:
    context = click.get_current_context()
    paths = context.meta[_PATHS]
    if not paths:
        return
    from curvewright.show.figures.drawing import figure_bytes
    from curvewright.show.figures.results import figure_of

    if "report" in paths:
        from curvewright.show.reports.writing import report_html

        # Standard input is gone, so then the report holds the data and Python instead.
        words = shlex.join(["curvewright", context.info_name or "", *context.meta[WORDS]])
        page = report_html(result, call=None if context.params["file"] == "-" else words)
        _write(paths["report"], page.encode(errors="replace"))
    if path := paths.get("plot"):
        _write(path, figure_bytes(figure_of(result), Path(path).suffix[1:].lower()))


def is_drawing() -> bool:
    return bool(click.get_current_context().meta[_PATHS])
