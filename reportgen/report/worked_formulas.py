"""Each metric's formula, filled in with one model's own counts."""

import numpy as np

from reportgen.evaluation.measurements import MeasuredModel, Measurements
from reportgen.formatting import NumberStyle, count, exact
from reportgen.metrics import formulas
from reportgen.metrics.confusion_counts import ClassCounts, Confusion
from reportgen.metrics.contingency_table import Predictions
from reportgen.metrics.row_sums import RowSumMeasure, squares_by_chance
from reportgen.statistics.evidence import Undefined
from reportgen.statistics.retraining import mean

THREE_DECIMALS = NumberStyle(percent=False, digits=3)


def worked_formulas(
    model: MeasuredModel, measurements: Measurements, cost: tuple[float, float] | None
) -> dict[str, str]:
    """Return, by key, the formula of each defined metric with the model's counts filled in, and its result."""
    totals, positive = measurements.class_totals, measurements.task.positive
    n, classes, positives = measurements.cells.design.total, int((totals > 0).sum()), float(totals[positive])
    fields = {
        "n": count(n),
        "classes": count(classes),
        "positives": count(positives),
        "negatives": count(n - positives),
    }
    if cost:
        fields |= {"fp_cost": exact(cost[0]), "fn_cost": exact(cost[1])}
    if confusion := _mean_confusion(model.predictions):
        fields |= _label_fields(confusion, n, has_others=len(confusion.classes.tp) > len(totals))
    worked = {}
    for key, metric in measurements.metrics.items():
        stated = model.estimates[key].value
        if stated is not None:
            # What the report's counts give, which a mean over runs or folds need not equal.
            value = (
                float(metric.from_counts(confusion))
                if confusion and metric.is_of_counts
                else mean([run.values[key] for run in model.runs])
            )
            if np.isnan(value):  # each run's counts give an MCC of 0, for one, where their mean gives none
                continue
            sums = {
                "class_sum": THREE_DECIMALS(value * classes),
                "row_sum": NumberStyle(percent=False, digits=2)(value * n),
                "hit_sum": count(round(value * n, 3)),
                "positive_sum": NumberStyle(percent=False, digits=2)(value * positives),
                "found_sum": _format_count(value * positives),
                "cleared_sum": _format_count(value * (n - positives)),
                "flagged": _format_count(_flagged(model, key)),
                "flagged_sum": _format_count(value * _flagged(model, key)),
                "pair_sum": count(round(value * positives * (n - positives), 3)),
            }
            metric_fields = (
                _class_fields(confusion, metric.class_code, n)
                if confusion and metric.class_code is not None
                else fields
            )
            if isinstance(metric.measure, RowSumMeasure):
                metric_fields = _sum_fields(metric.measure, model.predictions)
            worked[key] = f"{metric.worked_formula.format(**metric_fields, **sums)} = {metric.style(value)}"
            if metric.style(value) != metric.style(stated):
                over = "folds" if model.fold_values and key in model.fold_values[0] else "runs"
                worked[key] += f"; the mean over {over} is {metric.style(stated)}"
    return worked


def _flagged(model: MeasuredModel, key: str) -> float:
    """Return how many cases a metric's own threshold flags in a mean run, or 0 if it sets none."""
    placements = [run.cut_offs.by_key.get(key) for run in model.model_runs.runs if run.cut_offs]
    return mean([place.depth for place in placements if place and not isinstance(place, Undefined)] or [0])


def _mean_confusion(runs: list[Predictions]) -> Confusion | None:
    """Return the confusion counts averaged over the runs, or None if the model has no predicted labels."""
    if not runs:
        return None
    tables = [np.array([counts.tp, counts.fp, counts.fn]) for counts in (run.confusion.classes for run in runs)]
    width = max(table.shape[1] for table in tables)
    means = np.mean([np.pad(table, ((0, 0), (0, width - table.shape[1]))) for table in tables], axis=0)
    return Confusion(ClassCounts(*means), runs[0].cells.positive)


def _label_fields(confusion: Confusion, n: float, has_others: bool) -> dict[str, str]:
    """Return the text for the placeholders in the formulas of metrics of predicted labels."""
    counts = {
        "correct": formulas.correct(confusion),
        "wrong": formulas.wrong(confusion),
        "tp": confusion.pos.tp,
        "fp": confusion.pos.fp,
        "fn": confusion.neg.fp,
        "tn": confusion.neg.tp,
        "called_positive": confusion.pos.predicted,
        "called_negative": confusion.neg.predicted,
    }
    shares = {
        "accuracy": counts["correct"] / n,
        "chance": formulas.chance_agreement(confusion) / n**2,
        "truth_spread": 1 - confusion.total(lambda per_class: per_class.actual**2) / n**2,
        "answer_spread": 1 - confusion.total(lambda per_class: per_class.predicted**2) / n**2,
    }
    fields = {name: _format_count(number) for name, number in counts.items()} | {
        name: THREE_DECIMALS(float(number)) for name, number in shares.items()
    }
    # A miss is a cell of the matrix, or the sum of two where it has a column for other answers.
    for field, cell, missed in (
        ("positives_missed", "fn", confusion.pos.fn),
        ("negatives_missed", "fp", confusion.neg.fn),
    ):
        fields[field] = f"({fields[cell]} + {_format_count(missed - counts[cell])})" if has_others else fields[cell]
    return fields


def _class_fields(confusion: Confusion, code: int, n: float) -> dict[str, str]:
    """Return the text for the placeholders in the formula of one class's metric, one-vs-rest."""
    class_counts = confusion.of_class(code)
    counts = {
        "tp": class_counts.tp,
        "fp": class_counts.fp,
        "tn": n - class_counts.actual - class_counts.fp,
        "positives": class_counts.actual,
        "negatives": n - class_counts.actual,
        "called_positive": class_counts.predicted,
        "positives_missed": class_counts.fn,
    }
    return {field: _format_count(number) for field, number in counts.items()}


def _sum_fields(measure: RowSumMeasure, runs: list[Predictions]) -> dict[str, str]:
    """Return the text for the placeholders of a metric that is made of sums over cases, averaged over the runs."""
    by_run = [measure.sums(answers) for answers in runs]
    sums = {name: mean([run_sums[name] for run_sums in by_run]) for name in by_run[0]}
    if "squares" in sums:
        sums["squares_by_chance"] = float(squares_by_chance(**sums))
    return {name: _format_count(total) for name, total in sums.items()}


def _format_count(number: float) -> str:
    """Format a count, without the noise of floating-point arithmetic."""
    return count(round(float(number), 9))
