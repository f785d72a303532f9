"""How the models stand in a trend: its direction, its gate and its alarms.

`History` judges a trend on one test set, and `PeriodStatus` one whose periods have new cases. Reports that were not
given oldest first are detected here too.
"""

import itertools
import re
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from reportgen.decision.gate import requirement_finding
from reportgen.metrics.catalogue import Metric
from reportgen.results.base import Outcome
from reportgen.results.decision import CheckResult, Finding, Rule
from reportgen.results.overviews import Deviation, Direction, Monitoring, Step, TrendPoint
from reportgen.results.records import Estimate, Model, ModelEstimates, Results
from reportgen.tasks import metrics_of


class DatesRunBackwards(Struct, frozen=True):
    """Two neighbouring points, of which the later has the earlier date."""

    before: TrendPoint
    after: TrendPoint


class SortedAsText(Struct, frozen=True):
    """Two neighbouring names in the order of a shell, and not that of their numbers."""

    before: str
    after: str


OrderProblem = DatesRunBackwards | SortedAsText


class History(Struct, frozen=True, dict=True):
    """The tested changes of a trend on one test set, and what they amount to."""

    metrics: dict[str, Metric]  # the first decides
    points: list[TrendPoint]
    steps: list[Step]  # all that were tested, oldest first
    drifts: list[Step]
    current: list[str]  # the latest report's models, the one of most interest first
    latest: Results
    order_problem: OrderProblem | None
    across_sets: list[Step]  # in the deciding metric, where the test set was replaced
    is_paired: bool = False  # the points are versions, compared case by case

    @property
    def deciding(self) -> Metric:
        """The metric that the verdict rests on."""
        return next(iter(self.metrics.values()))

    @cached_property
    def latest_steps(self) -> list[Step]:
        """The steps into the latest point, significant or not."""
        return [step for step in self.steps if step.end == len(self.points) - 1]

    @cached_property
    def whole_changes(self) -> list[Step]:
        """The change from start to end of each line that reaches the latest point.

        A line of two points has only its step.
        """
        changes = [*self.latest_steps, *(drift for drift in self.drifts if drift.end == len(self.points) - 1)]
        return list({(step.model, step.metric): step for step in changes}.values())

    @cached_property
    def clear_steps(self) -> list[Step]:
        """The steps that are statistically significant."""
        return [step for step in self.steps if step.is_significant]

    def is_gain(self, step: Step) -> bool:
        """Return whether a step is an improvement, given the direction of its metric."""
        return self.metrics[step.metric].is_gain(step.difference)

    def steps_behind(self, drift: Step, key: str | None = None) -> list[Step]:
        """Return the significant steps along a drift that go its way, in its own metric or that of `key`."""
        line_steps = self._clear_by_line.get((drift.model, key or drift.metric), [])
        return [
            step
            for step in line_steps
            if drift.start <= step.start < drift.end and self.is_gain(step) == self.is_gain(drift)
        ]

    @cached_property
    def _clear_by_line(self) -> dict[tuple[str, str], list[Step]]:
        lines: dict[tuple[str, str], list[Step]] = {}
        for step in self.clear_steps:
            lines.setdefault((step.model, step.metric), []).append(step)
        return lines

    def most_important(self, steps: list[Step]) -> Step | None:
        """Return the most important of these steps, or None if there are none.

        The deciding metric comes first, then the most recent, a clear drop, and the model of most interest.
        """
        places = {name: place for place, name in enumerate(self.current)}

        def rank(step: Step) -> tuple[bool, int, bool, bool, int]:
            is_drop = step.is_significant and not self.is_gain(step)
            return (
                step.metric != self.deciding.key,
                -step.end,
                not is_drop,
                not step.is_significant,
                places.get(step.model, len(places)),
            )

        return min(steps, key=rank, default=None)

    @cached_property
    def headline_step(self) -> Step | None:
        """The clear change that still holds: the latest step, or else that of a whole line."""
        latest, whole = (
            [step for step in steps if step.is_significant] for steps in (self.latest_steps, self.whole_changes)
        )
        candidates = [step for step in map(self.most_important, (latest, whole)) if step]
        return min(candidates, key=lambda step: step.metric != self.deciding.key, default=None)

    @property
    def direction(self) -> Direction:
        """Whether the change that the headline states is for the better or the worse, or there is none."""
        return "none" if not self.headline_step else "better" if self.is_gain(self.headline_step) else "worse"

    @property
    def subject(self) -> str:
        """The model that the verdict is about."""
        step = self.headline_step or self.most_important(self.latest_steps)
        return step.model if step else self.current[0]

    @property
    def has_clear_drop(self) -> bool:
        """Whether any model is now clearly down on any metric, even if the headline states another change."""
        return any(step.is_significant and not self.is_gain(step) for step in (*self.latest_steps, *self.whole_changes))

    def check_no_worse(self) -> tuple[Outcome, Step | None]:
        """Return the outcome of --fail-if-worse, and the drop that kept it from passing."""
        if self.direction == "worse":
            return "failed", self.headline_step
        for step in self.across_sets:
            if step.end == len(self.points) - 1 and step.is_significant and not self.is_gain(step):
                return "inconclusive", step
        return "passed", None


def find_order_problem(points: list[TrendPoint], report_names: list[str]) -> OrderProblem | None:
    """Return a sign that the reports were not given oldest first, which would turn a drop into a gain."""
    for before, after in itertools.pairwise(points):
        if after.date < before.date:
            return DatesRunBackwards(before, after)
    for names in ([point.tag for point in points], report_names):
        for first, second in itertools.pairwise(names):
            if _is_sorted_as_text(first, second):
                return SortedAsText(first, second)
    return None


def _is_sorted_as_text(first: str, second: str) -> bool:
    """Return whether two names are in alphabetical order but not in numerical order, as v1.10 and v1.2 are.

    The digits of a commit's hash are no number.
    """
    pieces = (re.findall(r"[0-9a-f]{7,}|[0-9]+|.", name) for name in (first, second))
    a, b = next(((a, b) for a, b in zip(*pieces, strict=False) if a != b), ("", ""))
    return all(re.fullmatch("[0-9]{1,6}", piece) for piece in (a, b)) and a < b and int(a) > int(b)


def requirement_checks(rules: list[Rule], models: Sequence[Model | ModelEstimates]) -> list[CheckResult]:
    """Hold every model to the requirements. Here a baseline is a model in use like any other."""
    findings = ((model.name, rule, _finding(rule, model.metrics[rule.key])) for model in models for rule in rules)
    return [CheckResult(name, rule, finding.outcome, [finding]) for name, rule, finding in findings]


def _finding(rule: Rule, estimate: Estimate) -> Finding:
    """Hold a saved estimate to a requirement."""
    if estimate.value is None:
        return Finding("inconclusive", "undefined", why_undefined=estimate.reason)
    interval = None if estimate.low is None or estimate.high is None else (estimate.low, estimate.high)
    return requirement_finding(rule, estimate.value, interval)


def is_alarm(deviation: Deviation, point: TrendPoint) -> bool:
    """Return whether a deviation counts against its model.

    Changed answers (prediction drift) do so only where labels cannot judge them.
    """
    return deviation.way == "worse" or (deviation.quantity.kind == "answers" and not point.has_usable_labels)


def alarms_among(deviations: list[Deviation], points: list[TrendPoint]) -> list[Deviation]:
    """Return the deviations that count against their models, in their own order."""
    return [deviation for deviation in deviations if is_alarm(deviation, points[deviation.place])]


def current_deviations(deviations: list[Deviation], points: list[TrendPoint]) -> list[Deviation]:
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


class PeriodStatus(Struct, frozen=True, dict=True):
    """How the models stand in a trend of periods."""

    watch: Monitoring
    points: list[TrendPoint]
    latest: Results
    alarms: list[Deviation]  # that hold now, the gravest first
    checks: list[CheckResult]  # of the requirements

    @property
    def direction(self) -> Direction:
        """Worse if any alarm holds now, better if the latest period has a clear gain, and otherwise none."""
        return "worse" if self.alarms else "better" if self.gain else "none"

    @cached_property
    def gain(self) -> Deviation | None:
        """The latest period's clear gain overall. One of a single class may be another's loss, and does not count."""
        gains = (deviation for deviation in self.watch.current if deviation.way == "better")
        overall = (gain for gain in gains if gain.quantity.kind == "metric" and gain.quantity.column is None)
        return next((gain for gain in overall if not self._has_slipped(gain.model)), None)

    def _has_slipped(self, name: str) -> bool:
        """Return whether one of the model's metrics is now on the wrong side of its usual range."""
        for series in self.watch.series:
            estimate, limits = series.values[-1], series.usual_range
            if series.model == name and series.quantity.kind == "metric" and estimate and limits:
                is_higher_better = metrics_of(self.latest)[series.quantity.name].higher_is_better
                if (estimate.value or 0) < limits[0] if is_higher_better else (estimate.value or 0) > limits[1]:
                    return True
        return False

    @cached_property
    def unmet(self) -> list[CheckResult]:
        """The checks of requirements that did not pass."""
        return [check for check in self.checks if check.outcome != "passed"]

    @cached_property
    def names(self) -> list[str]:
        """The models in use: the baseline first."""
        names = [model.name for model in self.points[-1].models or self.latest.models]
        return sorted(names, key=lambda name: name != self.latest.baseline)

    @cached_property
    def subject(self) -> str:
        """The model that the verdict is about: the first with an alarm, an unmet requirement or a gain."""
        concerned: list[Deviation | CheckResult] = [*self.alarms, *self.unmet, *filter(None, [self.gain])]
        return concerned[0].model if concerned else self.names[0]

    @cached_property
    def alarmed(self) -> set[tuple[str, int]]:
        """The model and the place of each alarm so far, other than of a drift."""
        alarms = alarms_among(self.watch.shifts, self.points)
        return {(alarm.model, alarm.place) for alarm in alarms if alarm.drifts_from is None}

    def alarmed_since(self, deviation: Deviation) -> int:
        """Return the first place of the model's unbroken run of alarms. Periods with no cases do not break it."""
        since = deviation.place
        for place in range(deviation.place - 1, -1, -1):
            if (deviation.model, place) in self.alarmed:
                since = place
            elif self.points[place].cases:
                break
        return since

    def check_no_worse(self) -> dict[str, Deviation | None]:
        """Return each model that --fail-if-worse judges, with the alarm that fails it. Those that fail come first."""
        names = [*(alarm.model for alarm in self.alarms), *self.names]
        return {name: next((alarm for alarm in self.alarms if alarm.model == name), None) for name in names}
