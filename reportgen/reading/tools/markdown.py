"""A Markdown table, as pasted from a comment or a README."""

import re

from reportgen.reading.formats.text import with_plain_breaks

_RULE = re.compile(rb"^\|(?: *:?-+:? *\|)+[ \r]*$", re.MULTILINE)
FIRST_BYTES = 1 << 14


def as_delimited(text: bytes) -> bytes | None:
    if not _RULE.search(text, 0, FIRST_BYTES) or len(_RULE.findall(text)) > 1:
        return None
    lines = (line.strip() for line in with_plain_breaks(text).split(b"\n"))
    # Other lines stay as empty ones, so that messages count them.
    return b"\n".join(_row(line) if line.startswith(b"|") and not _RULE.match(line) else b"" for line in lines) + b"\n"


def _row(line: bytes) -> bytes:
    cells = re.split(rb"(?<!\\)\|", line[1:].removesuffix(b"|"))
    return b"\t".join(re.sub(rb"^(\*\*|`)(.+)\1$", rb"\2", cell.strip()).replace(rb"\|", b"|") for cell in cells)
