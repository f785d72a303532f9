"""The section of the confusion matrices: one for each model, or one for each label and model."""

from msgspec.structs import replace

from reportgen.formatting import clip_name, count, percent
from reportgen.report import selection
from reportgen.report.blocks import Block, Cell, Columns, Heading, Listing, Row, Section, Table, paragraph, text_heading
from reportgen.report.views import classes, matrix_tables
from reportgen.report.views.report_context import ReportContext
from reportgen.results.records import Model

TITLE = "Confusion matrices"
COLOUR_LEGEND = "Blue cells are right answers, red ones are mistakes, and grey ones are totals."
MAX_CLASSES_BESIDE_LEGEND = 4


def matrices_section(view: ReportContext) -> Section | None:
    """Return the section of the confusion matrices, or None if no model has one or page one has shown it all."""
    if any(model.label_matrices for model in view.results.models):
        return _label_matrices_section(view)
    if not (models := selection.models_with_matrix(view.results)):
        return None
    is_by_three = len(view.results.classes) <= 3 and len(models) % 3 == 0
    charts = view.charts(*(f"matrix/{model.name}" for model in models), per_row=3 if is_by_three else 2)
    if view.is_text:
        averages = paragraph(view.finding("averages"), role="note")
        return Section("matrices", TITLE, [*averages, replace(charts, as_text=_as_tables(view))])
    legend = _legend(view, models)
    is_beside = len(models) == 1 and len(view.results.classes) <= MAX_CLASSES_BESIDE_LEGEND
    if is_beside and view.is_short and not view.is_within_overview:
        return None  # page one has shown just this
    blocks: list[Block] = [Columns([charts], legend)] if is_beside and legend else [*legend, charts]
    confusions = _confusions(view) if view.has_many_classes else []
    return Section("matrices", TITLE, [*blocks, *confusions], view.finding("matrices"), _every_confusion(view))


def _legend(view: ReportContext, shown: list[Model]) -> list[Block]:
    return paragraph(
        not view.is_within_overview and COLOUR_LEGEND,
        "Deeper colour means a larger share of the row." if view.has_many_classes else view.wording.matrix_shading,
        view.finding("averages"),
        len(shown) < sum(bool(model.matrix) for model in view.results.models) and view.omitted_models_note(shown),
        role="legend",
    )


def _as_tables(view: ReportContext) -> list[Block]:
    """Return each model's confusion matrix as a plain table, or of many classes its commonest confusions."""
    blocks: list[Block] = []
    for model in view.results.models:
        if model.matrix and (view.has_many_classes or not model.matrix.counts):
            blocks += [Heading(model.name), *matrix_tables.confusions_table(view, model.matrix)]
        elif model.matrix:
            blocks += [Heading(model.name), matrix_tables.matrix_with_totals(view, model.matrix)]
    return blocks


def _confusions(view: ReportContext) -> list[Block]:
    """Return the commonest confusions of each featured model, with every one's number of such cases."""
    tables = {model.name: model.matrix for model in view.featured if model.matrix}
    limit = selection.max_listed_per_model(view.featured)
    pairs = selection.interleave(
        [(actual, predicted) for actual, predicted, _ in tables[model.name].top_confusions[:limit]]
        for model in selection.subject_first(view.results)
        if model.name in tables
    )
    if not pairs:
        return []
    cases = {pair: dict.fromkeys(tables, 0.0) for pair in pairs}
    for name, table in tables.items():
        for actual, predicted, number in table.occupied():
            if (actual, predicted) in cases:
                cases[actual, predicted][name] = number

    def row(actual: int, predicted: int) -> Row:
        names = Cell(view.answers[actual]), Cell(view.answers[predicted])
        total = Cell(count(view.results.class_totals[actual]))
        return Row([*names, total, *map(view.count_cell, cases[actual, predicted].values())])

    has_several = len(tables) > 1
    headings = [text_heading("Actual"), text_heading("Predicted"), Cell("Actual total")]
    headings += map(view.model_cell, tables) if has_several else [Cell("Cases")]
    legend = f"The {limit} most common of each model, with every model’s number of such cases."
    return [
        Heading(f"Most common confusions of {'each model' if has_several else next(iter(tables))}"),
        Table(headings, [row(*pair) for pair in sorted(pairs, key=lambda pair: -max(cases[pair].values()))]),
        *paragraph(has_several and legend, role="legend"),
    ]


def _every_confusion(view: ReportContext) -> Listing | None:
    """List every model's commonest confusions, where the section leaves out both models and counts."""
    if not (view.is_interactive and view.has_many_classes and len(view.ranked) > len(view.featured)):
        return None
    rows = [
        [
            f"{clip_name(view.answers[actual])} → {clip_name(view.answers[predicted])}",
            clip_name(model.name),
            *map(count, (cases, model.matrix.actual_totals[actual], model.matrix.predicted_totals[predicted])),
        ]
        for model in view.ranked
        if model.matrix
        for actual, predicted, cases in model.matrix.top_confusions
    ]
    counts = map(Cell, ["Cases", "Actual total", "Predicted total"])
    table = Table(
        [text_heading("Actual → predicted"), text_heading("Model"), *counts], [Row([*map(Cell, row)]) for row in rows]
    )
    names = [clip_name(model.name) for model in view.ranked]
    return Listing("Most common confusions of every model", table, names, "") if rows else None


def _label_matrices_section(view: ReportContext) -> Section:
    """Return the section for a multi-label task, with a two-by-two matrix for each label and model."""
    results, finding = view.results, view.finding("label_matrices")
    codes, models = selection.label_matrices_to_show(results)
    names = [f"label_matrix/{code}/{model.name}" for code in codes for model in models]
    charts, has_all = view.charts(*names, per_row=4), len(codes) == len(results.classes)
    if view.is_text:
        title = "Each label" if has_all else "The labels with the most mistakes"
        counts = replace(charts, as_text=[_label_counts(view, codes, models)])
        return Section("label_matrices", title, [counts], f"{finding} {view.finding('labels')}".strip())
    best = "model is" if len(models) == 1 else f"{len(models)} models are"
    legend = paragraph(
        f"Each label is a yes-or-no question of its own. {COLOUR_LEGEND}",
        view.finding("averages"),
        not has_all and f"Of the {count(len(results.classes))} labels, these {len(codes)} have the most mistakes.",
        len(models) < sum(bool(model.label_matrices) for model in results.models) and f"Only the best {best} shown.",
        role="legend",
    )
    return Section("label_matrices", TITLE, [*legend, charts, *(_label_swaps(view) if view.is_full else [])], finding)


def _label_counts(view: ReportContext, codes: list[int], models: list[Model]) -> Table:
    """Return the per-label confusion counts and F1 as a plain table."""
    results, changes = view.results, classes.class_marks(view)
    rows = [
        Row(
            [
                Cell(results.classes[code]),
                Cell(model.name),
                *(Cell(count(column[code])) for column in (results.class_totals, table.tp, table.fn, table.fp)),
                Cell(percent(model.per_class["f1"][code]), change=changes.get((model.name, code), 0)),
            ]
        )
        for code in codes
        for model in models
        if (table := model.label_matrices)
    ]
    return Table(
        [text_heading("Label"), text_heading("Model"), *map(Cell, ["Cases", "Found", "Missed", "Added", "F1"])], rows
    )


def _label_swaps(view: ReportContext) -> list[Block]:
    """Return a table of the pairs of labels of which a model most often misses one and adds the other."""
    model = next(model for model in selection.subject_first(view.results) if model.label_matrices)
    table, labels = model.label_matrices, view.results.classes
    if not (table and table.top_swaps):
        return []
    headings = [
        text_heading("Missed"),
        text_heading("Added in the same case"),
        Cell("Cases"),
        Cell("All misses of the first"),
    ]
    rows = [
        Row([Cell(labels[missed]), Cell(labels[added]), view.count_cell(cases), view.count_cell(table.fn[missed])])
        for missed, added, cases in table.top_swaps
    ]
    return [Heading(f"Labels that {model.name} most often mixes up"), Table(headings, rows, "short")]
