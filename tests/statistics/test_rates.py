"""Tests of rates, and effective sizes, against SciPy and brute force."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

import reportgen
from reportgen.statistics import exact_tests
from reportgen.statistics.sampling_design import SamplingDesign


@pytest.mark.parametrize("scale", [1, 1000])
def test_fishers_test_agrees_with_scipy(scale):
    rng = np.random.default_rng(scale)
    for n, rest in (rng.integers(5, 200, (30, 2)) * scale).tolist():
        hits, others = rng.binomial([n, rest], 0.2).tolist()
        wanted = stats.fisher_exact([[hits, n - hits], [others, rest - others]], "greater").pvalue
        assert exact_tests.fisher_exact_p(hits / n, n, others / rest, rest) == pytest.approx(
            wanted if hits / n > others / rest else 1
        )


@pytest.mark.parametrize(("hits", "n", "stated"), [(3, 400, 0.001), (60, 100, 0.8), (0, 20, 0.3), (20, 20, 0.9)])
def test_the_binomial_test_and_the_usual_departure_agree_with_scipy(hits, n, stated):
    tail = min(stats.binom.cdf(hits, n, stated), stats.binom.sf(hits - 1, n, stated))
    assert exact_tests.binomial_test_p(hits / n, n, stated) == pytest.approx(2 * tail)
    usual = stats.binom(n, stated).expect(lambda k: abs(k / n - stated))
    assert exact_tests.expected_absolute_deviation(n, stated) == pytest.approx(usual, rel=0.1)


@pytest.mark.parametrize(("is_weighted", "is_grouped"), [(False, False), (True, False), (False, True), (True, True)])
def test_the_effective_size_of_the_other_rows(is_weighted, is_grouped):
    rng = np.random.default_rng(0)
    codes, weight, group = rng.integers(0, 4, 80), rng.lognormal(size=80), np.arange(80) % 9
    design = SamplingDesign(80, None, weight if is_weighted else None, group if is_grouped else None)
    for code, found in enumerate(design.effective_sizes_without(codes, 4)):
        masses = np.bincount(group if is_grouped else np.arange(80), (codes != code) * (weight if is_weighted else 1.0))
        assert found == pytest.approx(masses.sum() ** 2 / np.sum(masses**2))


@pytest.mark.parametrize("size", [1e7, 1e8, 1e12, 4e15])
def test_fishers_test_of_huge_counts_agrees_with_its_limits(size):
    rate = 0.2 + 3 * np.sqrt(2 * 0.2 * 0.8 / size)
    assert exact_tests.fisher_exact_p(rate, size, 0.2, size) == pytest.approx(stats.norm.sf(3), rel=0.02)
    assert exact_tests.fisher_exact_p(30 / size, size, 12 / size, size) == pytest.approx(
        stats.binom.sf(29, 42, 0.5), rel=1e-4
    )
    assert exact_tests.fisher_exact_p(0.3, size, 0.2, size) == exact_tests.fisher_exact_p(1, size / 1e4, 0, size) == 0


@pytest.mark.parametrize("options", [{}, {"metric": "precision@top:1000000000000"}, {"weight": "w"}, {"ordinal": True}])
def test_memory_does_not_grow_with_the_counts(options):
    rng, classes = np.random.default_rng(0), 3 if "ordinal" in options else 2
    truth = rng.integers(0, classes, 60)
    table = {"actual": truth, "site": rng.choice(["x", "y"], 60), "team": rng.choice(["p", "q"], 60)}
    table |= {"n": rng.integers(10**13, 10**14, 60), "w": rng.random(60) + 0.5}
    for name in "ab":
        scores = (truth + rng.normal(0, 0.4, 60)).clip(0, classes - 1).round(1)
        table |= {f"pred_{name}": scores.round().astype(int)} | ({f"proba_{name}": scores} if classes == 2 else {})
    tracemalloc.start()
    try:
        results = reportgen.compare(table, count="n", by="site", find_slices=True, baseline="a", **options).results
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert results.rows == table["n"].sum() and results.verdict.winner and peak < 50e6
