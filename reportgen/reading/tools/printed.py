"""Tables that were laid out for the eye: in Markdown, or lined up with spaces as pandas and R print them."""

import re

from reportgen.reading.formats.text import with_plain_breaks

_RULE = re.compile(rb"^\|(?: *:?-+:? *\|)+[ \r]*$", re.MULTILINE)
_COUNTS = re.compile(rb"\s*(?:array\()?\[(?:\s*\[(?:[\s,]*+\d++(?:\.0*+)?+)++\s*\],?)++\s*\]\)?\s*")
FIRST_BYTES = 1 << 14


def from_markdown(text: bytes) -> bytes | None:
    if not _RULE.search(text, 0, FIRST_BYTES) or len(_RULE.findall(text)) > 1:
        return None
    lines = (line.strip() for line in with_plain_breaks(text).split(b"\n"))
    # Other lines stay as empty ones, so that messages count them.
    return b"\n".join(_row(line) if line.startswith(b"|") and not _RULE.match(line) else b"" for line in lines) + b"\n"


def from_aligned(text: bytes) -> bytes | None:
    first = [line for line in text[:FIRST_BYTES].splitlines()[:20] if line.strip()]
    if re.search(rb'[\t,;|"]', b"".join(first[:3])) or 2 * sum(b"  " in line for line in first) <= len(first):
        return None
    rows = [line.split() for line in with_plain_breaks(text).split(b"\n")]
    width = len(next(filter(None, reversed(rows))))
    # Above a grid, a line may hold only the name of a side.
    padded = (row + [b""] * (width - 1) if len(row) == 1 and place < 3 else row for place, row in enumerate(rows))
    return b"\n".join(b"\t".join(row) for row in padded) + b"\n"


def from_square(text: bytes) -> bytes | None:
    """A square of counts as NumPy prints it, or as JSON, with its classes numbered along both edges."""
    if not _COUNTS.fullmatch(text):
        return None
    rows = [re.findall(rb"[\d.]+", row) for row in re.findall(rb"\[([^\[\]]+)\]", text)]
    if len(rows) < 2 or any(len(row) != len(rows) for row in rows):
        return None
    edge = [b"%d" % place for place in range(len(rows))]
    lines = [[b"", *edge], *([label, *row] for label, row in zip(edge, rows, strict=True))]
    return b"\n".join(map(b"\t".join, lines)) + b"\n"


def _row(line: bytes) -> bytes:
    cells = re.split(rb"(?<!\\)\|", line[1:].removesuffix(b"|"))
    return b"\t".join(re.sub(rb"^(\*\*|`)(.+)\1$", rb"\2", cell.strip()).replace(rb"\|", b"|") for cell in cells)
