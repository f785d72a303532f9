"""The adapter for Weka's predictions, as CSV or plain text.

There `2:yes` is the second class, and `inst#` restarts in each fold.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.options import ReadingOptions
from reportgen.reading.formats.text import normalize_newlines
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import Column, as_floats, as_text, from_numpy, read_columns
from reportgen.reading.tables.views import AdaptedTable
from reportgen.reading.vocabulary.column_names import ParsedName
from reportgen.reading.vocabulary.conventions import OutputKind

COUNTER, LABELS = "inst#", ("actual", "predicted")
_HEADER = re.compile(rb"^ *inst# +actual +predicted +error +(prediction|distribution)(?: +\((.*)\))? *\r?$", re.M)
_ROW = re.compile(rb" *(\d+) +(\d+:.*?|\?) +(\d+:.*?|\?) +(\+ +)?([*\d.,E?-]+)(?: +\((.*)\))? *")
FIRST_BYTES = 1 << 16
UNPAIRABLE = (
    f"Weka's {COUNTER} restarts in each fold, and another seed gives other cases the same places. Add an id with "
    f"the AddID filter and print it; or, if every file was made with the same seed, pass --no-id."
)


def as_delimited(text: bytes) -> bytes | None:
    """Convert Weka's plain-text predictions to tab-separated text; None for other text."""
    if not (header := _HEADER.search(text, 0, FIRST_BYTES)):
        return None
    lines = normalize_newlines(text[header.end() :]).split(b"\n")[1:]
    end = next((place for place, line in enumerate(lines) if line.startswith(b"===")), len(lines))
    rows = [_cells(line) for line in lines[:end]]
    attributes = header[2].split(b",") if header[2] else []
    names = [COUNTER.encode(), b"actual", b"predicted", b"error", header[1]]
    names += [b""] * (len(next(filter(None, rows), [])) - len(names) - len(attributes))
    above = b"\n" * text.count(b"\n", 0, header.start())
    return above + b"".join(b"\t".join(row) + b"\n" for row in [names + attributes, *rows])


def _cells(line: bytes) -> list[bytes]:
    """Split a line into cells. A line that is no row stays whole, and is refused later as too short."""
    if not (row := _ROW.fullmatch(line)):
        return [line] if line.strip() else []
    return [
        row[1],
        row[2],
        row[3],
        (row[4] or b"").strip(),
        *row[5].split(b","),
        *(row[6].split(b",") if row[6] else []),
    ]


def adapt(table: Table, _: ReadingOptions) -> Table | None:
    """Return Weka's predictions with plain class names, folds and a list of scores; None for other tables."""
    if not {COUNTER, *LABELS} <= set(table.columns):
        return None
    distribution = _distribution_columns(table)
    columns = read_columns(table, dict.fromkeys([COUNTER, *LABELS, *distribution], "text"))
    coded = {name: as_text(columns[name]) for name in LABELS}
    names = _class_names({text for values in coded.values() for text in values.unique().to_pylist() if text})
    made = {name: pa.array([names.get(text, text) for text in values.to_pylist()]) for name, values in coded.items()}
    fold = np.cumsum(np.append(True, np.diff(as_floats(columns[COUNTER])) <= 0))
    orders = {}
    if distribution:
        by_place = {text.partition(":")[0]: name for text, name in names.items()}
        orders[distribution[0]] = [
            by_place.get(str(place), f"class {place}") for place in range(1, len(distribution) + 1)
        ]
        made[distribution[0]] = _lists([columns[name] for name in distribution])
    return AdaptedTable(
        table,
        "Weka",
        made | ({"fold": from_numpy(fold)} if fold[-1] > 1 else {}),
        without=[COUNTER, "error", *distribution[1:]],
        actual="actual",
        names={"prediction": ParsedName(OutputKind.CONFIDENCE), "distribution": ParsedName(OutputKind.PROBABILITY)},
        score_orders=orders,
        unpairable=UNPAIRABLE if fold[-1] > 1 else "",
    )


def _distribution_columns(table: Table) -> list[str]:
    """Return the columns of the class distribution, of which only the first has a heading."""
    if "distribution" not in table.columns:
        return []
    first = table.columns.index("distribution")
    after = next((place for place in range(first + 1, len(table.columns)) if table.headings[place]), None)
    return table.columns[first:after]


def _class_names(coded: set[str]) -> dict[str, str]:
    """Return the class name for each text such as `2:yes`. If truncation made two alike, all keep their numbers."""
    names = {text: match[1].strip("'") for text in coded if (match := re.fullmatch(r"\d+:(.*)", text))}
    return names if len(set(names.values())) == len(names) else {text: text for text in names}


def _lists(columns: list[Column]) -> pa.Array:
    """Join the distribution's columns into one of lists, without the star that marks the highest."""
    plain = (Column(column.table, column.name, pc.utf8_ltrim(as_text(column), "*")) for column in columns)
    return pa.FixedSizeListArray.from_arrays(from_numpy(np.stack([*map(as_floats, plain)], 1).ravel()), len(columns))
