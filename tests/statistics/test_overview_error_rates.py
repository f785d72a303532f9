"""A quick, seeded subset of the simulated suites and trends. Each limit leaves room for the luck of so few trials."""

import error_rates
import overview_situations
import pytest


@pytest.mark.parametrize("name", ["tiny_sets", "three_sets_real_gap", "real_step"])
def test_claims_are_rarely_false_and_real_ones_are_found(name):
    found = error_rates.rates(getattr(overview_situations, name), trials=24, seed=0, growth=1)
    assert found.get("false", 0) <= 0.125 and found.get("covers", 1) >= 0.875 and found.get("finds", 1) >= 0.65
