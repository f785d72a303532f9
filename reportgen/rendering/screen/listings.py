"""Every class, label and slice for every model, as rows of text for the folded tables."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec import Struct

from reportgen.charts.drawing import clipped
from reportgen.charts.selection import notability
from reportgen.formatting import DASH, count, counted
from reportgen.rendering.view import Figure, View
from reportgen.results.records import Matrix, Model, Results, Slice

MOST_CLASS_ROWS = 10_000  # of a page; the most classes that a report can have, for two models
MOST_SLICE_FIGURES = 20_000
CLASS_KEYS = ("precision", "recall", "f1", "auc", "average_precision")

Item = TypeVar("Item")


class Row(Struct, frozen=True):
    name: str
    model: str
    figures: list[Figure]
    text: str = ""


class Listing(Struct, frozen=True):
    title: str
    subject: str  # the heading of the rows' names
    headings: list[str]  # of the figures
    text_heading: str  # of a last column of words, if there is one
    rows: list[Row]
    colours: dict[str, str]  # of the models that are listed
    note: str


def listing(results: Results, section: str, reports: int) -> Listing | None:
    """That which ends this section. The page's room is shared among its `reports`."""
    if section == "matrices":
        return _confusions(View(results))
    if section == "slices":
        return _slices(View(results), MOST_SLICE_FIGURES // reports)
    return _classes(View(results), MOST_CLASS_ROWS // reports)


def _plain(cases: float) -> Figure:
    return Figure(count(cases), "")


def _within(
    view: View, items: Sequence[Item], rank: Callable[[Item], tuple[float, ...]], most_rows: int, kept: str
) -> tuple[list[Item], list[Model], str]:
    """Models are left out first, down to two; then the items that rank last. The sentence says which."""
    results = view.results
    wanted = {results.subject, results.reference}
    names = [model.name for model in sorted(view.ranked, key=lambda model: model.name not in wanted)]
    names = names[: max(most_rows // len(items), 2)]
    places = sorted(range(len(items)), key=lambda place: rank(items[place]))[: max(most_rows // len(names), 1)]
    limits = []
    if len(places) < len(items):
        limits.append(f"the {count(len(places))} {kept} of {count(len(items))}")
    if len(names) < len(results.models):
        limits.append(
            f"{len(names)} of the {len(results.models)} models, the best{' and the baseline' * (len(wanted) > 1)}"
        )
    note = f"To keep the file small, this lists only {', for '.join(limits)}. The JSON has all." if limits else ""
    return [items[place] for place in sorted(places)], [model for model in view.ranked if model.name in names], note


def _colours(view: View, models: list[Model]) -> dict[str, str]:
    return {clipped(model.name): view.colours[model.name] for model in models}


def _classes(view: View, most_rows: int) -> Listing:
    results, task = view.results, view.task
    judged = results.model(results.subject).per_class.get(task.class_key)

    def difficulty(code: int) -> tuple[float, ...]:
        value = judged[code] if judged else None
        return (2 if value is None else value,)

    codes, models, note = _within(view, range(len(results.classes)), difficulty, most_rows, "hardest")
    metrics = [view.class_metrics[key] for key in CLASS_KEYS if any(key in model.per_class for model in models)]
    mistaken = {model.name: _commonest_mistakes(view, model.matrix) for model in models if model.matrix}
    has_counts = any(model.label_matrices for model in models)

    def row(code: int, model: Model) -> Row:
        figures = [_plain(results.class_totals[code])]
        for metric in metrics:
            value = model.per_class[metric.key][code] if metric.key in model.per_class else None
            mark = view.class_mark(model.name, code) if metric.key == task.class_key else 0
            figures.append(Figure(metric.style(value), "", real_change=mark))
        if own := model.label_matrices:
            figures += [_plain(own.tp[code]), _plain(own.fn[code]), _plain(own.fp[code])]
        elif has_counts:
            figures += [Figure(DASH, "")] * 3
        text = mistaken.get(model.name, {}).get(code, DASH)
        return Row(clipped(results.classes[code]), clipped(model.name), figures, text)

    if results.class_changes:
        note += f" ▲ Clearly better, ▼ clearly worse than {results.reference}."
    return Listing(
        _title(len(codes), len(results.classes), task.noun),
        task.noun.capitalize(),
        ["Cases", *(metric.label for metric in metrics), *(["Found", "Missed", "Wrongly added"] if has_counts else [])],
        "Most often taken for (cases)" if mistaken else "",
        [row(code, model) for code in codes for model in models],
        _colours(view, models),
        f"{note} Figures that rest on few cases move much by chance.",
    )


def _title(listed: int, total: int, noun: str) -> str:
    return f"{'All' if listed == total else f'{count(listed)} of'} {counted(total, noun)}"


def _commonest_mistakes(view: View, matrix: Matrix) -> dict[int, str]:
    """By the actual class. Of answers that tie, the first is named."""
    found: dict[int, tuple[float, int, int]] = {}
    for actual, predicted, cases in matrix.occupied():
        most, first, ties = found.get(actual, (0, 0, 0))
        if actual != predicted and cases >= most:
            found[actual] = (cases, predicted, 0) if cases > most else (most, first, ties + 1)
    return {
        actual: f"{clipped(view.answers[first])} ({count(cases)})" + (f", tied with {ties} more" if ties else "")
        for actual, (cases, first, ties) in found.items()
    }


def _confusions(view: View) -> Listing | None:
    """Where the matrices are too large to print their counts."""
    matrices = {model.name: model.matrix for model in view.ranked if model.matrix}
    rows = [
        Row(
            f"{clipped(view.answers[actual])} → {clipped(view.answers[predicted])}",
            clipped(name),
            [_plain(cases), _plain(matrix.actual_totals[actual]), _plain(matrix.predicted_totals[predicted])],
        )
        for name, matrix in matrices.items()
        for actual, predicted, cases in matrix.top_confusions
    ]
    title, headings = "Most common confusions of every model", ["Cases", "Actual total", "Predicted total"]
    return Listing(title, "Actual → predicted", headings, "", rows, _colours(view, view.ranked), "") if rows else None


def _slices(view: View, most_figures: int) -> Listing | None:
    results = view.results
    if not results.slices:
        return None
    metrics = view.key_metrics

    slices, models, note = _within(view, results.slices, notability, most_figures // len(metrics), "most notable")

    def row(item: Slice, name: str) -> Row:
        figures = [_plain(item.rows)]
        for metric in metrics:
            own = item.estimate(name, metric.key)
            mark = (-1 if name in item.regressed else int(name in item.leader_beaten_by)) * (metric is view.deciding)
            figures.append(Figure(metric.style(own.value), metric.style.interval(own.low, own.high), real_change=mark))
        return Row(f"{clipped(item.column)}: {clipped(item.value)}", clipped(name), figures)

    note += " Small figures are 95% intervals."
    if any(item.leader_beaten_by for item in slices):
        note += f" ▲ Clearly better than {results.verdict.leader}."
    if view.has_regressions:
        note += f" ▼ Clearly worse than {results.reference}."
    return Listing(
        _title(len(slices), len(results.slices), "slice"),
        "Slice",
        ["Cases", *(metric.label for metric in metrics)],
        "",
        [row(item, model.name) for item in slices for model in models],
        _colours(view, models),
        note,
    )
