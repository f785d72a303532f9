"""The two tests of a slice: a model's mistakes against its own elsewhere, and against another model's there."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.arrays import Codes, Floats, Mask, code_group_pairs, ratio, sums_by
from reportgen.evaluation.slices.partition import MIN_CASES
from reportgen.evaluation.slices.slice_rates import (
    ClassMix,
    Hits,
    SliceRates,
    hits_by_slice,
    p_over_runs,
    rates_by_slice,
    sum_of_others,
)
from reportgen.results.base import SIGNIFICANCE, MistakeKind
from reportgen.statistics import exact_tests
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.testset import take_rows

Pair = tuple[str, str | None]  # a model, and the one that it is held against; None for itself elsewhere


class SliceTestResult(Struct, frozen=True):
    """The result of one test in one slice: the two error rates and the unadjusted p-value."""

    code: int
    pair: Pair
    rate: float
    other_rate: float
    p: float
    strength: float  # ranks those whose p is too small for a float


def _mean_over_runs(runs: Sequence[Mask | Floats]) -> Floats | Codes:
    """Return each row's mean mistake over the runs."""
    is_plain = len(runs) == 1 and runs[0].dtype == np.bool_
    shares: Floats | Codes = runs[0].view(np.int8) if is_plain else np.mean(runs, axis=0)
    return shares


def _median_of_others(code: int, rates: SliceRates) -> float:
    """Return the weighted median rate of the other slices.

    Beside one that is very good, all the ordinary ones would seem to fail.
    """
    others = (rates.totals > 0) & (np.arange(len(rates.totals)) != code)
    shares = rates.inside[:, others].mean(axis=0)
    return float(np.quantile(shares, 0.5, weights=rates.totals[others], method="inverted_cdf"))


class SliceTester(Struct, frozen=True, dict=True):
    """The tests of slices for one kind of mistake, on the rows where it can be made."""

    kind: MistakeKind
    rows: Codes | slice
    design: SamplingDesign
    classes: Codes | None  # where there are several
    wrong: Mapping[str, Sequence[Mask | Floats]]  # each model's runs
    pairs: list[Pair]  # the first is a model against itself
    variance_inflation: float  # under cross-validation, how many times the variance of a difference grows

    @cached_property
    def _mistakes(self) -> dict[str, list[Hits]]:
        return {name: list(map(Hits.of, runs)) for name, runs in self.wrong.items()}

    @cached_property
    def _changes(self) -> dict[Pair, tuple[Codes, Floats]]:
        """The rows on which two models differ, and by how much of a mistake."""
        changes: dict[Pair, tuple[Codes, Floats]] = {}
        for model, rival in self.pairs:
            if rival is not None:
                change = _mean_over_runs(self.wrong[model]) - _mean_over_runs(self.wrong[rival])
                rows = np.flatnonzero(change)
                changes[model, rival] = rows, change[rows].astype(np.float64)
        return changes

    def results(self, slices: Codes, is_candidate: Mask, only: Pair | None = None) -> Iterator[SliceTestResult]:
        """Yield a result for each pair, or for `only` one, in each candidate slice that has enough cases."""
        codes, size = slices[self.rows], len(is_candidate)
        rates = rates_by_slice(codes, size, self._mistakes[self.pairs[0][0]], self.design)
        mix = None if self.classes is None else ClassMix.of(codes, size, self.classes, self.design)
        tested = np.flatnonzero(
            is_candidate & (np.minimum(rates.cases, sum_of_others(rates.cases)) >= MIN_CASES)
        ).tolist()
        for pair in [only] if only else self.pairs:
            if pair[1] is None:
                yield from self._test_against_rest(rates, mix, tested)
            else:
                yield from self._test_against_rival(pair, codes, rates.totals, mix, tested)

    def _test_against_rest(
        self, rates: SliceRates, mix: ClassMix | None, tested: list[int]
    ) -> Iterator[SliceTestResult]:
        """Test whether the model makes more mistakes in each slice than elsewhere, by Fisher's test.

        It must fail against the rest as it is, the rest with the slice's mix of classes, and a typical slice.
        """
        adjusted_for_mix = mix.adjust(rates, self._mistakes[self.pairs[0][0]]) if mix else rates
        for code in tested:
            inside, outside = float(rates.inside[:, code].mean()), float(rates.outside[:, code].mean())
            p = max(rates.p_of_excess(code), adjusted_for_mix.p_of_excess(code) if mix else 0)
            if p < SIGNIFICANCE:
                p = max(
                    p,
                    exact_tests.fisher_exact_p(
                        inside, rates.sizes[code], _median_of_others(code, rates), rates.other_sizes[code]
                    ),
                )
            yield SliceTestResult(
                code, self.pairs[0], inside, outside, p, (inside - outside) * math.sqrt(rates.sizes[code])
            )

    def _test_against_rival(
        self, pair: Pair, codes: Codes, totals: Floats, mix: ClassMix | None, tested: list[int]
    ) -> Iterator[SliceTestResult]:
        """Test whether one model makes more mistakes than another in each slice, by McNemar's test.

        A model that is behind elsewhere too must be clearly further behind in the slice.
        """
        model_rates, rival_rates = (
            ratio(hits_by_slice(codes, len(totals), self._mistakes[name], self.design), totals) for name in pair if name
        )
        net, gross, squares = self._change_sums(pair, codes, len(totals))
        elsewhere = (
            mix.expected(Hits(*self._changes[pair])) if mix else ratio(sum_of_others(net), sum_of_others(totals), 0)
        )
        errors = np.sqrt(ratio(squares, totals**2, 0))
        other_errors = np.sqrt(
            ratio(sum_of_others(squares), sum_of_others(totals) ** 2, 0) * (mix.design_effect if mix else 1)
        )
        for code in tested:
            drop, p, strength = net[code] / totals[code], 1.0, 0.0
            if drop > 0:
                # Equal rows that would give the same sums; without weights, groups or runs, just the changed ones.
                changed = gross[code] ** 2 / squares[code]
                p = exact_tests.binomial_test_p(min((1 + net[code] / gross[code]) / 2, 1), changed, 0.5) / 2
                p = max(p, p_over_runs(drop, errors[code], model_rates[:, code], rival_rates[:, code]))
                strength = drop / errors[code]
                if elsewhere[code] > 0:
                    lead = (drop - elsewhere[code]) / math.hypot(errors[code], other_errors[code])
                    p = max(p, float(special.ndtr(-lead)))
                p = 1.0 if net[code] < exact_tests.ROUNDING_TOLERANCE * gross[code] else p
            yield SliceTestResult(
                code, pair, float(model_rates[:, code].mean()), float(rival_rates[:, code].mean()), p, strength
            )

    def _change_sums(self, pair: Pair, codes: Codes, size: int) -> tuple[Floats, Floats, Floats]:
        """Return each slice's sums of the changes, their sizes and their squares, over independent cases or groups."""
        rows, moves = self._changes[pair]
        count, weight, group = (
            take_rows(column, rows) for column in (self.design.count, self.design.weight, self.design.group)
        )
        owners, moves = codes[rows], moves if weight is None else moves * weight
        if group is not None:
            units, owners = code_group_pairs(owners, size, group)
            moves, count = sums_by(units, moves if count is None else moves * count, 0), None
        terms = moves, np.abs(moves), moves**2 * self.variance_inflation
        net, gross, squares = (sums_by(owners, term if count is None else term * count, size) for term in terms)
        return net, gross, squares
