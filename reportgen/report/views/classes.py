"""The section of the per-class or per-label metrics, and of their changes between models."""

from reportgen.formatting import DASH, NumberStyle, clip_name, count, percent
from reportgen.report import selection
from reportgen.report.blocks import Block, Cell, Heading, Listing, Row, Section, Table, paragraph, text_heading
from reportgen.report.views.base import INTERVAL, metric_heading
from reportgen.report.views.report_context import ReportContext, select_for_listing
from reportgen.results.records import ClassChange, Matrix, MatrixChange, Model, clearest_changes, hardest_classes

MAX_LISTED_ROWS = 10_000  # of a page: the most classes that a report can have, for two models
LISTED_KEYS = ("precision", "recall", "f1", "auc", "average_precision")


def per_class_section(view: ReportContext) -> Section | None:
    """Return the section of per-class metrics.

    A short report has it only where some class clearly fell from the baseline.
    """
    results, task = view.results, view.task
    has_fallen = results.baseline and any(change.difference < 0 for change in results.class_changes)
    if not results.worst_classes or (view.is_short and not has_fallen):
        return None
    key = view.wording.classes_key
    blocks: list[Block] = [view.charts("f1_by_label", "recall_by_label")] if view.is_full else []
    if view.is_full or not view.has_many_classes:
        blocks += _per_class_table(view, key)
    if view.has_many_classes:
        blocks += _clear_changes(view, key) if results.class_changes else _largest_moves(view)
    return Section(key, f"Per {task.noun}", blocks, view.finding(key), class_listing(view))


def class_marks(view: ReportContext) -> dict[tuple[str, int], int]:
    """Return, by model and class, 1 for a clear gain over the reference model and -1 for a clear loss."""
    return {(change.model, change.code): 1 if change.difference > 0 else -1 for change in view.results.class_changes}


def shown_classes(view: ReportContext) -> list[int]:
    """Return the codes of all the classes, or of many the hardest for each featured model."""
    results = view.results
    if not view.has_many_classes:
        return list(range(len(results.classes)))
    return selection.interleave(
        hardest_classes(model, view.task.class_key, results.class_totals)[
            : selection.max_listed_per_model(view.featured)
        ]
        for model in selection.subject_first(results)
        if model in view.featured
    )


def _style(view: ReportContext, key: str) -> NumberStyle:
    """Return one style for every class, with more digits only where a clear change would look like a tie."""
    results, style = view.results, view.task.class_metrics()[key].style
    for change in clearest_changes(results.class_changes) if key == view.task.class_key else []:
        pair = map(results.model, (change.model, results.reference))
        style = style.distinguishing(model.per_class[key][change.code] for model in pair)
    return style


def _class_value(model: Model, key: str, code: int) -> float | None:
    """Return a model's metric for one class, or None if it has none."""
    return model.per_class[key][code] if key in model.per_class else None


def _per_class_table(view: ReportContext, plural: str) -> list[Block]:
    """Return the table of per-class precision, recall and F1, or else AUC and average precision, with its legend."""
    results, task, codes, marks = view.results, view.task, shown_classes(view), class_marks(view)
    models = [model for model in view.featured if model.per_class]
    has_labels = any("recall" in model.per_class for model in models)
    keys = ("precision", "recall", "f1") if has_labels else ("auc", "average_precision")
    styles, metrics = {key: _style(view, key) for key in keys}, task.class_metrics()

    def cell(model: Model, key: str, code: int) -> Cell:
        change = marks.get((model.name, code), 0) if key == task.class_key else 0
        return Cell(styles[key](_class_value(model, key, code)), change=change)

    def row(code: int) -> Row:
        figures = (cell(model, key, code) for model in models for key in keys)
        return Row([Cell(results.classes[code]), Cell(count(results.class_totals[code])), *figures])

    headings = [metric_heading(metrics[key], view.model_cell(model.name)) for model in models for key in keys]
    table = Table([text_heading(task.noun.capitalize()), Cell("Cases"), *headings], list(map(row, codes)), "classes")
    legend = paragraph(
        view.wording.per_class_legend,
        f"A dash means that the {task.noun} never occurs, or that the model never predicts it.",
        bool(marks)
        and f"▲ Clearly better, ▼ clearly worse than {results.reference}, allowing for the number of {plural}.",
        view.has_runs and "Figures are means over the runs.",
        bool(results.cross_validation) and "Counts are those of the folds together.",
        view.omitted_models_note(view.featured),
        role="legend",
    )
    if not (view.has_many_classes and models):
        return [table, *legend]
    number, whose = min(selection.max_listed_per_model(view.featured), len(codes)), models[0].name
    return [Heading(f"The {number} hardest {plural} for {'each model' if models[1:] else whose}"), table, *legend]


def _clear_changes(view: ReportContext, plural: str) -> list[Block]:
    """Return the table of the classes that differ significantly from the reference model, with its legend."""
    results, metric = view.results, view.task.class_metrics()[view.task.class_key]
    changes, style = clearest_changes(results.class_changes), _style(view, metric.key)

    def row(change: ClassChange) -> Row:
        code, pair = change.code, map(results.model, (results.reference, change.model))
        names = Cell(results.classes[code]), view.model_cell(change.model)
        values = (Cell(style(model.per_class[metric.key][code])) for model in pair)
        interval, mark = metric.style.change_interval(change.low, change.high), 1 if change.difference > 0 else -1
        difference = Cell(metric.style.signed(change.difference), interval, change=mark)
        return Row([*names, Cell(count(results.class_totals[code])), *values, difference])

    headings = [
        text_heading(view.task.noun.capitalize()),
        text_heading("Model"),
        Cell("Cases"),
        Cell(results.reference),
    ]
    headings += [Cell("This model"), Cell("Change, in points", term=INTERVAL)]
    total = len(results.class_changes)
    return [
        Heading(f"{plural.capitalize()} whose {metric.name} clearly differs from that of {results.reference}"),
        Table(headings, list(map(row, changes)), "short"),
        *paragraph(
            f"{view.details_name} are 95% intervals.",
            total > len(changes) and f"These are the {len(changes)} surest of {count(total)}.",
            role="legend",
        ),
    ]


def _largest_moves(view: ReportContext) -> list[Block]:
    """Return, for each model, a table of the classes whose recall moved most from the reference model, untested."""
    results = view.results

    def table(change: MatrixChange) -> Table:
        pair = results.reference, change.model
        rows = [
            [
                results.classes[code],
                count(results.class_totals[code]),
                *(percent(results.model(name).per_class["recall"][code]) for name in pair),
                percent.signed(move),
            ]
            for code, move in change.recall_changes
        ]
        headings = ["Cases", *(f"Recall of {name}" for name in pair), "Change, in points"]
        return Table([text_heading("Class"), *map(Cell, headings)], [Row([*map(Cell, row)]) for row in rows], "short")

    blocks: list[Block] = []
    for change in results.matrix_changes:
        if change.recall_changes:
            blocks += [Heading(f"Classes that moved most from {results.reference} to {change.model}"), table(change)]
    legend = "Ordered by the number of cases gained or lost. Among so many classes, some move this much by chance."
    return [*blocks, *paragraph(bool(blocks) and legend, role="legend")]


def class_listing(view: ReportContext) -> Listing | None:
    """Return the folded table of every class for every model, unless the section's own table says it all."""
    results, task, marks = view.results, view.task, class_marks(view)
    is_complete = task.has_one_matrix and len(results.classes) == 2 and len(view.ranked) == len(view.featured)
    if not (view.is_interactive and results.worst_classes) or is_complete:
        return None

    def difficulty(code: int) -> tuple[float, ...]:
        value = _class_value(results.model(results.subject), task.class_key, code)
        return (2 if value is None else value,)

    listed = select_for_listing(view, range(len(results.classes)), difficulty, MAX_LISTED_ROWS, "hardest")
    keys = [key for key in LISTED_KEYS if any(key in model.per_class for model in listed.models)]
    metrics = [task.class_metrics()[key] for key in keys]
    mistaken = {model.name: _commonest_mistakes(view, model.matrix) for model in listed.models if model.matrix}
    counts = ["Found", "Missed", "Wrongly added"] if any(model.label_matrices for model in listed.models) else []

    def row(code: int, model: Model) -> tuple[str, list[Cell]]:
        cells = [Cell(count(results.class_totals[code]))]
        for metric in metrics:
            change = marks.get((model.name, code), 0) if metric.key == task.class_key else 0
            cells.append(Cell(metric.style(_class_value(model, metric.key, code)), change=change))
        if table := model.label_matrices:
            cells += [Cell(count(column[code])) for column in (table.tp, table.fn, table.fp)]
        else:
            cells += [Cell(DASH)] * len(counts)
        if mistaken:
            cells.append(Cell(mistaken.get(model.name, {}).get(code, DASH)))
        return clip_name(results.classes[code]), cells

    headings = [Cell("Cases"), *map(metric_heading, metrics), *map(Cell, counts)]
    headings += [text_heading("Most often taken for (cases)")] if mistaken else []
    legend = f"▲ Clearly better, ▼ clearly worse than {results.reference}. " if marks else ""
    return listed.listing(task.noun, headings, row, f"{legend}Figures that rest on few cases move much by chance.")


def _commonest_mistakes(view: ReportContext, matrix: Matrix) -> dict[int, str]:
    """Name each actual class's commonest wrong answer. Of answers that tie, the first is named."""
    commonest: dict[int, tuple[float, int, int]] = {}
    for actual, predicted, cases in matrix.occupied():
        most, first, ties = commonest.get(actual, (0, 0, 0))
        if actual != predicted and cases >= most:
            commonest[actual] = (cases, predicted, 0) if cases > most else (most, first, ties + 1)
    return {
        actual: f"{clip_name(view.answers[first])} ({count(cases)})" + (f", tied with {ties} more" if ties else "")
        for actual, (cases, first, ties) in commonest.items()
    }
