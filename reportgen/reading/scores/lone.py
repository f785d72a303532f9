"""A score with one value for each row: one class's, or the confidence in the answer."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError, setting
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes
from reportgen.reading.scores.by_answers import CLEAR_LEAN, Clues, lean, told_by_answers
from reportgen.reading.scores.scale import NO_SCORES, SLACK, Scores, Span, from_percent, probabilities
from reportgen.reading.tables.values import Column
from reportgen.reading.words.conventions import OF_THE_ANSWER, Kind, squash

FEWEST_TO_DOUBT, MOST_CHECKED = 20, 20_000  # rows


class LoneScore(Struct, frozen=True):
    column: Column
    values: Floats
    kind: Kind
    named_class: int | None
    answers: Codes | None
    classes: Classes
    options: ReadingOptions

    def interpret(self) -> Scores | None:
        """None where the score cannot be used with so many classes."""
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
        return self.options.raw_scores or self.kind == Kind.LOGIT

    def _scaled(self) -> Scores:
        column, values, span = self.column, self.values, Span.of(self.values)
        if np.isnan(span.least):
            raise column.error("holds no numbers. Fill it in, or leave it out with --no-scores.", None, [NO_SCORES])
        if self.kind == Kind.LOG_PROBABILITY and not self.options.raw_scores:
            if span.most > SLACK:
                return Scores(values, False)
            return Scores(np.exp(np.minimum(values, 0)), True, how="taken from its logarithm")
        if not self._is_raw and span.fits_probabilities:
            return probabilities(values, span)
        is_promised = self.kind in (Kind.PROBABILITY, Kind.CONFIDENCE) or "%" in column.name
        if self._is_raw or not is_promised:
            return Scores(values, False)
        outside = (values < -SLACK) | (values > 1 + SLACK)
        is_percent = span.fits_percentages or ("%" in column.name and span.least >= 0 and span.most <= 100)
        if is_percent and outside.sum() > max(1, len(values) / 50):
            return from_percent(values)
        raise column.error(
            f"holds '{values[outside.argmax()]:g}', which is no probability. Correct it, or pass --raw-scores if it is "
            "right. If these are percentages, put % in the column's name.",
            int(outside.argmax()) if len(values) == len(column.values) else None,
            [{"raw_scores": True}] if outside.sum() > 1 else [],
        )

    def _check_against_answers(self, code: int) -> None:
        if self.answers is None or len(self.values) < FEWEST_TO_DOUBT:
            return
        some, names = slice(None, None, len(self.values) // MOST_CHECKED + 1), self.classes.names
        if abs(lean(self.values[some], self.answers[some]) - code) >= CLEAR_LEAN:
            raise self.column.error(
                f"is named for '{names[code]}', but is highest where the answer is '{names[1 - code]}'. If it stands "
                f"for that class, pass {setting('--score-means', names[1 - code])}; or leave it out with --no-scores.",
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
        fits = self.kind in OF_THE_ANSWER or np.nanmin(scores.values) >= 1 / len(names) - 0.01
        return replace(scores, is_confidence=True, reason="there are more than two classes") if fits else None

    @property
    def _presumed(self) -> int | None:
        conventional, positive = self.classes.presumed_by_scores, self.options.positive
        return (
            conventional
            if conventional is not None or positive is None
            else self.classes.require(positive, "--positive")
        )

    def _beside_answers(self, scores: Scores, answers: Codes) -> Scores | None:
        clues = Clues(self.column, scores, self.kind, answers, self._presumed, self.options.positive is not None)
        if self.classes.are_pooled and 0 < lean(scores.values, answers) < 1:
            return None  # most likely the confidence in one of the classes that were pooled
        return told_by_answers(clues, may_be_percent=not (scores.is_probability or self._is_raw))

    def _without_answers(self, scores: Scores) -> Scores:
        presumed, has_label = self._presumed, "label" in map(squash, self.column.table.columns)
        may_be_confidence = self.kind in OF_THE_ANSWER or (has_label and len(self.values) >= FEWEST_TO_DOUBT)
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
