"""Workbooks. A sheet has the same titles, gaps and totals as a CSV saved from it, so one reader handles both."""

import csv
import io

from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.reading.tables.header import MOST_LINES_ABOVE
from reportgen.reading.tables.table import Origin
from reportgen.reading.words import names
from reportgen.reading.words.conventions import squash


def sheet_as_csv(data: bytes, origin: Origin, sheet: str | None, named: set[str]) -> tuple[str, bytes]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names if sheet in (None, name)}
    except CalamineError as error:
        raise InputError(
            f"{origin.path} cannot be read as a workbook ({error}). If it is an archive, unpack it."
        ) from None
    if not sheets:
        raise InputError(f"{origin.path}: there is no sheet '{sheet}'. It has {quoted(book.sheet_names)}.")

    def known_names(name: str) -> int:
        rows = sheets[name].to_python(nrows=MOST_LINES_ABOVE) if sheets[name].height > 1 else []
        counts = (sum(squash(str(c)) in named or names.is_conventional(str(c)) for c in row) for row in rows)
        return min(max(counts, default=-1), 2)

    ranks = {name: known_names(name) for name in sheets}
    best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1 and ranks[best[0]] >= 0:
        raise InputError(
            f"{origin.path}: the sheets {quoted(best)} could each hold predictions. Pick one with --sheet."
        )
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(sheets[best[0]].to_python(skip_empty_area=False))
    return best[0], text.getvalue().encode()
