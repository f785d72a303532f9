"""The deciding metric, and every pair of models compared on every metric."""

import itertools

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.measure.evaluation import Measured, Measurements
from reportgen.arrays import Floats, dot
from reportgen.errors import InputError
from reportgen.formatting import TIE, listing
from reportgen.metrics.catalogue import Metric
from reportgen.results.plain import cases
from reportgen.results.records import Comparison, Disagreement
from reportgen.statistics.differences import holm
from reportgen.statistics.multiplicity import with_planned_claims
from reportgen.statistics.pooling import recorded

DOMINANT_SHARE = 0.8  # with one class this common, accuracy mostly measures that class


def deciding_metric(chosen: str | None, measurements: Measurements, usual_totals: Floats | None = None) -> Metric:
    """Return the metric that decides. The default depends on the truth, the files and the costs, never on who wins."""
    models = [model.entrant for model in measurements.models.values()]
    if chosen:
        if not measurements.values(chosen):
            reason = measurements.models[models[0].name].estimates[chosen].reason
            raise InputError(f"--metric: {chosen} is undefined here, because {reason}. Choose another metric.")
        return measurements.metrics[chosen]
    totals, task = measurements.class_totals if usual_totals is None else usual_totals, measurements.task
    has_labels = all(run.labels_given for model in models for run in model.runs)
    dominant_class = int(totals.argmax()) if totals.max() >= (DOMINANT_SHARE - TIE) * totals.sum() else None
    preferred = task.deciding(dominant_class, has_labels)
    if task.is_single_class(totals):
        preferred.insert(0, "accuracy")
    if "cost" in measurements.metrics:
        preferred.insert(0, "cost")
    for key in preferred:
        if len(measurements.values(key)) == len(models):
            return measurements.metrics[key]
    unlabelled = listing([model.name for model in models if not model.labels])
    raise InputError(
        f"No metric can be computed for every model: {unlabelled} has only raw scores, which predict no label. "
        "Give a cut-off with --threshold."
    )


def compare_pairs(measurements: Measurements, deciding: str, baseline: str | None) -> list[Comparison]:
    """Compare each pair on each metric. Those that do not decide are also adjusted for the number of metrics."""
    by_metric = {key: _pairs_on(key, measurements) for key in measurements.metrics}
    leader = next(iter(measurements.values(deciding)))
    planned = {_test_of(pair): pair for pair in with_planned_claims(by_metric[deciding], leader, baseline)}
    pairs = list(itertools.chain(*by_metric.values()))
    others = {test: pair.p for pair in pairs if (test := _test_of(pair)) not in planned}
    across_metrics = dict(zip(others, holm(list(others.values())), strict=True))

    def adjusted(pair: Comparison) -> Comparison:
        if claim := planned.get(_test_of(pair)):
            return replace(pair, rank_verified=claim.rank_verified, p_against_baseline=claim.p_against_baseline)
        return replace(pair, p_across_metrics=across_metrics[_test_of(pair)])

    return [adjusted(pair) for pair in pairs]


def _pairs_on(key: str, measurements: Measurements) -> list[Comparison]:
    judged = measurements.values(key)
    pairs = itertools.combinations([name for name in measurements.models if name in judged], 2)
    differences = {pair: measurements.difference(key, *pair) for pair in pairs}
    adjusted = holm([difference.p for difference in differences.values()])
    return [recorded(*pair, key, differences[pair], p) for pair, p in zip(differences, adjusted, strict=True)]


def _test_of(pair: Comparison) -> tuple[str, str, str]:
    """Identify a test. Metrics that mirror each other, as accuracy and error rate do, are one and count once."""
    return pair.a, pair.b, f"{abs(pair.difference):.6e} {pair.p:.6e}"


def disagreements(measurements: Measurements) -> list[Disagreement]:
    """Count, for each pair of models with answers on the same rows, the cases that only one of them gets right."""
    pairs = itertools.combinations(measurements.models.values(), 2)
    return [_disagreement(a, b) for a, b in pairs if a.answers and b.answers and a.truth is b.truth]


def _disagreement(a: Measured, b: Measured) -> Disagreement:
    # Among runs, a case counts by how much larger a share of them gets it right.
    lead, mass = a.share_right - b.share_right, a.truth.cells.design.mass
    gains = np.maximum(lead, 0), np.maximum(-lead, 0)
    only_a, only_b = (float(gain.sum()) if mass is None else dot(gain, mass) for gain in gains)
    return Disagreement(a.name, b.name, cases(only_a), cases(only_b))
