"""Where a delimited table starts and ends, among the titles and totals that people put around it."""

import csv
import re
from collections import Counter

from reportgen.reading.words import conventions, names
from reportgen.reading.words.conventions import squash

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}  # the likeliest first
MOST_LINES_ABOVE = 60
FEWEST_LINES_TO_DOUBT = 20


def unquoted(text: str) -> str:
    return text.strip().strip('"').strip()


def find_header(lines: list[str], named: set[str]) -> tuple[int, bool]:
    """The header's line, and whether spaces inside it can be told from delimiters."""
    rows = [[unquoted(cell) for cell in re.split(r"[\t;,|]", _masked(line))[:200]] for line in lines[:MOST_LINES_ABOVE]]
    uses = Counter(cell for row in rows for cell in set(row))
    is_wide = any(any(row[1:]) for row in rows)
    # A title fills only its first cell.
    full = [place for place, row in enumerate(rows) if any(row[is_wide:])] or [0]

    def known(place: int) -> int:
        cells = [cell for cell in rows[place] if uses[cell] == 1 and len(cell) < 80] if rows else []  # labels recur
        return sum(2 * (squash(cell) in named) or names.is_conventional(cell) for cell in cells)

    top = max(full, key=known)
    # One known word may be a value. It moves the header down only past a gap or a line of another width.
    if known(top) < 2 and all(len(row) == len(rows[top]) and any(row) for row in rows[full[0] : top]):
        top = full[0]
    return top, is_wide or " " not in "".join(lines[top : top + 1]).strip() or " " not in "".join(
        lines[top + 1 : top + 3]
    )


def _masked(line: str) -> str:
    """Without the delimiters that stand inside quotes."""
    return re.sub(r'"[^"]*"', lambda quoted: re.sub(r"[\t;,|]", "_", quoted[0]), line)


def find_delimiter(lines: list[str], allow_space: bool) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    sample = "\n".join(re.sub(r"\"[^\"]*\"|'", "x", line).strip("\r\n") for line in lines if line.strip())
    try:
        return sniffer.sniff(sample, "".join(DELIMITERS).strip("" if allow_space else " ")).delimiter
    except csv.Error:  # one column
        return "\t"


def fault_in_last_row(tail: str, delimiter: str) -> str | None:
    """A summary row, or a label cut short, would pass for a class of its own."""
    *above, last = (line.split(delimiter) for line in tail.rstrip("\r\n\t ,;`").splitlines()[-200:] or [""])
    first_cell = next(filter(None, map(squash, last)), "")
    is_summary = any(re.search(r"\d", cell) for cell in last) or sum(map(bool, last)) == 1
    if is_summary and first_cell in conventions.TOTALS and not any(first_cell in map(squash, row[:8]) for row in above):
        return "the last row holds totals, not a case. Delete that row."
    endings = Counter(row[-1] for row in above)
    is_open = not tail.endswith(("\n", "\r")) and len(above) >= FEWEST_LINES_TO_DOUBT and last[-1].isalpha()
    if is_open and last[-1] not in endings and any(own.startswith(last[-1]) for own, n in endings.items() if n > 1):
        return f"it ends in '{last[-1]}', as if cut short. Export it again; if it is whole, end it with a line break."
    return None
