"""Each metric's formula, filled in with one model's own counts."""

from reportgen.analysis.measure.evaluation import Measured, Measurements
from reportgen.formatting import Style, count, exact
from reportgen.metrics import formulas
from reportgen.metrics.tally import Tally

FIGURE = Style(percent=False, digits=3)


def worked_formulas(model: Measured, measurements: Measurements, cost: tuple[float, float] | None) -> dict[str, str]:
    totals, positive = measurements.class_totals, measurements.task.positive
    n, classes, positives = float(totals.sum()), int((totals > 0).sum()), float(totals[positive])
    fields = {
        "n": count(n),
        "classes": count(classes),
        "positives": count(positives),
        "negatives": count(n - positives),
    }
    if cost:
        fields |= {"fp_cost": exact(cost[0]), "fn_cost": exact(cost[1])}
    if model.answers:
        fields |= _label_fields(model.answers.confusion, n)
    worked = {}
    for key, metric in measurements.metrics.items():
        value = model.estimates[key].value
        if value is not None:
            sums = {
                "class_sum": FIGURE(value * classes),
                "row_sum": Style(percent=False, digits=2)(value * n),
                "hit_sum": count(round(value * n, 3)),
                "positive_sum": Style(percent=False, digits=2)(value * positives),
                "pair_sum": count(round(value * positives * (n - positives), 3)),
            }
            worked[key] = f"{metric.worked.format(**fields, **sums)} = {metric.style(value)}"
    return worked


def _label_fields(tally: Tally, n: float) -> dict[str, str]:
    counts = {
        "correct": formulas.correct(tally),
        "wrong": formulas.wrong(tally),
        "tp": tally.pos.tp,
        "fp": tally.pos.fp,
        "fn": tally.pos.fn,
        "tn": tally.neg.tp,
        "negatives_missed": tally.neg.fn,
        "wrongly_cleared": tally.neg.fp,
        "called_positive": tally.pos.predicted,
        "called_negative": tally.neg.predicted,
    }
    shares = {
        "accuracy": counts["correct"] / n,
        "chance": formulas.chance_hits(tally) / n**2,
        "truth_spread": 1 - tally.total(lambda own: own.actual**2) / n**2,
        "answer_spread": 1 - tally.total(lambda own: own.predicted**2) / n**2,
    }
    return {k: count(float(v)) for k, v in counts.items()} | {k: FIGURE(float(v)) for k, v in shares.items()}
