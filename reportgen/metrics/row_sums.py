"""Label metrics that per-class counts cannot give, such as quadratic kappa: each is a formula of sums over the rows."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask, RowValues, dot, ratio
from reportgen.metrics.measures import NO_LABELS, ONE_CLASS, LabelMeasure
from reportgen.statistics.evidence import Evidence, Proportion, PseudoCounts, Undefined

if TYPE_CHECKING:
    from reportgen.metrics.contingency_table import Predictions
    from reportgen.metrics.summary import RunSummary

Term = Floats | Codes | Mask  # a value for each cell
MIN_CASES_WITHOUT_PSEUDO_COUNTS = 200  # with fewer, a model's rare wild misses may all be absent


class RowSumMeasure(Struct, LabelMeasure, frozen=True):
    """A measure that is a function of a few weighted sums over the rows. The jackknife gives its influence values.

    The formula takes each term's sum by its name, and that of the cases as `n`.
    """

    terms: Callable[[Any], dict[str, Term]]  # of one run's answers
    formula: Callable[..., Floats]
    undefined: str = ONE_CLASS
    condition: Callable[[Any], Mask] | None = None  # where the value is the share of the cases that meet it

    def sums(self, predictions: "Predictions") -> dict[str, float]:
        """Return the weighted sum of each term by its name, and that of the cases as `n`."""
        return _weighted_sums(self.terms(predictions), predictions)

    def value(self, predictions: "Predictions") -> float:
        return float(self.formula(**self.sums(predictions)))

    def __call__(self, summary: "RunSummary") -> Evidence | Undefined:
        if (predictions := summary.predictions) is None:
            return Undefined(NO_LABELS)
        design, sums = predictions.cells.design, self.sums(predictions)
        if math.isnan(value := float(self.formula(**sums))):
            return Undefined(self.undefined)

        def influence() -> RowValues:
            weight = 1.0 if design.weight is None else design.weight
            without = {name: sums[name] - weight * term for name, term in self.terms(predictions).items()}
            return design.jackknife_influence(value - self.formula(n=sums["n"] - weight, **without))

        evidence = Evidence(value, design, influence, design.effective_size)
        if self.condition and design.is_simple:
            return replace(evidence, exact=Proportion(design.total, design, self.condition(predictions)))
        if self.condition and design.weight is not None:
            return replace(evidence, max_cases=design.ungrouped.effective_size)
        return evidence


def _weighted_sums(terms: dict[str, Term], predictions: "Predictions") -> dict[str, float]:
    mass = predictions.cells.design.mass
    columns = {name: term.astype(np.float64, copy=False) for name, term in terms.items()}
    sums = {name: float(term.sum()) if mass is None else dot(term, mass) for name, term in columns.items()}
    return {"n": predictions.cells.design.total, **sums}


def mean_of_rows(term: Callable[[Any], Term]) -> RowSumMeasure:
    """Return the measure that is the weighted mean of a term over the rows."""
    return RowSumMeasure(lambda predictions: {"rows": term(predictions)}, lambda n, rows: ratio(rows, n))


def share_of_rows(condition: Callable[[Any], Mask]) -> RowSumMeasure:
    """Return a measure of the share of rows that meet a condition, with accuracy's exact interval and test."""
    return replace(mean_of_rows(condition), condition=condition)


def ratio_of_sums(part: Callable[[Any], Term], whole: Callable[[Any], Term], undefined: str) -> RowSumMeasure:
    """Return the measure that is one term's sum over another's, as a micro average is."""
    return RowSumMeasure(
        lambda predictions: {"part": part(predictions), "whole": whole(predictions)},
        # Under weights a whole that is left empty is only nearly zero.
        lambda n, part, whole: np.minimum(ratio(part, whole * (whole > 1e-12 * n)), 1),
        undefined,
    )


def _quadratic_kappa_terms(predictions: "Predictions") -> dict[str, Term]:
    """Return the terms of quadratic kappa: true grade y, predicted grade p, their squares and the squared error."""
    actual = predictions.cells.actual.astype(np.float64)
    predicted = actual + predictions.steps
    return {"y": actual, "p": predicted, "yy": actual**2, "pp": predicted**2, "squares": (predicted - actual) ** 2}


def squares_by_chance(n: Any, y: Any, p: Any, yy: Any, pp: Any, **_: Any) -> Any:
    """Return the expected sum of squared errors if the same predictions were dealt out to the rows at random."""
    squares = yy + pp - 2 * ratio(y * p, n)
    return squares * (squares > 1e-12 * (yy + pp))


class _QuadraticKappa(RowSumMeasure, frozen=True):
    """Cohen's kappa with quadratic weights.

    On few cases, a difference allows for an unseen one that only one of the two models answers at random.
    """

    def __call__(self, summary: "RunSummary") -> Evidence | Undefined:
        evidence = super().__call__(summary)
        if (
            isinstance(evidence, Undefined)
            or (cases := evidence.design.ungrouped.effective_size) >= MIN_CASES_WITHOUT_PSEUDO_COUNTS
        ):
            return evidence
        return replace(evidence, pseudo_counts=lambda: PseudoCounts((0.0,), (-1 / (cases + 1),)))


QUADRATIC_KAPPA = _QuadraticKappa(
    _quadratic_kappa_terms, lambda squares, **sums: 1 - ratio(squares, squares_by_chance(**sums))
)
