"""The section of the slices (subgroups): their figures and counts, disparities, and the results of the slice search."""

from typing import get_args

from msgspec.structs import replace

from reportgen.formatting import DASH, clip_name, count, listing, percent
from reportgen.metrics.catalogue import Metric
from reportgen.report import selection
from reportgen.report.blocks import Block, Cell, Heading, Listing, Row, Section, Table, Term, paragraph, text_heading
from reportgen.report.views.base import format_estimate, format_estimates, metric_heading, metric_term
from reportgen.report.views.report_context import ReportContext, select_for_listing
from reportgen.results.base import RateName
from reportgen.results.records import RARE, WITH_RARE, FoundSlice, Gap, Model, Search, Slice

RATE_LABELS = {
    "recall": "Recall",
    "false_positive_rate": "False positive rate",
    "precision": "Precision",
    "called_positive": "Share called positive",
    "mistakes": "Cases wrong",
    "steps": "Error, as a share of the scale",
    "labels": "A case’s labels wrong",
    "misses": "Positives missed",
    "false_alarms": "False positive rate",
}
CALLED_POSITIVE = Term(RATE_LABELS["called_positive"], "the share of all cases to which a model says yes")
GAP_LEGEND = (
    "The ranges allow for every slice, rate and model that was compared. Precision and the share called positive also "
    "differ where positive cases are more common, even if a model treats all slices alike."
)
MAX_NAMES = 12
MAX_HEADING_LENGTH = 18  # characters; a longer name of a metric is left to the legend
MAX_LISTED_FIGURES = 20_000


def slices_section(view: ReportContext) -> Section | None:
    """Return the section of the slices, if they were asked for and there is something to say."""
    search = view.results.search
    blocks = [*_slice_tables(view), *_disparity_table(view), *(_search_results(view, search) if search else [])]
    return Section("slices", "Slices", blocks, view.finding("slices"), slice_listing(view)) if blocks else None


def _change_mark(view: ReportContext, part: Slice, name: str, metric: Metric) -> int:
    """Return -1 if a model regressed in a slice, 1 if it clearly beats the leader there, and otherwise 0.

    Only the deciding metric is tested in slices.
    """
    if metric is not view.deciding:
        return 0
    return -1 if name in part.regressed else int(name in part.leader_beaten_by)


def _count_headings(view: ReportContext) -> list[str]:
    """Name the counts of mistakes that the slices have. Those of earlier releases have none, nor do weighted ones."""
    if not any(model.mistakes for part in view.results.slices for model in part.models):
        return []
    return list(view.wording.mistake_headings)


def _count_cells(view: ReportContext, part: Slice, name: str, number: int) -> list[Cell]:
    """Return the cells of a model's first `number` counts of mistakes in a slice, or dashes if it has none."""
    mistakes = next(model.mistakes for model in part.models if model.name == name)
    return list(map(view.count_cell, mistakes[:number])) if mistakes else [Cell(DASH)] * number


def _size_cells(view: ReportContext, part: Slice) -> list[Cell]:
    """Return the cells of a slice's number of cases, and of positives where the slices have it."""
    positives = [Cell(count(part.positives or 0))] if "Positives" in _size_headings(view) else []
    return [Cell(count(part.rows)), *positives]


def _size_headings(view: ReportContext) -> list[str]:
    return ["Cases"] if view.results.slices[0].positives is None else ["Cases", "Positives"]


def _slice_tables(view: ReportContext) -> list[Block]:
    """Return the charts and a table for each slice column, with their legend."""
    results, by_column = view.results, selection.slices_by_column(view.results)
    if not by_column:
        return []
    names, counts = [model.name for model in selection.models_in_slices(results)], _count_headings(view)
    metrics = view.key_metrics[: 3 if len(names) == 1 else 1]
    # Among many models, counts are given for the two that the verdict is about.
    counted = names if len(names) <= 2 else [results.subject, results.reference, results.verdict.leader]
    counts_of = {name: counts if name in counted else [] for name in names}
    is_abridged = len(names) > 1 and len(view.deciding.label) > MAX_HEADING_LENGTH

    def headings_of(name: str) -> list[Cell]:
        group = view.model_cell(name) if len(results.models) > 1 else None
        headings = [metric_heading(metric, group) for metric in metrics]
        headings = [replace(headings[0], text="Result")] if is_abridged else headings
        return [*headings, *(Cell(text, group=group) for text in counts_of[name])]

    def row(part: Slice) -> Row:
        figures = [
            format_estimates({name: part.estimate(name, metric.key) for name in names}, metric) for metric in metrics
        ]
        cells = [Cell(part.value), *_size_cells(view, part)]
        for name in names:
            for metric, by_model in zip(metrics, figures, strict=True):
                cells.append(by_model[name].cell(_change_mark(view, part, name, metric)))
            cells += _count_cells(view, part, name, len(counts_of[name]))
        is_leader_beaten = part.leader_beaten_by and results.verdict.leader != results.baseline
        return Row(cells, "flagged" if is_leader_beaten or part.regressed else "")

    headings = [*map(Cell, _size_headings(view)), *(heading for name in names for heading in headings_of(name))]
    blocks: list[Block] = [view.charts(*(f"slices/{column}" for column in by_column))]
    for column, shown in by_column.items():
        blocks.append(Table([text_heading(column), *headings], list(map(row, shown)), "slices"))
        if (total := sum(part.column == column for part in results.slices)) > len(shown):
            blocks += paragraph(f"These are the {len(shown)} largest or most notable of {total} slices.", role="legend")
    return [*blocks, *paragraph(is_abridged and f"The result is {view.deciding.name}.", *_legend(view), role="legend")]


def _marks_legend(view: ReportContext) -> list[str]:
    """Return the sentences that explain the intervals and the ▲ and ▼ marks."""
    results = view.results
    is_leader_beaten = any(part.leader_beaten_by for part in results.slices)
    has_regressions = any(part.regressed for part in results.slices)
    return [
        f"{view.details_name} are 95% intervals.",
        f"▲ Clearly better than {results.verdict.leader} in that slice." if is_leader_beaten else "",
        f"▼ Clearly worse than {results.reference} in that slice." if has_regressions else "",
    ]


def _legend(view: ReportContext) -> list[str]:
    results = view.results
    has_pools = any(part.value.endswith((RARE, WITH_RARE)) for part in results.slices)
    groups = ", or by one group," if results.groups and not results.default_group else ""
    return [
        *_marks_legend(view),
        "Slices are exploratory: confirm what you find here on new cases. A dash means that a figure is undefined.",
        f"Values held by under five cases{groups} are pooled, and not named." if has_pools else "",
    ]


def _disparity_table(view: ReportContext) -> list[Block]:
    """Return a table with a row for each significant disparity. A full report also says how large others could be."""
    results, rows = view.results, []
    has_models = len(results.models) > 1
    for column in dict.fromkeys(gap.column for gap in results.gaps):
        for rate in get_args(RateName):
            gaps = [gap for gap in results.gaps if (gap.column, gap.rate) == (column, rate)]
            term = CALLED_POSITIVE if rate == "called_positive" else metric_term(view.task.class_metrics()[rate])
            clear, names = [gap for gap in gaps if gap.sides], [Cell(column), Cell(RATE_LABELS[rate], term=term)]
            for gap in clear:
                cells = [*names, *([view.model_cell(gap.model)] * has_models), *_disparity_cells(gap)]
                rows.append(Row(cells, "" if gap.follows_truth else "flagged"))
            if view.is_full and (highs := [gap.high for gap in gaps if not gap.sides]):
                who = [Cell("The others" if clear else "All")] * has_models
                rows.append(
                    Row([*names, *who, Cell("No clear gap"), Cell(""), Cell(f"at most {percent.number(max(highs))}")])
                )
    if not rows:
        return []
    headings = [
        *map(text_heading, ["By", "Rate", *(["Model"] * has_models), "Lower", "Higher"]),
        Cell("Likely gap, in points"),
    ]
    return [Heading("Gaps between slices"), Table(headings, rows, "gaps"), *paragraph(GAP_LEGEND, role="legend")]


def _disparity_cells(gap: Gap) -> list[Cell]:
    """Return the cells of a disparity: its two slices with their rates, and its confidence interval."""
    assert gap.sides
    style = percent.distinguishing(side.rate for side in gap.sides)
    shows_truth = gap.follows_truth or gap.rate == "called_positive"
    sides = [
        Cell(
            f"{side.value}: {style(side.rate)}", f"{percent(side.positives)} really are positive" if shows_truth else ""
        )
        for side in gap.sides
    ]
    return [*sides, Cell(percent.interval(gap.low, gap.high))]


def _search_results(view: ReportContext, search: Search) -> list[Block]:
    """Return the table of the slices that the search found, and a note on which columns it searched."""

    def row(part: FoundSlice) -> Row:
        style = percent.distinguishing([part.rate, part.other_rate])
        is_regression = bool(part.against) and part.against == view.results.baseline
        cells = [
            Cell(f"{part.column} is {part.value}"),
            Cell(count(part.rows)),
            view.model_cell(part.model),
            Cell(RATE_LABELS[part.kind]),
            Cell(style(part.rate), is_strong=True, change=-is_regression),
            Cell(f"{style(part.other_rate)} {f'for {part.against}' if part.against else 'elsewhere'}"),
        ]
        return Row(cells, "flagged" if is_regression else "")

    headings = [
        text_heading("Where"),
        Cell("Cases"),
        text_heading("Model"),
        text_heading("Rate"),
        Cell("There"),
        text_heading("Against"),
    ]
    table: list[Block] = [Heading("Found by the search"), Table(headings, list(map(row, search.found)), "gaps")]
    skipped = [f"{listing(names, MAX_NAMES)} ({reason})" for reason, names in search.skipped.items()]
    note = paragraph(
        bool(search.found) and "A gap that was found by looking is likely overstated: confirm it on new cases.",
        bool(search.columns) and f"Searched: {listing(search.columns, MAX_NAMES)}.",
        bool(skipped) and f"Not searched: {'; '.join(skipped)}.",
        role="note",
    )
    return [*(table if search.found else []), *note]


def slice_listing(view: ReportContext) -> Listing | None:
    """Return the folded table of the key metrics and the counts of every model in every slice."""
    if not (view.is_interactive and view.results.slices):
        return None
    metrics, counts = view.key_metrics, _count_headings(view)
    max_rows = MAX_LISTED_FIGURES // len(metrics)
    listed = select_for_listing(view, view.results.slices, selection.slice_sort_key, max_rows, "most notable")

    def row(part: Slice, model: Model) -> tuple[str, list[Cell]]:
        figures = (
            format_estimate(part.estimate(model.name, metric.key), metric).cell(
                _change_mark(view, part, model.name, metric)
            )
            for metric in metrics
        )
        cells = [*_size_cells(view, part), *figures, *_count_cells(view, part, model.name, len(counts))]
        return f"{clip_name(part.column)}: {clip_name(part.value)}", cells

    headings = [*map(Cell, _size_headings(view)), *map(metric_heading, metrics), *map(Cell, counts)]
    return listed.listing("slice", headings, row, " ".join(filter(None, _marks_legend(view))))
