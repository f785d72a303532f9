"""Suites and trends of reports that were judged at an operating point."""

from helpers import random_models

import reportgen


def judged(seed, metric):
    return reportgen.compare(random_models(seed, rows=2000, digits=4), metric=metric)


def test_another_goal_for_the_cut_off_is_no_step():
    trend = reportgen.trend([judged(0, None), judged(0, "recall@fpr:30%"), judged(0, "recall@fpr:1%")]).results
    assert not trend.steps and {step.difference for step in trend.latest_steps} == {0}


def test_a_key_is_one_metric_however_its_number_is_written():
    reports = [judged(0, "recall@fpr:0.05"), judged(1, "recall@fpr:5%")]
    for metric in (None, "sensitivity@fpr:0.050"):
        assert reportgen.combine(reports, metric=metric).verdict.metric == "recall@fpr:5%"


def test_a_suite_says_when_it_mixes_operating_points():
    suite = reportgen.combine([judged(0, "recall@fpr:1%"), judged(1, None)], metric="accuracy")
    assert any("not set alike" in note for note in suite.results.notes)
