"""The exported tables of one report: the columns of each, and its rows of plain values."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct

from reportgen.metrics.catalogue import Metric
from reportgen.report import provenance
from reportgen.results.records import OTHER, Comparison, CutOff, Estimate, Matrix, Results
from reportgen.tasks import metrics_of, task_of

LABEL_SIDES = ["yes", "no"]

Source = TypeVar("Source")
Rows = Iterator[tuple[Any, ...]]
# `value` and `change` are of the row's metric. `key` names a metric, and `word` is a term of the JSON.
ColumnKind = Literal["text", "key", "word", "flag", "whole", "cases", "value", "change", "share", "p", "score"]
Columns = dict[str, ColumnKind]


class TableSpec(Struct, Generic[Source], frozen=True):
    """The definition of an exported table: its description, its columns, and the function that yields its rows."""

    description: str
    columns: Columns
    rows: Callable[[Source], Rows]
    metric_keys: Callable[[Source], list[str]] = lambda _: []  # each has a further column, named by its key


def _columns_of(kind: ColumnKind, *names: str) -> Columns:
    """Return columns of these names that are all of one kind."""
    return dict.fromkeys(names, kind)


ESTIMATE_COLUMNS: Columns = {"model": "text", "metric": "key", **_columns_of("value", "value", "low", "high")}
DIFFERENCE_COLUMNS: Columns = _columns_of("change", "difference", "low", "high")
COMPARISON_COLUMNS: Columns = (
    _columns_of("text", "a", "b")
    | _columns_of("key", "metric")
    | DIFFERENCE_COLUMNS
    | _columns_of("p", "p", "p_adjusted", "p_across_metrics")
    | _columns_of("text", "clearly_better")
)
COUNT_COLUMNS = _columns_of("cases", "tp", "fn", "fp", "tn")


def estimate_rows(model: str, metrics: dict[str, Estimate]) -> Rows:
    """Return a row for each of a model's metrics, with its value and confidence interval."""
    return ((model, key, estimate.value, estimate.low, estimate.high) for key, estimate in metrics.items())


def comparison_rows(comparisons: list[Comparison], metrics: dict[str, Metric]) -> Rows:
    """Yield a row for each comparison, which names the better model if the difference is significant."""
    for c in comparisons:
        better = (c.a if metrics[c.metric].is_gain(c.difference) else c.b) if c.is_significant else None
        yield c.a, c.b, c.metric, c.difference, c.low, c.high, c.p, c.p_adjusted, c.p_across_metrics, better


def _metrics(results: Results) -> Rows:
    return (row for model in results.models for row in estimate_rows(model.name, model.metrics))


def _comparisons(results: Results) -> Rows:
    return comparison_rows(
        sorted(results.comparisons, key=lambda comparison: comparison.metric != results.verdict.metric),
        metrics_of(results),
    )


def _gate(results: Results) -> Rows:
    return (
        (c.model, c.rule, c.figure, c.outcome, c.reason or None) for c in (results.gate.checks if results.gate else [])
    )


class NamedMatrix(Struct, frozen=True):
    """A confusion matrix with the names of its model, rows and columns.

    It gives every matrix of a report one shape, whether there is one for each model or one for each label too.
    """

    model: str
    label: str | None  # only in a multi-label task
    actual: list[str]
    predicted: list[str]
    matrix: Matrix

    def cells(self) -> Iterator[tuple[int, int, float]]:
        """Return each cell's actual index, predicted index and count. A large matrix omits its empty cells."""
        if self.matrix.counts is None:
            return iter(self.matrix.occupied())
        return ((a, p, cases) for a, row in enumerate(self.matrix.counts) for p, cases in enumerate(row))


def named_matrices(results: Results) -> Iterator[NamedMatrix]:
    """Yield every confusion matrix of a report, with a 2-by-2 one for each label of a multi-label task."""
    for model in results.models:
        if model.matrix:
            predicted_names = [*results.classes, OTHER][: len(model.matrix.predicted_totals)]
            yield NamedMatrix(model.name, None, results.classes, predicted_names, model.matrix)
        if counts := model.label_matrices:
            for label, tp, fp, fn, tn in zip(results.classes, counts.tp, counts.fp, counts.fn, counts.tn, strict=True):
                matrix = Matrix([tp + fn, fp + tn], [tp + fp, fn + tn], tp + fn + fp + tn, [], [[tp, fn], [fp, tn]])
                yield NamedMatrix(model.name, label, LABEL_SIDES, LABEL_SIDES, matrix)


def _matrices(results: Results) -> Rows:
    for grid in named_matrices(results):
        by_actual, by_predicted = grid.matrix.actual_totals, grid.matrix.predicted_totals
        for a, p, cases in grid.cells():
            yield grid.model, grid.label, grid.actual[a], grid.predicted[p], cases, by_actual[a], by_predicted[p]


def _class_keys(results: Results) -> list[str]:
    """Return the keys of the per-class metrics. Those that the report shows come first."""
    keys = dict.fromkeys(key for model in results.models for key in model.per_class)
    return sorted(keys, key=lambda key: key not in ("precision", "recall", "f1"))


def _classes(results: Results) -> Rows:
    keys, nothing = _class_keys(results), [None] * len(results.classes)
    for model in results.models:
        columns = (model.per_class.get(key, nothing) for key in keys)
        yield from ((model.name, *row) for row in zip(results.classes, results.class_totals, *columns, strict=True))


def _class_changes(results: Results) -> Rows:
    key = task_of(results).class_key
    return (
        (c.model, results.reference, results.classes[c.code], key, c.difference, c.low, c.high)
        for c in results.class_changes
    )


def _slices(results: Results) -> Rows:
    for item in results.slices:
        for model in item.models:
            for row in estimate_rows(model.name, model.metrics):
                # The test of a regression is made on the deciding metric alone.
                regressed = model.name in item.regressed if row[1] == results.verdict.metric else None
                yield item.column, item.value, item.rows, *row, regressed


def _gaps(results: Results) -> Rows:
    for gap in results.gaps:
        sides = [field for side in gap.sides for field in (side.value, side.rate)] if gap.sides else [None] * 4
        follows_truth = gap.follows_truth if gap.sides else None
        yield gap.column, gap.model, gap.rate, bool(gap.sides), gap.low, gap.high, *sides, follows_truth


def _found_slices(results: Results) -> Rows:
    for f in results.search.found if results.search else []:
        yield f.column, f.value, f.rows, f.model, f.kind, f.rate, f.against, f.other_rate, f.p_adjusted


def _run_or_fold_rows(parts: dict[str, list[dict[str, float]]]) -> Rows:
    """Yield a row for each metric of each model's runs or folds, which are numbered from 1."""
    for model, model_parts in parts.items():
        yield from ((model, number, *pair) for number, values in enumerate(model_parts, 1) for pair in values.items())


def _cut_offs(results: Results) -> Rows:
    for table in results.cut_offs:
        for p in table.points:
            rates = p.recall, p.precision, p.false_positive_rate
            yield p.model, table.goal, table.chosen_on, *p.thresholds, p.tp, p.fn, p.fp, p.tn, *rates


def _threshold_keys(results: Results) -> list[str]:
    return list(dict.fromkeys(key for m in results.models if m.thresholds for key in m.thresholds.levels[0].metrics))


def _thresholds(results: Results) -> Rows:
    keys = _threshold_keys(results)
    for model in results.models:
        if table := model.thresholds:
            levels: list[tuple[str | None, CutOff]] = [*table.best.items(), *((None, level) for level in table.levels)]
            for goal, level in levels:
                yield (
                    model.name,
                    level.threshold,
                    goal,
                    level.tp,
                    level.fn,
                    level.fp,
                    level.tn,
                    *map(level.metrics.get, keys),
                )


def _reading(results: Results) -> Iterator[tuple[Any, ...]]:
    yield from ((choice.subject, choice.text) for choice in results.reading)
    yield from provenance.in_full(results.provenance) if results.provenance else []


def _calibration(results: Results) -> Rows:
    for model in results.models:
        for bin_ in model.calibration.bins if model.calibration else []:
            yield (
                model.name,
                bin_.index + 1,
                bin_.share,
                bin_.stated,
                bin_.observed.value,
                bin_.observed.low,
                bin_.observed.high,
            )


REPORT_TABLES: dict[str, TableSpec[Results]] = {
    "metrics": TableSpec("Every metric of every model, with its 95% range.", ESTIMATE_COLUMNS, _metrics),
    "comparisons": TableSpec(
        "Model A minus model B; a difference of percentages is in points. p is how often equally good models would "
        "differ this much by luck. A model is clearly better where every adjusted p is under 0.05.",
        COMPARISON_COLUMNS,
        _comparisons,
    ),
    "gate": TableSpec(
        "Each rule that a model had to meet.",
        _columns_of("text", "model", "rule", "figure", "outcome", "reason"),
        _gate,
    ),
    "facts": TableSpec(
        "What each model costs, such as its latency, size or price. Less is better.",
        _columns_of("text", "model", "fact") | _columns_of("score", "value"),
        lambda results: ((model.name, *fact) for model in results.models for fact in model.facts.items()),
    ),
    "matrices": TableSpec(
        "How many cases of each actual class got each answer.",
        _columns_of("text", "model", "label", "actual", "predicted")
        | _columns_of("cases", "cases", "actual_total", "predicted_total"),
        _matrices,
    ),
    "classes": TableSpec(
        "Each class or label, scored against all the others.",
        _columns_of("text", "model", "class") | _columns_of("cases", "cases"),
        _classes,
        _class_keys,
    ),
    "class_changes": TableSpec(
        "The classes on which a model clearly differs from another, allowing for the number of classes.",
        _columns_of("text", "model", "against", "class") | _columns_of("key", "metric") | DIFFERENCE_COLUMNS,
        _class_changes,
    ),
    "disagreements": TableSpec(
        "The cases that only one of two models gets right.",
        _columns_of("text", "a", "b") | _columns_of("cases", "only_a", "only_b"),
        lambda results: ((pair.a, pair.b, pair.only_a, pair.only_b) for pair in results.disagreements),
    ),
    "slices": TableSpec(
        "Every metric in each slice. Regressed means clearly worse than the baseline there, on the deciding metric.",
        _columns_of("text", "column", "slice")
        | _columns_of("whole", "cases")
        | ESTIMATE_COLUMNS
        | _columns_of("flag", "regressed"),
        _slices,
    ),
    "gaps": TableSpec(
        "How far a model's rate differs between the slices of a column. The range allows for all that were compared. "
        "A gap follows the truth where positive cases are clearly rarer in the lower slice.",
        {
            "column": "text",
            "model": "text",
            "rate": "word",
            "clear": "flag",
            "low": "share",
            "high": "share",
            "lower_slice": "text",
            "lower_rate": "share",
            "higher_slice": "text",
            "higher_rate": "share",
            "follows_truth": "flag",
        },
        _gaps,
    ),
    "found_slices": TableSpec(
        "Slices in which a model makes clearly more mistakes than the model it is set against, or else than "
        "elsewhere. A gap that was found by looking is likely overstated.",
        {
            "column": "text",
            "slice": "text",
            "cases": "whole",
            "model": "text",
            "kind": "word",
            "rate": "share",
            "against": "text",
            "other_rate": "share",
            "p_adjusted": "p",
        },
        _found_slices,
    ),
    "runs": TableSpec(
        "The metrics of each training run, numbered from 1.",
        {"model": "text", "run": "whole", "metric": "key", "value": "value"},
        lambda results: _run_or_fold_rows({model.name: model.runs for model in results.models}),
    ),
    "folds": TableSpec(
        "The metrics of each fold, numbered from 1 through all the repeats.",
        {"model": "text", "fold": "whole", "metric": "key", "value": "value"},
        lambda results: _run_or_fold_rows({model.name: model.folds for model in results.models}),
    ),
    "cut_offs": TableSpec(
        "Each model at the cut-off that was asked for. The lowest and the highest are those of its runs.",
        _columns_of("text", "model", "goal", "chosen_on")
        | _columns_of("score", "lowest_cut_off", "highest_cut_off")
        | COUNT_COLUMNS
        | _columns_of("share", "recall", "precision", "false_positive_rate"),
        _cut_offs,
    ),
    "thresholds": TableSpec(
        "The outcome of calling a case positive from each score up. The best cut-offs are tuned on the test cases, "
        "which flatters a model.",
        {"model": "text", "cut_off": "score", "best_by": "word", **COUNT_COLUMNS},
        _thresholds,
        _threshold_keys,
    ),
    "calibration": TableSpec(
        "The probability that a model stated and how often it came true, in ten bands.",
        {
            "model": "text",
            "band": "whole",
            **_columns_of("share", "share_of_cases", "stated", "observed", "low", "high"),
        },
        _calibration,
    ),
    "reading": TableSpec(
        "How the files were read.",
        _columns_of("text", "subject", "decision"),
        _reading,
    ),
}
