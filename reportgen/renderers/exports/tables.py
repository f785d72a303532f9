"""The tables of one report: the columns of each, and its rows of plain values.

Every confusion matrix of a report in one shape, whether it has one for each model or one for each label too.
"""

from collections.abc import Callable, Iterator
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct

from reportgen.metrics.catalogue import Metric
from reportgen.results.records import OTHER, Comparison, CutOff, Estimate, Matrix, Results
from reportgen.tasks import metrics_of, task_of

HAS_LABEL = ["yes", "no"]

Source = TypeVar("Source")
Rows = Iterator[tuple[Any, ...]]
# `value` and `change` are of the row's metric. `key` names a metric, and `word` is a term of the JSON.
Kind = Literal["text", "key", "word", "flag", "whole", "cases", "value", "change", "share", "p", "score"]
Columns = dict[str, Kind]


class Grid(Struct, frozen=True):
    model: str
    label: str | None  # where a case has any number of them
    actual: list[str]
    predicted: list[str]
    matrix: Matrix

    def cells(self) -> Iterator[tuple[int, int, float]]:
        """Of a large matrix, only those that hold a case."""
        if self.matrix.counts is None:
            return iter(self.matrix.occupied())
        return ((a, p, cases) for a, row in enumerate(self.matrix.counts) for p, cases in enumerate(row))


def grids(results: Results) -> Iterator[Grid]:
    for model in results.models:
        if model.matrix:
            answers = [*results.classes, OTHER][: len(model.matrix.predicted_totals)]
            yield Grid(model.name, None, results.classes, answers, model.matrix)
        if own := model.label_matrices:
            for label, tp, fp, fn, tn in zip(results.classes, own.tp, own.fp, own.fn, own.tn, strict=True):
                matrix = Matrix([tp + fn, fp + tn], [tp + fp, fn + tn], tp + fn + fp + tn, [], [[tp, fn], [fp, tn]])
                yield Grid(model.name, label, HAS_LABEL, HAS_LABEL, matrix)


class Dataset(Struct, Generic[Source], frozen=True):
    about: str
    columns: Columns
    rows: Callable[[Source], Rows]
    metric_keys: Callable[[Source], list[str]] = lambda _: []  # each has a further column, named by its key


def _of(kind: Kind, *names: str) -> Columns:
    return dict.fromkeys(names, kind)


ESTIMATE: Columns = {"model": "text", "metric": "key", **_of("value", "value", "low", "high")}
DIFFERENCE: Columns = _of("change", "difference", "low", "high")
COMPARISON: Columns = (
    _of("text", "a", "b")
    | _of("key", "metric")
    | DIFFERENCE
    | _of("p", "p", "p_adjusted", "p_across_metrics")
    | _of("text", "clearly_better")
)
COUNTS = _of("cases", "tp", "fn", "fp", "tn")


def estimates(model: str, metrics: dict[str, Estimate]) -> Rows:
    return ((model, key, own.value, own.low, own.high) for key, own in metrics.items())


def compared(comparisons: list[Comparison], metrics: dict[str, Metric]) -> Rows:
    for c in comparisons:
        better = (c.a if metrics[c.metric].is_gain(c.difference) else c.b) if c.real else None
        yield c.a, c.b, c.metric, c.difference, c.low, c.high, c.p, c.p_adjusted, c.p_across_metrics, better


def _metrics(r: Results) -> Rows:
    return (row for model in r.models for row in estimates(model.name, model.metrics))


def _comparisons(r: Results) -> Rows:
    return compared(sorted(r.comparisons, key=lambda own: own.metric != r.verdict.metric), metrics_of(r))


def _gate(r: Results) -> Rows:
    return ((c.model, c.rule, c.figure, c.outcome, c.reason or None) for c in (r.gate.checks if r.gate else []))


def _matrices(r: Results) -> Rows:
    for grid in grids(r):
        by_actual, by_predicted = grid.matrix.actual_totals, grid.matrix.predicted_totals
        for a, p, cases in grid.cells():
            yield grid.model, grid.label, grid.actual[a], grid.predicted[p], cases, by_actual[a], by_predicted[p]


def _class_keys(r: Results) -> list[str]:
    """Those that the report shows come first."""
    keys = dict.fromkeys(key for model in r.models for key in model.per_class)
    return sorted(keys, key=lambda key: key not in ("precision", "recall", "f1"))


def _classes(r: Results) -> Rows:
    keys, nothing = _class_keys(r), [None] * len(r.classes)
    for model in r.models:
        columns = (model.per_class.get(key, nothing) for key in keys)
        yield from ((model.name, *row) for row in zip(r.classes, r.class_totals, *columns, strict=True))


def _class_changes(r: Results) -> Rows:
    key = task_of(r).class_key
    return ((c.model, r.reference, r.classes[c.code], key, c.difference, c.low, c.high) for c in r.class_changes)


def _slices(r: Results) -> Rows:
    for item in r.slices:
        for model in item.models:
            for row in estimates(model.name, model.metrics):
                # The test of a regression is made on the deciding metric alone.
                regressed = model.name in item.regressed if row[1] == r.verdict.metric else None
                yield item.column, item.value, item.rows, *row, regressed


def _gaps(r: Results) -> Rows:
    for gap in r.gaps:
        sides = [own for side in gap.sides for own in (side.value, side.rate)] if gap.sides else [None] * 4
        follows_truth = gap.follows_truth if gap.sides else None
        yield gap.column, gap.model, gap.rate, bool(gap.sides), gap.low, gap.high, *sides, follows_truth


def _found_slices(r: Results) -> Rows:
    for f in r.search.found if r.search else []:
        yield f.column, f.value, f.rows, f.model, f.kind, f.rate, f.against, f.other_rate, f.p_adjusted


def _parts(parts: dict[str, list[dict[str, float]]]) -> Rows:
    for model, own in parts.items():
        yield from ((model, place, *pair) for place, values in enumerate(own, 1) for pair in values.items())


def _cut_offs(r: Results) -> Rows:
    for table in r.cut_offs:
        for p in table.points:
            rates = p.recall, p.precision, p.false_positive_rate
            yield p.model, table.goal, table.chosen_on, *p.thresholds, p.tp, p.fn, p.fp, p.tn, *rates


def _threshold_keys(r: Results) -> list[str]:
    return list(dict.fromkeys(key for m in r.models if m.thresholds for key in m.thresholds.levels[0].metrics))


def _thresholds(r: Results) -> Rows:
    keys = _threshold_keys(r)
    for model in r.models:
        if table := model.thresholds:
            levels: list[tuple[str | None, CutOff]] = [*table.best.items(), *((None, own) for own in table.levels)]
            for goal, own in levels:
                yield model.name, own.threshold, goal, own.tp, own.fn, own.fp, own.tn, *map(own.metrics.get, keys)


def _calibration(r: Results) -> Rows:
    for model in r.models:
        for own in model.calibration.bins if model.calibration else []:
            yield (
                model.name,
                own.index + 1,
                own.share,
                own.stated,
                own.observed.value,
                own.observed.low,
                own.observed.high,
            )


OF_REPORT: dict[str, Dataset[Results]] = {
    "metrics": Dataset("Every metric of every model, with its 95% range.", ESTIMATE, _metrics),
    "comparisons": Dataset(
        "Model A minus model B; a difference of percentages is in points. p is how often equally good models would "
        "differ this much by luck. A model is clearly better where every adjusted p is under 0.05.",
        COMPARISON,
        _comparisons,
    ),
    "gate": Dataset(
        "Each rule that a model had to meet.", _of("text", "model", "rule", "figure", "outcome", "reason"), _gate
    ),
    "matrices": Dataset(
        "How many cases of each actual class got each answer.",
        _of("text", "model", "label", "actual", "predicted") | _of("cases", "cases", "actual_total", "predicted_total"),
        _matrices,
    ),
    "classes": Dataset(
        "Each class or label, scored against all the others.",
        _of("text", "model", "class") | _of("cases", "cases"),
        _classes,
        _class_keys,
    ),
    "class_changes": Dataset(
        "The classes on which a model clearly differs from another, allowing for the number of classes.",
        _of("text", "model", "against", "class") | _of("key", "metric") | DIFFERENCE,
        _class_changes,
    ),
    "disagreements": Dataset(
        "The cases that only one of two models gets right.",
        _of("text", "a", "b") | _of("cases", "only_a", "only_b"),
        lambda r: ((own.a, own.b, own.only_a, own.only_b) for own in r.disagreements),
    ),
    "slices": Dataset(
        "Every metric in each slice. Regressed means clearly worse than the baseline there, on the deciding metric.",
        _of("text", "column", "slice") | _of("whole", "cases") | ESTIMATE | _of("flag", "regressed"),
        _slices,
    ),
    "gaps": Dataset(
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
    "found_slices": Dataset(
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
    "runs": Dataset(
        "The metrics of each training run, numbered from 1.",
        {"model": "text", "run": "whole", "metric": "key", "value": "value"},
        lambda r: _parts({model.name: model.runs for model in r.models}),
    ),
    "folds": Dataset(
        "The metrics of each fold, numbered from 1 through all the repeats.",
        {"model": "text", "fold": "whole", "metric": "key", "value": "value"},
        lambda r: _parts({model.name: model.folds for model in r.models}),
    ),
    "cut_offs": Dataset(
        "Each model at the cut-off that was asked for. The lowest and the highest are those of its runs.",
        _of("text", "model", "goal", "chosen_on")
        | _of("score", "lowest_cut_off", "highest_cut_off")
        | COUNTS
        | _of("share", "recall", "precision", "false_positive_rate"),
        _cut_offs,
    ),
    "thresholds": Dataset(
        "The outcome of calling a case positive from each score up. The best cut-offs are tuned on the test cases, "
        "which flatters a model.",
        {"model": "text", "cut_off": "score", "best_by": "word", **COUNTS},
        _thresholds,
        _threshold_keys,
    ),
    "calibration": Dataset(
        "The probability that a model stated and how often it came true, in ten bands.",
        {"model": "text", "band": "whole", **_of("share", "share_of_cases", "stated", "observed", "low", "high")},
        _calibration,
    ),
    "reading": Dataset(
        "How the files were read.",
        _of("text", "subject", "decision"),
        lambda r: ((fact.subject, fact.text) for fact in r.reading),
    ),
}
