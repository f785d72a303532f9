"""Claims beside the deciding metric allow for the number of metrics."""

import pytest
from helpers import BREAST_CANCER, side_by_side
from scipy.stats import binomtest
from statsmodels.stats.multitest import multipletests

import reportgen

MIRRORS = {
    "error_rate": "accuracy",
    "false_positive_rate": "specificity",
    "false_negative_rate": "recall",
    "false_discovery_rate": "precision",
    "false_omission_rate": "npv",
}


def test_holms_method_runs_over_the_other_metrics_and_counts_mirrors_once():
    results = reportgen.compare(BREAST_CANCER[:2]).results
    found = {item.metric: item for item in results.comparisons}
    others = [item for key, item in found.items() if key != "accuracy" and key not in MIRRORS]
    wanted = multipletests([item.p for item in others], method="holm")[1]
    assert [item.p_across_metrics for item in others] == pytest.approx(wanted)
    assert found["accuracy"].p_across_metrics is None
    assert all(found[key].p_across_metrics == found[mirror].p_across_metrics for key, mirror in MIRRORS.items())


def test_a_difference_that_is_clear_only_within_its_metric_counts_only_if_that_metric_decides():
    def on_auc(**options):
        return reportgen.compare(BREAST_CANCER, baseline="logistic", **options).results.against_reference("auc")["knn"]

    assert on_auc().p_adjusted < 0.05 and not on_auc().is_significant and on_auc(metric="auc").is_significant


def with_two_weak_models(only_a, only_b):
    patterns = [(300, 1, 1, 1, 1, 1), (300, 0, 0, 0, 0, 0), (only_a, 1, 1, 0, 0, 0), (only_b, 1, 0, 1, 0, 0)]
    return side_by_side(*patterns, (40, 0, 0, 0, 1, 1), (1, 0, 0, 0, 0, 1), models="abcd")


def test_weak_models_do_not_hide_a_winner():
    results = with_two_weak_models(17, 6)
    gap = results.against_reference("accuracy")["b"]
    assert gap.p == pytest.approx(binomtest(6, 23).pvalue) and gap.p_adjusted == pytest.approx(2 * gap.p)
    assert gap.p < 0.05 < gap.p_adjusted and gap.is_significant and results.verdict.winner == "a"
    verified = {(item.metric, item.a, item.b) for item in results.comparisons if item.rank_verified}
    assert verified == {(key, "a", rival) for key in ("accuracy", "error_rate") for rival in "bcd"}


def test_no_pair_is_spared_the_correction_unless_the_leader_wins_them_all():
    results = with_two_weak_models(15, 6)
    assert results.verdict.winner is None and not any(item.rank_verified for item in results.comparisons)
