"""Claims beside the deciding metric allow for the number of metrics."""

import pytest
from helpers import BREAST_CANCER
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

    assert on_auc().p_adjusted < 0.05 and not on_auc().real and on_auc(metric="auc").real
