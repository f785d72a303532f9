"""Scores with one value for each row: that of one class, or the confidence in the predicted label.

Between two classes, what such a score stands for is inferred from the model's own predictions. The truth is never
used, as that would be data leakage.
"""

from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, blocks
from reportgen.errors import InputError, option_with_value
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes
from reportgen.reading.rule_chain import Decision, first_decision
from reportgen.reading.scores.scale import (
    NO_SCORES,
    PROBABILITY_TOLERANCE,
    Scores,
    ValueRange,
    as_probabilities,
    from_percent,
)
from reportgen.reading.tables.values import Column
from reportgen.reading.vocabulary.conventions import CONFIDENCE_KINDS, OutputKind, normalize_name

MIN_CLEAR_AUC = 0.9  # the AUC against the predicted labels that a score needs to stand for a class
FEW_ROWS = 12  # among so few, confidences may divide the answers by chance
MIN_CHECKED_ROWS, MAX_CHECKED_ROWS = 20, 20_000  # rows

Meaning = Decision[int | Literal["confidence"]] | None


class SingleScore(Struct, frozen=True):
    """A column with a single score for each row, and all that is needed to interpret it."""

    column: Column
    values: Floats
    kind: OutputKind
    named_class: int | None
    answers: Codes | None
    classes: Classes
    options: ReadingOptions

    def interpret(self) -> Scores | None:
        """Return the scores with their scale and meaning; None if unusable, as with too many classes."""
        scores, means = self._scaled(), self.options.score_means
        if (means or "").lower() == "confidence" and self.classes.find("confidence") is None:
            return self._as_stated_confidence(scores)
        if len(self.classes.names) > 2:
            return self._among_many_classes(scores)
        if means:
            return replace(scores, stands_for=self.classes.require(means, "--score-means"), reason="you said so")
        if self.named_class is not None:
            self._check_against_answers(self.named_class)
            return replace(scores, stands_for=self.named_class, reason="its name says so")
        return self._without_answers(scores) if self.answers is None else self._beside_answers(scores, self.answers)

    @property
    def _is_raw(self) -> bool:
        return self.options.raw_scores or self.kind == OutputKind.LOGIT

    def _scaled(self) -> Scores:
        """Return the values as probabilities where they can be, refusing a supposed probability out of range."""
        column, values, span = self.column, self.values, ValueRange.of(self.values)
        if np.isnan(span.low):
            raise column.error("holds no numbers. Fill it in, or leave it out with --no-scores.", None, [NO_SCORES])
        if self.kind == OutputKind.LOG_PROBABILITY and not self.options.raw_scores:
            if span.high > PROBABILITY_TOLERANCE:
                return Scores(values, False)
            return Scores(np.exp(np.minimum(values, 0)), True, how="taken from its logarithm")
        if not self._is_raw and span.fits_probabilities:
            return as_probabilities(values, span)
        is_promised = self.kind in (OutputKind.PROBABILITY, OutputKind.CONFIDENCE) or "%" in column.name
        if self._is_raw or not is_promised:
            return Scores(values, False)
        outside = (values < -PROBABILITY_TOLERANCE) | (values > 1 + PROBABILITY_TOLERANCE)
        is_percent = span.fits_percentages or ("%" in column.name and span.low >= 0 and span.high <= 100)
        if is_percent and outside.sum() > max(1, len(values) / 50):
            return from_percent(values)
        raise column.error(
            f"holds '{values[outside.argmax()]:g}', which is no probability. Correct it, or pass --raw-scores if it is "
            "right. If these are percentages, put % in the column's name.",
            int(outside.argmax()) if len(values) == len(column.values) else None,
            [{"raw_scores": True}] if outside.sum() > 1 else [],
        )

    def _check_against_answers(self, code: int) -> None:
        """Refuse a score that is named for the class `code`, but is highest where the other class is predicted."""
        if self.answers is None or len(self.values) < MIN_CHECKED_ROWS:
            return
        some, names = slice(None, None, len(self.values) // MAX_CHECKED_ROWS + 1), self.classes.names
        if abs(auc_against_answers(self.values[some], self.answers[some]) - code) >= MIN_CLEAR_AUC:
            raise self.column.error(
                f"is named for '{names[code]}', but is highest where the answer is '{names[1 - code]}'. If it stands "
                f"for that class, pass {option_with_value('--score-means', names[1 - code])}; "
                "or leave it out with --no-scores.",
                remedies=[{"score_means": names[1 - code]}, NO_SCORES],
            )

    def _as_stated_confidence(self, scores: Scores) -> Scores:
        if self.answers is None:
            raise self.column.error(
                "is said to be a confidence, which needs predicted labels. Name them with --predicted."
            )
        if not scores.is_probability:
            raise self.column.error(
                "is said to be a confidence, but does not lie between 0 and 1. Check --score-means."
            )
        return replace(scores, is_confidence=True, reason="you said so")

    def _among_many_classes(self, scores: Scores) -> Scores | None:
        """Return a multiclass model's single score as a confidence, or None if it cannot be one."""
        names = self.classes.names
        if self.options.score_means:
            raise InputError(f"--score-means: with {len(names):,} classes, a lone score can only be 'confidence'.")
        if self.answers is None:
            raise self.column.error(
                f"is one score, but the truth has {len(names):,} classes ({quoted(names, 4)}). Give a score for each "
                "class, or name the predicted labels with --predicted. If the target is a number, this is regression."
            )
        if not scores.is_probability or self.named_class is not None or self.classes.are_pooled:
            return None
        fits = self.kind in CONFIDENCE_KINDS or np.nanmin(scores.values) >= 1 / len(names) - 0.01
        return replace(scores, is_confidence=True, reason="there are more than two classes") if fits else None

    @property
    def _presumed(self) -> int | None:
        """The score's class by default: the conventional positive one, or else that of --positive."""
        conventional, positive = self.classes.default_score_class, self.options.positive
        return (
            conventional
            if conventional is not None or positive is None
            else self.classes.require(positive, "--positive")
        )

    def _beside_answers(self, scores: Scores, answers: Codes) -> Scores | None:
        clues = ScoreClues(self.column, scores, self.kind, answers, self._presumed, self.options.positive is not None)
        if self.classes.are_pooled and 0 < auc_against_answers(scores.values, answers) < 1:
            return None  # most likely the confidence in one of the classes that were pooled
        return infer_score_meaning(clues, may_be_percent=not (scores.is_probability or self._is_raw))

    def _without_answers(self, scores: Scores) -> Scores:
        presumed, has_label = self._presumed, "label" in map(normalize_name, self.column.table.columns)
        may_be_confidence = self.kind in CONFIDENCE_KINDS or (has_label and len(self.values) >= MIN_CHECKED_ROWS)
        if may_be_confidence and scores.is_probability and np.nanmin(scores.values) >= 0.5:
            raise self.column.error(
                "is never below 0.5, like the confidence in a predicted label, but no predicted labels were found. "
                "Name the columns with --actual and --predicted, or the score's class with --score-means."
            )
        if presumed is None:
            sizes = self.classes.sizes
            raise self.column.error(
                f"is a score for {quoted(self.classes.names, last='or')}, and nothing says which. "
                "Name that class with --positive, or with --score-means if it is not the positive one.",
                remedies=[
                    {"positive": name} for name in sorted(self.classes.names, key=lambda name: sizes.get(name, 0))
                ],
            )
        return replace(scores, stands_for=presumed, reason="a lone score usually stands for that class")


class ScoreClues(Struct, frozen=True, dict=True):
    """The evidence for what a binary model's single score stands for: how it relates to the predicted labels."""

    column: Column
    scores: Scores
    kind: OutputKind
    answers: Codes
    presumed: int | None  # the class that a score stands for where nothing says otherwise
    positive_is_given: bool

    @cached_property
    def ranges_by_answer(self) -> list[ValueRange]:
        """The range of the scores for each of the two predicted labels. One that is never given spans from +∞ to −∞."""
        spans, values = [ValueRange(np.inf, -np.inf)] * 2, self.scores.values
        for rows in blocks(len(values)):
            for code, span in enumerate(spans):
                class_scores = values[rows].compress(self.answers[rows] == code)
                spans[code] = ValueRange(
                    np.fmin.reduce(class_scores, initial=span.low), np.fmax.reduce(class_scores, initial=span.high)
                )
        return spans

    @property
    def score_range(self) -> ValueRange:
        """The range of the scores over both predicted labels."""
        return ValueRange(
            min(span.low for span in self.ranges_by_answer), max(span.high for span in self.ranges_by_answer)
        )

    @property
    def gap(self) -> ValueRange:
        """The range between the two predicted labels' scores, where they do not overlap."""
        return ValueRange(
            min(span.high for span in self.ranges_by_answer), max(span.low for span in self.ranges_by_answer)
        )

    @property
    def has_one_answer(self) -> bool:
        """Whether one of the two classes is never predicted."""
        return any(span.low > span.high for span in self.ranges_by_answer)

    @property
    def is_separable(self) -> bool:
        """Whether the scores vary, and one threshold on them separates the predicted labels."""
        first, second = self.ranges_by_answer
        return self.score_range.low < self.score_range.high and (first.high <= second.low or second.high <= first.low)

    @property
    def is_overlapping(self) -> bool:
        """Whether both classes are predicted, and no threshold separates them."""
        return not (self.has_one_answer or self.is_separable)

    @property
    def is_never_below_half(self) -> bool:
        """Whether the score is a probability that is never below 0.5."""
        return self.scores.is_probability and self.score_range.low >= 0.5


def _never_below_half(clues: ScoreClues) -> Meaning:
    """Decide on a confidence if the score is never below 0.5, and its name or an overlap supports that."""
    if clues.is_never_below_half and (clues.kind in CONFIDENCE_KINDS or clues.is_overlapping):
        return Decision("confidence", "it is never below 0.5, whatever the answer")
    return None


def _one_answer_throughout(clues: ScoreClues) -> Meaning:
    """Decide the score's class where the model always predicts the same label.

    A probability on one side of 0.5 still shows its class. So does a margin's sign.
    """
    if not clues.has_one_answer:
        return None
    is_probability, span = clues.scores.is_probability, clues.score_range
    answered = int(clues.ranges_by_answer[1].low <= clues.ranges_by_answer[1].high)
    middle = 0.5 if is_probability else 0
    if (span.low > middle or span.high < middle) and (is_probability or clues.presumed is None):
        return Decision(answered if span.low > middle else 1 - answered, "it stays on one side, as the answers do")
    return None if clues.presumed is None else Decision(clues.presumed, "the answers are all alike and cannot tell")


def _divides_the_answers(clues: ScoreClues) -> Meaning:
    """Decide on the class above the threshold, if one threshold reproduces the predicted labels."""
    may_be_chance = (
        clues.is_never_below_half and len(clues.answers) < FEW_ROWS and normalize_name(clues.column.name) == "score"
    )
    if clues.has_one_answer or not clues.is_separable or may_be_chance:
        return None
    return Decision(
        int(clues.ranges_by_answer[0].high <= clues.ranges_by_answer[1].low), "one cut-off on it gives the answers"
    )


def _confidence_at_another_threshold(clues: ScoreClues) -> Meaning:
    """Decide on a confidence if its lowest values for the two labels fit a threshold other than 0.5."""
    if (
        clues.is_overlapping
        and clues.scores.is_probability
        and sum(span.low for span in clues.ranges_by_answer) >= 1 - 1e-6
    ):
        return Decision("confidence", "its lowest values for the two answers add up to 1 or more")
    return None


def _correlates_with_the_answers(clues: ScoreClues) -> Meaning:
    """Decide on the class whose predictions mostly have the higher scores."""
    if not clues.is_overlapping:
        return None
    auc = auc_against_answers(clues.scores.values, clues.answers)
    code = int(auc > 0.5)
    if max(auc, 1 - auc) >= MIN_CLEAR_AUC or (clues.positive_is_given and code == clues.presumed):
        return Decision(code, "it is mostly higher where that is the answer")
    return None


RULES = (
    _never_below_half,
    _one_answer_throughout,
    _divides_the_answers,
    _confidence_at_another_threshold,
    _correlates_with_the_answers,
)


def infer_score_meaning(clues: ScoreClues, may_be_percent: bool) -> Scores:
    """Return the scores with the meaning that the predicted labels imply, or refuse them if no rule applies."""
    if may_be_percent and _are_percentages(clues):
        clues = replace(clues, scores=from_percent(clues.scores.values))
    meaning = first_decision(RULES, clues)
    if meaning is None:
        raise clues.column.error(
            "does not follow the predicted labels closely enough to tell what it is a score for. Name its class with "
            f"--score-means (or --positive), say {option_with_value('--score-means', 'confidence')}, "
            "or leave it out with "
            "--no-scores.",
            remedies=[NO_SCORES],
        )
    if meaning.outcome == "confidence":
        return replace(clues.scores, is_confidence=True, reason=meaning.reason)
    return replace(clues.scores, stands_for=meaning.outcome, reason=meaning.reason)


def _are_percentages(clues: ScoreClues) -> bool:
    """Return whether the scores are confidences that are never below 50, or have their threshold at 50."""
    if not clues.score_range.fits_percentages:
        return False
    if not clues.is_separable:
        return clues.score_range.low >= 50
    return not clues.has_one_answer and clues.gap.low <= 50 <= clues.gap.high < clues.gap.low + 5


def auc_against_answers(values: Floats, answers: Codes) -> float:
    """Return the ROC AUC of the scores against the predicted labels, or 0.5 if only one class is predicted.

    This is how often a row predicted as the second class outscores one predicted as the first, with ties as half.
    """
    first, second = (np.sort(values[(answers == code) & ~np.isnan(values)]) for code in (0, 1))
    ranks = np.searchsorted(first, second, "left") + np.searchsorted(first, second, "right")
    return float(ranks.mean()) / 2 / len(first) if len(first) and len(second) else 0.5
