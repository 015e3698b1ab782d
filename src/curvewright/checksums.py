"""A checksum inside a file, which shows whether it was edited since it was written."""

import re
import zlib

_LABEL = b"Curvewright checksum "
_CHECKSUM = re.compile(_LABEL + rb"([0-9a-f]{8})")
BLANK = f"{_LABEL.decode()}00000000"  # stands in the content until `sealed` fills it in


def sealed(content: bytes) -> bytes:
    """With the CRC-32 of all the content in its last `BLANK`, if it has one."""
    before, blank, after = content.rpartition(BLANK.encode())
    return b"%s%s%08x%s" % (before, _LABEL, zlib.crc32(content), after) if blank else content


def is_intact(content: bytes) -> bool | None:
    """None if it has no checksum."""
    found = _CHECKSUM.match(content, max(content.rfind(_LABEL), 0))
    if found is None:
        return None
    return sealed(content[: found.start()] + BLANK.encode() + content[found.end() :]) == content
