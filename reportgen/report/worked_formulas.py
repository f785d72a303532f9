"""Each metric's formula, filled in with one model's own counts."""

import numpy as np

from reportgen.evaluation.measurements import Measured, Measurements
from reportgen.formatting import Style, count, exact
from reportgen.metrics import formulas
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.confusion_counts import Confusion, Counts
from reportgen.metrics.contingency_table import Predictions
from reportgen.metrics.row_sums import OfSums, squares_by_chance
from reportgen.statistics.retraining import mean

FIGURE = Style(percent=False, digits=3)


def worked_formulas(model: Measured, measurements: Measurements, cost: tuple[float, float] | None) -> dict[str, str]:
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
    if tally := _mean_confusion(model.answers):
        fields |= _label_fields(tally, n, has_others=len(tally.classes.tp) > len(totals))
    worked = {}
    for key, metric in measurements.metrics.items():
        stated = model.estimates[key].value
        if stated is not None:
            # What the report's counts give, which a mean over runs or folds need not equal.
            value = (
                float(metric.of(tally))
                if tally and metric.is_of_counts
                else mean([run.values[key] for run in model.runs])
            )
            if np.isnan(value):  # each run's counts give an MCC of 0, for one, where their mean gives none
                continue
            sums = {
                "class_sum": FIGURE(value * classes),
                "row_sum": Style(percent=False, digits=2)(value * n),
                "hit_sum": count(round(value * n, 3)),
                "positive_sum": Style(percent=False, digits=2)(value * positives),
                "found_sum": _cases(value * positives),
                "cleared_sum": _cases(value * (n - positives)),
                "top_sum": _cases(value * _top(metric)),
                "pair_sum": count(round(value * positives * (n - positives), 3)),
            }
            own = _class_fields(tally, metric.of_class, n) if tally and metric.of_class is not None else fields
            if isinstance(metric.measure, OfSums):
                own = _sum_fields(metric.measure, model.answers)
            worked[key] = f"{metric.worked.format(**own, **sums)} = {metric.style(value)}"
            if metric.style(value) != metric.style(stated):
                over = "folds" if model.fold_values and key in model.fold_values[0] else "runs"
                worked[key] += f"; the mean over {over} is {metric.style(stated)}"
    return worked


def _top(metric: Metric) -> float:
    """The k of precision@top:k."""
    return float(metric.key.rpartition(":")[2]) if metric.key.startswith("precision@top:") else 0


def _mean_confusion(runs: list[Predictions]) -> Confusion | None:
    if not runs:
        return None
    tables = [np.array([own.tp, own.fp, own.fn]) for own in (run.confusion.classes for run in runs)]
    width = max(table.shape[1] for table in tables)
    means = np.mean([np.pad(table, ((0, 0), (0, width - table.shape[1]))) for table in tables], axis=0)
    return Confusion(Counts(*means), runs[0].cells.positive)


def _label_fields(tally: Confusion, n: float, has_others: bool) -> dict[str, str]:
    counts = {
        "correct": formulas.correct(tally),
        "wrong": formulas.wrong(tally),
        "tp": tally.pos.tp,
        "fp": tally.pos.fp,
        "fn": tally.neg.fp,
        "tn": tally.neg.tp,
        "called_positive": tally.pos.predicted,
        "called_negative": tally.neg.predicted,
    }
    shares = {
        "accuracy": counts["correct"] / n,
        "chance": formulas.chance_hits(tally) / n**2,
        "truth_spread": 1 - tally.total(lambda own: own.actual**2) / n**2,
        "answer_spread": 1 - tally.total(lambda own: own.predicted**2) / n**2,
    }
    fields = {k: _cases(v) for k, v in counts.items()} | {k: FIGURE(float(v)) for k, v in shares.items()}
    # A miss is a cell of the matrix, or the sum of two where it has a column for other answers.
    for field, cell, missed in (("positives_missed", "fn", tally.pos.fn), ("negatives_missed", "fp", tally.neg.fn)):
        fields[field] = f"({fields[cell]} + {_cases(missed - counts[cell])})" if has_others else fields[cell]
    return fields


def _class_fields(tally: Confusion, code: int, n: float) -> dict[str, str]:
    own = tally.of_class(code)
    counts = {
        "tp": own.tp,
        "fp": own.fp,
        "tn": n - own.actual - own.fp,
        "positives": own.actual,
        "negatives": n - own.actual,
        "called_positive": own.predicted,
        "positives_missed": own.fn,
    }
    return {field: _cases(number) for field, number in counts.items()}


def _sum_fields(measure: OfSums, runs: list[Predictions]) -> dict[str, str]:
    by_run = [measure.sums(answers) for answers in runs]
    sums = {name: mean([own[name] for own in by_run]) for name in by_run[0]}
    if "squares" in sums:
        sums["squares_by_chance"] = float(squares_by_chance(**sums))
    return {name: _cases(total) for name, total in sums.items()}


def _cases(number: float) -> str:
    return count(round(float(number), 9))
