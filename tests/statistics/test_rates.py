"""Tests of rates, and effective sizes, against SciPy and brute force."""

import numpy as np
import pytest
from scipy import stats

from reportgen.statistics import rates
from reportgen.statistics.design import Design


@pytest.mark.parametrize("scale", [1, 1000])
def test_fishers_test_agrees_with_scipy(scale):
    rng = np.random.default_rng(scale)
    for n, rest in (rng.integers(5, 200, (30, 2)) * scale).tolist():
        hits, others = rng.binomial([n, rest], 0.2).tolist()
        wanted = stats.fisher_exact([[hits, n - hits], [others, rest - others]], "greater").pvalue
        assert rates.exceeds(hits / n, n, others / rest, rest) == pytest.approx(
            wanted if hits / n > others / rest else 1
        )


@pytest.mark.parametrize(("hits", "n", "stated"), [(3, 400, 0.001), (60, 100, 0.8), (0, 20, 0.3), (20, 20, 0.9)])
def test_the_binomial_test_and_the_usual_departure_agree_with_scipy(hits, n, stated):
    tail = min(stats.binom.cdf(hits, n, stated), stats.binom.sf(hits - 1, n, stated))
    assert rates.departs(hits / n, n, stated) == pytest.approx(2 * tail)
    usual = stats.binom(n, stated).expect(lambda k: abs(k / n - stated))
    assert rates.usual_departure(n, stated) == pytest.approx(usual, rel=0.1)


@pytest.mark.parametrize(("is_weighted", "is_grouped"), [(False, False), (True, False), (False, True), (True, True)])
def test_the_effective_size_of_the_other_rows(is_weighted, is_grouped):
    rng = np.random.default_rng(0)
    codes, weight, group = rng.integers(0, 4, 80), rng.lognormal(size=80), np.arange(80) % 9
    design = Design(80, None, weight if is_weighted else None, group if is_grouped else None)
    for code, found in enumerate(design.effective_sizes_without(codes, 4)):
        masses = np.bincount(group if is_grouped else np.arange(80), (codes != code) * (weight if is_weighted else 1.0))
        assert found == pytest.approx(masses.sum() ** 2 / np.sum(masses**2))
