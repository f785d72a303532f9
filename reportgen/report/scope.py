"""What the line under the title says of the rows that --where kept."""

from reportgen.formatting import COMPARISONS, counted, listing, printable
from reportgen.results.records import Selection

MAX_SHOWN = 4  # conditions, and values in each
MAX_LENGTH = 40  # of a name or a value


def rows_kept(selection: Selection) -> str:
    """Return a phrase such as "97 of 120 rows, where plan is plus or pro and calls is at least 3"."""
    clauses: dict[tuple[str, str], list[str]] = {}
    for column, operator, value in selection.conditions:
        clauses.setdefault((_short(column), operator), []).append(_short(value) or "empty")
    conditions = [
        f"{column} {COMPARISONS[operator]} {listing(values, MAX_SHOWN, 'or' if operator in ('=', '!=') else 'and')}"
        for (column, operator), values in clauses.items()
    ]
    return f"{selection.kept:,} of {counted(selection.total, 'row')}, where {listing(conditions, MAX_SHOWN)}"


def _short(text: str) -> str:
    return printable(text if len(text) <= MAX_LENGTH else f"{text[:MAX_LENGTH]}…")
