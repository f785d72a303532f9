"""A quick, seeded subset of benchmarks/error_rates.py. Each limit leaves room for the luck of so few trials."""

import error_rates
import pytest
from situations import SITUATIONS

BY_NAME = {name: situation for own in SITUATIONS.values() for name, situation in own.items()}
QUICK = [
    *("nearby_cut_offs", "rare_positives_real_gap", "auc_of_few_positives", "people", "heavy_weights", "weak_rivals"),
    *("five_runs", "five_runs_against_an_unsteady_one", "identical_runs_at_nearby_cut_offs", "rows_to_settle_in_folds"),
    *("five_folds", "many_folds", "fold_offsets", "people_across_folds", "side_claims", "weak_slice", "miscalibration"),
    *("six_labels", "near_against_wild"),
    *("overconfident_log_loss", "rare_class_among_three", "rare_label_traded", "collapsing_class"),
]


@pytest.mark.parametrize("name", QUICK)
def test_claims_are_rarely_false_and_real_ones_are_found(name):
    found = error_rates.rates(BY_NAME[name], trials=60, seed=0, growth=1)
    assert found.get("false", 0) <= 0.1 and found.get("covers", 1) >= 0.88 and found.get("finds", 1) >= 0.65


def test_every_other_situation_runs():
    assert all(error_rates.rates(BY_NAME[name], trials=1, seed=0, growth=1) for name in BY_NAME if name not in QUICK)
