"""Requirements on one end of a metric's confidence interval."""

import numpy as np
import pandas as pd
import pytest
from helpers import refusal
from scipy import special
from statsmodels.stats.proportion import proportion_confint

import reportgen


def finding(hits, positives=50, **columns):
    """A model that finds this many positive cases, and raises no false alarm."""
    truth = np.repeat([1, 0], [positives, 2 * positives])
    return pd.DataFrame({"y_true": truth, "y_pred": (np.arange(len(truth)) < hits).astype(int), **columns})


def outcomes(report):
    return [check.outcome for check in report.results.gate.checks]


@pytest.mark.parametrize("key", ["recall", "recall[1]", "Sensitivity"])
def test_a_rule_holds_wilsons_limit(key):
    low, high = proportion_confint(46, 50, method="wilson")
    rules = [f"{key}.{end}>={at + step}" for end, at in (("low", low), ("HIGH", high)) for step in (-1e-6, 1e-6)]
    assert outcomes(reportgen.compare(finding(46), require=rules)) == ["passed", "failed"] * 2


def test_the_worst_slice_is_that_with_the_lowest_limit():
    frame = pd.concat([finding(12, 12, site="small"), finding(380, 400, site="large")])
    _, by_site = reportgen.compare(frame, require="recall.low>=0.94", each="site").results.decision.checks
    assert [(item.where, item.outcome) for item in by_site.findings] == [("small", "failed"), ("large", "failed")]


def test_the_closest_model_is_that_with_the_nearest_limit():
    truth = np.repeat([1, 0], [200, 400])
    rows = np.arange(600)
    models = {"pred_few": rows < 5, "pred_many": (rows < 180) | (rows >= 580)}  # precisions of 100% and 90%
    table = {"y_true": truth} | {name: flags.astype(int) for name, flags in models.items()}
    decision = reportgen.compare(table, require="precision.low>=0.99", metric="precision").results.decision
    assert (decision.action, decision.subject) == ("none", "many")


@pytest.mark.parametrize(
    ("rules", "options"),
    [
        (["recall.low>=0.85"], {}),
        (["f0.5.low>=0.6", "fpr.high<=0.1"], {"group": "g"}),
        (["recall.low>=0.8"], {"weight": "w"}),
    ],
)
def test_the_cut_off_that_is_offered_passes(rules, options):
    rng = np.random.default_rng(0)
    truth = (rng.random(600) < 0.3).astype(int)
    scores = special.expit(rng.normal(2.5 * truth - 4))
    table = {"y_true": truth, "y_score": scores, "g": rng.integers(0, 60, 600), "w": rng.uniform(1, 3, 600)}
    cut_off = reportgen.compare(table, require=rules, **options).results.decision.cut_off
    again = reportgen.compare(table, require=rules, threshold=cut_off.threshold, **options).results
    assert again.gate.passed and len(cut_off.ends) == len(rules)
    for key, end, value in cut_off.ends:
        assert getattr(again.models[0].metrics[key], end) == pytest.approx(value)


def test_no_cut_off_is_offered_where_the_cases_are_too_few_for_any():
    frame = finding(0, 20).assign(y_score=np.linspace(0.4, 0, 60))
    assert reportgen.compare(frame, require="recall>=0.9").results.decision.cut_off
    assert not reportgen.compare(frame, require="recall.low>=0.9").results.decision.cut_off


def test_suites_and_trends_hold_the_limit(tmp_path):
    gated = {
        name: reportgen.compare({"m": finding(hits)}, require="f2.low>=0.9") for name, hits in (("a", 50), ("b", 46))
    }
    gated["b"].save(tmp_path / "b.json")
    assert reportgen.load(tmp_path / "b.json").results.decision.checks[0].rule.end == "low"
    assert outcomes(reportgen.combine(gated)) == ["passed", "failed"]
    assert outcomes(reportgen.trend([*gated.values()], require=["f2>=0.9", "f2.low>=0.9"])) == ["passed", "failed"]


@pytest.mark.parametrize(
    "options", [{"metric": "recall.low"}, {"show": "recall@fpr:0.05.low"}, {"require": "recall.low.high>=0.5"}]
)
def test_an_end_is_refused_anywhere_else(options):
    with refusal("belongs in a requirement"):
        reportgen.compare(finding(46), **options)


def test_an_inconclusive_rule_does_not_make_a_worse_baseline_the_closest():
    models = {"old": finding(40), "new": finding(44).assign(y_pred=lambda rows: rows.y_pred * (rows.index > 1))}
    report = reportgen.compare(models, baseline="old", require="recall.low>=0.9", max_drop="recall=0.001")
    assert (outcomes(report), report.results.decision.subject) == (["failed", "inconclusive"], "new")
    assert report.results.verdict.sentences[0].startswith("new")
