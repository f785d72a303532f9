"""Header and delimiter detection: where a delimited table starts and ends, among the titles and totals around it."""

import contextlib
import csv
import re
from collections import Counter

from msgspec import Struct

from reportgen.reading.formats.text import DELIMITERS, Dialect, Record, RowAudit, iter_records, normalize_newlines
from reportgen.reading.tables.table import SAMPLE_ROWS
from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.conventions import normalize_name
from reportgen.reading.vocabulary.spelling import as_number, is_fraction

HEAD_BYTES = 1 << 19
MAX_LINES_ABOVE = 60
MIN_LINES_FOR_TRUNCATION_CHECK = 20
_DECIMAL = re.compile(r"-?[0-9.]+")
_TYPE_OR_ROLE = re.compile(
    r"(?i)(?:class|meta|ignore|weight|target|feature|discrete|continuous|categor(?:y|ical)|nominal|numeric|number"
    r"|factor|str(?:ing)?|utf8|text|object|n?(?:var)?char(?:acter)?|bool(?:ean)?|(?:(?:u|big|small|tiny)?int|float)\d*"
    r"|[fiu](?:32|64)|integer|long|double|real|decimal|date|time|datetime(?:64)?|timestamp|<(?:chr|dbl|int|fct|lgl)>)"
    r"(?:[(\[].*[)\]])?"
)


class TableStart(Struct, frozen=True):
    """What the first lines of a delimited file show: its columns, its dialect, and where its data starts."""

    has_header: bool
    has_types: bool  # in rows under the header
    columns: list[str]
    rows: list[list[str]]  # the first rows of data
    lines_above: int  # the number of lines before the first row of data
    start: int  # that row's first byte
    dialect: Dialect  # as far as the first rows tell
    audit: RowAudit


def find_table_start(data: bytes, named: set[str], has_header: bool) -> TableStart:
    """Detect the header, the dialect and the first rows of delimited text.

    `named` holds the normalized names of the columns that the options name. `has_header` is only what is expected.
    """
    raw_lines = data[:HEAD_BYTES].splitlines(keepends=True)[: MAX_LINES_ABOVE + SAMPLE_ROWS]
    is_whole = sum(map(len, raw_lines)) == len(data)
    lines = [normalize_newlines(line).decode(errors="replace").removeprefix("\ufeff") for line in raw_lines]
    lines = lines if is_whole else lines[:-1] or lines  # the last may be cut off
    has_header = _has_header(lines, named, has_header)
    top, keeps_spaces = _find_header(lines, named) if has_header else (0, False)
    if has_header and lines:
        lines[top] = lines[top].removeprefix("# ")  # as numpy.savetxt writes a header
    usual = Dialect(_find_delimiter(lines[top : top + 20], has_header, allow_space=not keeps_spaces))
    first, *rest = [*iter_records(lines[top:], usual)] or [Record(0, [], True, [])]
    columns, above = [str(place + 1) for place in range(len(first.cells))], 0
    types = _rows_of_types(rest) if has_header else []
    if has_header:
        last = [first, *types][-1]
        columns, above = _column_names(first, rest, usual), top + last.start + len(last.lines)

    def whole_rows(dialect: Dialect) -> list[list[str]]:
        body = iter_records(lines[above:], dialect)
        return [row.cells for row in body if len(row.cells) == len(columns) and row.is_closed]

    rows, dialect = whole_rows(usual), usual
    audit = RowAudit(len(columns), "header" if has_header else "first row", rows)
    if len(rows) < len(lines) - above:
        chosen = audit.choose_dialect(lambda: lines[above:], usual, is_whole)
        rows, dialect = (whole_rows(chosen), chosen) if isinstance(chosen, Dialect) else (rows, usual)
    return TableStart(has_header, bool(types), columns, rows, above, sum(map(len, raw_lines[:above])), dialect, audit)


def _has_header(lines: list[str], named: set[str], is_expected: bool) -> bool:
    """Return whether the text has a header: as expected, unless the first line plainly says otherwise.

    The files of one run may differ.
    """
    first, *rest = [re.split(r"[\t;,| ]+", line.strip()) for line in lines[:MAX_LINES_ABOVE]] or [[]]
    if not is_expected:
        return all(map(column_names.is_conventional, first)) and not any(set(first) & set(row) for row in rest)
    are_numbers = all(as_number(cell) is not None and normalize_name(cell) not in named for cell in first)
    return not (are_numbers and any(map(is_fraction, first)))


def _column_names(header: Record, rows: list[Record], dialect: Dialect) -> list[str]:
    """Return the header's names, with an empty one in front if the rows begin with row names.

    R's write.table gives its row names no heading. A stray decimal comma also adds a field, but quotes nothing.
    """
    columns = [strip_quotes(cell) for cell in header.cells]
    is_one_short = bool(rows) and all(len(row.cells) == len(columns) + 1 for row in rows if row.is_closed)
    if not is_one_short or len({row.cells[0] for row in rows}) < len(rows) or not any(row.cells[-1] for row in rows):
        return columns
    are_row_names = dialect.delimiter in " \t" or all(row.lines[0].startswith('"') for row in [header, *rows])
    return ["", *columns] if are_row_names else columns


def _rows_of_types(rows: list[Record]) -> list[Record]:
    """Return the one or two rows under the header that give each column's type, role or classes, as Orange writes."""
    for count in (2, 1):
        cells = [(place, cell.strip()) for row in rows[:count] for place, cell in enumerate(row.cells) if cell.strip()]
        if len(rows) <= count or not any(_TYPE_OR_ROLE.fullmatch(cell) for _, cell in cells):
            continue
        columns = [set(map(str.strip, column)) for column in zip(*(row.cells for row in rows[count:]), strict=False)]
        if all(place < len(columns) and _describes(cell, columns[place]) for place, cell in cells):
            return rows[:count]
    return []


def _describes(cell: str, values: set[str]) -> bool:
    """Return whether a cell gives the type, role or classes of a column with these values, and is not one of them."""
    if _TYPE_OR_ROLE.fullmatch(cell):  # the classes themselves may be `text`, `date` and `number`
        return cell not in values and 2 * sum(map(bool, map(_TYPE_OR_ROLE.fullmatch, values))) < len(values)
    classes = {word.replace("\\ ", " ") for word in re.split(r"(?<!\\) ", cell)}
    is_letter = cell in {"c", "d", "i", "m", "s"}  # Orange's short forms
    return cell not in values and (is_letter or (len(classes) > 1 and values - {"", "?"} <= classes))


def strip_quotes(text: str) -> str:
    """Return a cell without the spaces and double quotes around it."""
    return text.strip().strip('"').strip() or text.strip().replace('""', "")


def _find_header(lines: list[str], named: set[str]) -> tuple[int, bool]:
    """Return the index of the header's line, and whether spaces inside it can be told from delimiters."""
    rows = [
        [strip_quotes(cell) for cell in re.split(r"[\t;,|]", _masked(line))[:200]] for line in lines[:MAX_LINES_ABOVE]
    ]
    uses = Counter(cell for row in rows for cell in set(row))
    is_wide = any(any(row[1:]) for row in rows)
    # A title fills only its first cell.
    full = [place for place, row in enumerate(rows) if any(row[is_wide:])] or [0]

    def header_score(place: int) -> int:
        cells = [cell for cell in rows[place] if uses[cell] == 1 and len(cell) < 80] if rows else []  # labels recur
        cells = cells if named else [cell for cell in cells if not _DECIMAL.fullmatch(cell)]  # only to save time
        return sum(2 * (normalize_name(cell) in named) or column_names.is_conventional(cell) for cell in cells)

    top = max(full, key=header_score)
    if _is_one_column(rows) and header_score(0) > 0 == header_score(top):
        return 0, True
    # One known word may be a value. It moves the header down only past a gap or a line of another width.
    if header_score(top) < 2 and all(len(row) == len(rows[top]) and any(row) for row in rows[full[0] : top]):
        top = full[0]
    return top, is_wide or " " not in "".join(lines[top : top + 1]).strip() or " " not in "".join(
        lines[top + 1 : top + 3]
    )


def _is_one_column(rows: list[list[str]]) -> bool:
    """Return whether the rows are a single heading, above cells that hold varying numbers of labels."""
    return len({len(row) for row in rows[1:] if any(row)}) > 1 and len(rows[0]) == 1


def _masked(line: str) -> str:
    """Return a line with the delimiters inside quotes replaced by underscores."""
    return re.sub(r'"[^"]*"', lambda quoted: re.sub(r"[\t;,|]", "_", quoted[0]), line)


def _find_delimiter(lines: list[str], has_header: bool, allow_space: bool) -> str:
    """Return the delimiter that the rows have as often as the first line, or failing that the header's likeliest."""
    lines = [*filter(str.strip, re.sub(r"\"[^\"]*\"|'", "x", "".join(lines)).split("\n"))] or [""]
    delimiters = [delimiter for delimiter in DELIMITERS if delimiter in lines[0] and (allow_space or delimiter != " ")]
    sniffer = csv.Sniffer()
    sniffer.preferred = sorted(delimiters, key=lines[0].count, reverse=True) if has_header else delimiters
    with contextlib.suppress(csv.Error):
        return sniffer.sniff("\n".join(lines), "".join(delimiters)).delimiter
    return sniffer.preferred[0] if delimiters and has_header else "\t"  # a tab serves for one column


def fault_in_last_row(tail: str, delimiter: str) -> str | None:
    """Return an error message if the last row holds totals or looks truncated, and otherwise None.

    A summary row, or a label cut short, would pass for a class of its own.
    """
    *above, last = (line.split(delimiter) for line in tail.rstrip("\r\n\t ,;`").splitlines()[-200:] or [""])
    first_cell = next(filter(None, map(normalize_name, last)), "")
    is_summary = any(re.search(r"\d", cell) for cell in last) or sum(map(bool, last)) == 1
    if (
        is_summary
        and first_cell in conventions.TOTALS
        and not any(first_cell in map(normalize_name, row[:8]) for row in above)
    ):
        return "the last row holds totals, not a case. Delete that row."
    endings = Counter(row[-1] for row in above)
    is_open = not tail.endswith(("\n", "\r")) and len(above) >= MIN_LINES_FOR_TRUNCATION_CHECK and last[-1].isalpha()
    if (
        is_open
        and last[-1] not in endings
        and any(ending.startswith(last[-1]) for ending, n in endings.items() if n > 1)
    ):
        return f"it ends in '{last[-1]}', as if cut short. Export it again; if it is whole, end it with a line break."
    return None
