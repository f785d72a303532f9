"""The last sections: how the files were read, and the methods and terms."""

from collections.abc import Iterator

from reportgen.formatting import listing
from reportgen.metrics.catalogue import Metric
from reportgen.report.blocks import (
    Block,
    Cell,
    Definitions,
    Fold,
    Paragraph,
    Row,
    Section,
    Table,
    paragraph,
    text_heading,
)
from reportgen.report.views.base import metric_term
from reportgen.report.views.provenance import provenance_fold, provenance_rows
from reportgen.report.views.report_context import ReportContext


def reading_section(view: ReportContext) -> Section:
    """Return the section on how the files were read. It ends with what made the report."""
    choices = view.results.reading
    rows = [Row([Cell(choice.subject, is_strong=True), Cell(choice.text)]) for choice in choices]
    blocks: list[Block] = [Table([], [*rows, *provenance_rows(view, view.results.provenance)], "prose reading")]
    if view.is_interactive:
        by_options: dict[str, list[str]] = {}
        for choice in choices:
            by_options.setdefault(choice.options, []).append(choice.subject)
        lines = [f"{listing(subjects, 3)}: {options}" for options, subjects in by_options.items() if options]
        title = "For whoever runs the comparison: the options that change this"
        blocks.append(Fold(title, [Paragraph(line) for line in lines]))
    return Section("reading", "How the files were read", [*blocks, *provenance_fold(view, view.results.provenance)])


def glossary_section(view: ReportContext) -> Section:
    """Return the section of the methods and every metric's meaning. A full report also works out each formula."""
    if view.is_short:
        terms = Definitions([metric_term(metric) for metric in view.defined_metrics])
        return Section("glossary", "Methods and glossary", [*paragraph(*_methods(view), role="text"), terms])
    matrix = view.results.model(view.results.subject).matrix
    has_others = matrix is not None and len(matrix.predicted_totals) > len(view.results.classes)

    def row(metric: Metric) -> Row:
        also = f" ({', '.join(metric.also)})" if metric.also else ""
        meaning = Cell(metric.label, after=f"{also} is {metric.meaning}.", is_strong=True)
        formula = (has_others and metric.formula_with_others) or metric.formula
        return Row([meaning, Cell(formula, view.results.worked.get(metric.key, ""))], defines=metric_term(metric))

    headings = [text_heading("What it is"), text_heading(f"Formula, worked for {view.results.subject}")]
    table = Table(headings, list(map(row, view.defined_metrics)), "prose glossary")
    wording = view.wording
    symbols = wording.count_symbols, has_others and wording.other_answer_symbols, wording.chance_symbols
    methods = paragraph(*_methods(view), *symbols, role="text")
    return Section("glossary", "Methods and glossary", [*methods, table])


def _methods(view: ReportContext) -> Iterator[str]:
    """Yield the sentences on the confidence intervals, the tests, and Holm's adjustment for multiple comparisons."""
    results = view.results
    yield from [view.finding("methods")] if view.finding("methods") else _methods_of_one_run(view)
    yield view.finding("operating_methods")
    if len(results.models) > 1 and not results.is_leave_one_out:
        also = ", and beside the deciding metric over all metrics too" if view.is_adjusted_across_metrics else ""
        yield (
            f"Holm’s method adjusts p-values over all pairs{also}. A winner must beat every other model at a p under "
            "0.05, which needs no adjustment, and its own figure tends to be a little optimistic."
        )


def _methods_of_one_run(view: ReportContext) -> Iterator[str]:
    """Name the methods used where there are no runs or folds: Wilson, DeLong, jackknife, McNemar, Newcombe."""
    results, task, jackknife = view.results, view.task, "a jackknife with a t distribution"
    is_simple = not (results.groups or results.weighted)
    is_exact = not any(table.sets_answers and table.chosen_on == "test" for table in results.cut_offs)
    yield "Ranges are 95% intervals."
    yield "They cover the luck of which cases were tested, not that of training the model again."
    if not is_simple:
        allowing = ", summed within each group" * bool(results.groups) + ", on the weighted metric" * results.weighted
        yield f"All come from {jackknife}{allowing}."
    elif not task.has_one_matrix:
        yield f"All come from {jackknife}, which leaves out whole cases and never single labels."
    else:
        shares = "Plain shares such as accuracy use Wilson’s interval, " if is_exact else ""
        yield f"{shares}AUC uses DeLong’s method, and the rest use {jackknife}."
    if len(results.models) == 1:
        return
    if not results.paired:
        yield (
            "The models are compared as independent samples, by Newcombe’s method for shares and by summed variances "
            "otherwise."
        )
    elif not task.has_one_matrix:
        yield "The models are compared case by case, by the paired form of the same method."
    elif is_exact and is_simple:
        widened = ", widened where a few unseen cases would matter" if view.is_adjusted_across_metrics else ""
        yield (
            f"The models are compared case by case: {task.mcnemar_metrics} by McNemar’s exact test with Tango’s "
            f"interval, and the rest by the paired form of the same methods{widened}."
        )
