"""The wording of a monitoring trend, whose periods each have new cases: its verdict, gate, events and notes."""

import calendar
import itertools
from collections.abc import Iterator

from msgspec import Struct

from reportgen.decision.trend_status import PeriodStatus, is_alarm
from reportgen.formatting import DASH, NumberStyle, count, counted, listing, percent
from reportgen.report.checks import CheckWording
from reportgen.report.first_screen import MAX_SENTENCES
from reportgen.results.decision import CheckResult
from reportgen.results.overviews import Deviation, PeriodLength, Quantity, QuantityKind, TrendPoint, point_noun
from reportgen.results.records import Gate, Outline, Results, Verdict, WordedCheck
from reportgen.tasks import metrics_of, task_of

MAX_NAMES = 3
FEW_PERIODS = 6
TITLES = {"day": "Daily check", "week": "Weekly check", "month": "Monthly check"}


def quantity_name(quantity: Quantity, latest: Results) -> str:
    """Return what a monitored quantity is called inside a sentence."""
    if quantity.kind == "metric":
        name = metrics_of(latest)[quantity.name].name
    else:
        name = {
            "recall": f"recall on “{quantity.name}”",
            "specificity": f"specificity on “{quantity.name}”",
            "answers": f"share of “{quantity.name}” answers",
            "unanswered": "share of cases with no answer",
            "mix": f"share of “{quantity.name}” cases",
        }[quantity.kind]
    return name if quantity.column is None else f"{name} where {quantity.column} is {quantity.value}"


def quantity_style(quantity: Quantity, latest: Results) -> NumberStyle:
    """Return the number format of a monitored quantity."""
    return metrics_of(latest)[quantity.name].style if quantity.kind == "metric" else percent


def period_name(point: TrendPoint, every: PeriodLength | None) -> str:
    """Return a period's name as it follows "since", such as "the week of 2026-03-09"."""
    if every == "month":
        return f"{calendar.month_name[int(point.tag[-5:-3])]} {point.tag[:-6]}"
    return f"the week of {point.tag}" if every == "week" else point.label


class PeriodWording(Struct, frozen=True, dict=True):
    """Puts a trend of periods into words."""

    status: PeriodStatus
    metric_keys: list[str]  # of the monitored metrics, the deciding one first

    @property
    def title(self) -> str:
        """The trend's default title, such as "Weekly check"."""
        return TITLES.get(self.status.watch.every or "") or f"Trend over {count(len(self.status.points))} reports"

    @property
    def noun(self) -> str:
        """The word for one period, such as "week"."""
        return point_noun(self.status.watch.every)

    def when(self, index: int) -> str:
        """Return the period at this index with its preposition, as in "in March 2026"."""
        preposition = {"day": "on", None: "at"}.get(self.status.watch.every, "in")
        return f"{preposition} {period_name(self.status.points[index], self.status.watch.every)}"

    def _quantity_name(self, deviation: Deviation) -> str:
        return quantity_name(deviation.quantity, self.status.latest)

    def _usual_and_new(self, deviation: Deviation) -> tuple[str, str]:
        """Return a deviation's usual figure and its new one."""
        style = quantity_style(deviation.quantity, self.status.latest).distinguishing(
            [deviation.usual, deviation.value]
        )
        about = "" if deviation.drifts_from is None else "about "  # the ends of a fitted line were never measured
        return about + style(deviation.usual), about + style(deviation.value)

    def _change_clause(self, deviation: Deviation) -> str:
        """Return a clause such as "recall fell from 90.0% to 50.0%"."""
        usual, value = self._usual_and_new(deviation)
        verb = "fell" if deviation.value < deviation.usual else "rose"
        return f"{self._quantity_name(deviation)} {verb} from {usual} to {value}"

    # The verdict

    def verdict(self) -> Verdict:
        """Return the saved verdict: the gravest alarm or else how things stand, and any unmet requirements."""
        evidence = self._alarm_evidence() if self.status.alarms else self._evidence_without_alarm()
        sentences = list(itertools.islice(filter(None, evidence), MAX_SENTENCES))
        unmet = [f"{self._failure(check)}." for check in self.status.unmet[not self.status.alarms :][:MAX_NAMES]]
        kinds = [kind for kind, instances in (("gate", self.status.unmet), ("drop", self.status.alarms)) if instances]
        outline = Outline(evidence=sentences, obstacles=unmet)
        return Verdict(
            self.metric_keys[0],
            self.status.subject,
            None,
            self.status.names,
            None,
            self._headline(),
            [*sentences, *unmet],
            self.metric_keys,
            obstacles=kinds,
            outline=outline,
        )

    def _failure(self, check: CheckResult) -> str:
        """Say which requirement a model did not meet, and in which period."""
        failure = CheckWording.from_check(check, self.status.latest).failure()
        return f"{check.model} {failure} {self.when(self.status.watch.latest_place)}"

    def _headline(self) -> str:
        last = len(self.status.points) - 1
        if self.status.alarms:
            return self._alarm_headline(self.status.alarms[0])
        if self.status.unmet:
            return f"{self._failure(self.status.unmet[0])}."
        if gain := self.status.gain:
            return f"{gain.model} got better {self.when(gain.place)}: {self._change_clause(gain)}."
        if not any(series.usual_range for series in self.status.watch.series):
            return f"There is no earlier {self.noun} to compare with yet."
        so_far = "" if self.status.points[last].has_usable_labels else ", so far"
        return f"No clear change {self.when(last)}{so_far}."

    def _alarm_headline(self, deviation: Deviation) -> str:
        name, since = deviation.model, self.status.alarmed_since(deviation)
        if deviation.drifts_from is not None:
            start = period_name(self.status.points[deviation.drifts_from], self.status.watch.every)
            return f"{name} has slowly got worse since {start}: {self._change_clause(deviation)}."
        if deviation.quantity.kind == "answers":
            return f"{name} may have broken {self.when(since)}: its {self._change_clause(deviation)}."
        if since < deviation.place:
            start = period_name(self.status.points[since], self.status.watch.every)
            return f"{name} has been worse since {start}: {self._change_clause(deviation)}."
        verb = "did" if deviation.place == 1 else "got"
        return f"{name} {verb} worse {self.when(deviation.place)}: {self._change_clause(deviation)}."

    def _alarm_evidence(self) -> Iterator[str]:
        """Yield the evidence on the gravest alarm. Sentences that do not apply are empty."""
        deviation = self.status.alarms[0]
        yield self._in_cases(deviation)
        if deviation.quantity.kind == "answers":
            yield f"{self._labels_so_far()}, so this rests on its answers alone: the cases may have changed instead."
        elif deviation.place == 1 and deviation.quantity.needs_labels:
            yield f"With only one earlier {self.noun}, this may be the cases and not the model."
        yield self._where_it_fell(deviation)
        others = list(dict.fromkeys(other.model for other in self.status.alarms if other.model != deviation.model))
        if others:
            yield f"{listing(others, MAX_NAMES)} did worse too, so the cause may lie in the inputs that they share."
        elif steady := [name for name in self.status.names if name != deviation.model]:
            yield f"{listing(steady, MAX_NAMES)} {'show' if steady[1:] else 'shows'} no such change."
        yield self._class_mix(is_main_finding=False)
        yield self._provisional() if deviation.quantity.kind != "answers" else ""

    def _in_cases(self, deviation: Deviation) -> str:
        """Restate a deviation in numbers of cases where it has them, or else say how it was detected."""
        quantity, task, cases = deviation.quantity, task_of(self.status.latest), deviation.cases
        if deviation.drifts_from is not None:
            periods = counted(deviation.place - deviation.drifts_from + 1, self.noun)
            return f"The latest {self.noun} alone does not show it, but a line through the last {periods} does."
        if cases is None:
            return f"That is outside the range in which it varies from {self.noun} to {self.noun}."
        now, usual = (count(round(cases * share)) for share in (deviation.value, deviation.usual))
        opening = f"{self.when(deviation.place)[0].upper()}{self.when(deviation.place)[1:]}"
        if not quantity.needs_labels:
            what = "no answer" if quantity.kind == "unanswered" else f"the answer “{quantity.name}”"
            return f"{opening} it gave {what} to {now} of {counted(cases, 'case')}, where about {usual} would be usual."
        wrong, usual = (count(round(cases * (1 - share))) for share in (deviation.value, deviation.usual))
        name = task.positive_name if quantity.kind == "metric" else quantity.name
        there = "" if quantity.column is None else " there"
        if "recall" in (quantity.kind, quantity.name if quantity.kind == "metric" else ""):
            did = f"missed {wrong} of {counted(cases, f'“{name}” case')}"
        elif task.has_positive_class:  # its answer may be neither class
            did = f"was wrong on {wrong} of {counted(cases, f'“{task.classes[1 - task.positive]}” case')}"
        else:
            did = f"wrongly answered “{name}” for {wrong} of {counted(cases, 'other case')}"
        return f"{opening} it {did}{there}, where about {usual} would be usual."

    def _where_it_fell(self, lead: Deviation) -> str:
        """Name the slices, or else the further classes, in which the model fell."""
        falls = [alarm for alarm in self.status.alarms if alarm.model == lead.model and alarm.place == lead.place]
        falls = [alarm for alarm in falls if alarm is not lead and alarm.way == "worse"]
        places: dict[str, Deviation] = {}
        for deviation in falls:
            quantity = deviation.quantity
            if quantity.column is not None and (quantity.column, quantity.value) != (
                lead.quantity.column,
                lead.quantity.value,
            ):
                places.setdefault(f"where {quantity.column} is {quantity.value}", deviation)
        opening = "It fell most" if places and lead.quantity.column is None else "It also fell"
        if not places:
            places = {
                f"on “{fall.quantity.name}”": fall for fall in falls if fall.quantity.kind in ("recall", "specificity")
            }
        named = [f"{where} (from {' to '.join(self._usual_and_new(deviation))})" for where, deviation in places.items()]
        return f"{opening} {listing(named, MAX_NAMES)}." if named else ""

    def _evidence_without_alarm(self) -> Iterator[str]:
        """Yield the evidence where there is no alarm. Sentences that do not apply are empty."""
        yield self._provisional()
        yield self._latest_figure()
        yield self._class_mix(is_main_finding=True)
        if len(self.status.latest.models) > 1:
            evidence = self.status.latest.verdict.outline.evidence if self.status.latest.verdict.outline else []
            yield f"Between the models: {evidence[0] if evidence else self.status.latest.verdict.headline}"
        if dips := sorted(place for name, place in self.status.alarmed if name == self.status.subject):
            yield f"Its last clear dip was {self.when(dips[-1])}."
        if 0 < (earlier := sum(point.has_usable_labels for point in self.status.points[:-1])) < FEW_PERIODS:
            yield f"With only {counted(earlier, f'earlier {self.noun}')}, just a large change would show."

    def _latest_figure(self) -> str:
        """State the subject's latest value of the deciding metric, against its usual range."""
        watch, points, name = self.status.watch, self.status.points, self.status.subject
        place, metric = watch.latest_place, metrics_of(self.status.latest)[self.metric_keys[0]]
        estimate, quantity = points[place].estimate(name, metric.key), Quantity("metric", metric.key)
        if not (estimate and estimate.value is not None and points[place].has_usable_labels):
            return ""
        when = "" if place == len(points) - 1 else f" {self.when(place)}"
        figure = f"{name}’s {metric.name}{when} {'was' if when else 'is'} {metric.style(estimate.value)}"
        lines = (series for series in watch.series if (series.model, series.quantity) == (name, quantity))
        if not (limits := next((series.usual_range for series in lines), None)):
            return f"{figure}."
        usual = f"its usual range of {metric.style(limits[0])} to {metric.style(limits[1])}"
        if limits[0] <= estimate.value <= limits[1]:
            return f"{figure}, within {usual}."
        qualifier = "" if self.status.gain and self.status.gain.quantity == quantity else ", though not clearly"
        return f"{figure}, {'below' if estimate.value < limits[0] else 'above'} {usual}{qualifier}."

    def _labels_so_far(self) -> str:
        """Say how many of the latest period's true labels have arrived."""
        point = self.status.points[-1]
        labels = f"the latest {self.noun}’s {counted(point.cases, 'label')}"
        return f"Only {count(point.rows)} of {labels} have come" if point.rows else f"None of {labels} has come"

    def _provisional(self) -> str:
        """Say that the latest period has too few true labels to be tested, or return "" if it has enough."""
        if self.status.points[-1].has_usable_labels:
            return ""
        has_answers = self.status.latest.models[0].total_cases
        is_usual = has_answers and not self._current_deviation("answers")
        so = "its figures are provisional and not tested" if self.status.points[-1].rows else "it has no figures yet"
        return f"{self._labels_so_far()}, so {so}{'; the answers look as usual' if is_usual else ''}."

    def _current_deviation(self, kind: QuantityKind) -> Deviation | None:
        """Return the first deviation of this kind that holds now."""
        return next((deviation for deviation in self.status.watch.current if deviation.quantity.kind == kind), None)

    def _class_mix(self, is_main_finding: bool) -> str:
        """Say that the mix of classes has moved (label shift), or return "" if it has not."""
        if not (deviation := self._current_deviation("mix")):
            return ""
        change = self._change_clause(deviation)
        if is_main_finding:
            return f"The {change}, which moves accuracy and precision but is no change in the model."
        return f"The {change} too, but that alone would not move its recall or specificity."

    # The gate, events and notes

    def gate(self, fail_if_worse: bool) -> Gate | None:
        """Return the trend's gate, if it has checks: that no model is worse than usual, and the requirements."""
        checks = [self._no_worse_check(*item) for item in self.status.check_no_worse().items()] if fail_if_worse else []
        checks += [CheckWording.from_check(check, self.status.latest).row() for check in self.status.checks]
        return Gate(all(check.outcome == "passed" for check in checks), checks) if checks else None

    def _no_worse_check(self, name: str, alarm: Deviation | None) -> WordedCheck:
        """Return a model's row in the gate's table for --fail-if-worse."""
        rule = "Not clearly worse than usual"
        if alarm:
            usual, value = self._usual_and_new(alarm)
            reason = f"its {self._quantity_name(alarm)} is outside the usual range"
            return WordedCheck(name, self.metric_keys[0], rule, f"{value}, against {usual}", "failed", reason)
        return WordedCheck(name, self.metric_keys[0], rule, DASH, "passed", "no clear fall")

    def events(self) -> list[str]:
        """Return a sentence for each model and period with a clear change, oldest first."""
        groups: dict[tuple[int, str], list[Deviation]] = {}
        for deviation in self.status.watch.shifts:
            is_overall_gain = deviation.way == "better" and deviation.quantity.column is None
            point = self.status.points[deviation.place]
            if is_alarm(deviation, point) or deviation.quantity.kind == "mix" or is_overall_gain:
                groups.setdefault((deviation.place, deviation.model), []).append(deviation)
        events = []
        for (place, name), deviations in groups.items():
            same_way = [deviation for deviation in deviations if deviation.way == deviations[0].way]
            way = {"worse": f"{name} was clearly worse than usual", "better": f"{name} was clearly better than usual"}
            what = way.get(same_way[0].way) or (
                f"the answers of {name} changed" if name else "the mix of classes moved"
            )
            what = f"{name} had slowly got worse" if same_way[0].drifts_from is not None else what
            when = self.when(place)
            events.append(
                f"{when[0].upper()}{when[1:]}, {what}: {listing([*map(self._change_clause, same_way)], MAX_NAMES + 1)}."
            )
        return events

    def notes(self) -> Iterator[str]:
        """Yield notes on how the periods are compared, which are empty, and when the requirements are judged."""
        if not self.status.watch.every:
            yield "The reports are of different cases, so each is set against the usual range of those before it."
        if empty := [point.tag for point in self.status.points if not point.cases]:
            yield f"No cases: the {self.noun}{'s' if empty[1:] else ''} of {listing(empty[::-1], MAX_NAMES)}."
        if self.status.watch.latest_place != len(self.status.points) - 1 and self.status.checks:
            when = self.when(self.status.watch.latest_place)
            yield f"The requirements are judged {when}, the last with enough labels."
