"""The verdict, gate, events and notes of a trend whose periods have new cases."""

import calendar
import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct

from reportgen.formatting import DASH, Style, count, counted, listing, percent
from reportgen.report.checks import CheckWords
from reportgen.report.opening import MAX_SENTENCES
from reportgen.results.decision import CheckResult
from reportgen.results.overviews import Point
from reportgen.results.periods import Every, Quantity, Shift, Watch
from reportgen.results.records import Check, Gate, Outline, Results, Verdict
from reportgen.tasks import metrics_of, task_of

MAX_NAMES = 3
FEW_PERIODS = 6
TITLES = {"day": "Daily check", "week": "Weekly check", "month": "Monthly check"}


def quantity_name(quantity: Quantity, latest: Results) -> str:
    """Return what a quantity is called inside a sentence."""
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


def quantity_style(quantity: Quantity, latest: Results) -> Style:
    """Return how a quantity's values are written."""
    return metrics_of(latest)[quantity.name].style if quantity.kind == "metric" else percent


def period_name(point: Point, every: Every | None) -> str:
    """Return a period as it follows "since", such as "the week of 2026-03-09"."""
    if every == "month":
        return f"{calendar.month_name[int(point.tag[-5:-3])]} {point.tag[:-6]}"
    return f"the week of {point.tag}" if every == "week" else point.label


class PeriodWords(Struct, frozen=True, dict=True):
    """Puts a trend of periods into words."""

    watch: Watch
    points: list[Point]
    latest: Results
    keys: list[str]  # the followed metrics
    alarms: list[Shift]  # that hold now, the gravest first
    checks: list[CheckResult]  # of the requirements
    were_alarms: list[bool]  # for each of the watch's shifts

    @property
    def title(self) -> str:
        return TITLES.get(self.watch.every or "") or f"Trend over {count(len(self.points))} reports"

    @property
    def noun(self) -> str:
        return self.watch.every or "report"

    @property
    def direction(self) -> Literal["better", "worse", "none"]:
        return "worse" if self.alarms else "better" if self._gain else "none"

    @cached_property
    def _gain(self) -> Shift | None:
        """The latest period's clear gain overall. One of a single class may be another's loss, and does not count."""
        gains = (shift for shift in self.watch.current if shift.way == "better" and shift.quantity.kind == "metric")
        return next(
            (gain for gain in gains if gain.quantity.column is None and not self._has_slipped(gain.model)), None
        )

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
    def _unmet(self) -> list[CheckResult]:
        return [check for check in self.checks if check.outcome != "passed"]

    @cached_property
    def _names(self) -> list[str]:
        """The models in use: the baseline first."""
        names = [model.name for model in self.points[-1].models or self.latest.models]
        return sorted(names, key=lambda name: name != self.latest.baseline)

    @cached_property
    def _subject(self) -> str:
        concerned: list[Shift | CheckResult] = [*self.alarms, *self._unmet, *filter(None, [self._gain])]
        return concerned[0].model if concerned else self._names[0]

    def when(self, place: int) -> str:
        preposition = {"day": "on", None: "at"}.get(self.watch.every, "in")
        return f"{preposition} {period_name(self.points[place], self.watch.every)}"

    def _name(self, shift: Shift) -> str:
        return quantity_name(shift.quantity, self.latest)

    def _both(self, shift: Shift) -> tuple[str, str]:
        """Return a shift's usual figure and its new one."""
        style = quantity_style(shift.quantity, self.latest).telling_apart([shift.usual, shift.value])
        # A usual share of none comes out as a trace, from the half case that the test adds.
        is_trace = shift.quantity.kind == "unanswered" and shift.usual < 0.005
        return "almost none" if is_trace else style(shift.usual), style(shift.value)

    def _moved(self, shift: Shift) -> str:
        usual, value = self._both(shift)
        return f"{self._name(shift)} {'fell' if shift.value < shift.usual else 'rose'} from {usual} to {value}"

    # The verdict

    def verdict(self) -> Verdict:
        evidence = self._of_alarm() if self.alarms else self._of_calm()
        sentences = list(itertools.islice(filter(None, evidence), MAX_SENTENCES))
        unmet = [f"{self._failure(check)}." for check in self._unmet[not self.alarms :][:MAX_NAMES]]
        kinds = [kind for kind, found in (("gate", self._unmet), ("drop", self.alarms)) if found]
        outline = Outline(evidence=sentences, obstacles=unmet)
        return Verdict(
            self.keys[0],
            self._subject,
            None,
            self._names,
            None,
            self._headline(),
            [*sentences, *unmet],
            self.keys,
            obstacles=kinds,
            outline=outline,
        )

    def _failure(self, check: CheckResult) -> str:
        return f"{check.model} {CheckWords.of(check, self.latest).failure()} {self.when(self.watch.latest_place)}"

    def _headline(self) -> str:
        last = len(self.points) - 1
        if self.alarms:
            return self._alarm_headline(self.alarms[0])
        if self._unmet:
            return f"{self._failure(self._unmet[0])}."
        if gain := self._gain:
            return f"{gain.model} got better {self.when(gain.place)}: {self._moved(gain)}."
        if not any(series.usual_range for series in self.watch.series):
            return f"There is no earlier {self.noun} to compare with yet."
        so_far = "" if self.points[last].has_usable_labels else ", so far"
        return f"No clear change {self.when(last)}{so_far}."

    def _alarm_headline(self, shift: Shift) -> str:
        name, since = shift.model, self._since(shift)
        if shift.drifts_from is not None:
            start = period_name(self.points[shift.drifts_from], self.watch.every)
            return f"{name} has slowly got worse since {start}: {self._moved(shift)}."
        if shift.quantity.kind == "answers":
            return f"{name} may have broken {self.when(since)}: its {self._moved(shift)}."
        if since < shift.place:
            start = period_name(self.points[since], self.watch.every)
            return f"{name} has been worse since {start}: {self._moved(shift)}."
        return f"{name} {'did' if shift.place == 1 else 'got'} worse {self.when(shift.place)}: {self._moved(shift)}."

    @cached_property
    def _alarmed(self) -> set[tuple[str, int]]:
        pairs = zip(self.watch.shifts, self.were_alarms, strict=True)
        return {(shift.model, shift.place) for shift, is_alarm in pairs if is_alarm and shift.drifts_from is None}

    def _since(self, shift: Shift) -> int:
        """Return the first place of the model's unbroken run of alarms. Periods with no cases do not break it."""
        since = shift.place
        for place in range(shift.place - 1, -1, -1):
            if (shift.model, place) in self._alarmed:
                since = place
            elif self.points[place].cases:
                break
        return since

    def _of_alarm(self) -> Iterator[str]:
        shift = self.alarms[0]
        yield self._in_cases(shift)
        if shift.quantity.kind == "answers":
            yield f"{self._labels_so_far()}, so this rests on its answers alone: the cases may have changed instead."
        elif shift.place == 1 and shift.quantity.needs_labels:
            yield f"With only one earlier {self.noun}, this may be the cases and not the model."
        yield self._where(shift)
        others = list(dict.fromkeys(other.model for other in self.alarms if other.model != shift.model))
        if others:
            yield f"{listing(others, MAX_NAMES)} did worse too, so the cause may lie in the inputs that they share."
        elif steady := [name for name in self._names if name != shift.model]:
            yield f"{listing(steady, MAX_NAMES)} {'show' if steady[1:] else 'shows'} no such change."
        yield self._mix(is_the_news=False)
        yield self._provisional() if shift.quantity.kind != "answers" else ""

    def _in_cases(self, shift: Shift) -> str:
        quantity, task, cases = shift.quantity, task_of(self.latest), shift.cases
        if shift.drifts_from is not None:
            periods = counted(shift.place - shift.drifts_from + 1, self.noun)
            return f"The latest {self.noun} alone does not show it, but a line through the last {periods} does."
        if cases is None:
            return f"That is outside the range in which it varies from {self.noun} to {self.noun}."
        now, usual = (count(round(cases * share)) for share in (shift.value, shift.usual))
        opening = f"{self.when(shift.place)[0].upper()}{self.when(shift.place)[1:]}"
        if not quantity.needs_labels:
            what = "no answer" if quantity.kind == "unanswered" else f"the answer “{quantity.name}”"
            return f"{opening} it gave {what} to {now} of {counted(cases, 'case')}, where about {usual} would be usual."
        wrong, usual = (count(round(cases * (1 - share))) for share in (shift.value, shift.usual))
        name = task.positive_name if quantity.kind == "metric" else quantity.name
        there = "" if quantity.column is None else " there"
        if "recall" in (quantity.kind, quantity.name if quantity.kind == "metric" else ""):
            did = f"missed {wrong} of {counted(cases, f'“{name}” case')}"
        elif task.has_positive_class:  # its answer may be neither class
            did = f"was wrong on {wrong} of {counted(cases, f'“{task.classes[1 - task.positive]}” case')}"
        else:
            did = f"wrongly answered “{name}” for {wrong} of {counted(cases, 'other case')}"
        return f"{opening} it {did}{there}, where about {usual} would be usual."

    def _where(self, lead: Shift) -> str:
        """Name the slices, or else the further classes, in which the model fell."""
        falls = [shift for shift in self.alarms if shift.model == lead.model and shift.place == lead.place]
        falls = [shift for shift in falls if shift is not lead and shift.way == "worse"]
        places: dict[str, Shift] = {}
        for shift in falls:
            quantity = shift.quantity
            if quantity.column is not None and (quantity.column, quantity.value) != (
                lead.quantity.column,
                lead.quantity.value,
            ):
                places.setdefault(f"where {quantity.column} is {quantity.value}", shift)
        opening = "It fell most" if places and lead.quantity.column is None else "It also fell"
        if not places:
            places = {f"on “{s.quantity.name}”": s for s in falls if s.quantity.kind in ("recall", "specificity")}
        named = [f"{where} (from {' to '.join(self._both(shift))})" for where, shift in places.items()]
        return f"{opening} {listing(named, MAX_NAMES)}." if named else ""

    def _of_calm(self) -> Iterator[str]:
        yield self._provisional()
        yield self._latest_figure()
        yield self._mix(is_the_news=True)
        if len(self.latest.models) > 1:
            evidence = self.latest.verdict.outline.evidence if self.latest.verdict.outline else []
            yield f"Between the models: {evidence[0] if evidence else self.latest.verdict.headline}"
        if dips := sorted(place for name, place in self._alarmed if name == self._subject):
            yield f"Its last clear dip was {self.when(dips[-1])}."
        if 0 < (earlier := sum(point.has_usable_labels for point in self.points[:-1])) < FEW_PERIODS:
            yield f"With only {counted(earlier, f'earlier {self.noun}')}, just a large change would show."

    def _latest_figure(self) -> str:
        place, metric = self.watch.latest_place, metrics_of(self.latest)[self.keys[0]]
        estimate, quantity = self.points[place].estimate(self._subject, metric.key), Quantity("metric", metric.key)
        if not (estimate and estimate.value is not None and self.points[place].has_usable_labels):
            return ""
        when = "" if place == len(self.points) - 1 else f" {self.when(place)}"
        figure = f"{self._subject}’s {metric.name}{when} {'was' if when else 'is'} {metric.style(estimate.value)}"
        lines = (series for series in self.watch.series if (series.model, series.quantity) == (self._subject, quantity))
        if not (limits := next((series.usual_range for series in lines), None)):
            return f"{figure}."
        usual = f"its usual range of {metric.style(limits[0])} to {metric.style(limits[1])}"
        if limits[0] <= estimate.value <= limits[1]:
            return f"{figure}, within {usual}."
        doubt = "" if self._gain and self._gain.quantity == quantity else ", though not clearly"
        return f"{figure}, {'below' if estimate.value < limits[0] else 'above'} {usual}{doubt}."

    def _labels_so_far(self) -> str:
        point = self.points[-1]
        labels = f"the latest {self.noun}’s {counted(point.cases, 'label')}"
        return f"Only {count(point.rows)} of {labels} have come" if point.rows else f"None of {labels} has come"

    def _provisional(self) -> str:
        if self.points[-1].has_usable_labels:
            return ""
        has_answers = self.latest.models[0].total_cases
        is_usual = has_answers and not any(shift.quantity.kind == "answers" for shift in self.watch.current)
        so = "its figures are provisional and not tested" if self.points[-1].rows else "it has no figures yet"
        return f"{self._labels_so_far()}, so {so}{'; the answers look as usual' if is_usual else ''}."

    def _mix(self, is_the_news: bool) -> str:
        if not (shift := next((shift for shift in self.watch.current if shift.quantity.kind == "mix"), None)):
            return ""
        if is_the_news:
            return f"The {self._moved(shift)}, which moves accuracy and precision but is no change in the model."
        return f"The {self._moved(shift)} too, but that alone would not move its recall or specificity."

    # The rest

    def gate(self, fail_if_worse: bool) -> Gate | None:
        checks = [self._no_worse(name) for name in self._gated] if fail_if_worse else []
        checks += [CheckWords.of(check, self.latest).row() for check in self.checks]
        return Gate(all(check.outcome == "passed" for check in checks), checks) if checks else None

    @property
    def _gated(self) -> list[str]:
        return list(dict.fromkeys([*(shift.model for shift in self.alarms), *self._names]))

    def _no_worse(self, name: str) -> Check:
        rule = "Not clearly worse than usual"
        if shift := next((shift for shift in self.alarms if shift.model == name), None):
            usual, value = self._both(shift)
            reason = f"its {self._name(shift)} is outside the usual range"
            return Check(name, self.keys[0], rule, f"{value}, against {usual}", "failed", reason)
        return Check(name, self.keys[0], rule, DASH, "passed", "no clear fall")

    def events(self) -> list[str]:
        """Return a sentence for each model and period with a clear change, oldest first."""
        groups: dict[tuple[int, str], list[Shift]] = {}
        for shift, is_alarm in zip(self.watch.shifts, self.were_alarms, strict=True):
            if is_alarm or shift.quantity.kind == "mix" or (shift.way == "better" and shift.quantity.column is None):
                groups.setdefault((shift.place, shift.model), []).append(shift)
        events = []
        for (place, name), shifts in groups.items():
            told = [shift for shift in shifts if shift.way == shifts[0].way]
            way = {"worse": f"{name} was clearly worse than usual", "better": f"{name} was clearly better than usual"}
            what = way.get(told[0].way) or (f"the answers of {name} changed" if name else "the mix of classes moved")
            what = f"{name} had slowly got worse" if told[0].drifts_from is not None else what
            when = self.when(place)
            events.append(f"{when[0].upper()}{when[1:]}, {what}: {listing([*map(self._moved, told)], MAX_NAMES + 1)}.")
        return events

    def notes(self) -> Iterator[str]:
        if not self.watch.every:
            yield "The reports are of different cases, so each is set against the usual range of those before it."
        if empty := [point.tag for point in self.points if not point.cases]:
            yield f"No cases: the {self.noun}{'s' if empty[1:] else ''} of {listing(empty[::-1], MAX_NAMES)}."
        if self.watch.latest_place != len(self.points) - 1 and self.checks:
            yield f"The requirements are judged {self.when(self.watch.latest_place)}, the last with enough labels."
