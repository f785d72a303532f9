"""The gate's results in words: the rows of its table, and why a model does not qualify."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from reportgen.evaluation.comparison_spec import meets_requirement
from reportgen.formatting import DASH, TIE_TOLERANCE, count, counted, listing
from reportgen.metrics.catalogue import Metric
from reportgen.report.facts import fact_metric
from reportgen.results.decision import CheckResult, Finding, Rule
from reportgen.results.overviews import Document, Suite
from reportgen.results.records import Figures, Gate, WordedCheck
from reportgen.tasks import metrics_of, task_of

RELATIONS = {">=": "at least", "<=": "at most", ">": "above", "<": "below"}
REASONS = {
    "within_limit": "any drop is within the limit",
    "no_case_worse": "no case got worse",
    "past_limit": "the drop is clearly past the limit",
    "no_clear_drop": "no clear drop",
    "folds_too_small": "the folds are too small to test a drop",
    "clear_drop": "the drop is unlikely to be chance",
}
TOO_LITTLE_DATA = {"too_few_cases": "too few cases", "too_few_cases_or_runs": "too few cases or runs"}
MAX_PLACES, MAX_NAMES = 6, 3
GATE_EXPLANATION = "The gate is the list of requirements that were set for this test. It passes only if all are met."
INCONCLUSIVE_EXPLANATION = "“Inconclusive” means that these cases cannot show whether one is met, which does not pass."


def make_gate(results: list[CheckResult], figures: Figures, skipped: Sequence[str]) -> Gate | None:
    """Return the saved gate, with a worded row for each check, or None if there is no row and no skipped rule.

    The baseline cannot fail the gate, and a class's collapse has a row only if there is one.
    """
    judged = [
        result
        for result in results
        if result.model != figures.baseline and (result.rule.kind != "no_collapse" or result.findings)
    ]
    if not (judged or skipped):
        return None
    metrics = metrics_of(figures)
    checks = [CheckWording(result, _metric_of(result.rule, figures, metrics), figures).row() for result in judged]
    return Gate(all(result.outcome == "passed" for result in judged), checks, list(skipped))


def _metric_of(rule: Rule, figures: Figures, metrics: Mapping[str, Metric]) -> Metric:
    """Return the metric that a rule is on, or its fact in the form of one."""
    if rule.is_of_fact:
        return fact_metric(rule.key, (model.facts.get(rule.key) for model in figures.models))
    return metrics[rule.key]


def models_failing_gate(document: Document) -> str:
    """Name the models that kept the gate from passing, if there are any."""
    reports = document.reports if isinstance(document, Suite) else [document]
    checks = (check for report in reports if report.gate for check in report.gate.checks)
    return listing(list(dict.fromkeys(check.model for check in checks if check.outcome != "passed")), MAX_NAMES)


def describe_checks_met(checks: list[WordedCheck]) -> str:
    """Say how many of the checks are met."""
    met, total = sum(check.outcome == "passed" for check in checks), len(checks)
    if total == 1:
        return f"its one check is {'met' if met else 'not met'}"
    if not met:
        return "neither check is met" if total == 2 else f"none of its {count(total)} checks is met"
    return f"{count(met)} of {count(total)} checks met"


def describe_passing_models(checks: list[WordedCheck]) -> str:
    """Name the models that meet all their checks where others do not, or return nothing."""
    failing = {check.model for check in checks if check.outcome != "passed"}
    passing = list(dict.fromkeys(check.model for check in checks if check.model not in failing))
    if not (failing and passing):
        return ""
    return f"Only {listing(passing, MAX_NAMES)} {'pass' if passing[1:] else 'passes'}."


def gate_explanation(checks: list[WordedCheck]) -> str:
    """Say what a gate is, for a reader who has never heard of one."""
    has_open_check = any(check.outcome == "inconclusive" for check in checks)
    return f"{GATE_EXPLANATION} {INCONCLUSIVE_EXPLANATION}" if has_open_check else GATE_EXPLANATION


def limit_in_words(rule: Rule, metric: Metric) -> str:
    """Return a requirement's limit, as in "at least 90%" or "at least 90% at the low end of its range"."""
    end = f" at the {rule.end} end of its range" if rule.end else ""
    return f"{RELATIONS[rule.relation]} {_limit_number(rule, metric)}{metric.style.unit}{end}"


def _limit_number(rule: Rule, metric: Metric) -> str:
    """Return a rule's limit as a bare number, in percent where the metric is shown so."""
    return f"{rule.limit * (100 if metric.style.percent else 1):.10g}"


class CheckWording(Struct, frozen=True):
    """The words for one rule applied to one model."""

    check: CheckResult
    metric: Metric
    figures: Figures

    @classmethod
    def from_check(cls, check: CheckResult, figures: Figures) -> "CheckWording":
        """Return the words for a check, looking up its metric in the report's figures."""
        return cls(check, _metric_of(check.rule, figures, metrics_of(figures)), figures)

    @property
    def rule(self) -> str:
        """The rule in words, as in "Recall at least 90% for each site"."""
        rule, label, baseline = self.check.rule, self.metric.label, self.figures.baseline
        if rule.kind == "no_collapse":
            return f"No {task_of(self.figures).noun}’s {self._class_metric.name} far below that of {baseline}"
        if rule.kind == "fail_if_worse":
            return f"{label} not clearly worse than {baseline}{self._for_slices('any')}"
        if rule.kind == "require":
            return f"{label} {limit_in_words(rule, self.metric)}{self._for_slices('each')}"
        limit = _limit_number(rule, self.metric)
        if self.metric.style.percent:
            limit += " point" if limit == "1" else " points"
        return f"{label} at most {limit} worse than {baseline}{self._for_slices('each')}"

    def _for_slices(self, quantifier: str) -> str:
        """Return an ending such as " for each site" if the rule applies to slices, or else ""."""
        return f" for {quantifier} {self.check.column}" if self.check.column is not None else ""

    @property
    def _class_metric(self) -> Metric:
        """The per-class metric that a rule against collapse tests."""
        return task_of(self.figures).class_metrics()[self.check.rule.key]

    def row(self) -> WordedCheck:
        """Return the check as a row of the gate's table: its rule, figure, outcome and reasons."""
        check = self.check
        if check.is_overall:
            figure, reasons = self._figure(check.findings[0]), [self._reason(check.findings[0])]
        elif check.column is None:
            figure, reasons = self._collapse()
        else:
            figure, reasons = self._worst_slice(), list(self._slice_reasons())
        if check.counted_wrong:
            reasons.append(f"this counts as wrong the {counted(check.counted_wrong, 'case')} that it leaves out")
        elif check.other_rows:
            whose = f"it and {self.figures.baseline} have" if check.rule.needs_baseline else "it has"
            reasons.append(f"this is on the {counted(check.other_rows, 'case')} that {whose}")
        return WordedCheck(
            check.model, check.rule.key, self.rule, figure, check.outcome, "; ".join(filter(None, reasons))
        )

    def _collapse(self) -> tuple[str, list[str]]:
        """Return the figure and the reasons for a check in which some classes collapsed."""
        names = listing([f"“{finding.where}”" for finding in self.check.findings], MAX_PLACES)
        worst = self.check.findings[0]
        figure = f"{worst.where}: {self._class_metric.style.change(worst.difference)}"
        return figure, [f"clearly down by over 10 points, or to under half, for {names}"]

    def _worst_slice(self) -> str:
        """Return the worst slice with its figure, or a dash if it cannot be shown."""
        for finding in self.check.findings:
            if finding.value is not None or finding.why_undefined:
                return f"{finding.where}: {self._figure(finding)}"
            if finding.outcome != "passed":  # it is too rare to show, and the next one would mislead
                break
        return DASH

    def _slice_phrase(self, findings: list[Finding]) -> str:
        """Return a phrase that names the slices of these findings, as in "where site is A or B"."""
        return (
            f"where {self.check.column} is {listing([finding.where or '' for finding in findings], MAX_PLACES, 'or')}"
        )

    def _slice_reasons(self) -> Iterator[str]:
        """Yield the reasons for the outcome of a rule that is tested in every slice of a column."""
        check, is_limit = self.check, self.check.rule.kind != "fail_if_worse"
        if failed := [finding for finding in check.findings if finding.outcome == "failed"]:
            yield f"{'missed' if is_limit else 'clearly worse'} {self._slice_phrase(failed)}"
        undecided: dict[str, list[Finding]] = {}
        for finding in check.findings:
            if finding.outcome == "inconclusive":
                undecided.setdefault(self._reason(finding), []).append(finding)
        yield from (f"{self._slice_phrase(findings)}, {reason}" for reason, findings in undecided.items())
        if check.outcome == "passed" and check.findings:
            reason = f"{'met' if is_limit else 'no clear drop'} in {counted(len(check.findings), 'slice')}"
            widest = max(check.findings, key=lambda finding: finding.unseen_drop or 0)
            yield reason + (
                f"{self._undetected_drop(widest.unseen_drop)} {self._slice_phrase([widest])}"
                if widest.unseen_drop
                else ""
            )
        if check.skipped:
            total = counted(check.skipped + len(check.findings), "slice")
            yield f"not tested in {count(check.skipped)} of {total}, with too little to give {self.metric.name}"

    def _undetected_drop(self, drop: float) -> str:
        """Return a clause on how large a drop the test could have missed."""
        size = "any size" if drop >= self.metric.span else f"up to {self.metric.style.amount(drop)}"
        what = "one" if self.check.rule.kind == "fail_if_worse" else "a drop"
        return f", though {what} of {size} could have gone unseen"

    def _figure(self, finding: Finding) -> str:
        """Return a finding's value, or its difference from the baseline, with its confidence interval."""
        rule, style = self.check.rule, self.metric.style
        if finding.value is None:
            return DASH
        if rule.end and (held := rule.held(finding.value, finding.interval)) is not None:
            end, value = (style.distinguishing([number, rule.limit])(number) for number in (held, finding.value))
            return f"{value} ({rule.end} end {end})"
        if not rule.needs_baseline:
            style = style.distinguishing([finding.value, rule.limit])
            if rule.is_of_fact:
                return style(finding.value)
            return f"{style(finding.value)} ({style.interval(*finding.interval or (None, None))})"
        for limit in finding.interval or ():
            style = style.distinguishing([self.metric.sign * limit, -rule.limit])
        figure = style.change(finding.difference)
        return f"{figure} ({style.change_interval(*finding.interval)})" if finding.interval else figure

    def _reason(self, finding: Finding) -> str:
        """Return why a finding has its outcome, or "" if the figure says it all."""
        if finding.reason in ("undefined", "baseline_undefined"):
            whose = self.check.model if finding.reason == "undefined" else self.figures.baseline
            why = finding.why_undefined or "it was saved without a range"
            return f"undefined{f' for {whose}' if self.check.rule.needs_baseline else ''}: {why}"
        if finding.reason in REASONS:
            return REASONS[finding.reason] + (self._undetected_drop(finding.unseen_drop) if finding.unseen_drop else "")
        if finding.reason not in TOO_LITTLE_DATA:
            return self._uncertainty(finding)
        gain = self.metric.sign * finding.difference
        if gain < -TIE_TOLERANCE or finding.value is None:
            return f"{TOO_LITTLE_DATA[finding.reason]} to tell whether the drop is within the limit"
        standing = "better" if gain > TIE_TOLERANCE else "level"
        return f"{standing} on these cases, but {TOO_LITTLE_DATA[finding.reason]} to rule out a drop past the limit"

    def _uncertainty(self, finding: Finding) -> str:
        """Say if the confidence interval crosses a requirement's limit, or some runs miss it; or else return "".

        A point estimate may lie on its side of the limit only by luck. Where the rule holds an end of the interval,
        this says if the point estimate lies on the other side.
        """
        clauses, is_met = [], finding.outcome == "passed"
        if end := self.check.rule.end:
            if finding.value is None or meets_requirement(self.check.rule, finding.value) == is_met:
                return ""
            figure, of_end = ("misses", "meets it") if is_met else ("meets", "does not")
            return f"the figure {figure} it, but the {end} end of its range {of_end}"
        if finding.interval and finding.interval[0] < self.check.rule.limit < finding.interval[1]:
            clauses.append("its range reaches past the limit")
        if is_met and finding.missed_runs:
            clauses.append(f"it is missed in {finding.missed_runs} of the {finding.runs} runs")
        return f"the figure {'meets' if is_met else 'misses'} it, but {' and '.join(clauses)}" if clauses else ""

    @property
    def figure_without_interval(self) -> str:
        """The worst figure without its confidence interval, as in "70.0% against 75.0% where site is B"."""
        check = self.check
        if (held := check.worst_held) is None:
            return ""
        worst = check.findings[0]
        metric = self._class_metric if check.rule.kind == "no_collapse" else self.metric
        other = check.rule.limit if worst.baseline_value is None else worst.baseline_value
        style = metric.style.distinguishing([held, other])
        figure = style(held) + (f" against {style(other)}" if check.rule.needs_baseline else "")
        if check.column is not None:
            figure += f" {self._slice_phrase([worst])}"
        if check.counted_wrong:
            figure += f", counting as wrong the {counted(check.counted_wrong, 'case')} that it leaves out"
        elif check.other_rows:
            figure += f", on the {counted(check.other_rows, 'case')} that it has"
        return figure

    def failure(self, is_plural: bool = False) -> str:
        """Return what follows the model's name to say why it does not qualify. A plural leaves out the figure."""
        check, baseline = self.check, self.figures.baseline
        to_be, has, misses = ("are", "have", "miss") if is_plural else ("is", "has", "misses")
        where = f" on {check.test_set}" if check.test_set else ""
        if check.outcome == "inconclusive":
            why = self._reason(check.findings[0]) if check.findings else "no slice holds enough to test it"
            return f"{to_be} not yet shown to meet “{self.rule}”{where}{'' if is_plural else f' ({why})'}"
        opening = "that end is " if check.rule.end else ""
        figure = f" ({opening}{self.figure_without_interval})" if self.figure_without_interval and not is_plural else ""
        if check.rule.kind == "no_collapse":
            name = f"some {task_of(self.figures).noun}" if is_plural else f"“{check.findings[0].where}”"
            return f"{has} far lower {self._class_metric.name} than {baseline} for {name}{where}{figure}"
        if check.rule.kind == "fail_if_worse":
            in_slice = f" for some {check.column}" if check.column is not None and not figure else ""
            return f"{has} clearly worse {self.metric.name} than {baseline}{in_slice}{where}{figure}"
        return f"{misses} the requirement “{self.rule}”{where}{figure}"
