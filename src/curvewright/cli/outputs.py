"""Keeping a command's output files from destroying data, or one another."""

import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from curvewright.errors import InputError

_OUTPUTS = ("save", "out", "plot", "report")


def check_output(option: str, is_ours: Callable[[Path], bool], kind: str) -> None:
    """Before any work: the option's path must be a file of its own, and may replace only what
    `is_ours`. Any other file may be somebody's only copy."""
    given = click.get_current_context().params
    if (path := given.get(option)) is None:
        return
    file, source = Path(path), given["file"]
    others = {
        "the input": sys.stdin if source == "-" else source,
        "what it prints": sys.stdout,
        **{f"--{name}": given[name] for name in _OUTPUTS if name != option and given.get(name)},
    }
    # Neither output may exist yet, and Windows and macOS overlook the case of a name.
    reasons = [
        f"which this command uses too, for {use}"
        for use, other in others.items()
        if _is_same_file(path, other) or (use.startswith("--") and _folded(path) == _folded(other))
    ]
    way_out = "Choose another path" + ", or delete that file first" * (not reasons)
    if file.is_file() and file.stat().st_size and not (os.access(file, os.R_OK) and is_ours(file)):
        reasons.append(f"which is not {kind} as Curvewright wrote it")
    if reasons:
        raise InputError(f"--{option} would overwrite {path}, {', and '.join(reasons)}. {way_out}.")
    if not file.parent.is_dir():
        raise InputError(f"--{option} cannot write {path}: there is no folder {file.parent}.")
    if file.is_dir():
        raise InputError(f"--{option} cannot write {path}: it is a folder.")


def _folded(path: str) -> str:
    return os.path.realpath(path).casefold()


def _is_same_file(path: str, other: Any) -> bool:
    """`other` is a path or a stream. A pipe or a terminal loses nothing by being shared."""
    with suppress(OSError):
        own, theirs = os.stat(path), os.stat(other if isinstance(other, str) else other.fileno())
        return stat.S_ISREG(own.st_mode) and os.path.samestat(own, theirs)
    return False
