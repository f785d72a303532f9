"""The tables of a report, a suite or a trend as data frames."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import InputError, did_you_mean
from reportgen.formatting import listing
from reportgen.renderers.exports.tables import (
    COMPARISON_COLUMNS,
    DIFFERENCE_COLUMNS,
    ESTIMATE_COLUMNS,
    REPORT_TABLES,
    ColumnKind,
    Columns,
    Rows,
    TableSpec,
    comparison_rows,
    estimate_rows,
)
from reportgen.report.selection import overview_metrics
from reportgen.results.overviews import Document, Suite, Trend
from reportgen.results.records import Results

DTYPES: dict[ColumnKind, Any] = {
    "flag": "boolean",
    **dict.fromkeys(("value", "change", "share", "p", "score"), float),
}


class Frame(Struct, frozen=True):
    """An exported table as a pandas data frame, with its description and the kind of each column."""

    description: str
    columns: Columns
    metric_keys: list[str]  # the columns that are named after a metric
    data: pd.DataFrame


def _overall(suite: Suite) -> Rows:
    """Yield the comparisons of the averages: over these test sets, and generalised to sets like them."""
    for scope, comparisons in {"these sets": suite.comparisons, "sets like these": suite.beyond}.items():
        yield from ((scope, *row) for row in comparison_rows(comparisons, overview_metrics(suite)))


def _history(trend: Trend) -> Rows:
    """Yield each model's estimates at each point of the trend."""
    for point in trend.points:
        for model in point.models:
            yield from ((point.tag, point.date, *row) for row in estimate_rows(model.name, model.metrics))


def _steps(trend: Trend) -> Rows:
    """Yield the trend's steps and drifts, each once, in the order in which they end."""
    for step in sorted(
        {*trend.steps, *trend.latest_steps, *trend.drifts}, key=lambda s: (s.end, -s.start, s.model, s.metric)
    ):
        ends = trend.points[step.start].tag, step.tag
        figures = step.before, step.after, step.difference, step.low, step.high, step.p, step.p_adjusted
        yield *ends, step.model, step.metric, *figures, step.is_significant


SUITE_TABLES: dict[str, TableSpec[Suite]] = {
    "averages": TableSpec(
        "Each model's mean over the test sets, which count alike, with its 95% range.",
        ESTIMATE_COLUMNS,
        lambda suite: (row for model in suite.models for row in estimate_rows(model.name, model.metrics)),
    ),
    "overall": TableSpec(
        "Model A minus model B, on average over the test sets.", {"over": "text", **COMPARISON_COLUMNS}, _overall
    ),
}
TREND_TABLES: dict[str, TableSpec[Trend]] = {
    "metrics": TableSpec(
        "Each model's figures in every report, with their 95% ranges. Those of different test sets cannot be compared.",
        {"tag": "text", "date": "text", **ESTIMATE_COLUMNS},
        _history,
    ),
    "reports": TableSpec(
        "Each report, and what changed since the one before, so that their figures cannot be compared.",
        {"tag": "text", "date": "text", "cases": "whole", "changed": "word", "unlabelled": "whole"},
        lambda trend: ((point.tag, point.date, point.rows, point.changed, point.unlabelled) for point in trend.points),
    ),
    "steps": TableSpec(
        "Every clear step, the latest step, and the change over each unbroken line of reports.",
        {
            "from": "text",
            "to": "text",
            "model": "text",
            "metric": "key",
            "before": "value",
            "after": "value",
            **DIFFERENCE_COLUMNS,
            "p": "p",
            "p_adjusted": "p",
            "clear": "flag",
        },
        _steps,
    ),
}


def _overview_tables(document: Document) -> dict[str, TableSpec[Any]]:
    """Return the tables that a suite or a trend has besides those of its reports."""
    return SUITE_TABLES if isinstance(document, Suite) else TREND_TABLES if isinstance(document, Trend) else {}


def table_names(document: Document) -> list[str]:
    """Return the names of all the tables that can be asked of the document."""
    return list(_overview_tables(document) | dict.fromkeys(REPORT_TABLES))


def reports_in(document: Document) -> Iterator[tuple[dict[str, str], Results]]:
    """Yield each full report in the document, after the values of the columns that say which it is."""
    if isinstance(document, Suite):
        # A suite allows for the number of its sets, so it may find less than a set's own report did.
        yield from (
            ({"set": member.name}, replace(member.report, comparisons=member.comparisons)) for member in document.sets
        )
    elif isinstance(document, Trend):
        yield {"tag": document.latest_point.tag, "date": document.latest_point.date}, document.latest
    else:
        yield {}, document


def frame(document: Document, name: str) -> Frame:
    """Return the named table as a data frame, and refuse an unknown name.

    A table that does not apply has its columns and no rows.
    """
    if name not in (names := table_names(document)):
        known = listing(names, len(names))
        raise InputError(f"There is no table '{name}'.{did_you_mean(str(name), names)} The tables are {known}.")
    overview_table = _overview_tables(document).get(name)
    table = overview_table or REPORT_TABLES[name]
    sources: list[tuple[dict[str, str], Any]] = [({}, document)] if overview_table else list(reports_in(document))
    columns: Columns = {}
    parts, keys = [], []
    for identifiers, source in sources:
        keys += (source_keys := table.metric_keys(source))
        kinds: Columns = table.columns | dict.fromkeys(source_keys, "value")
        part = pd.DataFrame(list(table.rows(source)), columns=list(kinds), dtype=object)
        parts.append(part.assign(**identifiers))
        columns.update({**dict.fromkeys(identifiers, "text"), **kinds})
    data = pd.concat(parts, ignore_index=True)[list(columns)]
    if "label" in columns and data["label"].isna().all():
        data = data.drop(columns="label")
        del columns["label"]
    types = {column: DTYPES[kind] for column, kind in columns.items() if kind in DTYPES}
    return Frame(table.description, columns, list(dict.fromkeys(keys)), data.astype(types).infer_objects())
