"""What a lone score between two classes stands for, told from the model's own answers and never from the truth."""

from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, blocks
from reportgen.errors import setting
from reportgen.reading.rules import Decision, first_decision
from reportgen.reading.scores.scale import NO_SCORES, Scores, Span, from_percent
from reportgen.reading.tables.values import Column
from reportgen.reading.words.conventions import OF_THE_ANSWER, Kind, squash

CLEAR_LEAN = 0.9  # of the pairs of answers, the share that a score must put in order to stand for a class
FEW_ROWS = 12  # among so few, confidences may divide the answers by chance

Meaning = Decision[int | Literal["confidence"]] | None


class Clues(Struct, frozen=True, dict=True):
    column: Column
    scores: Scores
    kind: Kind
    answers: Codes
    presumed: int | None  # the class that a score stands for where nothing says otherwise
    positive_is_given: bool

    @cached_property
    def spans(self) -> list[Span]:
        """The scores given with each of the two answers. An answer that is never given spans from +∞ to −∞."""
        spans, values = [Span(np.inf, -np.inf)] * 2, self.scores.values
        for rows in blocks(len(values)):
            for code, span in enumerate(spans):
                own = values[rows].compress(self.answers[rows] == code)
                spans[code] = Span(np.fmin.reduce(own, initial=span.least), np.fmax.reduce(own, initial=span.most))
        return spans

    @property
    def span(self) -> Span:
        return Span(min(span.least for span in self.spans), max(span.most for span in self.spans))

    @property
    def gap(self) -> Span:
        """What lies between the two answers' scores, where they do not overlap."""
        return Span(min(span.most for span in self.spans), max(span.least for span in self.spans))

    @property
    def is_one_sided(self) -> bool:
        return any(span.least > span.most for span in self.spans)

    @property
    def is_divided(self) -> bool:
        first, second = self.spans
        return self.span.least < self.span.most and (first.most <= second.least or second.most <= first.least)

    @property
    def overlap(self) -> bool:
        return not (self.is_one_sided or self.is_divided)

    @property
    def is_never_unsure(self) -> bool:
        return self.scores.is_probability and self.span.least >= 0.5


def _never_below_half(clues: Clues) -> Meaning:
    if clues.is_never_unsure and (clues.kind in OF_THE_ANSWER or clues.overlap):
        return Decision("confidence", "it is never below 0.5, whatever the answer")
    return None


def _one_answer_throughout(clues: Clues) -> Meaning:
    """A probability on one side of 0.5 still shows its class. So does a margin's sign."""
    if not clues.is_one_sided:
        return None
    is_probability, span = clues.scores.is_probability, clues.span
    answered, middle = int(clues.spans[1].least <= clues.spans[1].most), 0.5 if is_probability else 0
    if (span.least > middle or span.most < middle) and (is_probability or clues.presumed is None):
        return Decision(answered if span.least > middle else 1 - answered, "it stays on one side, as the answers do")
    return None if clues.presumed is None else Decision(clues.presumed, "the answers are all alike and cannot tell")


def _divides_the_answers(clues: Clues) -> Meaning:
    may_be_chance = clues.is_never_unsure and len(clues.answers) < FEW_ROWS and squash(clues.column.name) == "score"
    if clues.is_one_sided or not clues.is_divided or may_be_chance:
        return None
    return Decision(int(clues.spans[0].most <= clues.spans[1].least), "one cut-off on it gives the answers")


def _confidence_at_another_cut_off(clues: Clues) -> Meaning:
    if clues.overlap and clues.scores.is_probability and sum(span.least for span in clues.spans) >= 1 - 1e-6:
        return Decision("confidence", "its lowest values for the two answers add up to 1 or more")
    return None


def _leans_with_the_answers(clues: Clues) -> Meaning:
    if not clues.overlap:
        return None
    share = lean(clues.scores.values, clues.answers)
    code = int(share > 0.5)
    if max(share, 1 - share) >= CLEAR_LEAN or (clues.positive_is_given and code == clues.presumed):
        return Decision(code, "it is mostly higher where that is the answer")
    return None


RULES = (
    _never_below_half,
    _one_answer_throughout,
    _divides_the_answers,
    _confidence_at_another_cut_off,
    _leans_with_the_answers,
)


def told_by_answers(clues: Clues, may_be_percent: bool) -> Scores:
    if may_be_percent and _are_percentages(clues):
        clues = replace(clues, scores=from_percent(clues.scores.values))
    meaning = first_decision(RULES, clues)
    if meaning is None:
        raise clues.column.error(
            "does not follow the predicted labels closely enough to tell what it is a score for. Name its class with "
            f"--score-means (or --positive), say {setting('--score-means', 'confidence')}, or leave it out with "
            "--no-scores.",
            remedies=[NO_SCORES],
        )
    if meaning.outcome == "confidence":
        return replace(clues.scores, is_confidence=True, reason=meaning.reason)
    return replace(clues.scores, stands_for=meaning.outcome, reason=meaning.reason)


def _are_percentages(clues: Clues) -> bool:
    """Confidences that are never below 50, or scores whose answers change at 50."""
    if not clues.span.fits_percentages:
        return False
    if not clues.is_divided:
        return clues.span.least >= 50
    return not clues.is_one_sided and clues.gap.least <= 50 <= clues.gap.most < clues.gap.least + 5


def lean(values: Floats, answers: Codes) -> float:
    """How often a row answered with the second class outscores one answered with the first."""
    first, second = (np.sort(values[(answers == code) & ~np.isnan(values)]) for code in (0, 1))
    places = np.searchsorted(first, second, "left") + np.searchsorted(first, second, "right")
    return float(places.mean()) / 2 / len(first) if len(first) and len(second) else 0.5
