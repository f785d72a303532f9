"""Periods of new cases: what is observed in each, and the tests of each against those before it.

A period is judged only by earlier ones, so a later run does not change what was said of it.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reportgen.metrics.catalogue import Metric
from reportgen.results.overviews import Point
from reportgen.results.periods import Quantity, Shift, Way
from reportgen.results.records import Estimate
from reportgen.statistics import monitoring
from reportgen.statistics.intervals import Interval, wilson
from reportgen.statistics.monitoring import Share
from reportgen.tasks.task import Task

LEVEL = 0.005  # of false alarms in a period, for each family of tests
DRIFT_LEVEL = 0.002
STILL_DOWN = 0.02  # a fall lasts until it is no longer clear even by itself
MAX_LABEL_SHORTFALL = 0.1
UNANSWERED = Quantity("unanswered")
Line = tuple[str, Quantity]  # a model, which is empty for the mix of classes, and what is watched of it


class Scale(Struct, frozen=True):
    """Maps a quantity to a share between 0 and 1, and back. One without limits is in effect taken by its logarithm."""

    limits: Interval = (0, 1)
    higher_is_better: bool = True

    def share(self, value: float) -> float:
        least, most = self.limits
        if math.isfinite(most - least):
            return min(max((value - least) / (most - least), 0), 1)
        return value / (1 + value) if least == 0 else (1 + value / (1 + abs(value))) / 2

    def value(self, share: float) -> float:
        (least, most), inside = self.limits, min(max(share, 1e-12), 1 - 1e-12)
        if math.isfinite(most - least):
            return least + share * (most - least)
        return inside / (1 - inside) if least == 0 else (2 * inside - 1) / (1 - abs(2 * inside - 1))


class Observation(Struct, frozen=True):
    """One quantity in one period."""

    estimate: Estimate
    share: Share
    scale: Scale = Scale()
    cases: float | None = None  # that it is a share of

    @classmethod
    def of_share(cls, value: float, size: float, cases: float | None) -> "Observation":
        value, size = min(max(float(value), 0.0), 1.0), float(size)
        return cls(
            Estimate(value, *wilson(value, size)), Share(value, size), cases=None if cases is None else float(cases)
        )

    @classmethod
    def of_metric(cls, estimate: Estimate, metric: Metric, cases: float | None = None) -> "Observation | None":
        if estimate.value is None or estimate.low is None or estimate.high is None:
            return None
        scale = Scale(metric.range, metric.higher_is_better)
        return cls(
            estimate,
            Share.from_interval(*map(scale.share, (estimate.value, estimate.low, estimate.high))),
            scale,
            cases,
        )


class Period(Struct, frozen=True):
    """One point of a trend, with all that was observed in it."""

    point: Point
    observations: dict[Line, Observation]


def watched_keys(task: Task, chosen: str | None) -> list[str]:
    """Return the metrics that are tested: the one that was named, and those that the mix of classes does not move."""
    rates = ["recall", "specificity"] if task.has_positive_class else ["recall"]
    return list(dict.fromkeys([*([chosen] if chosen else []), *rates, "auc"]))


def of_metrics(
    task: Task,
    estimates: Mapping[str, Estimate],
    metrics: Mapping[str, Metric],
    class_cases: Sequence[float] | None,
    part: tuple[str, str] | tuple[()] = (),
) -> Iterator[tuple[Quantity, Observation]]:
    """Yield a model's metrics, on all the cases or in the slice of `part`. `class_cases` is none under weights."""
    cases = {}
    if task.has_positive_class and class_cases is not None:
        cases = {"recall": class_cases[task.positive], "specificity": class_cases[1 - task.positive]}
    for key, metric in metrics.items():
        if key in estimates and (observation := Observation.of_metric(estimates[key], metric, cases.get(key))):
            yield Quantity("metric", key, *part), observation


class ClassSizes(Struct, frozen=True):
    """The labelled cases of a period, by class."""

    totals: Sequence[float]  # by weight
    sizes: Sequence[float]  # the independent, equal cases that each class is worth
    total: float
    size: float
    is_weighted: bool

    @property
    def cases(self) -> Sequence[float] | None:
        return None if self.is_weighted else self.totals

    def mix(self, task: Task) -> Iterator[tuple[Quantity, Observation]]:
        for code in [task.positive] if task.has_positive_class else range(len(task.classes)):
            share = Observation.of_share(self.totals[code] / self.total, self.size, None)
            yield Quantity("mix", task.classes[code]), share

    def rates(
        self, task: Task, per_class: Mapping[str, Sequence[float | None]]
    ) -> Iterator[tuple[Quantity, Observation]]:
        """Yield each class's recall, and each label's specificity too. Between two classes, those are metrics."""
        if task.has_positive_class:
            return
        for code, name in enumerate(task.classes):
            recall, cases = per_class["recall"][code], self.totals[code]
            if recall is not None and self.sizes[code] > 0:
                yield Quantity("recall", name), Observation.of_share(recall, self.sizes[code], self._known(cases))
            if not task.has_one_matrix and (rate := per_class["specificity"][code]) is not None:
                others = max(self.size * (1 - cases / self.total), 1)
                yield Quantity("specificity", name), Observation.of_share(rate, others, self._known(self.total - cases))

    def _known(self, cases: float) -> float | None:
        return None if self.is_weighted else cases


def marked_provisional(periods: list[Period]) -> list[Period]:
    """Mark the periods whose share of labelled cases is far below that of the earlier ones."""
    marked, shares = [], list[float]()
    for period in periods:
        point = period.point
        share = point.rows / (point.cases or 1)
        is_short = bool(shares) and share < statistics.median(shares[-monitoring.MAX_REFERENCE :]) - MAX_LABEL_SHORTFALL
        marked.append(replace(period, point=replace(point, provisional=bool(point.rows) and is_short)))
        shares += [share] if point.rows and not is_short else []
    return marked


class Watcher:
    """Tests each period in turn, and keeps the earlier ones that show what is usual."""

    def __init__(self) -> None:
        self.shifts: list[Shift] = []
        self.usual_ranges: dict[Line, Interval] = {}
        self._usual: dict[Line, list[tuple[int, Share]]] = defaultdict(list)
        self._down: set[Line] = set()
        self._changed_answers: dict[Line, list[tuple[int, Share]]] = defaultdict(list)  # in a row, without labels

    def add(self, place: int, period: Period) -> None:
        """Test the next period."""
        if period.point.changed:
            for memory in (self._usual, self._down, self._changed_answers, self.usual_ranges):
                memory.clear()
        has_labels = period.point.has_usable_labels
        usable = {line: seen for line, seen in period.observations.items() if has_labels or not line[1].needs_labels}
        families = self._families(usable)
        shifts = self._steps(place, usable, families)
        falls = {(shift.model, shift.quantity) for shift in shifts if shift.way == "worse"}
        self._down = (self._down - usable.keys()) | falls
        alarms = [shift for shift in shifts if is_alarm(shift, period.point)]
        # A period in which a model was broken must not make that look usual, in any of its figures.
        broken = {shift.model for shift in alarms}
        for line, seen in usable.items():
            if line[0] not in broken:
                self._usual[line].append((place, seen.share))
        self._accept_lasting_answers(place, usable, alarms)
        overall = [line for line in families.get("overall", []) if line[0] not in broken]
        drifts = (self._drift(place, line, usable[line], len(overall)) for line in overall)
        self.shifts += sorted([*shifts, *filter(None, drifts)], key=_gravity)

    def _steps(self, place: int, usable: dict[Line, Observation], families: dict[str, list[Line]]) -> list[Shift]:
        """Return the lines that are clearly outside their usual range in this period."""
        shifts = [
            shift
            for lines in families.values()
            for line in lines
            if (shift := self._shift(place, line, usable[line], len(lines)))
        ]
        return shifts + self._never_found(shifts, {line: usable[line] for line in families.get("overall", [])})

    def _never_found(self, shifts: list[Shift], overall: dict[Line, Observation]) -> list[Shift]:
        """Return a fall for each recall of 0 whose answer has clearly ceased. A rare class alone cannot show it."""
        shifted = {(shift.model, shift.quantity) for shift in shifts}
        falls = []
        for ceased in (shift for shift in shifts if shift.quantity.kind == "answers" and not shift.value):
            of_class = ceased.model, Quantity("recall", ceased.quantity.name)
            is_binary = not any(quantity.kind == "recall" for _, quantity in overall)
            line = (ceased.model, Quantity("metric", "recall")) if is_binary else of_class
            if (seen := overall.get(line)) and not seen.share.value and line not in shifted:
                usual = self._test(line, seen).usual
                falls.append(replace(ceased, quantity=line[1], way="worse", usual=usual, cases=seen.cases))
        return falls

    def _accept_lasting_answers(self, place: int, usable: dict[Line, Observation], alarms: list[Shift]) -> None:
        """Take answers as usual once they have been changed for long, since the cases may have changed instead.

        Answers that have ceased, or are all alike, never are.
        """
        changes = [shift for shift in alarms if shift.quantity.kind == "answers"]
        changed = {shift.model for shift in changes} - {shift.model for shift in changes if shift.value in (0, 1)}
        for line, seen in usable.items():
            if line[1].kind == "answers" and line[0] in changed:
                self._changed_answers[line].append((place, seen.share))
                if len(self._changed_answers[line]) == monitoring.MAX_REFERENCE:
                    self._usual[line] = self._changed_answers.pop(line)
            else:
                self._changed_answers.pop(line, None)

    def _test(self, line: Line, seen: Observation) -> monitoring.PeriodTest:
        earlier = self._usual[line][-monitoring.MAX_REFERENCE :]
        return monitoring.against_usual(seen.share, [share for _, share in earlier])

    def _families(self, lines: Iterable[Line]) -> dict[str, list[Line]]:
        """Group the lines that have a past into the families that share a level."""
        families: dict[str, list[Line]] = defaultdict(list)
        for line in lines:
            if self._usual[line]:
                families[_family(line[1])].append(line)
        return families

    def _shift(self, place: int, line: Line, seen: Observation, tests: int) -> Shift | None:
        (model, quantity), scale = line, seen.scale
        test = self._test(line, seen)
        self.usual_ranges[line] = scale.value(test.usual_range[0]), scale.value(test.usual_range[1])
        is_lower, p = test.p_below < test.p_above, min(test.p_below, test.p_above)
        way: Way = "worse" if is_lower == scale.higher_is_better else "better"
        if quantity.kind in ("answers", "mix"):
            way, p = "changed", 2 * p
        if p * tests >= LEVEL and not (way == "worse" and line in self._down and p < STILL_DOWN):
            return None
        assert seen.estimate.value is not None
        return Shift(
            place, model, quantity, way, seen.estimate.value, scale.value(test.usual), min(p * tests, 1), seen.cases
        )

    def _drift(self, place: int, line: Line, seen: Observation, tests: int) -> Shift | None:
        earlier, scale = self._usual[line][-monitoring.MAX_FOR_DRIFT :], seen.scale
        drift = monitoring.drift([share for _, share in earlier])
        if not drift or drift.p * tests >= DRIFT_LEVEL or (drift.end < drift.start) != scale.higher_is_better:
            return None
        if abs(seen.share.value - drift.start) < abs(seen.share.value - drift.end):  # it has come back
            return None
        ends = scale.value(drift.end), scale.value(drift.start)
        return Shift(place, *line, "worse", *ends, drift.p * tests, drifts_from=earlier[0][0])


def is_alarm(shift: Shift, point: Point) -> bool:
    """Whether a shift counts against its model. A change in its answers does so only where labels cannot judge it."""
    return shift.way == "worse" or (shift.quantity.kind == "answers" and not point.has_usable_labels)


def _family(quantity: Quantity) -> str:
    """Return the name of the tests that share one level with this quantity's."""
    if quantity.kind in ("answers", "mix", "unanswered"):
        return quantity.kind
    return "overall" if quantity.column is None else "slices"


def _gravity(shift: Shift) -> tuple[bool, ...] | tuple[float, ...]:
    """Sort falls first: overall before slices, steps before drifts, counts before other figures, and then by size."""
    is_of_counts = shift.cases is not None or shift.quantity.name in ("recall", "specificity")
    order = shift.way != "worse", shift.quantity.column is not None, shift.drifts_from is not None, not is_of_counts
    return *order, -abs(shift.value - shift.usual)


def current_shifts(shifts: list[Shift], points: list[Point]) -> list[Shift]:
    """Return the shifts that say how things stand now.

    They are those of the latest period, and where it lacks labels, those of the last one that had them. A fall there
    is over if it showed in the model's answers, and these are back to usual.
    """
    last = len(points) - 1
    latest = [shift for shift in shifts if shift.place == last]
    labelled = next((place for place in range(last, -1, -1) if points[place].has_usable_labels), last)
    earlier = [shift for shift in shifts if shift.place == labelled != last]

    def changed_answers(among: list[Shift]) -> set[str]:
        return {shift.model for shift in among if shift.quantity.kind == "answers"}

    recovered = changed_answers(earlier) - changed_answers(latest)
    return [*(shift for shift in earlier if shift.way == "worse" and shift.model not in recovered), *latest]
