"""Keys with a parameter: their spellings, and their values against brute force."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from helpers import refusal, values
from scipy import special, stats

import reportgen
from reportgen.metrics.keys import key_for


def scored(seed, rows=60, digits=1, models=1, prevalence=0.35):
    rng = np.random.default_rng(seed)
    truth = np.append([0, 1], rng.random(rows - 2) < prevalence).astype(int)
    frames = {
        f"m{place}": pd.DataFrame({"y_true": truth, "y_score": special.expit(rng.normal(2 * truth - 1)).round(digits)})
        for place in range(models)
    }
    return frames if models > 1 else frames["m0"]


def flags_at(scores, depth):
    return [min(max(Fraction(depth - int((scores > own).sum()), int((scores == own).sum())), 0), 1) for own in scores]


def brute_force(frame, rate, k, risk):
    """Every depth in turn, in exact fractions."""
    y, scores = frame.y_true.tolist(), frame.y_score.to_numpy()
    n, positives = len(y), sum(y)
    found = [sum(flag for flag, own in zip(flags_at(scores, j), y, strict=True) if own) for j in range(n + 1)]
    share, depths = Fraction(rate), list(enumerate(found))
    at_precision = max(j for j, tp in depths if tp >= share * j)
    at_recall = min(j for j, tp in depths if tp >= share * positives)
    recall, alarms = (float((scores[frame.y_true == side] >= 0.5).mean()) for side in (1, 0))
    q, acted = float(share), frame.y_true[scores >= risk]
    return {
        f"recall@fpr:{rate}": max(tp for j, tp in depths if j - tp <= share * (n - positives)) / positives,
        f"recall@precision:{rate}": found[at_precision] / positives if at_precision else None,
        f"specificity@recall:{rate}": 1 - (at_recall - found[at_recall]) / (n - positives),
        f"precision@recall:{rate}": found[at_recall] / at_recall,
        f"precision@top:{k}": found[k] / k,
        f"precision@prevalence:{rate}": q * recall / (q * recall + (1 - q) * alarms),
        f"npv@prevalence:{rate}": (1 - q) * (1 - alarms) / ((1 - q) * (1 - alarms) + q * (1 - recall)),
        f"net_benefit@{risk}": (acted.sum() - (1 - acted).sum() * risk / (1 - risk)) / n,
    }


def assert_agrees(results, wanted):
    for key, value in wanted.items():
        own = results.models[0].metrics[key]
        assert own.value == (None if value is None else pytest.approx(float(value))), key
        assert value is None or own.low <= own.value <= own.high, key


@pytest.mark.parametrize("option", [None, "count", "weight"])
@pytest.mark.parametrize("seed", range(12))
def test_values_agree_with_brute_force(seed, option):
    rng, frame = np.random.default_rng(seed), scored(seed, 30, digits=1 + seed % 3)
    frame["n"] = rng.integers(1, 4, len(frame)) if option else 1
    rows = frame.loc[frame.index.repeat(frame.n)]
    rate = ["0.05", "0.2", "0.5", "0.75", "0.9", "0.95"][seed % 6]
    wanted = brute_force(rows, rate, int(rng.integers(1, len(rows) + 1)), [0.1, 0.3, 0.7][seed % 3])
    results = reportgen.compare(frame, show=list(wanted), **({option: "n"} if option else {"pool": True})).results
    assert_agrees(results, wanted)


@pytest.mark.parametrize("seed", range(4))
def test_fractional_weights_agree_with_brute_force_whatever_their_scale(seed):
    frame = scored(seed, 40, digits=8).assign(n=np.random.default_rng(seed).integers(1, 4, 40))
    wanted = brute_force(frame.loc[frame.index.repeat(frame.n)], "0.3", 17, 0.3)
    top = wanted.pop("precision@top:17")
    # Fractional weights take just the share of a row that reaches the recall.
    ranked = frame.sort_values("y_score", ascending=False)
    hits = (ranked.n * ranked.y_true).cumsum()
    needed = 0.3 * hits.iloc[-1]
    wanted["precision@recall:0.3"] = needed / (needed + ranked.n[(hits < needed) & (ranked.y_true == 0)].sum())
    assert_agrees(reportgen.compare(frame.assign(n=frame.n / 977), show=list(wanted), weight="n").results, wanted)
    wanted = {"precision@top:17": top}
    frame.loc[frame.y_score.idxmin(), "n"] = 1
    frame["n"] += 0.5 * (frame.y_score == frame.y_score.min())
    assert_agrees(reportgen.compare(frame, show=list(wanted), weight="n").results, wanted)


KEYS = ["recall@fpr:0.1", "recall@precision:0.7", "specificity@recall:0.8", "precision@top:90", "net_benefit@0.3"]


def figures_of(results):
    estimates = [model.metrics[key] for model in results.models for key in KEYS]
    tests = [own.p for own in results.comparisons if own.metric in KEYS]
    return [end for own in estimates for end in (own.value, own.low, own.high)] + tests


def test_counts_give_the_intervals_and_tests_of_their_rows():
    a, b = scored(0, 900, models=2).values()
    rows = pd.DataFrame({"y_true": a.y_true, "score_a": a.y_score, "score_b": b.y_score})
    counted = reportgen.compare(rows.value_counts().reset_index(), count="count", show=KEYS).results
    assert figures_of(counted) == pytest.approx(figures_of(reportgen.compare(rows, show=KEYS).results))


def test_a_score_of_the_other_class_gives_the_same_figures():
    frames = scored(1, 400, digits=2, models=2)
    turned = {name: own.assign(y_score=(1 - own.y_score).round(2)) for name, own in frames.items()}
    wanted = reportgen.compare(frames, metric=KEYS[0], show=KEYS).results
    found = reportgen.compare(turned, score_means="0", metric=KEYS[0], show=KEYS).results
    assert figures_of(found) == pytest.approx(figures_of(wanted))
    assert found.cut_offs == wanted.cut_offs


def test_the_interval_of_recall_allows_for_its_cut_off():
    frame, rate = scored(2, 1500, digits=8), 0.1
    y, scores = frame.y_true.to_numpy(), frame.y_score.to_numpy()
    negatives = np.sort(scores[y == 0])[::-1]

    def flagged(at):
        return scores > negatives[math.floor(at * len(negatives))]

    margin = stats.norm.ppf(0.975) * math.sqrt(rate * (1 - rate) / len(negatives))
    recall, alarms = flagged(rate)[y == 1].mean(), flagged(rate)[y == 0].mean()
    slope = (flagged(rate + margin)[y == 1].mean() - flagged(rate - margin)[y == 1].mean()) / (2 * margin)
    variance = recall * (1 - recall) / y.sum() + slope**2 * alarms * (1 - alarms) / len(negatives)
    own = reportgen.compare(frame, show="recall@fpr:0.1").results.models[0].metrics["recall@fpr:0.1"]
    assert (own.high - own.low) / 2 == pytest.approx(1.96 * math.sqrt(variance), rel=0.01)


def test_specificity_at_a_recall_mirrors_recall_at_a_false_positive_rate():
    frame = scored(3, 800, digits=2)
    own = reportgen.compare(frame, show="specificity@recall:0.9").results.models[0].metrics["specificity@recall:0.9"]
    mirrored = reportgen.compare(frame, positive="0", show="recall@fpr:0.1").results.models[0].metrics["recall@fpr:0.1"]
    assert (own.value, own.low, own.high) == pytest.approx((mirrored.value, mirrored.low, mirrored.high))


def test_net_benefit_has_a_t_interval():
    frame = scored(4, 2000, digits=3)
    gains = (frame.y_score >= 0.2) * np.where(frame.y_true, 1, -0.25)
    own = reportgen.compare(frame, show="net_benefit@0.2").results.models[0].metrics["net_benefit@0.2"]
    assert (own.low, own.high) == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval(), abs=2e-5)


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"group": "g"}])
def test_no_false_alarm_among_few_negatives_is_no_proof_of_precision_at_a_low_prevalence(options):
    frame = pd.DataFrame({"y_true": [1] * 100 + [0] * 100, "y_pred": [1] * 90 + [0] * 110, "w": 1.5, "g": range(200)})
    results = reportgen.compare(frame, show="precision@prevalence:0.01", **options).results
    own = results.models[0].metrics["precision@prevalence:0.01"]
    assert (own.value, own.high) == (1, 1)
    assert own.low < 0.15


@pytest.mark.parametrize(
    ("written", "key"),
    [
        ("Sensitivity @ FPR: 5%", "recall@fpr:5%"),
        ("tpr@false_positive_rate:0.050", "recall@fpr:0.050"),
        ("PPV@top:1e3", "precision@top:1e3"),
        ("tnr@sensitivity:.95", "specificity@recall:.95"),
        ("net-benefit@30%", "net_benefit@30%"),
        ("recall[a@b]", "recall[a@b]"),
    ],
)
def test_spellings(written, key):
    assert key_for(written, "--metric") == key


def test_equal_spellings_are_one_metric_under_the_first():
    results = reportgen.compare(
        scored(0, 200, models=2),
        metric="recall@fpr:0.10",
        show="sensitivity@fpr:10%",
        require="recall@fpr:.1>=0.01",
        max_drop="tpr@fpr:0.1=90%",
        baseline="m0",
    ).results
    assert [key for key in values(results) if "@" in key] == ["recall@fpr:0.10"]
    assert [(check.metric, check.outcome) for check in results.gate.checks] == [("recall@fpr:0.10", "passed")] * 2


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("recall@fpr:5", "above 0 and below 1. For a percentage, write 5%"),
        ("recall@fpr:0", "above 0 and below 1"),
        ("net_benefit@100%", "above 0 and below 1"),
        ("recall@precision:-0.2", "above 0 and below 1"),
        ("recall@fpr:nan", "should end in a number"),
        ("recall@fpr:", "should end in a number"),
        ("recall@fpr:0.0.1", "not a number"),
        ("precision@top:2.5", "whole number"),
        ("precision@top:100%", "whole number"),
        ("precision@top:0", "whole number"),
        ("precision@200", "as in recall@fpr:0.05.*precision@top:200"),
        ("f1@fpr:0.1", "there is no metric"),
    ],
)
def test_bad_parameters_are_refused_before_reading(key, words):
    with refusal(f"--show: .*{words}"):
        reportgen.compare("absent.csv", show=key)


def test_what_a_key_cannot_be_asked_of():
    frame = scored(0)
    with refusal("does not apply to 3 classes"):
        reportgen.compare({"y_true": [0, 1, 2, 1], "y_pred": [0, 1, 2, 2]}, show="recall@fpr:0.1")
    with refusal("undefined here, because the file has no scores"):
        reportgen.compare({"y_true": [0, 1, 0, 1], "y_pred": [0, 1, 1, 1]}, metric="recall@fpr:0.1")
    with refusal("holds only 60 cases"):
        reportgen.compare(frame, metric="precision@top:61")
    results = reportgen.compare(frame, raw_scores=True, show=["net_benefit@0.2", "recall@fpr:0.1"]).results
    assert "Net benefit at 20% risk cannot be shown, because the scores are not probabilities." in results.notes
    assert results.verdict.key_metrics[:2] == ["auc", "recall@fpr:0.1"]


def test_the_list_of_metrics_has_them(run):
    assert "specificity@recall:0.95" in run("metrics").stdout
