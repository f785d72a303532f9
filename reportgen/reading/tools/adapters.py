"""The list of adapters in the order tried, and the small ones: R, SAS, numpy.savetxt and printed tables.

To support another tool, add a module, and name it in `FOR_PREDICTIONS` or `as_delimited`.
"""

import re
from collections.abc import Callable

from reportgen.options import ReadingOptions
from reportgen.reading.formats.in_memory import from_mapping
from reportgen.reading.formats.text import normalize_newlines
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import as_float_matrix, read_columns
from reportgen.reading.tables.views import AdaptedTable
from reportgen.reading.tools import confusion_grid, llm_evals, one_hot, ranked_scores, spark, weka
from reportgen.reading.vocabulary.column_names import ParsedName
from reportgen.reading.vocabulary.conventions import OutputKind
from reportgen.reading.vocabulary.spelling import is_fraction

R_FOLD_COLUMNS = {"rowIndex": ("Resample",), ".row": ("id", "id2")}
R_POSITIVE_CLASS_NOTE = (
    "R's caret and yardstick take the first level as positive, so their figures may be for the other class."
)

_MARKDOWN_RULE = re.compile(rb"^\|(?: *:?-+:? *\|)+[ \r]*$", re.MULTILINE)
_COUNTS = re.compile(rb"\s*(?:array\()?\[(?:\s*\[(?:[\s,]*+\d++(?:\.0*+)?+)++\s*\],?)++\s*\]\)?\s*")
FIRST_BYTES = 1 << 14

Adapter = Callable[[Table, ReadingOptions], Table | None]


def adapt_r(table: Table, _: ReadingOptions) -> Table | None:
    """Mark the id and fold columns in the predictions of R's caret and tidymodels.

    `rowIndex` or `.row` identifies the case, and tidymodels' `id` is the fold.
    """
    case = next((name for name in R_FOLD_COLUMNS if name in table.columns), None)
    if not (case or {"obs", "pred"} <= set(table.columns) or any(name.startswith(".pred_") for name in table.columns)):
        return None
    divisions = tuple(name for name in R_FOLD_COLUMNS.get(case or "", ()) if name in table.columns)
    return AdaptedTable(table, id=case, divisions=divisions, about_positive=R_POSITIVE_CLASS_NOTE)


def adapt_sas(table: Table, _: ReadingOptions) -> Table | None:
    """Mark the truth, prediction and score columns in the output of SAS.

    SAS names its columns after the response: F_BAD is the observed level, I_BAD the predicted one, P_BAD1 a score.
    """
    for response in (column.removeprefix("I_") for column in table.columns if column.startswith("I_")):
        if actual := next((name for name in (f"F_{response}", response) if name in table.columns), None):
            levels = {name: name[len(response) + 2 :] for name in table.columns if name.startswith(f"P_{response}")}
            scores = {
                name: ParsedName(OutputKind.PROBABILITY, level, needs_a_class=True) for name, level in levels.items()
            }
            return AdaptedTable(
                table, actual=actual, names={f"I_{response}": ParsedName(OutputKind.PREDICTION), **scores}
            )
    return None


def adapt_savetxt(table: Table, options: ReadingOptions) -> Table | None:
    """Join headerless columns of per-class scores, as numpy.savetxt and BERT's own scripts write them, into one."""
    if table.has_header or len(table.columns) < 2 or options.truth is None or options.predicted or options.score:
        return None
    if not all(any(map(is_fraction, table.sample(name))) for name in table.columns):
        return None
    columns = read_columns(table, dict.fromkeys(table.columns, "numbers"))
    bundled = from_mapping(table.origin, table.form, {"prediction": as_float_matrix([*columns.values()]).T})
    bundled.indexes = table.indexes
    return bundled


FOR_PREDICTIONS: tuple[Adapter, ...] = (
    weka.adapt,
    spark.adapt,
    adapt_sas,
    adapt_r,
    llm_evals.adapt_lm_eval_harness,
    adapt_savetxt,
    ranked_scores.adapt_numbered,
    ranked_scores.adapt_pipeline,
    ranked_scores.adapt_lists,
    one_hot.adapt,
    confusion_grid.adapt,
    ranked_scores.adapt_choices,
)
FOR_TRUTH: tuple[Adapter, ...] = (adapt_sas, adapt_r, one_hot.adapt_truth_file)
# These take each case to have one label.
NOT_FOR_MULTI_LABEL = {
    ranked_scores.adapt_numbered,
    ranked_scores.adapt_choices,
    one_hot.adapt,
    one_hot.adapt_truth_file,
    confusion_grid.adapt,
}


def apply_adapters(table: Table, options: ReadingOptions, is_truth: bool) -> Table:
    """Return a table in the plain layout, after applying in turn each adapter that recognises it."""
    for adapt in FOR_TRUTH if is_truth else FOR_PREDICTIONS:
        if not (options.multi_label and adapt in NOT_FOR_MULTI_LABEL):
            table = adapt(table, options) or table
    return table


def as_delimited(text: bytes) -> bytes | None:
    """Convert a table that was laid out for the eye to tab-separated text; None for other text."""
    return weka.as_delimited(text) or from_markdown(text) or from_aligned(text)


def from_markdown(text: bytes) -> bytes | None:
    """Convert a Markdown table to tab-separated text; None unless the text holds just one."""
    if not _MARKDOWN_RULE.search(text, 0, FIRST_BYTES) or len(_MARKDOWN_RULE.findall(text)) > 1:
        return None
    lines = (line.strip() for line in normalize_newlines(text).split(b"\n"))
    # Other lines stay as empty ones, so that messages count them.
    return (
        b"\n".join(
            _markdown_row(line) if line.startswith(b"|") and not _MARKDOWN_RULE.match(line) else b"" for line in lines
        )
        + b"\n"
    )


def from_aligned(text: bytes) -> bytes | None:
    """Convert a table lined up with spaces, as pandas and R print it, to tab-separated text; None for other text."""
    first = [line for line in text[:FIRST_BYTES].splitlines()[:20] if line.strip()]
    if re.search(rb'[\t,;|"]', b"".join(first[:3])) or 2 * sum(b"  " in line for line in first) <= len(first):
        return None
    rows = [line.split() for line in normalize_newlines(text).split(b"\n")]
    width = len(next(filter(None, reversed(rows))))
    # Above a grid, a line may hold only the name of a side.
    padded = (row + [b""] * (width - 1) if len(row) == 1 and place < 3 else row for place, row in enumerate(rows))
    return b"\n".join(b"\t".join(row) for row in padded) + b"\n"


def from_square(text: bytes) -> bytes | None:
    """Convert a square of counts, as NumPy prints it or as JSON, to tab-separated text; None for other text.

    Its classes are numbered along both edges. Such nested lists would otherwise be taken for JSON records.
    """
    if not _COUNTS.fullmatch(text):
        return None
    rows = [re.findall(rb"[\d.]+", row) for row in re.findall(rb"\[([^\[\]]+)\]", text)]
    if len(rows) < 2 or any(len(row) != len(rows) for row in rows):
        return None
    edge = [b"%d" % place for place in range(len(rows))]
    lines = [[b"", *edge], *([label, *row] for label, row in zip(edge, rows, strict=True))]
    return b"\n".join(map(b"\t".join, lines)) + b"\n"


def _markdown_row(line: bytes) -> bytes:
    cells = re.split(rb"(?<!\\)\|", line[1:].removesuffix(b"|"))
    return b"\t".join(re.sub(rb"^(\*\*|`)(.+)\1$", rb"\2", cell.strip()).replace(rb"\|", b"|") for cell in cells)
