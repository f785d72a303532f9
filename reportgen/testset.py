"""The test set as reading hands it to evaluation: aligned integer codes and float scores, in NumPy arrays."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace
from numpy.typing import NDArray

from reportgen.arrays import Codes, Floats, Mask, is_constant_within
from reportgen.results.records import Selection, Sketch, TaskName, folds_are_too_small_to_test

if TYPE_CHECKING:
    from reportgen.metrics.operating_points.cut_offs import CutOffs


def take_rows(values: NDArray[Any] | None, rows: Codes | Mask) -> NDArray[Any] | None:
    """Return some rows of an optional array whose last axis is the rows."""
    return None if values is None else values[..., rows]


def top_choice(scores: Floats) -> tuple[Codes, Floats]:
    """Return each row's argmax and maximum, for scores of classes by rows. A tie goes to the first class."""
    highest = scores.max(axis=0)
    # argmax would copy the whole table. This counts the classes that come before the first highest one.
    choice: Codes = np.zeros(len(highest), "int16" if len(scores) < 2**15 else "int32")
    is_later = np.ones(len(highest), np.bool_)
    for class_scores in scores[:-1]:
        is_later &= class_scores < highest
        choice += is_later
    return choice, highest


def threshold_on_scores(threshold: float, offset: float) -> float:
    """Return a threshold on the scale of `Run.scores`, by subtracting the run's offset."""
    return round(threshold - offset, 15) if offset else threshold


class Run(Struct, frozen=True):
    """One trained model's predicted labels and scores. Codes past the last class are labels outside the classes."""

    name: str  # of its model; runs of one name are several trainings of it
    labels: Codes | None = None
    # Binary: one per row, higher for the positive class. Otherwise: classes or labels by rows.
    scores: Floats | None = None
    is_probability: bool = False
    # The positive class's probability is score + offset. A probability of the other class is kept as its
    # negative, with an offset of 1, because 1 - p would turn all tiny values into a tie.
    offset: float = 0.0
    confidence: Floats | None = None  # of the predicted label, where a multiclass file holds nothing more
    labels_given: bool = False  # by the file or a threshold, not by the default cut-off
    no_scores_reason: str = "the file has no scores"
    cut_offs: "CutOffs | None" = None  # those that analysis sets, for a key with a parameter or from validation rows
    threshold: float | None = None  # that the user gave, and that made its labels
    facts: dict[str, float | Floats] = {}  # such as its latency: one number, or one for each row; NaN where unknown

    def rearranged(self, arrange: Callable[[NDArray[Any]], NDArray[Any]]) -> "Run":
        """Return the same run, with `arrange` applied to each array that has a value for every row."""
        arrays = self.labels, self.scores, self.confidence
        labels, scores, confidence = (None if values is None else arrange(values) for values in arrays)
        facts = {name: arrange(fact) if isinstance(fact, np.ndarray) else fact for name, fact in self.facts.items()}
        return replace(self, labels=labels, scores=scores, confidence=confidence, facts=facts)


class ModelRuns(Struct, frozen=True):
    """A model, with each time that it was trained: its runs, or the repeats of its cross-validation."""

    name: str
    runs: list[Run]

    @property
    def labels(self) -> list[Codes]:
        """The predicted labels of each run; empty if some run has none."""
        labels = [run.labels for run in self.runs if run.labels is not None]
        return labels if len(labels) == len(self.runs) else []

    @property
    def scores(self) -> list[Floats]:
        """The scores of each run, with its offset added; empty if some run has none."""
        scores = [run.scores + run.offset if run.offset else run.scores for run in self.runs if run.scores is not None]
        return scores if len(scores) == len(self.runs) else []

    @property
    def has_scores(self) -> bool:
        """Whether every run gives scores."""
        return all(run.scores is not None for run in self.runs)


class Attribute(Struct, frozen=True):
    """A column to slice by: each row's index into its values. Samples share the values."""

    codes: Codes
    values: list[str]
    numbers: Floats | None = None  # in place of `values` for a numeric column; NaN is the empty value
    is_date: bool = False  # the numbers are days from 1970
    factors: "tuple[Attribute, ...]" = ()  # of a crossing, in place of `values`; the codes are rows of these


def _take_attributes(attributes: dict[str, Attribute], rows: Codes | Mask) -> dict[str, Attribute]:
    return {name: replace(attribute, codes=attribute.codes[rows]) for name, attribute in attributes.items()}


class SearchColumns(Struct, frozen=True):
    """The columns in which --find-slices searches for weak slices, and those that it skips."""

    columns: dict[str, Attribute]
    skipped: dict[str, str]  # with the reason for each


RowSteps = tuple[Codes | None, ...]  # each maps rows to those of an earlier stage of reading; None changes nothing


def follow_rows(steps: RowSteps, rows: Codes) -> Codes:
    """Return where rows are after all the steps, or -1 for one that is absent at some step."""
    for step in steps:
        rows = rows if step is None else np.where(rows < 0, -1, step[rows])
    return rows


class RowSource(Struct, frozen=True):
    """The way from a sample's rows back to those of one file or data frame."""

    models: list[str]  # none for a truth file
    steps: RowSteps
    indexes: tuple[Any, ...]  # of pandas, end to end; none for files and arrays
    parts: int  # the models or runs that are stacked in it, each with a row for the same case
    has_integer_ids: bool
    columns: list[str]


class QuotedColumn(Struct, frozen=True):
    """The column of --examples, which gives the text of any rows on request."""

    name: str
    texts: Callable[[Codes], list[str]]


class Grouping(Struct, frozen=True):
    """The column that says which rows belong together."""

    column: str
    is_default: bool  # taken for its name, without --group
    names: Any  # an Arrow array of each group's value, by code; a row with no value has a code past these


class Sample(Struct, frozen=True, dict=True):
    """Rows with their true labels and every run's predictions, so that the models are paired on them."""

    actual: Codes
    runs: list[Run]  # a model's runs follow one another
    count: Floats | None = None
    weight: Floats | None = None
    group: Codes | None = None
    attributes: dict[str, Attribute] = field(default_factory=dict)
    # The heading and the values that let a user find given rows in the files.
    identify: Callable[[Codes], tuple[str, list[str]]] | None = None
    # Under cross-validation, repeats by rows: the fold in which each case was tested, from 0 up. Every model then has
    # one run for each repeat, in this order.
    folds: Codes | None = None
    all_rows: "AllRows | None" = None  # where some model leaves out rows
    searchable: SearchColumns | None = None
    extra_columns: dict[str, Attribute] = field(default_factory=dict)  # copied to the list of mistakes, as text
    quoted: QuotedColumn | None = None
    sources: list[RowSource] = []
    has_ids: bool = False  # that `identify` gives, and not row numbers
    grouping: Grouping | None = None  # where there is a `group`
    is_part_of_leave_one_out: bool | None = None  # for some of the rows, what holds of them all

    @property
    def models(self) -> list[ModelRuns]:
        """The runs gathered by model, in order of first appearance."""
        names = dict.fromkeys(run.name for run in self.runs)
        return [ModelRuns(name, [run for run in self.runs if run.name == name]) for name in names]

    def count_cases(self, rows: Codes | Mask) -> float:
        """Return how many cases these rows stand for, which differs from their number in a count table."""
        if self.count is not None:
            return float(self.count[rows].sum())
        return float(rows.sum() if rows.dtype == bool else len(rows))

    @cached_property
    def fold_counts(self) -> list[int]:
        """The number of folds in each repeat."""
        return [] if self.folds is None else [int(repeat.max()) + 1 for repeat in self.folds]

    @property
    def is_leave_one_out(self) -> bool:
        """Whether the folds of the whole test set are so small that no difference between models can be tested."""
        if self.is_part_of_leave_one_out is not None:
            return self.is_part_of_leave_one_out
        return bool(self.fold_counts) and folds_are_too_small_to_test(
            len(self.actual), round(np.mean(self.fold_counts))
        )

    @cached_property
    def groups_span_folds(self) -> bool:
        """Whether some group has cases in two folds of a repeat, which is data leakage from training to test."""
        if self.folds is None or self.group is None:
            return False
        return not all(is_constant_within(self.group, fold) for fold in self.folds)

    def take(self, rows: Codes | Mask) -> "Sample":
        """Return some rows with only what metrics need, and so without the columns to slice by."""
        count, weight, group = (take_rows(values, rows) for values in (self.count, self.weight, self.group))
        indices = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows  # `take` keeps each label's scores together
        runs = [run.rearranged(lambda values: values.take(indices, axis=-1)) for run in self.runs]
        taken = Sample(self.actual[rows], runs, count, weight, group, folds=take_rows(self.folds, rows))
        return replace(taken, grouping=self.grouping, is_part_of_leave_one_out=self.is_leave_one_out)

    def keep(self, rows: Codes | Mask) -> "Sample":
        """Return some rows as a test set of their own, which can still be sliced."""
        attributes, carried = _take_attributes(self.attributes, rows), _take_attributes(self.extra_columns, rows)
        searchable = self.searchable and replace(
            self.searchable, columns=_take_attributes(self.searchable.columns, rows)
        )
        return replace(
            self.take(rows),
            attributes=attributes,
            searchable=searchable,
            extra_columns=carried,
            is_part_of_leave_one_out=None,
        )


class AllRows(Struct, frozen=True):
    """Every row that has a true label, with missing predictions left unfilled: a negative code, or a score of NaN."""

    sample: Sample
    missing: dict[str, Mask]  # for each model with gaps, the rows where some run has one
    absent: dict[str, Mask]  # those of them that are not in its file at all
    are_dropped: bool  # from the report, which otherwise counts them as wrong


class PredictionLog(Struct, frozen=True):
    """A log of dated predictions, in which some rows have no true label yet (a negative code) or lack a prediction."""

    sample: Sample
    day_codes: Codes  # each row's place among the days
    days: Floats  # from 1970, in order
    missing: dict[str, Mask]  # for each model with gaps, the rows where some run has one


class ScoreBins(Struct, frozen=True):
    """The bins that an engine put one model's scores into, in ascending order."""

    values: Floats  # that stand for the scores
    lows: Floats  # the ends of the disjoint ranges within which the order of the rows is lost
    highs: Floats

    @property
    def is_lossless(self) -> bool:
        """Whether no bin holds two different scores."""
        return bool((self.lows == self.highs).all())


class ModelAccount(Struct, frozen=True):
    """How one model's file was read, as sentences."""

    name: str
    source: str
    answers: str
    scores: str
    options: str  # that change it

    def reading_choice(self, answers: str | None = None) -> tuple[str, str, str]:
        """Return the subject, text and options of this model's line in the account of how the files were read.

        `answers` replaces the sentence on its labels, where those of the file are not the ones judged.
        """
        return self.name, f"{self.source} {answers or self.answers} {self.scores}", self.options


class TestSet(Struct, frozen=True):
    """All that was read from the prediction files: the task, the classes, the rows, and how they were read.

    There is one sample, unless count tables that cannot be paired give one each.
    """

    task: TaskName
    classes: list[str]
    other_answers: list[str]  # the text of the codes past the last class
    positive: int | None
    samples: list[Sample]
    account: list[tuple[str, str, str]]  # of all but the models: subject, how it was read, options
    notes: list[str]
    lacks_optional_model: bool = False  # whether a model that was allowed to be absent is so
    # Multi-label: a scipy.sparse.csr_array of distinct sets by labels. The truth and the answers are codes of its rows.
    label_sets: Any = None
    fingerprint: str | None = None
    landmark: str | None = None
    sketch: Sketch | None = None
    selection: Selection | None = None
    hints: list[str] = []  # options that would act on the notes
    model_accounts: list[ModelAccount] = []
    logs: list[PredictionLog] = []  # one for each sample, under --over
    # Where labels are late: the classes' sizes in the long run, which choose the default metric.
    long_run_class_totals: Floats | None = None

    @property
    def runs(self) -> list[Run]:
        """Every run of every sample."""
        return [run for sample in self.samples for run in sample.runs]

    @property
    def model_names(self) -> list[str]:
        """The models' names, in order of first appearance."""
        return list(dict.fromkeys(run.name for run in self.runs))

    @property
    def grouping(self) -> Grouping | None:
        """The column that groups the rows, if there is one."""
        return self.samples[0].grouping

    @property
    def groups_span_folds(self) -> bool:
        """Whether some group has cases in two folds of a repeat, which is data leakage from training to test."""
        return self.samples[0].groups_span_folds
