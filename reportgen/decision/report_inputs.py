"""The inputs of one report's decision that need its rows, and cannot be found from a saved report."""

import itertools
from collections.abc import Iterator

from reportgen.decision.inputs import CloseCall, Standing, largest_gap
from reportgen.evaluation.comparisons import is_unchanged
from reportgen.evaluation.evaluation import Evaluation, WorstCases
from reportgen.evaluation.measurements import Measurements
from reportgen.formatting import TIE_TOLERANCE
from reportgen.results.base import SIGNIFICANCE
from reportgen.results.decision import CheckResult, QualifyingCutOff
from reportgen.results.records import Model

MIN_GROWTH, MAX_GROWTH = 1.2, 10  # past that, the gap is too uncertain to plan by


def identical_groups(measurements: Measurements, models: dict[str, Model]) -> list[list[str]]:
    """Return the groups of two or more models that give the same answers and scores on every case."""

    def are_identical(a: str, b: str) -> bool:
        matrices = [(model.matrix, model.label_matrices) for model in (models[a], models[b]) if model.total_cases]
        may_be = len(matrices) < 2 or matrices[0] == matrices[1]  # which spares most pairs a pass over the rows
        return may_be and is_unchanged(measurements.models[a], measurements.models[b])

    groups: list[list[str]] = []
    for name in sorted(models):
        if group := next((group for group in groups if are_identical(group[0], name)), None):
            group.append(name)
        else:
            groups.append([name])
    return [group for group in groups if len(group) > 1]


def unproven_leads(standing: Standing, worst_cases: WorstCases) -> Iterator[tuple[str, str]]:
    """Yield the clear leads that the decision may rest on, and that vanish with missing answers at their worst."""
    metric, ranking = standing.metric, standing.ranking
    heads = [standing.leader, *standing.qualified[:1]]
    pairs = [*itertools.product(heads, ranking), *((name, standing.baseline) for name in ranking)]
    for name, rival in dict.fromkeys(pairs):
        if rival and standing.beats(name, rival) and (worst_case := worst_cases.against_rival(metric, name, rival)):
            is_defined = len(worst_case.measurements.values(metric.key)) == 2
            gap = worst_case.measurements.difference(metric.key, name, rival) if is_defined else None
            if not (gap and metric.is_gain(gap.value) and gap.p < SIGNIFICANCE):
                yield name, rival


def cut_off_to_qualify(
    standing: Standing, checks: list[CheckResult], evaluation: Evaluation
) -> QualifyingCutOff | None:
    """Return a threshold at which some model would meet the requirements, where none does as it is."""
    if standing.qualified or not evaluation.measurements.task.has_cut_offs:
        return None
    from reportgen.evaluation.thresholds.qualifying import qualifying_cut_off

    def is_movable(check: CheckResult) -> bool:
        is_of_counts = not check.rule.is_of_fact and standing.metrics[check.rule.key].is_of_counts
        return is_of_counts and check.is_overall and not (check.rule.needs_baseline or check.counted_wrong)

    stuck = {check.model for check in checks if check.outcome != "passed" and not is_movable(check)}
    rules = list(dict.fromkeys(check.rule for check in checks if is_movable(check)))
    names = [name for name in standing.names if name not in stuck]
    return qualifying_cut_off(evaluation, names, rules, standing.metric)


def close_call(standing: Standing, measurements: Measurements, names: list[str]) -> CloseCall:
    """Measure how close these models are: the gap that is still possible, and the evidence that would settle it."""
    key, judged = standing.metric.key, [name for name in standing.ranking if name in names]
    if len(judged) < 2:
        return CloseCall()
    gaps = [largest_gap(standing, judged)]
    for a, b in itertools.combinations(judged, 2):
        if (pair := standing.between(a, b)) and pair.low is None:
            gaps.append(measurements.hidden_gap(key, a, b))
    largest = max((min(gap, standing.metric.span) for gap in gaps if gap is not None), default=None)
    best, *rivals = judged
    is_level = any(abs(standing.value(best) - standing.value(rival)) <= TIE_TOLERANCE for rival in rivals)
    if is_level or any(standing.are_identical(best, rival) for rival in rivals):
        return CloseCall(largest)
    growth = max(measurements.growth_to_settle(key, best, rivals), MIN_GROWTH)
    return CloseCall(largest, growth if growth <= MAX_GROWTH else None)
