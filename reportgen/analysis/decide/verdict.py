"""Which model is better and whether the difference is real, in plain sentences."""

import math

from reportgen.analysis.decide.comparing import Comparisons
from reportgen.analysis.measure.evaluation import Measurements
from reportgen.errors import InputError
from reportgen.formatting import TIE, count, counted, listing, percent, roughly
from reportgen.metrics.catalogue import Metric
from reportgen.results.records import Verdict
from reportgen.statistics.differences import growth_to_settle
from reportgen.testset import TestSet

LOPSIDED = 0.8  # with one class this common, accuracy mostly measures that class
KEY_METRICS = ("accuracy", "precision", "recall", "f1", "auc", "cost")
# One metric for each way of being better, in the order that a reader cares about them.
TRADE_OFFS = ("cost", "recall", "precision", "specificity", "accuracy", "auc", "average_precision", "brier")
MOST_TRADE_OFFS = 2
MOST_NAMES = 4


def deciding_metric(chosen: str | None, test_set: TestSet, measurements: Measurements) -> Metric:
    """The default depends on the truth and on what the files hold, never on who wins."""
    models = test_set.models
    if chosen:
        if not measurements.values(chosen):
            reason = measurements.models[models[0].name].estimates[chosen].reason
            raise InputError(f"--metric: {chosen} is undefined here, because {reason}. Choose another metric.")
        return measurements.metrics[chosen]
    preferred = ["accuracy", "auc"]
    if measurements.class_totals.max() >= (LOPSIDED - TIE) * measurements.class_totals.sum():
        preferred[:0] = ["mcc"] if all(model.labels_given for model in models) else ["average_precision", "mcc"]
    if (measurements.class_totals > 0).sum() < 2:
        preferred[:0] = ["accuracy"]
    for key in preferred:
        if len(measurements.values(key)) == len(models):
            return measurements.metrics[key]
    unlabelled = listing([model.name for model in models if model.labels is None])
    raise InputError(
        f"No metric can be computed for every model: {unlabelled} has only raw scores, which predict no label. "
        "Give a cut-off with --threshold."
    )


def decide(metric: Metric, test_set: TestSet, comparisons: Comparisons, rows: int) -> Verdict:
    measurements = comparisons.measurements
    leader, *rivals = measurements.values(metric.key)
    close = [rival for rival in rivals if not comparisons.beats(metric.key, leader, rival)]
    unjudged = [name for name in measurements.models if name != leader and name not in rivals]
    winner = leader if rivals and not close and not unjudged else None
    rows_to_settle = _rows_to_settle(metric, comparisons, leader, close, rows)

    if len(measurements.models) == 1:
        headline, sentences = _summary(metric, measurements, leader)
    else:
        headline = "Too close to call." if close else "No verdict."
        if winner:
            headline = f"{winner} is the {'better' if len(rivals) == 1 else 'best'} model."
        sentences = _lead(metric, comparisons, leader, (close or rivals)[:1], bool(winner), bool(close))
        if len(rivals) > 1:
            sentences += _field(leader, rivals, close)
        for name in unjudged[:MOST_NAMES]:
            reason = measurements.models[name].estimates[metric.key].reason
            sentences.append(f"{name} cannot be judged on {metric.name}, because {reason}.")
    if rows_to_settle:
        sentences.append(f"If the gap holds, about {count(rows_to_settle)} cases would settle it.")
    trade_offs = _trade_offs(metric, comparisons, leader)
    sentences += [*trade_offs.values(), *_against_guessing(test_set, measurements)]

    usable = [key for key in measurements.metrics if measurements.values(key)]
    usual = KEY_METRICS if "accuracy" in usable else ("auc", "average_precision")
    key_metrics = [key for key in dict.fromkeys([metric.key, *usual, *trade_offs]) if key in usable]
    contenders = [leader, *close, *unjudged]
    return Verdict(metric.key, leader, winner, contenders, rows_to_settle, headline, sentences, key_metrics)


def side_by_side(metric: Metric, measurements: Measurements, first: str, second: str) -> str:
    values = measurements.values(metric.key)
    style = metric.style.telling_apart([values[first], values[second]])
    return f"{style(values[first])} against {style(values[second])} for {second}"


def _summary(metric: Metric, measurements: Measurements, name: str) -> tuple[str, list[str]]:
    estimates, style = measurements.models[name].estimates, metric.style
    own = estimates[metric.key]
    headline = f"{name} scores {style(own.value)} on {metric.name}."
    if metric.key == "accuracy":
        headline = f"{name} gets {style(own.value)} of cases right."
    style = style.telling_apart([own.low, own.high])
    sentences = [
        f"These cases are only a sample: the true figure is likely between {style(own.low)} and {style(own.high)}."
    ]
    recall, precision = estimates["recall"].value, estimates["precision"].value
    if measurements.cells.classes == 2 and recall is not None and precision is not None:
        sentences.append(
            f"It finds {percent(recall)} of the positive cases, and {percent(precision)} of those it calls positive "
            "really are."
        )
    return headline, sentences


def _lead(
    metric: Metric, comparisons: Comparisons, leader: str, nearest: list[str], has_won: bool, is_close: bool
) -> list[str]:
    if not nearest:
        return []
    measurements, rival = comparisons.measurements, nearest[0]
    values, swap = measurements.values(metric.key), comparisons.disagreement(leader, rival)
    is_level = abs(values[leader] - values[rival]) <= TIE
    if is_level:
        sentences = [f"{leader} and {rival} are level on {metric.name} ({metric.style(values[leader])})."]
    else:
        doubt = "but a gap of this size could be chance" if is_close else "and the gap is too large to be chance"
        figures = side_by_side(metric, measurements, leader, rival)
        sentences = [f"{'It' if has_won else leader} is ahead on {metric.name} ({figures}), {doubt}."]
    if swap and metric.needs == "labels":
        sentences.append(
            f"{leader if is_level else 'It'} gets {counted(swap.only_a, 'case')} right that {rival} misses, "
            f"and misses {count(swap.only_b)} that {rival} gets right."
            if swap.only_a or swap.only_b
            else "They get exactly the same cases right."
        )
    return sentences


def _field(leader: str, rivals: list[str], close: list[str]) -> list[str]:
    behind = [rival for rival in rivals if rival not in close]
    if not close:
        return [f"It also clearly beats {listing(behind[1:], MOST_NAMES)}."]
    if not behind:
        return [f"All {len(rivals) + 1} models are still in the running."]
    out = (
        f"{listing(behind)} {'is' if len(behind) == 1 else 'are'}"
        if len(behind) < 3
        else f"the other {len(behind)} are"
    )
    return [f"{listing([leader, *close])} are still in the running; {out} clearly behind."]


def _rows_to_settle(metric: Metric, comparisons: Comparisons, leader: str, close: list[str], rows: int) -> int | None:
    """The leader must beat every rival, so the hardest one to tell from it sets the number."""
    tests = math.comb(len(comparisons.measurements.values(metric.key)), 2)
    growths = []
    for rival in close:
        found = comparisons.between(metric.key, leader, rival)
        if not found or abs(found.difference) <= TIE:
            return None
        error = comparisons.measurements.error_of_difference(metric.key, leader, rival)
        growths.append(growth_to_settle(found.difference, error, tests))
    return roughly(rows * max(1.2, *growths)) if growths else None


def _trade_offs(deciding: Metric, comparisons: Comparisons, leader: str) -> dict[str, str]:
    measurements = comparisons.measurements
    sentences: dict[str, str] = {}
    for key in TRADE_OFFS:
        if key in measurements.metrics and key != deciding.key and len(sentences) < MOST_TRADE_OFFS:
            better = [name for name in measurements.values(key) if comparisons.beats(key, name, leader)]
            if better:
                metric = measurements.metrics[key]
                opening = "It is also" if sentences else f"The trade-off: {leader} is"
                figures = side_by_side(metric, measurements, leader, better[0])
                sentences[key] = f"{opening} clearly worse on {metric.name} ({figures})."
    return sentences


def _against_guessing(test_set: TestSet, measurements: Measurements) -> list[str]:
    totals = measurements.class_totals
    share, largest = float(totals.max() / totals.sum()), test_set.classes[int(totals.argmax())]
    lows = {name: model.estimates["accuracy"].low for name, model in measurements.models.items()}
    weak = [name for name, low in lows.items() if low is not None and low <= share]
    if not weak:
        return []
    subject = f"{listing(weak, MOST_NAMES)} {'is' if len(weak) == 1 else 'are'} not"
    if len(weak) == len(lows):
        subject = "It is not" if len(lows) == 1 else "No model is"
    return [f"{subject} clearly more accurate than always guessing “{largest}”, which gets {percent(share)} right."]
