"""The judgements of a trend whose periods have new cases: which deviations are alarms, and how things stand now."""

from functools import cached_property

from msgspec import Struct

from reportgen.results.decision import CheckResult
from reportgen.results.overviews import Direction, Point
from reportgen.results.periods import Deviation, Watch
from reportgen.results.records import Results
from reportgen.tasks import metrics_of


def is_alarm(deviation: Deviation, point: Point) -> bool:
    """Whether a deviation counts against its model. Changed answers do so only where labels cannot judge them."""
    return deviation.way == "worse" or (deviation.quantity.kind == "answers" and not point.has_usable_labels)


def alarms_among(deviations: list[Deviation], points: list[Point]) -> list[Deviation]:
    """Return the deviations that count against their models, in their own order."""
    return [deviation for deviation in deviations if is_alarm(deviation, points[deviation.place])]


def current_deviations(deviations: list[Deviation], points: list[Point]) -> list[Deviation]:
    """Return the deviations that say how things stand now.

    They are those of the latest period, and where it lacks labels, those of the last one that had them. A fall there
    is over if it showed in the model's answers, and these are back to usual.
    """
    last = len(points) - 1
    latest = [deviation for deviation in deviations if deviation.place == last]
    labelled = next((place for place in range(last, -1, -1) if points[place].has_usable_labels), last)
    earlier = [deviation for deviation in deviations if deviation.place == labelled != last]

    def changed_answers(among: list[Deviation]) -> set[str]:
        return {deviation.model for deviation in among if deviation.quantity.kind == "answers"}

    recovered = changed_answers(earlier) - changed_answers(latest)
    falls = [deviation for deviation in earlier if deviation.way == "worse" and deviation.model not in recovered]
    return [*falls, *latest]


class PeriodFacts(Struct, frozen=True, dict=True):
    """How the models stand in a trend of periods."""

    watch: Watch
    points: list[Point]
    latest: Results
    alarms: list[Deviation]  # that hold now, the gravest first
    checks: list[CheckResult]  # of the requirements

    @property
    def direction(self) -> Direction:
        return "worse" if self.alarms else "better" if self.gain else "none"

    @cached_property
    def gain(self) -> Deviation | None:
        """The latest period's clear gain overall. One of a single class may be another's loss, and does not count."""
        gains = (deviation for deviation in self.watch.current if deviation.way == "better")
        overall = (gain for gain in gains if gain.quantity.kind == "metric" and gain.quantity.column is None)
        return next((gain for gain in overall if not self._has_slipped(gain.model)), None)

    def _has_slipped(self, name: str) -> bool:
        """Whether one of the model's metrics is now on the wrong side of its usual range."""
        for series in self.watch.series:
            estimate, limits = series.values[-1], series.usual_range
            if series.model == name and series.quantity.kind == "metric" and estimate and limits:
                is_higher_better = metrics_of(self.latest)[series.quantity.name].higher_is_better
                if (estimate.value or 0) < limits[0] if is_higher_better else (estimate.value or 0) > limits[1]:
                    return True
        return False

    @cached_property
    def unmet(self) -> list[CheckResult]:
        return [check for check in self.checks if check.outcome != "passed"]

    @cached_property
    def names(self) -> list[str]:
        """The models in use: the baseline first."""
        names = [model.name for model in self.points[-1].models or self.latest.models]
        return sorted(names, key=lambda name: name != self.latest.baseline)

    @cached_property
    def subject(self) -> str:
        concerned: list[Deviation | CheckResult] = [*self.alarms, *self.unmet, *filter(None, [self.gain])]
        return concerned[0].model if concerned else self.names[0]

    @cached_property
    def alarmed(self) -> set[tuple[str, int]]:
        """The model and the place of each alarm so far, other than of a drift."""
        alarms = alarms_among(self.watch.shifts, self.points)
        return {(alarm.model, alarm.place) for alarm in alarms if alarm.drifts_from is None}

    def since(self, deviation: Deviation) -> int:
        """Return the first place of the model's unbroken run of alarms. Periods with no cases do not break it."""
        since = deviation.place
        for place in range(deviation.place - 1, -1, -1):
            if (deviation.model, place) in self.alarmed:
                since = place
            elif self.points[place].cases:
                break
        return since

    def no_worse(self) -> dict[str, Deviation | None]:
        """Return each model that --fail-if-worse judges, with the alarm that fails it. Those that fail come first."""
        names = [*(alarm.model for alarm in self.alarms), *self.names]
        return {name: next((alarm for alarm in self.alarms if alarm.model == name), None) for name in names}
