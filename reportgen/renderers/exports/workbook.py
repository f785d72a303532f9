"""A report, a suite or a trend as an Excel workbook, with a sheet for each table that has rows."""

import contextlib
import datetime
import functools
import io
from collections.abc import Callable, Iterator, Sequence

import pandas as pd
from msgspec import Struct
from xlsxwriter import Workbook

from reportgen.errors import InputError
from reportgen.formatting import decimal
from reportgen.metrics.catalogue import Metric
from reportgen.renderers.exports import names, sheet
from reportgen.renderers.exports.frames import OF_TREND, Frame, frame, reports_in, table_names
from reportgen.renderers.exports.grids import grids
from reportgen.renderers.exports.matrix_sheet import write_matrices
from reportgen.renderers.exports.sheet import Book, Sheet, fitted
from reportgen.renderers.exports.summary_sheet import write_summary
from reportgen.renderers.exports.table_sheets import Term, Terms, in_words, showing_halves, write_table
from reportgen.report.overview_selection import metrics_in
from reportgen.results.overviews import Document, Suite, Trend
from reportgen.results.records import Model, SliceModel
from reportgen.tasks import metrics_of, task_of

MOST_CELLS = 10_000_000
LONGEST_NAME = 27  # Excel's 31, less room for a number
LONGEST_TITLE = 255
GRID_NOTE = "Blue cells are right answers, red ones are mistakes, and grey ones are totals."
LIST_NOTE = "With so many classes, only the pairs that occur are listed."


class Plan(Struct, frozen=True):
    name: str
    about: str
    cells: int
    write: Callable[[Sheet], None]


def to_workbook(document: Document) -> bytes:
    terms = _terms(document)
    plans = list(_plans(document, terms))
    if (cells := sum(plan.cells for plan in plans)) > MOST_CELLS:
        raise InputError(
            f"The workbook would have {cells:,} cells, and the limit is {MOST_CELLS:,}. Compare fewer models, or save "
            "the report as JSON and take its tables with to_frame() in Python."
        )
    titles = names.apart((plan.name for plan in plans), " ")
    output = io.BytesIO()
    with Workbook(output, {"in_memory": True}) as workbook:
        workbook.set_properties({"title": fitted(document.title[:LONGEST_TITLE]), "created": _made_on(document)})
        book = Book(workbook, document.paper)
        contents = {title: plan.about for title, plan in zip(titles, plans, strict=True)}
        write_summary(Sheet(book, "Summary"), document, contents)
        for title, plan in zip(titles, plans, strict=True):
            plan.write(Sheet(book, title))
    return output.getvalue()


def _made_on(document: Document) -> datetime.datetime:
    """Never the clock, so that the same report gives the same bytes."""
    with contextlib.suppress(ValueError):
        if (date := datetime.datetime.fromisoformat(document.date)).year > 1980:
            return date
    return datetime.datetime(1980, 1, 1)


def _plans(document: Document, terms: Terms) -> Iterator[Plan]:
    report = next(reports_in(document))[1]
    # Among many classes `f1` is a macro average, but not where it heads a column of one class's figures.
    of_columns = _from({None: _plain_terms(metrics_of(report) | task_of(report).class_metrics())})
    whose = "In the latest report. " if isinstance(document, Trend) else ""
    for name in table_names(document):
        if name == "matrices":
            yield from _matrix_plans(document, whose, terms)
        else:
            is_latest = name not in OF_TREND
            own_terms = of_columns if name == "class_changes" else terms
            yield from _table_plans(in_words(name), frame(document, name), whose * is_latest, own_terms, of_columns)
    yield from _table_plans("Glossary", _glossary(document), "", terms, of_columns)


def _table_plans(name: str, table: Frame, whose: str, terms: Terms, of_columns: Terms) -> Iterator[Plan]:
    """A table that is too long for one sheet goes on in the next."""
    room = sheet.MOST_ROWS - 1
    for start in range(0, len(table.data), room):
        data = table.data[start : start + room]
        write = functools.partial(write_table, frame=table, data=data, terms=terms, of_columns=of_columns)
        yield Plan(name, "The sheet before, continued." if start else whose + table.about, data.size, write)


def _matrix_plans(document: Document, whose: str, terms: Terms) -> Iterator[Plan]:
    """A sheet for each report, since its classes head the columns."""
    for place, report in reports_in(document):
        name = names.plain(f"Matrices {place.get('set', '')}", LONGEST_NAME, " ")
        whose = f"In {place['set']}. " if "set" in place else whose
        own = list(grids(report))
        if any(grid.matrix.counts is None for grid in own):
            yield from _table_plans(name, frame(report, "matrices"), f"{whose}{LIST_NOTE} ", terms, terms)
        elif own:
            what = "Whether each label belongs, against whether it was given." if own[0].label is not None else None
            about = f"{whose}{what or 'How many cases of each actual class got each answer.'} {GRID_NOTE}"
            cells = sum((len(grid.actual) + 1) * (len(grid.predicted) + 4) for grid in own)
            yield Plan(name, about, cells, functools.partial(write_matrices, grids=own, rows_show=report.matrix_rows))


def _glossary(document: Document) -> Frame:
    rows = dict.fromkeys(
        (metric.label, key, metric.meaning, "higher" if metric.higher_is_better else "lower")
        for _, report in reports_in(document)
        for key, metric in metrics_of(report).items()
    )
    data = pd.DataFrame(list(rows), columns=["term", "key", "what_it_is", "better"])
    return Frame("What each metric means.", dict.fromkeys(data.columns, "text"), [], data)


def _plain_terms(metrics: dict[str, Metric]) -> dict[str, Term]:
    return {key: Term(metric.label, metric.style) for key, metric in metrics.items()}


def _terms(document: Document) -> Terms:
    by_set = {place.get("set"): _fitting(metrics_of(own), own.models) for place, own in reports_in(document)}
    if isinstance(document, Suite):
        by_set[None] = _fitting(metrics_in(document), document.models)
    return _from(by_set)


def _fitting(metrics: dict[str, Metric], models: Sequence[Model | SliceModel]) -> dict[str, Term]:
    """Each metric gets the digits that tell the models apart."""
    terms = {}
    for key, metric in metrics.items():
        values = [value for model in models if (value := model.metrics[key].value) is not None]
        terms[key] = Term(metric.label, showing_halves(metric.style.telling_apart(values), values))
    return terms


def _from(by_set: dict[str | None, dict[str, Term]]) -> Terms:
    return lambda name, key: (by_set.get(name) or by_set[None]).get(key) or Term(key, decimal)
