"""The evidence for each kind of metric at an operating point."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from reportgen.arrays import Floats, RowValues, dot, ratio
from reportgen.metrics.catalogue import NO_NEGATIVES, NO_POSITIVES
from reportgen.metrics.measures import NO_PROBABILITIES, OfLabels
from reportgen.statistics.design import Design
from reportgen.statistics.evidence import Evidence, Odds, Undefined, Unseen
from reportgen.statistics.intervals import odds_interval
from reportgen.testset import cut_point

if TYPE_CHECKING:
    from reportgen.metrics.cells import Answers
    from reportgen.metrics.operating.aims import Aim
    from reportgen.metrics.operating.cut_offs import Placement
    from reportgen.metrics.summary import Summary
    from reportgen.metrics.tally import Tally

FEW_MISTAKES = 10  # with fewer at a cut-off, their own pulls understate how far it could move
THIN_DRIFT = 0.5  # so this much of its drift is added to them
FEW_CASES = 100  # with fewer to read a rate on, one more could change a comparison
LACKS = {"recall": NO_POSITIVES, "specificity": NO_NEGATIVES, "precision": "none of these cases is flagged"}


class Ratio(Struct, frozen=True):
    """One sum over the rows, as a share of another."""

    top: Floats
    bottom: Floats
    design: Design
    value: float  # NaN where the whole is 0
    whole: float

    @classmethod
    def of(cls, top: Floats, bottom: Floats, design: Design) -> "Ratio":
        part, whole = (float(own.sum()) if design.mass is None else dot(own, design.mass) for own in (top, bottom))
        return cls(top, bottom, design, min(part / whole, 1.0) if whole else math.nan, whole)

    def residuals(self) -> Floats:
        """The pull of each row, were its weight 1."""
        return (self.top - self.value * self.bottom) / self.whole

    @property
    def effective_size(self) -> float:
        """Of the whole, as if the rows of a group were independent (Kish)."""
        mass, weight = self.design.mass, self.design.weight
        return self.whole if mass is None or weight is None else self.whole**2 / dot(self.bottom, mass * weight)


@dataclass(frozen=True)
class AtCutOff:
    """A rate at the cut-off that an aim sets on the whole test set.

    On those rows the pulls allow for the cut-off. A slice or a fold lacks most of the rows that set it, so there it is
    held fixed, and how far it could move the rate is added as drift.
    """

    key: str
    aim: "Aim"

    def __call__(self, summary: "Summary") -> Evidence | Undefined:
        assert summary.model.cut_offs, "cut-offs are placed before any is measured"
        place = summary.model.cut_offs.by_key[self.key]
        if isinstance(place, Undefined):
            return place
        design, scores, cells = summary.truth.design, summary.scores, summary.truth.cells
        y = (summary.truth.actual == cells.positive).astype(np.float64)
        rate = Ratio.of(*self.aim.read(y, place.mark.flags(scores)), design)
        if not rate.whole:
            return Undefined(LACKS[self.aim.reads])
        is_whole, size = place.rows == design.size, rate.effective_size
        unpulled = 1.0 if not is_whole else THIN_DRIFT if round(place.mistakes, 6) < FEW_MISTAKES else 0.0

        def pulls() -> RowValues:
            flags = place.mark.flags(scores)
            own = Ratio.of(*self.aim.read(y, flags), design).residuals()
            if is_whole:
                own += place.slope * Ratio.of(*self.aim.held(y, flags), design).residuals()
            return design.weighted(own)

        unseen = Unseen(*((share / (size + 1),) for share in (1 - rate.value, -rate.value)))
        return Evidence(
            rate.value,
            design,
            pulls,
            min(size, design.effective_size),
            unseen=(lambda: unseen) if size < FEW_CASES or not is_whole else None,
            most_cases=None if design.weight is None else size,
            scale="wilson",
            drift=unpulled * self._drift(place, y, scores, design) if unpulled else 0.0,
        )

    def _drift(self, place: "Placement", y: Floats, scores: Floats, design: Design) -> float:
        marks = place.nearby[0], place.mark, place.nearby[1]
        values = (Ratio.of(*self.aim.read(y, mark.flags(scores)), design).value for mark in marks)
        known = [value for value in values if not math.isnan(value)]
        return abs(known[-1] - known[0]) / place.errors


@dataclass(frozen=True)
class NetBenefit:
    """True positives less false ones, which count at the odds of the risk that makes acting worthwhile."""

    risk: float

    @property
    def odds(self) -> float:
        return self.risk / (1 - self.risk)

    def __call__(self, summary: "Summary") -> Evidence | Undefined:
        model, truth = summary.model, summary.truth
        if model.scores is None:
            return Undefined(model.no_scores_reason)
        if not model.is_probability:
            return Undefined(NO_PROBABILITIES)
        scores, cut, cells = model.scores, cut_point(self.risk, model.offset), truth.cells
        gains = np.where(np.arange(2) == cells.positive, 1, -self.odds)
        evidence = summary.mean(lambda rows: gains[truth.actual[rows]] * (scores[rows] >= cut))
        moves = tuple((gains * cells.class_weights / truth.design.total).tolist())
        is_thin = cells.ungrouped_class_sizes.min() < FEW_CASES
        return replace(evidence, scale="plain", unseen=(lambda: Unseen(moves, (0.0, 0.0))) if is_thin else None)


@dataclass(frozen=True)
class AtPrevalence(OfLabels):
    """How often one of the two answers would be right, if the classes were mixed otherwise."""

    prevalence: float
    of_positives: bool
    undefined: str

    @property
    def _prior(self) -> float:
        return self.prevalence if self.of_positives else 1 - self.prevalence

    def of(self, tally: "Tally") -> Floats:
        own, other = (tally.pos, tally.neg) if self.of_positives else (tally.neg, tally.pos)
        right, wrong = self._prior * ratio(own.tp, own.actual), (1 - self._prior) * ratio(own.fp, other.actual)
        return ratio(right, right + wrong)

    def _refined(self, evidence: Evidence, answers: "Answers") -> Evidence:
        cells = answers.cells
        code = cells.positive if self.of_positives else 1 - cells.positive
        own, other = answers.confusion.of_class(code), answers.confusion.of_class(1 - code)
        size, other_size = (float(cells.ungrouped_class_sizes[side]) for side in (code, 1 - code))
        right, wrong = float(own.tp / own.actual) * size, float(own.fp / other.actual) * other_size
        rows = cells.actual == code, answers.predicted == code
        odds = Odds(self._prior, right, size, wrong, other_size, cells.design, *rows)
        exact = odds if cells.design.is_simple else None
        return replace(evidence, exact=exact, least_interval=odds_interval(odds, evidence.value))
