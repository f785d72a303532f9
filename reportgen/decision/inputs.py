"""The inputs of a recommendation: the models' ranking, their checks and their caveats.

A report and a suite give them in the same form.
"""

import itertools
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct

from reportgen.metrics.catalogue import Metric
from reportgen.results.decision import (
    Caveat,
    CheckResult,
    ClassRegressed,
    CollapsedRuns,
    MissingAnswers,
    NoSkill,
    QualifyingCutOff,
    Regression,
    SetRegressed,
    SliceRegressed,
)
from reportgen.results.records import Comparison, Fact, Model, ModelEstimates

Obstruction = Literal["leave_one_out", "missing_models"]  # why no comparison can be trusted or made
SeriousCaveat = Regression | NoSkill | MissingAnswers | CollapsedRuns  # for these, a model gives way to an equal one

MIN_MEASURED_SAVING = 0.05  # two timings of one model differ by a few percent
MAX_TOLERATED_DROP = 0.1  # in one class, slice or set, for a model that is within its margin overall


def values_by_metric(models: Sequence[Model]) -> dict[str, dict[str, float | None]]:
    """Return each metric's value for each model."""
    return {key: {model.name: model.metrics[key].value for model in models} for key in models[0].metrics}


class Standing(Struct, frozen=True, dict=True):
    """How the models stand against each other, and which of them qualify."""

    metric: Metric  # the deciding one
    metrics: Mapping[str, Metric]
    values: Mapping[str, Mapping[str, float | None]]  # by metric and model
    baseline: str | None
    comparisons: list[Comparison]
    disqualified: Collection[str] = ()
    identical: Collection[Collection[str]] = ()  # groups of models that no case tells apart

    @cached_property
    def ranking(self) -> list[str]:
        """The models that have the deciding metric, best first. A tie goes to the baseline, then by name."""
        values = self.metric.best_first(self.values[self.metric.key])
        levels = itertools.groupby(values, key=lambda name: round(values[name], 12))
        return [name for _, tied in levels for name in sorted(tied, key=lambda name: name != self.baseline)]

    @cached_property
    def unjudged(self) -> list[str]:
        """The models for which the deciding metric is undefined."""
        return sorted(name for name, value in self.values[self.metric.key].items() if value is None)

    @property
    def names(self) -> list[str]:
        """The names of all the models: best first, then those that lack the deciding metric."""
        return self.ranking + self.unjudged

    @property
    def leader(self) -> str:
        """The model with the best value of the deciding metric, whether or not its lead is significant."""
        return self.ranking[0]

    @cached_property
    def qualified(self) -> list[str]:
        """The models that the gate does not rule out, best first."""
        return [name for name in self.names if name not in self.disqualified]

    @cached_property
    def _pairs(self) -> dict[tuple[str, frozenset[str]], Comparison]:
        return {(pair.metric, frozenset((pair.a, pair.b))): pair for pair in self.comparisons}

    def value(self, name: str, key: str | None = None) -> float:
        """Return a model's value of a metric that is known to be defined, by default the deciding one."""
        value = self.values[key or self.metric.key][name]
        assert value is not None
        return value

    def between(self, a: str, b: str, key: str | None = None) -> Comparison | None:
        """Return the comparison of `a` minus `b`, by default on the deciding metric."""
        pair = self._pairs.get((key or self.metric.key, frozenset((a, b))))
        return pair and pair.seen_from(a)

    def beats(self, a: str, b: str, key: str | None = None) -> bool:
        """Return whether `a` is significantly better than `b`, by default on the deciding metric."""
        pair = self.between(a, b, key)
        is_clear_gain = pair is not None and pair.is_significant and self.metrics[pair.metric].is_gain(pair.difference)
        return is_clear_gain and not self.are_identical(a, b)

    def are_identical(self, *names: str) -> bool:
        """Return whether no case tells these models apart."""
        return any(all(name in group for name in names) for group in self.identical)


class Costs(Struct, frozen=True):
    """The first fact, which picks among equal models, with its value for each model that has it."""

    fact: Fact
    values: Mapping[str, float]

    @classmethod
    def of(cls, fact: Fact, models: Sequence[Model | ModelEstimates]) -> "Costs":
        """Gather the models' values of one fact."""
        return cls(fact, {model.name: model.facts[fact.name] for model in models if fact.name in model.facts})

    def is_lower(self, a: str, b: str) -> bool:
        """Return whether `a` is known to cost less than `b`. Means of a column must differ by more than noise."""
        if a not in self.values or b not in self.values:
            return False
        return self.values[a] < self.values[b] * (1 - (MIN_MEASURED_SAVING if self.fact.is_measured else 1e-9))

    def lowest(self, names: Sequence[str]) -> list[str]:
        """Return those of these models that no other of them undercuts."""
        return [name for name in names if not any(self.is_lower(other, name) for other in names)]


def models_within_margin(checks: Sequence[CheckResult], key: str) -> set[str]:
    """Return the models that pass a --max-drop on this metric, which shows them to be non-inferior to the baseline."""
    margins = [check for check in checks if (check.rule.kind, check.rule.key) == ("max_drop", key)]
    return {check.model for check in margins} - {check.model for check in margins if check.outcome != "passed"}


class DecisionInputs(Struct, frozen=True, dict=True):
    """Everything that the choice of a model rests on, which is all that `recommend` needs."""

    standing: Standing
    checks: list[CheckResult]
    caveats: Mapping[str, list[Caveat]]  # of every model, the gravest first
    unproven: Collection[tuple[str, str]] = ()  # a model and a rival that it may beat only through missing answers
    obstruction: Obstruction | None = None
    cut_off: QualifyingCutOff | None = None
    costs: Costs | None = None
    within_margin: Collection[str] = ()  # with `costs`, these count as equal to the baseline

    def serious_caveats(self, name: str) -> set[type[Caveat]]:
        """Return the kinds of a model's caveats that no saving makes up for.

        A model that is a little worse overall is so on some class too, and its margin has allowed for that.
        """
        is_allowed = name in self.within_margin
        serious = (caveat for caveat in self.caveats[name] if isinstance(caveat, SeriousCaveat))
        return {type(caveat) for caveat in serious if not (is_allowed and _is_mild_regression(caveat))}

    def surely_beats(self, a: str, b: str) -> bool:
        """Return whether `a` is significantly better than `b`, also with its missing answers at their worst."""
        return self.standing.beats(a, b) and (a, b) not in self.unproven

    @cached_property
    def contenders(self) -> list[str]:
        """The leader and the models that it does not surely beat, whether or not they qualify."""
        leader = self.standing.leader
        return [name for name in self.standing.names if not self.surely_beats(leader, name)]

    @property
    def winner(self) -> str | None:
        """The model that is clearly better than every other, whether or not it qualifies."""
        has_rivals = len(self.standing.names) > 1
        return self.standing.leader if has_rivals and len(self.contenders) == 1 and not self.obstruction else None


def _is_mild_regression(caveat: Caveat) -> bool:
    """Return whether this is a regression in which no figure fell by over 10 points, or to under half."""
    return isinstance(caveat, ClassRegressed | SliceRegressed | SetRegressed) and all(
        abs(drop.after - drop.before) <= MAX_TOLERATED_DROP and drop.after >= drop.before / 2 for drop in caveat.drops
    )


class CloseCall(Struct, frozen=True):
    """How close some models are: the largest gap that is possible, and the further evidence that would settle it."""

    largest_gap: float | None = None  # that is still possible between two of them
    growth: float | None = None  # how many times more evidence would settle it, if that is within reach


def largest_gap(standing: Standing, names: Collection[str]) -> float | None:
    """Return the widest gap between two of these models that their intervals leave possible."""
    pairs = (standing.between(a, b) for a, b in itertools.combinations(names, 2))
    limits = [limit for pair in pairs if pair for limit in (pair.low, pair.high) if limit is not None]
    return min(max(map(abs, limits)), standing.metric.span) if limits else None
