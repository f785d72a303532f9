"""The sentence that opens each section of the report."""

from collections.abc import Callable

from reportgen.formatting import count, counted, exact, listing, percent, whole_percent
from reportgen.metrics.catalogue import Metric
from reportgen.results.records import OTHER, Model, Results

Metrics = dict[str, Metric]
GAIN_DEPTH = 20  # percent of the cases


def findings(results: Results, metrics: Metrics) -> dict[str, str]:
    """A section appears in the report only where it has a finding."""
    found = {section: find(results, metrics) for section, find in FINDERS.items()}
    return {section: sentence for section, sentence in found.items() if sentence}


def _best(results: Results, has: Callable[[Model], object]) -> Model | None:
    """The leader, or failing that the first model, that has something."""
    return next(filter(has, [results.model(results.verdict.leader), *results.models]), None)


def _matrices(results: Results, _: Metrics) -> str:
    model = _best(results, lambda model: model.matrix)
    if not (model and model.matrix):
        return ""
    if not model.matrix.top_confusions:
        return f"{model.name} makes no mistakes on these cases."
    actual, predicted, number = model.matrix.top_confusions[0]
    answer = [*results.classes, OTHER][predicted]
    return (
        f"The most common mistake of {model.name} is to answer “{answer}” when the truth is "
        f"“{results.classes[actual]}”: {count(number)} of {counted(model.matrix.actual_totals[actual], 'such case')}."
    )


def _metrics(results: Results, metrics: Metrics) -> str:
    if len(results.models) == 1:
        return "Each figure comes with the range in which the true value is likely to lie."
    compared = {item.metric for item in results.comparisons}
    real = [metrics[key].name for key in dict.fromkeys(item.metric for item in results.comparisons if item.real)]
    if not real:
        return "On no metric do the models differ by more than chance could explain."
    which = listing(real) if len(real) <= 4 else f"{len(real)} of the {len(compared)} metrics"
    which = "every metric" if len(real) == len(compared) else which
    return f"{'The' if len(results.models) == 2 else 'Some of the'} models differ by more than chance on {which}."


def _head_to_head(results: Results, metrics: Metrics) -> str:
    metric = metrics[results.verdict.metric]
    groups: dict[str, list[str]] = {}
    for name, item in results.against_reference(metric.key).items():
        side = "better" if item.difference * metric.sign > 0 else "worse"
        groups.setdefault(f"clearly {side} than" if item.real else "not clearly different from", []).append(name)
    parts: list[str] = []
    for how, names in sorted(groups.items()):
        who = listing(names) if len(names) <= 3 else f"{len(names)} models"
        parts.append(f"{who} {'is' if len(names) == 1 else 'are'} {how} {'it' if parts else results.reference}")
    return f"On {metric.name}, {'; '.join(parts)}." if parts else ""


def _curves(results: Results, metrics: Metrics) -> str:
    metric = metrics["average_precision"]
    values = {model.name: model.metrics[metric.key].value or 0 for model in results.models if model.curves}
    if not values:
        return ""
    best = max(values, key=values.__getitem__)
    figure = metric.style.telling_apart(values.values())(values[best])
    sentence = f"{best} scores {figure} on {metric.name}" + ", the highest here" * (len(values) > 1)
    curves = results.model(best).curves
    if curves and curves.gain and curves.lift:
        found, lift = curves.gain.y[GAIN_DEPTH], curves.lift.y[GAIN_DEPTH - 1]
        sentence += (
            f": the {GAIN_DEPTH}% of cases that it scores highest hold {whole_percent(found)} of all "
            f"“{results.positive}” cases, {lift:.1f} times as many as a random pick"
        )
    return sentence + "."


def _calibration(results: Results, _: Metrics) -> str:
    known = {model.name: model.calibration for model in results.models if model.calibration}
    if not known:
        return ""
    best, *others = sorted(known, key=lambda name: known[name].error)
    style = percent.telling_apart(known[name].error for name in (best, *others[-1:]))
    sentence = f"The probabilities of {best} are off by {style.number(known[best].error)} points on average"
    if others:
        return f"{sentence}, against {style.number(known[others[-1]].error)} for {others[-1]}."
    lean = "high" if known[best].bias > 0 else "low"
    return sentence + (f", and mostly too {lean}." if abs(known[best].bias) > known[best].error / 2 else ".")


def _thresholds(results: Results, metrics: Metrics) -> str:
    model = _best(results, lambda model: model.thresholds)
    if not (model and model.thresholds):
        return ""
    metric = metrics["cost" if results.cost else "f1"]
    best, now = model.thresholds.best[metric.key], model.metrics[metric.key].value
    action = "calling no case positive" if best.threshold is None else f"a cut-off of {exact(best.threshold)}"
    style = metric.style.telling_apart([best.metrics[metric.key], now])
    against = "" if now is None else f", against {style(now)} as it stands"
    return (
        f"For {model.name}, {action} gives the best {metric.name} on these cases: "
        f"{style(best.metrics[metric.key])}{against}."
    )


def _classes(results: Results, _: Metrics) -> str:
    model = results.model(results.verdict.leader)
    if not results.worst_classes:
        return ""
    code = results.worst_classes[0]
    if "recall" not in model.per_class:
        return f"The class that {model.name} ranks least well is “{results.classes[code]}”."
    if model.per_class["recall"][code] == 1:
        return f"{model.name} finds every case of every class."
    found = percent(model.per_class["recall"][code])
    return f"The hardest class for {model.name} is “{results.classes[code]}”: it finds {found} of those cases."


def _slices(results: Results, metrics: Metrics) -> str:
    if not results.slices:
        return ""
    metric, leader = metrics[results.verdict.metric], results.verdict.leader
    upsets = [
        f"{listing(s.leader_beaten_by, 2)} where {s.column} is {s.value}" for s in results.slices if s.leader_beaten_by
    ]
    if upsets:
        return f"{leader} leads overall, but is clearly worse than {listing(upsets, 3)}."
    values = [(item.estimate(leader, metric.key).value, item) for item in results.slices]
    known = [(value, item) for value, item in values if value is not None]
    if not known:
        return f"{metric.label} is undefined in every slice."
    value, weakest = min(known, key=lambda pair: pair[0] * metric.sign)
    sentence = f"{leader} is weakest where {weakest.column} is {weakest.value} ({metric.name} {metric.style(value)})"
    return sentence + (", but in no slice is another model clearly better." if len(results.models) > 1 else ".")


FINDERS: dict[str, Callable[[Results, Metrics], str]] = {
    "matrices": _matrices,
    "metrics": _metrics,
    "head_to_head": _head_to_head,
    "curves": _curves,
    "calibration": _calibration,
    "thresholds": _thresholds,
    "classes": _classes,
    "slices": _slices,
}
