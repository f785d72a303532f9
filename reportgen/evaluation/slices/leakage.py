"""Detection of data leakage: columns that only repeat the truth or a model's output.

Mistakes gather in their slices by definition, so the slice search skips them.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, dot, ratio, renumber, sums_by
from reportgen.tasks.task import Task
from reportgen.testset import Attribute, Run, Sample

MAX_ROWS, MAX_MISTAKES = 10_000, 1_000  # to look at first
MIN_ROWS, MAX_UNIQUE = 20, 0.2
MAX_UNEXPLAINED = 0.05  # what a copy may keep of its own variation
# How well a measure must set apart a model's mistakes, or a class, as an AUC. A good feature can come near the second.
MIN_AUC_OF_LOSS, MIN_AUC_OF_SCORE = 0.98, 0.998
# How nearly the slices must be bands of a score. Ranges get more slack, since entropy only roughly follows confidence.
MIN_VALUE_SIMILARITY, MIN_RANGE_SIMILARITY = 0.97, 0.85
REPEATS_TRUTH, REPEATS_MODELS = "the truth again", "the models’ own"


class LeakageDetector(Struct, frozen=True):
    """The truth and the models' outputs, against which each column is checked for data leakage."""

    actual: Codes
    labels: list[Codes]
    rows: Codes  # a part of them, with enough mistakes
    wrong: list[Codes]  # on those rows
    scored_rows: Codes  # of one class where it is large enough, since any trait of a class follows a good score
    score_ranks: list[Floats]
    truths_repeat: bool  # sets of labels may not, and then the few that do say nothing of the rest

    @classmethod
    def of(cls, task: Task, sample: Sample) -> "LeakageDetector":
        """Gather the truth and each model's first run, with a subsample of rows for the costly checks."""
        runs, actual = [entrant.runs[0] for entrant in sample.models], sample.actual
        labels = [run.labels for run in runs if run.labels is not None]
        wrong = [task.is_wrong(actual, predicted) for predicted in labels]
        wrong.append(np.logical_or.reduce(wrong))
        subsample = _subsample(np.arange(len(actual)), MAX_ROWS)
        rows = np.union1d(subsample, _subsample(np.flatnonzero(wrong[-1]), MAX_MISTAKES))
        largest = subsample[actual[subsample] == np.bincount(actual[subsample]).argmax()]
        scored = largest if len(largest) >= 5 * MIN_ROWS else subsample
        scored_runs = [run.rearranged(lambda values: values[..., scored]) for run in runs]
        ranks = [_ranks(scores) for run in scored_runs for scores in _scores(task, run)]
        return cls(
            actual,
            labels,
            rows,
            [is_wrong[rows].astype(np.int8) for is_wrong in wrong],
            scored,
            ranks,
            bool(np.count_nonzero(np.bincount(actual) == 1) <= MAX_UNIQUE * len(actual)),
        )

    def leak_in(self, attribute: Attribute, slices: Codes) -> str | None:
        """Return what a column repeats, as the reason to skip it, or None. `slices` are its values' bins."""
        if self.truths_repeat and (self.determines([self.actual], slices) or self._recodes_many_classes(attribute)):
            return REPEATS_TRUTH
        if self.truths_repeat and any(self.determines([self.actual, labels], slices) for labels in self.labels):
            return REPEATS_MODELS
        if any(_unexplained_share([wrong], slices[self.rows]) <= MAX_UNEXPLAINED for wrong in self.wrong):
            return REPEATS_MODELS
        is_ranged = False
        if attribute.numbers is not None and not attribute.is_date:
            numbers = attribute.numbers[attribute.codes[self.rows]]
            is_ranged = len(np.unique(numbers)) > len(np.unique(slices[self.rows]))
            if reason := self._leak_in_numbers(numbers, is_ranged):
                return reason
        min_similarity = MIN_RANGE_SIMILARITY if is_ranged else MIN_VALUE_SIMILARITY
        are_bands = any(
            _similarity_to_bands(slices[self.scored_rows], ranks) >= min_similarity for ranks in self.score_ranks
        )
        return REPEATS_MODELS if are_bands else None

    def determines(self, causes: list[Codes], codes: Codes) -> bool:
        """Return whether rows that are alike in all the causes nearly always have the same code."""
        first = _unexplained_share([cause[self.rows] for cause in causes], codes[self.rows])
        return not first > MAX_UNEXPLAINED and _unexplained_share(causes, codes) <= MAX_UNEXPLAINED

    def _recodes_many_classes(self, attribute: Attribute) -> bool:
        """Return whether a column of numbers is a code for the class, which binning into ranges would hide."""
        return attribute.numbers is not None and self.determines([self.actual], attribute.codes)

    def _leak_in_numbers(self, numbers: Floats, is_ranged: bool) -> str | None:
        """Return what a continuous column repeats, if it separates mistakes or classes almost perfectly.

        Whole numbers, such as ages, are left alone: a model can really fail on all cases past some value.
        """
        known = np.flatnonzero(np.isfinite(numbers))
        if not (is_ranged and (numbers[known] % 1).any()):
            return None
        ranks, rows = _ranks(numbers[known]), self.rows[known]
        if any(_separation(ranks, wrong[known]) >= MIN_AUC_OF_LOSS for wrong in self.wrong):
            return REPEATS_MODELS
        if _separation(ranks, self.actual[rows]) >= MIN_AUC_OF_SCORE:
            return REPEATS_TRUTH
        return (
            REPEATS_MODELS
            if any(_separation(ranks, labels[rows]) >= MIN_AUC_OF_SCORE for labels in self.labels)
            else None
        )


def _subsample(rows: Codes, limit: int) -> Codes:
    """Return at most `limit` of the rows, drawn at random with a fixed seed.

    Taking every nth row could fall in step with a pattern in the file.
    """
    return rows if len(rows) <= limit else np.sort(np.random.default_rng(0).choice(rows, limit, replace=False))


def _scores(task: Task, run: Run) -> Iterator[Floats]:
    """Yield the run's score and, between two classes, also its confidence in its own label."""
    if (scores := task.shown_score(run)) is not None:
        yield scores
        if run.labels is not None and task.has_cut_offs:
            yield task.confidence(scores, run.labels)


def _ranks(values: Floats) -> Floats:
    """Return the values' midranks, scaled from 0 to 1."""
    _, places, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(sizes) - sizes / 2)[places] / len(values)
    return ranks


def _combined(columns: list[Codes]) -> Codes:
    """Return one code for each distinct combination of the columns' codes."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        width = int(column.max()) + 1
        codes = renumber(codes * width + column, (int(codes.max()) + 1) * width)[0].astype(np.int64)
    return codes


def _unexplained_share(causes: list[Codes], codes: Codes) -> float:
    """Return how often two rows alike in the causes differ in their codes, as a share of how often any two do."""
    cells = _combined(causes)
    has_company = np.bincount(cells)[cells] > 1
    if np.count_nonzero(has_company) < MIN_ROWS:
        return np.nan
    cells, codes = cells[has_company], codes[has_company]
    pairs = _combined([cells, codes])
    alike = ((np.bincount(pairs)[pairs] - 1) / (np.bincount(cells)[cells] - 1)).mean()
    by_chance = (np.bincount(codes)[codes] - 1).mean() / (len(codes) - 1)
    return float(ratio(1 - alike, 1 - by_chance))


def _separation(ranks: Floats, codes: Codes) -> float:
    """Return the highest AUC, either way round, with which the ranks tell one code's rows from the others."""
    sizes = np.bincount(codes)
    is_large = np.minimum(sizes, len(codes) - sizes) >= MIN_ROWS
    leads = (sums_by(codes, ranks, 0)[is_large] / sizes[is_large] - 0.5) / (1 - sizes[is_large] / len(codes))
    return 0.5 + float(np.abs(leads).max(initial=0))


def _similarity_to_bands(codes: Codes, ranks: Floats) -> float:
    """Return the variance of the ranks between slices, as a share of what score bands of those sizes would give."""
    sizes = sums_by(codes, None, 0)
    shares, means = sizes / len(codes), ratio(sums_by(codes, ranks, 0), sizes, 0.5)
    if len(codes) - sizes.max() < MIN_ROWS or len(codes) < 5 * np.count_nonzero(sizes):
        return 0.0
    return 12 * dot(shares, (means - 0.5) ** 2) / (1 - float((shares**3).sum()))
