"""Metrics of labels that no per-class counts give: each is a formula of a few sums over the rows."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask, RowValues, dot, ratio
from reportgen.metrics.measures import NO_LABELS, ONE_CLASS, OfPredictions
from reportgen.statistics.evidence import Evidence, Proportion, PseudoCounts, Undefined

if TYPE_CHECKING:
    from reportgen.metrics.contingency_table import Predictions
    from reportgen.metrics.summary import Summary

Term = Floats | Codes | Mask  # a value for each cell
FEW_GRADED_CASES = 200  # with fewer, a model's rare wild misses may all be absent


class OfSums(Struct, OfPredictions, frozen=True):
    """The formula takes each term's sum by its name, and that of the cases as `n`."""

    terms: Callable[[Any], dict[str, Term]]  # of one run's answers
    formula: Callable[..., Floats]
    undefined: str = ONE_CLASS
    condition: Callable[[Any], Mask] | None = None  # where the value is the share of the cases that meet it

    def sums(self, answers: "Predictions") -> dict[str, float]:
        return _summed(self.terms(answers), answers)

    def value(self, answers: "Predictions") -> float:
        return float(self.formula(**self.sums(answers)))

    def __call__(self, summary: "Summary") -> Evidence | Undefined:
        if (answers := summary.answers) is None:
            return Undefined(NO_LABELS)
        design, sums = answers.cells.design, self.sums(answers)
        if math.isnan(value := float(self.formula(**sums))):
            return Undefined(self.undefined)

        def pulls() -> RowValues:
            weight = 1.0 if design.weight is None else design.weight
            without = {name: sums[name] - weight * term for name, term in self.terms(answers).items()}
            return design.centred(value - self.formula(n=sums["n"] - weight, **without))

        evidence = Evidence(value, design, pulls, design.effective_size)
        if self.condition and design.is_simple:
            return replace(evidence, exact=Proportion(design.total, design, self.condition(answers)))
        if self.condition and design.weight is not None:
            return replace(evidence, most_cases=design.ungrouped.effective_size)
        return evidence


def _summed(terms: dict[str, Term], answers: "Predictions") -> dict[str, float]:
    mass = answers.cells.design.mass
    columns = {name: term.astype(np.float64, copy=False) for name, term in terms.items()}
    sums = {name: float(term.sum()) if mass is None else dot(term, mass) for name, term in columns.items()}
    return {"n": answers.cells.design.total, **sums}


def mean_of(term: Callable[[Any], Term]) -> OfSums:
    return OfSums(lambda answers: {"rows": term(answers)}, lambda n, rows: ratio(rows, n))


def share_of_rows(condition: Callable[[Any], Mask]) -> OfSums:
    """With the exact interval and test that accuracy has."""
    return replace(mean_of(condition), condition=condition)


def share_of(part: Callable[[Any], Term], whole: Callable[[Any], Term], undefined: str) -> OfSums:
    return OfSums(
        lambda answers: {"part": part(answers), "whole": whole(answers)},
        # Under weights a whole that is left empty is only nearly zero.
        lambda n, part, whole: np.minimum(ratio(part, whole * (whole > 1e-12 * n)), 1),
        undefined,
    )


def _grades(answers: "Predictions") -> dict[str, Term]:
    actual = answers.cells.actual.astype(np.float64)
    predicted = actual + answers.steps
    return {"y": actual, "p": predicted, "yy": actual**2, "pp": predicted**2, "squares": (predicted - actual) ** 2}


def squares_by_chance(n: Any, y: Any, p: Any, yy: Any, pp: Any, **_: Any) -> Any:
    """The sum of squared steps if the same answers were dealt out at random."""
    squares = yy + pp - 2 * ratio(y * p, n)
    return squares * (squares > 1e-12 * (yy + pp))


class _QuadraticKappa(OfSums, frozen=True):
    """On few cases, a difference allows for an unseen one that only one of the two models answers at random."""

    def __call__(self, summary: "Summary") -> Evidence | Undefined:
        evidence = super().__call__(summary)
        if isinstance(evidence, Undefined) or (cases := evidence.design.ungrouped.effective_size) >= FEW_GRADED_CASES:
            return evidence
        return replace(evidence, pseudo_counts=lambda: PseudoCounts((0.0,), (-1 / (cases + 1),)))


QUADRATIC_KAPPA = _QuadraticKappa(_grades, lambda squares, **sums: 1 - ratio(squares, squares_by_chance(**sums)))
