"""The records that make up the report of one test set, and the choice of classes that it singles out.

Their JSON is stored data: later releases must open it, so only add fields. The classes are chosen here because the
analysis and the pages must agree on them.
"""

import itertools
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from reportgen.results.base import SIGNIFICANCE, Index, MistakeKind, Outcome, RateName, Record, Share
from reportgen.results.decision import BetterAsGrades, CollapsedRuns, Decision, Drop, UnsteadyTraining
from reportgen.results.examples import Examples
from reportgen.results.provenance import Provenance

FORMAT = 3  # the latest; a report is saved in the first that can hold it
MIN_MEAN_FOLD_SIZE = 5
MAX_NAMED_CLASSES = 10  # classes whose change is named
MIN_TESTED_CASES = 10  # a smaller class is not compared
SKETCH_DIGITS = "abcdefghijklmnopqrstuvwxy"  # for -12 to 12
OTHER = "(other)"  # the column shared by predictions outside the classes
RARE, WITH_RARE = "(rare values)", " or a rare value"  # a slice of pooled values, and the end of one that took them in

TaskName = Literal["binary", "multiclass", "ordinal", "multilabel"]
Count = Annotated[int, Meta(ge=0)] | Annotated[float, Meta(ge=0)]  # fractional under weights
Cell = tuple[Index, Index, Count]  # actual class, predicted class, cases
Operator = Annotated[str, Meta(pattern=r"\A(!?=|[<>]=?)\Z")]
CalibrationTarget = Literal["positive", "top_label"]  # what a stated probability is of
Dof = Annotated[float, Meta(gt=0)]  # degrees of freedom
Digest = Annotated[str, Meta(max_length=100)]
FactValues = dict[str, Annotated[float, Meta(ge=0, le=1e100)]]  # by the name of the fact
Logo = Annotated[str, Meta(pattern=r"\Adata:image/(png|jpeg|svg\+xml);base64,[A-Za-z0-9+/=]+\Z")]


class Estimate(Record, frozen=True):
    """A value with its 95% interval, or the reason why there is no value."""

    value: float | None
    low: float | None
    high: float | None
    reason: str = ""


NO_ESTIMATE = Estimate(None, None, None)


class Matrix(Record, frozen=True):
    """A confusion matrix of actual classes by predicted ones.

    Large matrices hold `cells`, the occupied ones, in place of `counts`.
    """

    actual_totals: list[Count]
    predicted_totals: list[Count]
    total: Count
    top_confusions: list[Cell]
    counts: list[list[Count]] | None = None
    cells: list[Cell] | None = None

    def occupied(self) -> list[Cell]:
        """Return the cells that hold any cases, whether the matrix is stored dense or sparse."""
        rows = enumerate(self.counts or [])
        return self.cells or [(a, p, cases) for a, row in rows for p, cases in enumerate(row) if cases]


class LabelMatrices(Record, frozen=True):
    """The counts of each label's 2×2 confusion matrix, in a multilabel task."""

    tp: list[Count]
    fp: list[Count]
    fn: list[Count]
    tn: list[Count]
    top_swaps: list[Cell]  # a label missed, a label added, and the cases with both


class Line(Record, frozen=True):
    """The coordinates of the points of one curve."""

    x: list[float]
    y: list[float]


class Curves(Record, frozen=True):
    """A model's ROC, precision-recall, gain and lift curves, thinned to what the eye can see.

    For multiclass, `roc` and `precision_recall` are macro averages.
    """

    roc: Line
    precision_recall: Line
    gain: Line | None = None
    lift: Line | None = None
    roc_by_class: list[Line | None] = []
    precision_recall_by_class: list[Line | None] = []  # only for labels


class CalibrationBin(Record, frozen=True):
    """One bin of a reliability diagram: the cases whose stated probability lies in one tenth of the range."""

    index: Index
    share: float
    stated: float
    observed: Estimate


class Calibration(Record, frozen=True):
    """How well a model's probabilities match the observed rates: the expected calibration error and its bins."""

    of: CalibrationTarget
    error: float
    bias: float  # mean stated probability minus observed rate
    bins: list[CalibrationBin]
    chance_error: float | None = None  # about the error that perfect probabilities would show on these cases
    p: float | None = None  # of the test that they are perfect


class CutOff(Record, frozen=True):
    """The outcome of predicting positive at score >= threshold. With no threshold, nothing is positive."""

    threshold: float | None
    tp: Count
    fp: Count
    fn: Count
    tn: Count
    metrics: dict[str, float | None]


class Thresholds(Record, frozen=True):
    """A model's outcomes over a grid of thresholds, and at the best threshold for each goal."""

    probability: bool
    levels: list[CutOff]
    best: dict[str, CutOff]  # by "youden", "f1" or "cost"


class Fact(Record, frozen=True):
    """Something that a model costs, where less is better, such as its latency, size or price."""

    name: Annotated[str, Meta(min_length=1, max_length=100)]
    is_measured: bool = False  # the mean of a column, and not a number that was stated


class Model(Record, frozen=True):
    """All that a report holds about one model: its confusion matrix, metrics, curves and runs."""

    name: str
    matrix: Matrix | None
    metrics: dict[str, Estimate]
    per_class: dict[str, list[float | None]]
    operating_point: tuple[float, float] | None = None  # false positive rate, recall
    curves: Curves | None = None
    calibration: Calibration | None = None
    thresholds: Thresholds | None = None
    runs: list[dict[str, float]] = []  # the metrics of each, where it has several
    folds: list[dict[str, float]] = []  # the same for each fold of each repeat, without the pooled metrics
    label_matrices: LabelMatrices | None = None  # in place of `matrix`
    freedom: dict[str, Dof] = {}  # degrees of freedom, for the intervals that have few
    threshold: float | None = None  # the cut-off that made its answers, where one was given or tuned for all of them
    unanswered: Count = 0  # cases that it failed to answer, and that its figures leave out
    collapses: list[Drop] = []  # the classes on which it lost much of what the baseline had
    case_errors: dict[str, float] = {}  # with several runs: each metric's standard error from the cases alone
    facts: FactValues = {}
    about: str = ""  # the author's description

    @property
    def total_cases(self) -> float:
        """The cases that its answers are counted on, by weight; 0 where it gives no answers."""
        if table := self.label_matrices:
            return table.tp[0] + table.fp[0] + table.fn[0] + table.tn[0]
        return self.matrix.total if self.matrix else 0


class Comparison(Record, frozen=True):
    """The test of model `a` minus model `b` on one metric, with its interval and p-values.

    There is no interval where the two differ on no row.
    """

    a: str
    b: str
    metric: str
    difference: float
    low: float | None
    high: float | None
    p: float
    p_adjusted: float  # for the number of pairs
    p_across_metrics: float | None = None  # for the number of metrics too; the deciding one needs none
    error: Annotated[float, Meta(ge=0)] | None = None  # the standard error
    freedom: Dof | None = None  # that error's degrees of freedom, where they are finite
    rank_verified: bool = False  # one of the two beats every other model at an unadjusted 5%, so this pair is clear
    p_against_baseline: float | None = None  # for the number of candidates only; on the deciding metric

    @property
    def deciding_p(self) -> float:
        """The p-value that is held against 5%, with the adjustment that this pair's claim needs."""
        if self.rank_verified:
            return self.p
        if self.p_against_baseline is not None:
            return self.p_against_baseline
        return max(self.p_adjusted, self.p_across_metrics or 0)

    @property
    def is_significant(self) -> bool:
        """Whether the difference is statistically significant, after adjustment for multiple comparisons."""
        return self.deciding_p < SIGNIFICANCE

    def seen_from(self, name: str) -> "Comparison":
        """Return the same comparison with the named model as `a`."""
        if name == self.a:
            return self
        low, high = (None if limit is None else -limit for limit in (self.high, self.low))
        return replace(self, a=self.b, b=self.a, difference=-self.difference, low=low, high=high)


class Disagreement(Record, frozen=True):
    """How many cases only one of two models gets right: the discordant pairs of McNemar's test."""

    a: str
    b: str
    only_a: Count
    only_b: Count


class MatrixChange(Record, frozen=True):
    """A model's matrix minus the reference model's, over the classes that changed most."""

    model: str
    classes: list[Index]
    counts: list[list[int | float]]
    recall_changes: list[tuple[Index, float]]


class ClassChange(Record, frozen=True):
    """A clear difference from the reference model on one class: in recall, or for a label of many, in F1."""

    model: str
    code: Index
    difference: float
    low: float | None
    high: float | None


class Outline(Record, frozen=True):
    """The sentences of a verdict, grouped by what each is for.

    A trend, or a report of 0.2.0, may have further ones: its details.
    """

    advice: list[str] = []  # what to do, where the headline does not say
    evidence: list[str] = []
    obstacles: list[str] = []
    mistakes: list[str] = []  # in cases; these need not be among the verdict's sentences


class Verdict(Record, frozen=True):
    """The conclusion in words, with the deciding metric and the models that it names."""

    metric: str
    leader: str
    winner: str | None
    contenders: list[str]
    rows_to_settle: int | None
    headline: str
    sentences: list[str]
    key_metrics: list[str]  # what page one shows
    choice: str | None = None  # without a winner, the model to take if one must be
    largest_gap: float | None = None  # that is still possible between two contenders
    # What stands in the way of the leader: "gate", "regression", "left_out", "cut_offs", "unreadable" or "order".
    obstacles: list[str] = []
    outline: Outline | None = None


def folds_are_too_small_to_test(rows: int, folds: int) -> bool:
    """Return whether the folds are those of leave-one-out, or nearly.

    No test then allows for the variance from training.
    """
    return rows < MIN_MEAN_FOLD_SIZE * folds


class CrossValidation(Record, frozen=True):
    """The shape of the cross-validation that the predictions came from."""

    folds: Annotated[int, Meta(ge=2)]  # in each repeat
    repeats: Annotated[int, Meta(ge=1)]
    pooled: list[str]  # the metrics that are measured on a repeat's folds together, and not fold by fold


class ModelEstimates(Record, frozen=True):
    """One model's estimates in a slice, at a point of a trend, or on average over a suite."""

    name: str
    metrics: dict[str, Estimate]
    mistakes: tuple[Count, Count] | None = None  # in a slice of unweighted cases: those missed, and wrongly found
    facts: FactValues = {}  # in a suite or a trend


class Slice(Record, frozen=True):
    """Every model's results on the cases that share one value of a column (a subgroup)."""

    column: str
    value: str
    rows: int
    models: list[ModelEstimates]
    leader_beaten_by: list[str]
    regressed: list[str] = []  # the models that are clearly worse than the baseline here
    positives: Count | None = None  # between two classes, and without weights

    def estimate(self, name: str, metric: str) -> Estimate:
        """Return the named model's estimate of a metric in this slice."""
        return next(model.metrics[metric] for model in self.models if model.name == name)


class GapSide(Record, frozen=True):
    """One of the two slices of a gap."""

    value: str
    rate: Share
    positives: Share  # the share of its cases that really are positive


class Gap(Record, frozen=True):
    """How one model's rate differs between the slices of a column. The interval allows for all that were compared.

    A clear gap has its two `sides`, the lower first. Otherwise `low` is 0, and `high` bounds the largest gap.
    """

    column: str
    model: str
    rate: RateName
    low: Share
    high: Share
    sides: tuple[GapSide, GapSide] | None = None
    follows_truth: bool = False  # positives are clearly rarer on the lower side, which by itself moves this rate


class FoundSlice(Record, frozen=True):
    """A slice in which a model makes more mistakes: than the model `against`, or without one than elsewhere."""

    column: str
    value: str
    rows: Index
    model: str
    against: str | None
    kind: MistakeKind
    rate: Share
    other_rate: Share
    p_adjusted: Share


class Search(Record, frozen=True):
    """What --find-slices looked at, and all of it that survived the correction."""

    slices: Index
    columns: list[str]
    skipped: dict[str, list[str]]  # the other columns, by the reason
    found: list[FoundSlice]
    has_more: bool = False

    def regressions_from(self, baseline: str | None) -> list[FoundSlice]:
        """Return the slices in which some model is clearly worse than this baseline."""
        return [item for item in self.found if baseline and item.against == baseline]


class WordedCheck(Record, frozen=True):
    """One rule of the gate, applied to one model, in words. `Decision.checks` has the numbers."""

    model: str
    metric: str
    rule: str
    figure: str
    outcome: Outcome
    reason: str


class Gate(Record, frozen=True):
    """The outcome of the quality gate, with each of its checks in words."""

    passed: bool
    checks: list[WordedCheck]
    skipped: list[str] = []  # the options whose rules were not applied, for lack of a baseline


class OperatingPoint(Record, frozen=True):
    """One model at its cut-off. With several runs, the counts and rates are those of a mean run."""

    model: str
    thresholds: tuple[float | None, float | None]  # the lowest and highest of its runs or folds; None flags no case
    tp: Count
    fp: Count
    fn: Count
    tn: Count
    recall: float | None
    precision: float | None
    false_positive_rate: float | None
    on_validation: float | None = None  # the metric that was aimed at, on the rows that chose the cut-off


class CutOffTable(Record, frozen=True):
    """Every model's operating point for one goal, and the rows on which the thresholds were chosen."""

    goal: str  # the deciding key, or what --tune-for was given
    chosen_on: Literal["test", "validation", "folds", "nothing"]
    sets_answers: bool  # whether the matrices and the metrics of labels are at these cut-offs
    points: list[OperatingPoint]
    title: str
    note: str
    aimed_at: str | None = None  # the key of the metric that tuning aimed at
    target: float | None = None


class DecisionCurves(Record, frozen=True):
    """The curves of a decision curve analysis: net benefit against the risk from which one acts."""

    models: dict[str, Line]
    everyone: Line  # acting on every case
    risks: list[float]  # that the report's keys name


class ReadingChoice(Record, frozen=True):
    """One decision about how the files were read, and the options that change it."""

    subject: str
    text: str
    options: str


class Sketch(Record, frozen=True):
    """Sums over a test set's cases, which show its overlap with another and hold no id. See reading/rows/sketch.py."""

    sums: Annotated[str, Meta(pattern=rf"\A[{SKETCH_DIGITS}]{{16,1024}}\Z")]
    cases: Annotated[int, Meta(ge=1, le=2**53)]
    regularity: Share = 0  # how far the labels follow ids that may only number the rows: 1 if they are sorted
    has_gaps: bool = False  # in ids that are numbers


class Selection(Record, frozen=True):
    """The conditions of --where, and how many of a file's rows met them."""

    conditions: Annotated[list[tuple[str, Operator, str]], Meta(min_length=1)]  # column, operator, value
    kept: Annotated[int, Meta(ge=1)]
    total: int


class Figures(Record, frozen=True, kw_only=True):
    """The numbers of a report, from which its decision and its verdict are made."""

    format: int
    task: TaskName
    rows: Annotated[int, Meta(ge=1)]
    classes: Annotated[list[str], Meta(min_length=2)]
    class_totals: list[Count]
    positive: str | None
    paired: bool
    weighted: bool
    groups: int | None
    cost: tuple[float, float] | None
    baseline: str | None
    models: Annotated[list[Model], Meta(min_length=1)]
    comparisons: list[Comparison]
    disagreements: list[Disagreement]
    slices: list[Slice]
    cross_validation: CrossValidation | None = None
    class_changes: list[ClassChange] = []  # the losses first, and the surest of each
    default_group: str | None = None  # the column that was taken as the group for its name, without --group
    groups_span_folds: bool = False
    unsteady_training: list[CollapsedRuns | UnsteadyTraining] = []  # at most one for each model
    better_as_grades: BetterAsGrades | None = None
    gaps: list[Gap] = []
    search: Search | None = None
    cut_offs: list[CutOffTable] = []
    decision_curves: DecisionCurves | None = None
    facts: list[Fact] = []  # the first picks among equal models

    def model(self, name: str) -> Model:
        """Return the model with this name."""
        return next(model for model in self.models if model.name == name)

    @property
    def is_leave_one_out(self) -> bool:
        """Whether the cross-validation's folds are too small for any test of a difference."""
        return bool(self.cross_validation and folds_are_too_small_to_test(self.rows, self.cross_validation.folds))

    @property
    def has_moved_answers(self) -> bool:
        """Whether an operating point or a tuned cut-off made the answers, in place of the files' own."""
        return any(table.sets_answers for table in self.cut_offs)

    @property
    def miscalibrated(self) -> list[str]:
        """The models whose probabilities are clearly off, by Holm's steps over those that were tested."""
        tests = sorted((c.p, model.name) for model in self.models if (c := model.calibration) and c.p is not None)
        steps = itertools.takewhile(lambda step: step[1][0] * (len(tests) - step[0]) < SIGNIFICANCE, enumerate(tests))
        return [name for _, (_, name) in steps]

    def discordant_counts(self, name: str, rival: str) -> tuple[float, float] | None:
        """Return the cases that only this model gets right, and those that only its rival does."""
        for item in self.disagreements:
            if {item.a, item.b} == {name, rival}:
                return (item.only_a, item.only_b) if item.a == name else (item.only_b, item.only_a)
        return None


class Results(Figures, frozen=True, kw_only=True):
    """A whole report: its numbers, its decision and its words."""

    title: str
    date: str
    decision: Decision | None = None  # reports of 0.1.0 and 0.2.0 have none
    verdict: Verdict
    gate: Gate | None
    notes: list[str]
    hints: list[str] = []  # options to try, for the person who ran the command
    matrix_changes: list[MatrixChange]
    worst_classes: list[Index]
    findings: dict[str, str]  # the opening sentence of each section
    worked: dict[str, str]  # each metric's formula, on the subject's counts
    reading: list[ReadingChoice]
    paper: Literal["a4", "letter"] = "a4"
    full: bool = False  # the PDF has every section
    matrix_rows: Literal["actual", "predicted"] = "actual"
    logo: Logo | None = None
    selection: Selection | None = None
    tag: str | None = None  # its name in a trend
    fingerprint: Digest | None = None  # see reading/rows/fingerprint.py for both
    landmark: Digest | None = None
    sketch: Sketch | None = None
    note: str = ""  # the author's words, with a line for each paragraph
    provenance: Provenance | None = None
    examples: Examples | None = None  # the only rows in a report, and only on request

    @property
    def subject(self) -> str:
        """The model that the sections describe."""
        return self.decision.subject if self.decision else self.verdict.leader

    @property
    def reference(self) -> str:
        """The model that differences are shown from."""
        return self.baseline or self.verdict.leader

    def against_reference(self, metric: str) -> dict[str, Comparison]:
        """Return each other model minus the reference on one metric, by that model's name."""
        pairs = (item for item in self.comparisons if item.metric == metric and self.reference in (item.a, item.b))
        turned = (item.seen_from(item.b if item.a == self.reference else item.a) for item in pairs)
        return {item.a: item for item in turned}


def hardest_classes(model: Model, key: str, sizes: Sequence[float]) -> list[int]:
    """Return the codes of the classes that occur, from the lowest value of a metric up.

    Of two that tie, the larger class comes first.
    """
    values = model.per_class.get(key) or model.per_class.get("average_precision", [])
    known = [(value, -sizes[code], code) for code, value in enumerate(values) if value is not None and sizes[code]]
    return [code for _, _, code in sorted(known)]


def clearest_changes(changes: Sequence[ClassChange]) -> list[ClassChange]:
    """Return the most significant losses and gains, with more of one kind where there are few of the other."""
    losses, gains = ([change for change in changes if (change.difference > 0) == side] for side in (False, True))
    losses = losses[: max(MAX_NAMED_CLASSES // 2, MAX_NAMED_CLASSES - len(gains))]
    return losses + gains[: MAX_NAMED_CLASSES - len(losses)]


def passes_gate(gate: Gate | None) -> bool:
    """Return whether the gate passed; true where there is none."""
    return gate is None or gate.passed
