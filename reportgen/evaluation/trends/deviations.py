"""Monitoring: the tests of each period against those before it, for sudden shifts and gradual drift.

A period is judged only by earlier ones, so a later run does not change what was said of it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from reportgen.evaluation.trends.periods import MonitoredLine, Observation, Period
from reportgen.results.overviews import Deviation, DeviationDirection, Quantity, Series, Step, TrendPoint
from reportgen.statistics import monitoring
from reportgen.statistics.intervals import Interval
from reportgen.statistics.monitoring import ObservedRate

SHIFT_SIGNIFICANCE = 0.005  # of false alarms in a period, for each family of tests
DRIFT_SIGNIFICANCE = 0.002
LASTING_FALL_SIGNIFICANCE = 0.02  # a fall lasts until it is no longer clear even by itself
MAX_DEVIATIONS_AT_A_POINT = 12


class PeriodMonitor:
    """Tests each period in turn, and keeps the earlier ones that show what is usual."""

    def __init__(self, is_alarm: Callable[[Deviation, TrendPoint], bool]) -> None:
        """Start with no past. `is_alarm` says which deviations keep a model's period from counting as usual."""
        self._is_alarm = is_alarm
        self.deviations: list[Deviation] = []
        self.usual_ranges: dict[MonitoredLine, Interval] = {}
        self._usual: dict[MonitoredLine, list[tuple[int, ObservedRate]]] = defaultdict(list)
        self._down: set[MonitoredLine] = set()
        self._changed_answers: dict[MonitoredLine, list[tuple[int, ObservedRate]]] = defaultdict(
            list
        )  # in a row, without labels

    def add(self, index: int, period: Period) -> None:
        """Test the next period."""
        if period.point.changed:
            for memory in (self._usual, self._down, self._changed_answers, self.usual_ranges):
                memory.clear()
        has_labels = period.point.has_usable_labels
        usable = {
            line: observed for line, observed in period.observations.items() if has_labels or not line[1].needs_labels
        }
        families = self._families(usable)
        deviations = self._steps(index, usable, families)
        falls = {(deviation.model, deviation.quantity) for deviation in deviations if deviation.way == "worse"}
        self._down = (self._down - usable.keys()) | falls
        alarms = [deviation for deviation in deviations if self._is_alarm(deviation, period.point)]
        # A period in which a model was broken must not make that look usual, in any of its figures.
        broken = {deviation.model for deviation in alarms}
        for line, observed in usable.items():
            if line[0] not in broken:
                self._usual[line].append((index, observed.share))
        self._accept_lasting_answers(index, usable, alarms)
        overall = [line for line in families.get("overall", []) if line[0] not in broken]
        drifts = (self._drift(index, line, usable[line], len(overall)) for line in overall)
        self.deviations += sorted([*deviations, *filter(None, drifts)], key=_severity_key)

    def _steps(
        self, index: int, usable: dict[MonitoredLine, Observation], families: dict[str, list[MonitoredLine]]
    ) -> list[Deviation]:
        """Return the lines that are clearly outside their usual range in this period."""
        deviations = [
            deviation
            for lines in families.values()
            for line in lines
            if (deviation := self._deviation(index, line, usable[line], len(lines)))
        ]
        return deviations + self._vanished_classes(
            deviations, {line: usable[line] for line in families.get("overall", [])}
        )

    def _vanished_classes(
        self, deviations: list[Deviation], overall: dict[MonitoredLine, Observation]
    ) -> list[Deviation]:
        """Return a fall for each recall of 0 whose answer has clearly ceased. A rare class alone cannot show it."""
        deviating = {(deviation.model, deviation.quantity) for deviation in deviations}
        falls = []
        answers = [deviation for deviation in deviations if deviation.quantity.kind == "answers"]
        for ceased in (change for change in answers if not change.value):
            of_class = ceased.model, Quantity("recall", ceased.quantity.name)
            is_binary = not any(quantity.kind == "recall" for _, quantity in overall)
            line = (ceased.model, Quantity("metric", "recall")) if is_binary else of_class
            if (observed := overall.get(line)) and not observed.share.value and line not in deviating:
                usual = self._test(line, observed).usual
                falls.append(replace(ceased, quantity=line[1], way="worse", usual=usual, cases=observed.cases))
        return falls

    def _accept_lasting_answers(
        self, index: int, usable: dict[MonitoredLine, Observation], alarms: list[Deviation]
    ) -> None:
        """Take answers as usual once they have been changed for long, since the cases may have changed instead.

        Answers that have ceased, or are all alike, never are.
        """
        changes = [alarm for alarm in alarms if alarm.quantity.kind == "answers"]
        changed = {alarm.model for alarm in changes} - {alarm.model for alarm in changes if alarm.value in (0, 1)}
        for line, observed in usable.items():
            if line[1].kind == "answers" and line[0] in changed:
                self._changed_answers[line].append((index, observed.share))
                if len(self._changed_answers[line]) == monitoring.MAX_REFERENCE_PERIODS:
                    self._usual[line] = self._changed_answers.pop(line)
            else:
                self._changed_answers.pop(line, None)

    def _test(self, line: MonitoredLine, observed: Observation) -> monitoring.PeriodTest:
        """Test an observation against the line's most recent usual periods."""
        earlier = self._usual[line][-monitoring.MAX_REFERENCE_PERIODS :]
        return monitoring.compare_with_earlier(observed.share, [share for _, share in earlier])

    def _families(self, lines: Iterable[MonitoredLine]) -> dict[str, list[MonitoredLine]]:
        """Group the lines that have a past into the families that share a level."""
        families: dict[str, list[MonitoredLine]] = defaultdict(list)
        for line in lines:
            if self._usual[line]:
                families[_family(line[1])].append(line)
        return families

    def _deviation(self, index: int, line: MonitoredLine, observed: Observation, tests: int) -> Deviation | None:
        """Return a deviation if the line is outside its usual range, with Bonferroni's correction for `tests`.

        It also records that range, for the charts.
        """
        (model, quantity), scale = line, observed.scale
        test = self._test(line, observed)
        self.usual_ranges[line] = scale.value(test.usual_range[0]), scale.value(test.usual_range[1])
        is_lower, p = test.p_below < test.p_above, min(test.p_below, test.p_above)
        way: DeviationDirection = "worse" if is_lower == scale.higher_is_better else "better"
        if quantity.kind in ("answers", "mix"):
            way, p = "changed", 2 * p
        if p * tests >= SHIFT_SIGNIFICANCE and not (
            way == "worse" and line in self._down and p < LASTING_FALL_SIGNIFICANCE
        ):
            return None
        assert observed.estimate.value is not None
        return Deviation(
            index,
            model,
            quantity,
            way,
            observed.estimate.value,
            scale.value(test.usual),
            min(p * tests, 1),
            observed.cases,
        )

    def _drift(self, index: int, line: MonitoredLine, observed: Observation, tests: int) -> Deviation | None:
        """Return a deviation if the line has drifted significantly for the worse, and has not come back."""
        earlier, scale = self._usual[line][-monitoring.MAX_DRIFT_PERIODS :], observed.scale
        drift = monitoring.fit_drift([share for _, share in earlier])
        if not drift or drift.p * tests >= DRIFT_SIGNIFICANCE or (drift.end < drift.start) != scale.higher_is_better:
            return None
        if abs(observed.share.value - drift.start) < abs(observed.share.value - drift.end):  # it has come back
            return None
        ends = scale.value(drift.end), scale.value(drift.start)
        return Deviation(index, *line, "worse", *ends, drift.p * tests, drifts_from=earlier[0][0])

    def series(self, periods: list[Period], quantities: list[Quantity]) -> Iterator[Series]:
        """Yield the lines that were watched. Other metrics are charted from the points."""
        names = dict.fromkeys(name for period in periods for name, _ in period.observations if name)
        for quantity in quantities:
            for name in names:
                observed = [period.observations.get((name, quantity)) for period in periods]
                if any(observed):
                    values = [observation.estimate if observation else None for observation in observed]
                    yield Series(name, quantity, values, self.usual_ranges.get((name, quantity)))


def _family(quantity: Quantity) -> str:
    """Return the name of the tests that share one level with this quantity's."""
    if quantity.kind in ("answers", "mix", "unanswered"):
        return quantity.kind
    return "overall" if quantity.column is None else "slices"


def _severity_key(deviation: Deviation) -> tuple[bool, ...] | tuple[float, ...]:
    """Sort falls first: overall before slices, steps before drifts, counts before other figures, and then by size."""
    is_of_counts = deviation.cases is not None or deviation.quantity.name in ("recall", "specificity")
    order = (
        deviation.way != "worse",
        deviation.quantity.column is not None,
        deviation.drifts_from is not None,
        not is_of_counts,
    )
    return *order, -abs(deviation.value - deviation.usual)


def most_severe_per_point(deviations: list[Deviation]) -> Iterator[Deviation]:
    """Yield the deviations that are saved: the first few of each model at each point."""
    kept: dict[tuple[int, str], int] = {}
    for deviation in deviations:
        kept[deviation.place, deviation.model] = kept.get((deviation.place, deviation.model), 0) + 1
        if kept[deviation.place, deviation.model] <= MAX_DEVIATIONS_AT_A_POINT:
            yield deviation


def as_step(deviation: Deviation, points: list[TrendPoint]) -> Step:
    """Return a deviation in a metric as a step from its usual value."""
    estimate = points[deviation.place].estimate(deviation.model, deviation.quantity.name)
    low, high = (estimate and estimate.low) or 0, (estimate and estimate.high) or 0
    start = deviation.place - 1 if deviation.drifts_from is None else deviation.drifts_from
    return Step(
        points[deviation.place].tag,
        deviation.model,
        deviation.quantity.name,
        deviation.value - deviation.usual,
        low - deviation.usual,
        high - deviation.usual,
        deviation.p_adjusted,
        deviation.p_adjusted,
        start,
        deviation.place,
        deviation.usual,
        deviation.value,
    )
