"""The decision as it is saved: the action, the gate's results and the caveats, as kinds and numbers."""

from typing import Literal

from reportgen.results.base import Index, MistakeKind, Outcome, RateName, Record, Share

RuleKind = Literal["require", "max_drop", "fail_if_worse", "no_collapse"]
Relation = Literal["", ">=", "<=", ">", "<"]
IntervalEnd = Literal["", "low", "high"]
CheckReason = Literal[
    "undefined",
    "baseline_undefined",
    "meets_limit",
    "misses_limit",
    "within_limit",
    "no_case_worse",
    "past_limit",
    "too_few_cases",
    "too_few_cases_or_runs",
    "folds_too_small",
    "no_clear_drop",
    "clear_drop",
]
Action = Literal["none", "take", "keep", "either", "unknown"]
Reason = Literal[
    "requirements_missed",
    "alone",
    "only_qualified",
    "beats_rivals",
    "beats_baseline",
    "baseline_disqualified",
    "no_better_candidate",
    "too_close",
    "identical",
    "within_margin",
    "undefined_metric",
    "missing_answers",
    "missing_models",
    "leave_one_out",
]
TieBreakReason = Literal["leads", "ranks_better", "fewer_caveats", "tie", "costs_less"]


class Rule(Record, frozen=True):
    """One rule of the gate. `no_collapse` is the part of --fail-if-worse that looks at each class."""

    kind: RuleKind
    key: str  # of its metric
    limit: float = 0
    relation: Relation = ""  # of a limit on the value
    end: IntervalEnd = ""  # of the confidence interval, where that is held to the limit in place of the value
    is_of_fact: bool = False  # the key is then the name of a fact, and not of a metric

    @property
    def needs_baseline(self) -> bool:
        """Whether the rule is on the change from the baseline, and not on the value itself."""
        return self.kind != "require"

    @property
    def is_floor(self) -> bool:
        """Whether the value must lie above the limit."""
        return self.relation in (">=", ">")

    def held(self, value: float | None, interval: tuple[float, float] | None) -> float | None:
        """Return the figure that a requirement holds to its limit: the value, or one end of its interval."""
        if not self.end:
            return value
        return interval[self.end == "high"] if interval else None


class Finding(Record, frozen=True):
    """What a rule found on one set of cases: all of them, a slice, or a class."""

    outcome: Outcome
    reason: CheckReason
    value: float | None = None
    baseline_value: float | None = None
    interval: tuple[float, float] | None = None  # of the value, or with a baseline of the difference from it
    unseen_drop: float | None = None  # past the limit, and still possible although the rule is met
    runs: Index = 0  # where there are several
    missed_runs: Index = 0
    why_undefined: str = ""
    where: str | None = None  # the slice's value or the class's name

    @property
    def difference(self) -> float:
        """The value minus the baseline's, where a missing one counts as 0."""
        return (self.value or 0) - (self.baseline_value or 0)


class CheckResult(Record, frozen=True):
    """One rule applied to one model: on all the cases, in each slice of a column, or on each class."""

    model: str
    rule: Rule
    outcome: Outcome
    findings: list[Finding]  # the worst first
    column: str | None = None
    skipped: Index = 0  # slices that hold too little to give the metric
    other_rows: Index | None = None  # where it rests on other cases than the report does, their number
    counted_wrong: float = 0  # cases that the model leaves out
    test_set: str | None = None  # in a suite

    @property
    def is_overall(self) -> bool:
        """Whether the check is on all the cases together, and not on slices or single classes."""
        return self.column is None and self.rule.kind != "no_collapse"

    @property
    def worst_held(self) -> float | None:
        """The worst finding's value, or the end of its interval that the rule holds; None if there is none."""
        return self.rule.held(self.findings[0].value, self.findings[0].interval) if self.findings else None


class Drop(Record, frozen=True):
    """A figure that is clearly worse than the baseline's in one class, slice or test set."""

    where: str
    metric: str
    before: float
    after: float
    column: str | None = None  # of a slice


class CaveatBase(Record, frozen=True, kw_only=True, tag_field="kind"):
    """A reason to look again before taking a model."""

    model: str
    test_set: str | None = None  # in a suite, the first set where it holds
    more_sets: Index = 0


class PerfectScore(CaveatBase, frozen=True, kw_only=True, tag="perfect"):
    """The model is flawless, which usually means data leakage: the truth got into its inputs."""

    others: list[str]  # that are flawless too


class NoSkill(CaveatBase, frozen=True, kw_only=True, tag="no_skill"):
    """The model is not clearly better than guessing."""

    metric: str
    value: float
    chance: float | None = None  # what guessing gets, where that is one number
    is_clearly_below: bool = False
    commonest_class: str | None = None  # where always predicting it is the chance baseline


class GroupSpansFolds(CaveatBase, frozen=True, kw_only=True, tag="group_spans_folds"):
    """Some people have cases in several folds, so the model was tested on people whom it was trained on."""

    column: str


class CollapsedRuns(CaveatBase, frozen=True, kw_only=True, tag="collapsed_runs"):
    """Some runs lost much of the lead over guessing which the model's other runs have."""

    metric: str
    collapsed: Index
    runs: Index
    worst: float  # the metric in the worst of those runs
    usual: float  # and its median over the others


class UnsteadyTraining(CaveatBase, frozen=True, kw_only=True, tag="unsteady"):
    """The model's runs or folds clearly vary far more than a rival's. Each range is the lowest and highest value."""

    rival: str  # the steadiest one
    metric: str
    range: tuple[float, float]
    rival_range: tuple[float, float]


class ClassRegressed(CaveatBase, frozen=True, kw_only=True, tag="class_regressed"):
    """The model is clearly worse than the baseline on some classes."""

    drops: list[Drop]  # the gravest first
    more: Index = 0


class SliceRegressed(CaveatBase, frozen=True, kw_only=True, tag="slice_regressed"):
    """The model is clearly worse than the baseline in some slices."""

    drops: list[Drop]
    more: Index = 0


class SetRegressed(CaveatBase, frozen=True, kw_only=True, tag="set_regressed"):
    """The model is clearly worse than the baseline on some test sets of a suite."""

    drops: list[Drop]
    more: Index = 0


class LosesSets(CaveatBase, frozen=True, kw_only=True, tag="loses_a_set"):
    """A rival that is not the baseline is clearly better on some test sets of a suite."""

    rival: str
    drops: list[Drop]
    more: Index = 0


class WeakSlice(CaveatBase, frozen=True, kw_only=True, tag="weak_slice"):
    """The search found a slice with more mistakes: than the model `against` makes, or without one than elsewhere."""

    column: str
    value: str
    mistake: MistakeKind
    rate: Share
    other_rate: Share
    against: str | None = None


class FoundRegression(WeakSlice, frozen=True, kw_only=True, tag="found_regression"):
    """A weak slice in which the other model is the baseline."""


class Disparity(CaveatBase, frozen=True, kw_only=True, tag="disparity"):
    """One of the model's rates clearly differs between two slices of a column."""

    column: str
    rate: RateName
    worse: tuple[str, Share]  # the slice's value, and its rate
    better: tuple[str, Share]
    other_rates: list[RateName] = []  # that clearly differ by this column too


class MissingAnswers(CaveatBase, frozen=True, kw_only=True, tag="missing_answers"):
    """The model's figures leave out cases that it failed to answer."""

    cases: float


class UnreadableAnswers(CaveatBase, frozen=True, kw_only=True, tag="unreadable"):
    """Many answers of the model, or of its nearest rival, are outside the classes."""

    shares: dict[str, Share]


class RivalIsBetter(CaveatBase, frozen=True, kw_only=True):
    """A rival is clearly better on a metric that does not decide."""

    rival: str
    metric: str
    value: float
    rival_value: float


class BetterRanking(RivalIsBetter, frozen=True, kw_only=True, tag="better_ranking"):
    """The model leads on its labels, but a rival's scores order the cases better."""


class BetterAsGrades(RivalIsBetter, frozen=True, kw_only=True, tag="better_as_grades"):
    """The classes look like grades, and a rival's mistakes are clearly smaller."""


class TradeOff(RivalIsBetter, frozen=True, kw_only=True, tag="trade_off"):
    """The model is clearly worse on another metric that readers care about."""


class NarrowPass(CaveatBase, frozen=True, kw_only=True, tag="narrow_pass"):
    """The model meets a requirement, but may do so only by luck."""

    rule: Rule
    finding: Finding


class MissingModels(CaveatBase, frozen=True, kw_only=True, tag="missing_models"):
    """Some models were not judged, because some sets of a suite lack them."""

    absent: dict[str, list[str]]  # those sets, by model
    more: Index = 0


Regression = ClassRegressed | SetRegressed | SliceRegressed | FoundRegression
# The gravest kinds come first.
Caveat = (
    PerfectScore
    | NoSkill
    | GroupSpansFolds
    | CollapsedRuns
    | Regression
    | LosesSets
    | MissingAnswers
    | UnreadableAnswers
    | BetterRanking
    | BetterAsGrades
    | MissingModels
    | UnsteadyTraining
    | WeakSlice
    | Disparity
    | NarrowPass
    | TradeOff
)


class TieBreak(Record, frozen=True):
    """Why the advised model comes before the next one, where the deciding metric does not clearly say."""

    reason: TieBreakReason
    runner_up: str


class QualifyingCutOff(Record, frozen=True):
    """A cut-off at which a model would meet the requirements on these cases."""

    model: str
    threshold: float
    metrics: dict[str, float]  # recall, precision and those that are required
    ends: list[tuple[str, IntervalEnd, float]] = []  # each end of a metric's interval that a rule holds


class Decision(Record, frozen=True):
    """What to do, with the checks and caveats that it rests on."""

    action: Action
    model: str | None
    caveats: list[Caveat]  # of the advised model or, where none is advised, of the subject
    reason: Reason
    subject: str  # the model whose mistakes the report describes
    equals: list[str] = []  # the other models that qualify and are not clearly behind
    pick: TieBreak | None = None
    regressions: list[Regression] = []  # what the subject broke, where it is not the advised model
    disqualified: list[str] = []
    unproven: list[tuple[str, str]] = []  # a model and a rival that it may beat only through missing answers
    checks: list[CheckResult] = []  # those of the gate, and the baseline's on the requirements
    cut_off: QualifyingCutOff | None = None
