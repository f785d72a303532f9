"""Every adapter, in the order tried. To support another tool, add a module and a line here."""

from collections.abc import Callable

from reportgen.options import ReadingOptions
from reportgen.reading.tables.table import Table
from reportgen.reading.tools import grid, harness, one_hot, printed, r, ranked, sas, savetxt, spark, weka

Adapter = Callable[[Table, ReadingOptions], Table | None]

FOR_PREDICTIONS: tuple[Adapter, ...] = (
    weka.adapt,
    spark.adapt,
    sas.adapt,
    r.adapt,
    harness.adapt,
    savetxt.adapt,
    ranked.adapt_numbered,
    ranked.adapt_pipeline,
    ranked.adapt_lists,
    one_hot.adapt,
    grid.adapt,
    ranked.adapt_choices,
)
FOR_TRUTH: tuple[Adapter, ...] = (sas.adapt, r.adapt, one_hot.adapt_truth_file)
# These take each case to have one label.
NOT_FOR_MULTI_LABEL = {ranked.adapt_numbered, ranked.adapt_choices, one_hot.adapt, one_hot.adapt_truth_file, grid.adapt}


def adapted(table: Table, options: ReadingOptions, is_truth: bool) -> Table:
    for adapt in FOR_TRUTH if is_truth else FOR_PREDICTIONS:
        if not (options.multi_label and adapt in NOT_FOR_MULTI_LABEL):
            table = adapt(table, options) or table
    return table


def as_grid(text: bytes) -> bytes | None:
    """Nested lists, which would otherwise be taken for JSON records."""
    return printed.from_square(text)


def as_delimited(text: bytes) -> bytes | None:
    """A table that was laid out for the eye, with tabs between its cells."""
    return weka.as_delimited(text) or printed.from_markdown(text) or printed.from_aligned(text)
