"""The caveats of each model: reasons to look again before taking it.

They are found from a report's numbers alone, so saved reports serve as well.
"""

import statistics
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import get_args

import numpy as np
from msgspec import Struct

from reportgen.decision.inputs import Standing
from reportgen.metrics.catalogue import CHANCE_AUC
from reportgen.results.base import SIGNIFICANCE
from reportgen.results.decision import (
    BetterRanking,
    Caveat,
    CheckResult,
    ClassRegressed,
    Disparity,
    Drop,
    FoundRegression,
    GroupSpansFolds,
    MissingAnswers,
    NarrowPass,
    NoSkill,
    PerfectScore,
    SliceRegressed,
    TradeOff,
    UnreadableAnswers,
    WeakSlice,
)
from reportgen.results.records import Estimate, Figures, Gap, Model
from reportgen.tasks import task_of
from reportgen.tasks.task import Task

MAX_DROPS, MAX_OF_A_KIND = 10, 2
MIN_UNREADABLE_SHARE = 0.05
MIN_MINORITY_CASES = 30  # on fewer, one flawless model is no sign of a leak
MIN_ERRORS_ABOVE_CHANCE = 5  # standard errors from the cases, by which a run is clearly more than a guess
ACCURACY_METRICS = ("accuracy", "error_rate")
RANKING_METRICS = ("average_precision", "auc")
CHANCE_LEVELS = {"mcc": 0.0, "quadratic_kappa": 0.0, "auc": CHANCE_AUC}
# One metric for each way of being better, in the order that a reader cares about them.
TRADE_OFF_METRICS = (
    *("cost", "quadratic_kappa", "mae", "micro_recall", "micro_precision"),
    *("recall", "precision", "specificity", "accuracy", "subset_accuracy", "auc", "average_precision", "brier"),
)


def sort_by_severity(caveats: Iterable[Caveat]) -> list[Caveat]:
    """Sort caveats by severity, which is the order of their kinds in `Caveat`."""
    return sorted(caveats, key=lambda caveat: get_args(Caveat).index(type(caveat)))


class CaveatFinder(Struct, frozen=True, dict=True):
    """Finds the caveats of each model of one report."""

    figures: Figures
    standing: Standing
    checks: list[CheckResult]

    def caveats_of(self, name: str) -> list[Caveat]:
        """Return the model's caveats, the gravest first."""
        model, grades = self.figures.model(name), self.figures.better_as_grades
        classes, ranking = self._class_regression(model), self._better_ranking(name)
        covered = [*(drop.metric for drop in (classes.drops if classes else [])), *(RANKING_METRICS if ranking else ())]
        caveats: list[Caveat | None] = [
            self._perfect(name),
            self.no_skill(name),
            self._group_spans_folds(name),
            *(caveat for caveat in self.figures.unsteady_training if caveat.model == name),
            classes,
            self._slice_regression(name),
            MissingAnswers(model=name, cases=model.unanswered) if model.unanswered else None,
            self._unreadable(name),
            ranking,
            grades if grades and grades.model == name else None,
            *self._searched_slices(name),
            *self._disparities(name),
            *list(self._narrow_passes(name))[:MAX_OF_A_KIND],
            *list(self._trade_offs(name, covered))[:MAX_OF_A_KIND],
        ]
        return sort_by_severity(caveat for caveat in caveats if caveat)

    @cached_property
    def _task(self) -> Task:
        return task_of(self.figures)

    @cached_property
    def _has_one_class(self) -> bool:
        return self._task.is_single_class(self.figures.class_totals)

    @cached_property
    def _flawless(self) -> list[str]:
        """The models with an accuracy of 1, or with an AUC of 1 where a metric of scores decides."""
        keys = ("accuracy", "subset_accuracy") if self.standing.metric.is_of_labels else ("auc",)
        values = [self.standing.values[key] for key in keys if key in self.standing.values]
        return [name for name in self.standing.names if any(by_model[name] == 1 for by_model in values)]

    def _perfect(self, name: str) -> PerfectScore | None:
        """Return a warning of data leakage for a flawless model, unless it is alone and the test set is small."""
        if name not in self._flawless or self._has_one_class:
            return None
        totals, others = self.figures.class_totals, [other for other in self._flawless if other != name]
        minority_cases = self.figures.rows * (1 - max(totals) / sum(totals))
        return PerfectScore(model=name, others=others) if others or minority_cases >= MIN_MINORITY_CASES else None

    def no_skill(self, name: str) -> NoSkill | None:
        """Return a caveat if the model is not clearly better than the chance baseline.

        Where accuracy decides, that is always predicting the majority class.
        """
        estimates, metric = self.figures.model(name).metrics, self.standing.metric
        if estimates[metric.key].value is None or self._has_one_class:
            return None
        if metric.key in ACCURACY_METRICS:
            totals, accuracy = self.figures.class_totals, estimates["accuracy"]
            commonest, share = self.figures.classes[totals.index(max(totals))], max(totals) / sum(totals)
            if _is_above(self.figures.model(name), "accuracy", share):
                return None
            return NoSkill(
                model=name,
                metric="accuracy",
                value=accuracy.value or 0,
                chance=share,
                is_clearly_below=_is_below(accuracy, share),
                commonest_class=commonest,
            )
        if self._has_skill(name, metric.is_of_labels):
            return None
        keys = [key for key in CHANCE_LEVELS if key in estimates and not (key == "auc" and metric.is_of_labels)]
        if key := next((key for key in keys if _is_below(estimates[key], CHANCE_LEVELS[key])), None):
            value = estimates[key].value or 0
            return NoSkill(model=name, metric=key, value=value, chance=CHANCE_LEVELS[key], is_clearly_below=True)
        return NoSkill(model=name, metric=metric.key, value=self.standing.value(name))

    def _has_skill(self, name: str, is_of_labels: bool) -> bool:
        """Return whether the model clearly beats chance: by its labels or, for a metric of scores, also by AUC."""
        model = self.figures.model(name)
        floors = self._chance_levels if is_of_labels else self._chance_levels | {"auc": CHANCE_LEVELS["auc"]}
        return any(_is_above(model, key, floor) for key, floor in floors.items() if key in model.metrics)

    @cached_property
    def _chance_levels(self) -> dict[str, float]:
        """The most that guessing reaches on each metric of labels."""
        total = next(filter(None, (model.total_cases for model in self.figures.models)), None)
        return self._task.chance_baselines(np.array(self.figures.class_totals, float), total) if total else {}

    def _group_spans_folds(self, name: str) -> GroupSpansFolds | None:
        column = self.figures.default_group
        return GroupSpansFolds(model=name, column=column) if column and self.figures.groups_span_folds else None

    def _class_regression(self, model: Model) -> ClassRegressed | None:
        figures, key = self.figures, self._task.class_key
        if not figures.baseline:
            return None
        drops = {drop.where: drop for drop in model.collapses}
        for change in figures.class_changes:
            if change.model == model.name and change.difference < 0:
                before, after = (each.per_class[key][change.code] for each in (figures.model(figures.baseline), model))
                name = figures.classes[change.code]
                drops.setdefault(name, Drop(name, key, before or 0, after or 0))
        listed = list(drops.values())
        return (
            ClassRegressed(model=model.name, drops=listed[:MAX_DROPS], more=len(listed[MAX_DROPS:])) if drops else None
        )

    def _slice_regression(self, name: str) -> SliceRegressed | None:
        baseline, key = self.figures.baseline, self.standing.metric.key
        drops = []
        for part in self.figures.slices:
            if baseline and name in part.regressed:
                before, after = (part.estimate(model, key).value or 0 for model in (baseline, name))
                drops.append(Drop(part.value, key, before, after, part.column))
        drops.sort(key=lambda drop: -abs(drop.after - drop.before))
        return SliceRegressed(model=name, drops=drops[:MAX_DROPS], more=len(drops[MAX_DROPS:])) if drops else None

    def _unreadable(self, name: str) -> UnreadableAnswers | None:
        """Return a caveat if many predictions of the model, or of its nearest rival, are outside the classes.

        A rival's answers count too, since the lead over it may be only that they could not be read.
        """
        if not self.standing.metric.is_of_labels:
            return None
        rivals = [rival for rival in (self.standing.baseline, *self.standing.ranking) if rival and rival != name]
        shares = {}
        for model in map(self.figures.model, [name, *rivals[:1]]):
            outside = sum(model.matrix.predicted_totals[len(self.figures.classes) :]) if model.matrix else 0
            if outside and model.matrix and outside >= MIN_UNREADABLE_SHARE * model.matrix.total:
                shares[model.name] = min(outside / model.matrix.total, 1)
        return UnreadableAnswers(model=name, shares=shares) if shares else None

    def _rivals(self, name: str) -> list[str]:
        """Return the models that a reader might use in its place: the baseline first, then those that qualify."""
        names = dict.fromkeys([self.standing.baseline, *self.standing.qualified])
        return [rival for rival in names if rival and rival != name]

    def _better_ranking(self, name: str) -> BetterRanking | None:
        """Return a caveat if the model beats a rival on labels, but the rival's scores rank the cases better.

        This is tested for every lead, so the correction for multiple testing covers its two metrics and not all.
        """
        standing = self.standing
        if not (self._task.has_cut_offs and standing.metric.is_of_labels):
            return None
        for rival in self._rivals(name):
            pairs = (standing.between(rival, name, key) for key in RANKING_METRICS)
            clear = [pair for pair in pairs if pair and pair.p_adjusted * len(RANKING_METRICS) < SIGNIFICANCE]
            if clear and all(pair.difference > 0 for pair in clear) and standing.beats(name, rival):
                key = clear[0].metric
                value, rival_value = standing.value(name, key), standing.value(rival, key)
                return BetterRanking(model=name, rival=rival, metric=key, value=value, rival_value=rival_value)
        return None

    def _trade_offs(self, name: str, covered: list[str]) -> Iterator[TradeOff]:
        """Yield the metrics on which the model clearly loses. Stated costs have settled the trade already.

        A rival that only guesses wins on none: never saying yes gives a perfect specificity, which is worth nothing.
        Cost is the exception, since doing nothing may really be cheaper.
        """
        standing, task = self.standing, self._task
        if standing.metric.key == "cost":
            return
        for key in TRADE_OFF_METRICS:
            is_worth_saying = task.has_equal_mistakes or key in task.key_metrics
            if key not in standing.metrics or key in (standing.metric.key, *covered) or not is_worth_saying:
                continue
            for rival in self._rivals(name):
                is_of_labels = standing.metrics[key].is_of_labels
                if standing.beats(rival, name, key) and (key == "cost" or self._has_skill(rival, is_of_labels)):
                    value, rival_value = standing.value(name, key), standing.value(rival, key)
                    yield TradeOff(model=name, rival=rival, metric=key, value=value, rival_value=rival_value)
                    covered = (
                        [*covered, "specificity"] if key == "precision" else covered
                    )  # both are about false alarms
                    break

    def _searched_slices(self, name: str) -> Iterator[WeakSlice]:
        """Yield the model's first few weak slices, and regressions, from the slice search."""
        search, baseline = self.figures.search, self.figures.baseline
        by_kind: dict[type[WeakSlice], int] = {}
        for part in search.found if search else []:
            kind = FoundRegression if baseline and part.against == baseline else WeakSlice
            if part.model == name and by_kind.get(kind, 0) < MAX_OF_A_KIND:
                by_kind[kind] = by_kind.get(kind, 0) + 1
                yield kind(
                    model=name,
                    column=part.column,
                    value=part.value,
                    mistake=part.kind,
                    rate=part.rate,
                    other_rate=part.other_rate,
                    against=part.against,
                )

    def _disparities(self, name: str) -> Iterator[Disparity]:
        """Yield a caveat for each column between whose slices one of the model's rates clearly differs.

        A gap that only follows the prevalence of positives needs no action.
        """
        by_column: dict[str, list[Gap]] = {}
        for gap in self.figures.gaps:
            if gap.model == name and gap.sides and not gap.follows_truth:
                by_column.setdefault(gap.column, []).append(gap)
        for column, (first, *others) in by_column.items():
            assert first.sides
            worse, better = reversed(first.sides) if first.rate == "false_positive_rate" else first.sides
            yield Disparity(
                model=name,
                column=column,
                rate=first.rate,
                worse=(worse.value, worse.rate),
                better=(better.value, better.rate),
                other_rates=[gap.rate for gap in others],
            )

    def _narrow_passes(self, name: str) -> Iterator[NarrowPass]:
        """Yield the requirements that are met although the interval spans the limit, or some run misses it."""
        for check in self.checks:
            if check.model == name and check.is_overall and check.findings[0].reason == "meets_limit":
                (finding,) = check.findings
                low, high = finding.interval or (check.rule.limit, check.rule.limit)
                if low < check.rule.limit < high or finding.missed_runs:
                    yield NarrowPass(model=name, rule=check.rule, finding=finding)


def _is_above(model: Model, key: str, chance: float) -> bool:
    """Return whether the interval lies above the chance level, or else most runs lie far above it.

    The runs count because few of them give a wide interval.
    """
    low, runs = model.metrics[key].low, [run[key] for run in model.runs if key in run]
    if (
        runs
        and key in model.case_errors
        and statistics.median_low(runs) - MIN_ERRORS_ABOVE_CHANCE * model.case_errors[key] > chance
    ):
        return True
    return low is not None and low > chance


def _is_below(estimate: Estimate, chance: float) -> bool:
    """Return whether the whole interval lies below the chance level."""
    return estimate.high is not None and estimate.high < chance
