"""What speaks against a model although its figures lead: slices that regressed, and rows that it left out."""

from msgspec import Struct

from reportgen.analysis.decide.by_class import ClassChanges, Reversal, class_changes, reversal_in_order
from reportgen.analysis.decide.comparing import Comparisons
from reportgen.analysis.measure.trials import WorstCases
from reportgen.results.records import SIGNIFICANCE, ClassChange, Search, Slice
from reportgen.statistics.differences import holm


class Doubts(Struct, frozen=True):
    baseline: str | None
    regressions: dict[str, list[Slice]]  # by model; the best model and its largest drop come first
    with_gaps: list[str]  # the models that failed to answer some cases
    excused: list[str]  # those of them whose figures leave these cases out
    unbeaten: list[str]  # the rivals that the leader may beat only because of such cases
    found: list[str]  # the models that regressed in a slice which the search found
    class_changes: ClassChanges
    reversal: Reversal | None

    def lost_classes(self, name: str) -> list[ClassChange]:
        """Those on which the model is clearly worse than the baseline."""
        return self.class_changes.losses_of(name) if self.baseline else []

    def has_regressed(self, name: str) -> bool:
        return name in self.regressions or name in self.found or bool(self.lost_classes(name))

    def __contains__(self, name: str) -> bool:
        return self.has_regressed(name) or name in self.excused


def find_doubts(
    comparisons: Comparisons, slices: list[Slice], worst_cases: WorstCases, search: Search | None
) -> Doubts:
    key, baseline = comparisons.deciding.key, worst_cases.baseline

    def regressions(name: str) -> list[Slice]:
        def drop(item: Slice) -> float:
            assert baseline
            return abs((item.estimate(name, key).value or 0) - (item.estimate(baseline, key).value or 0))

        return sorted((item for item in slices if name in item.regressed), key=drop, reverse=True)

    found = {name: own for name in comparisons.measurements.values(key) if (own := regressions(name))}
    with_gaps = list(filter(worst_cases.leaves_out, comparisons.measurements.models))
    samples, measurements = worst_cases.test_set.samples, comparisons.measurements
    return Doubts(
        baseline,
        found,
        with_gaps,
        worst_cases.excused,
        _unbeaten(comparisons, worst_cases),
        [item.model for item in search.behind(baseline)] if search else [],
        class_changes(samples, measurements, key, baseline),
        reversal_in_order(samples, measurements, next(iter(measurements.values(key)))),
    )


def _unbeaten(comparisons: Comparisons, worst_cases: WorstCases) -> list[str]:
    """The leader's comparisons are made again at their worst, and corrected among all the pairs as before."""
    metric = comparisons.deciding
    leader, *rivals = comparisons.measurements.values(metric.key)
    if not all(comparisons.beats(metric.key, leader, rival) for rival in rivals):
        return []
    tests = {frozenset((item.a, item.b)): item.p for item in comparisons.table.values() if item.metric == metric.key}
    retried = []
    for rival in rivals:
        if trial := worst_cases.against_rival(metric, leader, rival):
            is_defined = len(trial.measurements.values(metric.key)) == 2
            gap = trial.measurements.difference(metric.key, leader, rival) if is_defined else None
            tests[frozenset((leader, rival))] = gap.p if gap and metric.is_gain(gap.value) else 1.0
            retried.append(rival)
    adjusted = dict(zip(tests, holm(list(tests.values())), strict=True))
    return [rival for rival in retried if adjusted[frozenset((leader, rival))] >= SIGNIFICANCE]
