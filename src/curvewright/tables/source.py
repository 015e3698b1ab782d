"""A file, or standard input, as bytes and as text."""

import io
import os
import sys
from typing import BinaryIO

from curvewright.errors import InputError
from curvewright.notes import Note
from curvewright.tables.options import spelled

MOST_BYTES = 256 * 2**20
ZIP, PARQUET = b"PK\x03\x04", b"PAR1"
WORKBOOKS = (ZIP, b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]

Source = str | os.PathLike[str] | bytes | BinaryIO


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "Standard input" if source == "-" else os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "The data"


def load(path: Source) -> bytes:
    if isinstance(path, bytes | bytearray | memoryview):
        check_size(len(path))
        return bytes(path)
    if not isinstance(path, str | os.PathLike):
        if isinstance(path, io.TextIOBase) or not hasattr(path, "read"):
            raise InputError(
                f"read needs a path, bytes or a file opened as binary, not a {type(path).__name__}."
            )
        return _bounded(path)
    try:
        if path == "-":
            return _bounded(sys.stdin.buffer)
        if os.path.isdir(path):
            raise InputError("This is a folder, not a file.")
        check_size(os.path.getsize(path))
        with open(path, "rb") as file:
            return _bounded(file)
    except FileNotFoundError:
        raise InputError("There is no such file.") from None
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from None


def decoded(content: bytes, encoding: str | None) -> tuple[str, list[Note]]:
    if encoding:
        return _decoded_as(content, encoding), []
    from charset_normalizer import from_bytes

    # A table has too few words to judge its language by: left to do so, the library takes short
    # Windows-1252 for Chinese. Probing one character, it asks only which encodings are valid.
    match = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            "The file is not text in Unicode or Windows-1252, nor a workbook or a Parquet file. "
            f"If it is text, name its encoding: {spelled('encoding', 'cp1251')}."
        )
    if match.encoding.startswith("utf"):
        return str(match), []
    remark = (
        "The file is not Unicode, and was read as Western European text. If names look wrong, "
        f"give its encoding, as in {spelled('encoding', 'cp1251')}."
    )
    return str(match), [Note("encoding_assumed", remark)]


def _decoded_as(content: bytes, encoding: str) -> str:
    example = spelled("encoding", "cp1251")
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        place = f", at byte {error.start + 1}" if isinstance(error, UnicodeDecodeError) else ""
        raise InputError(
            f"The file is not text in {encoding}{place}. Name another encoding, as in {example}."
        ) from None
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"Python knows no text encoding {encoding!r}. Name one as in {example}."
        ) from None


def _bounded(file: BinaryIO) -> bytes:
    content = file.read(MOST_BYTES + 1)
    check_size(len(content))
    return content


def check_size(size: int, what: str = "The file") -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{what} is larger than the limit of {MOST_BYTES // 2**20} MiB. "
            "Load it with a data-frame library, and pass the frame as data."
        )
