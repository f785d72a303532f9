"""Point values against scikit-learn."""

from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest
from helpers import BREAST_CANCER, DIGITS, SAMPLES, assert_alike, compare_text, figures, random_models, values
from sklearn import metrics

import reportgen
from reportgen.metrics import catalogue
from reportgen.metrics.measures import RowMean
from reportgen.metrics.ranking import sort_scores


def assert_matches(found, wanted):
    for key, value in wanted.items():
        assert found[key] == (None if np.isnan(value) else pytest.approx(value, abs=1e-9)), key


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("classes", [2, 3, 7])
@pytest.mark.parametrize("seed", range(8))
def test_every_metric_agrees_with_scikit_learn(seed, classes, is_weighted):
    frame = random_models(seed, classes, imbalance=1 + 3 * seed, digits=1 + seed % 3)["m0"]
    weight = np.random.default_rng(seed).lognormal(0, 1.5, len(frame)) if is_weighted else None
    results = reportgen.compare(frame.assign(w=weight), weight="w" if is_weighted else None).results
    wanted = oracle.all_metrics(frame, weight, classes)
    assert {key for key in values(results) if not key.startswith("top_")} == wanted.keys()
    assert_matches(values(results), wanted)
    matrix = metrics.confusion_matrix(frame.y_true, frame.y_pred, sample_weight=weight)
    own = results.models[0].matrix
    assert np.allclose(own.counts, matrix) and own.total == pytest.approx(matrix.sum())
    assert np.allclose(own.actual_totals, matrix.sum(axis=1)) and np.allclose(own.predicted_totals, matrix.sum(axis=0))


@pytest.mark.parametrize("seed", range(6))
def test_classes_absent_from_the_truth_or_the_answers(seed):
    frame = random_models(seed, classes=6, rows=90)["m0"]
    frame = frame[frame.y_true < 4].assign(y_pred=lambda own: own.y_pred.replace(1, 2))
    for options in ({}, {"classes": range(6)}):
        assert_matches(values(reportgen.compare(frame, **options).results), oracle.all_metrics(frame, classes=6))


@pytest.mark.parametrize("seed", range(4))
def test_per_class_metrics_are_each_class_against_the_rest(seed):
    frame = random_models(seed, classes=4)["m0"]
    per_class = reportgen.compare(frame).results.models[0].per_class
    for code in range(4):
        own = pd.DataFrame({"y_true": frame.y_true == code, "y_pred": frame.y_pred == code}).astype(int)
        wanted = oracle.all_metrics(own.assign(y_score=frame[f"proba_{code}"]))
        assert_matches({key: column[code] for key, column in per_class.items()}, wanted)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_own_values_ignore_row_order_and_other_models(seed, classes):
    frames = random_models(seed, classes, models=3)
    together = figures(reportgen.compare(frames))
    shuffled = {name: frame.sample(frac=1, random_state=place) for place, (name, frame) in enumerate(frames.items())}
    assert_alike(figures(reportgen.compare(shuffled)), together)
    assert_alike(figures(reportgen.compare({"m1": frames["m1"]}))["models"][0], together["models"][1])


@pytest.mark.parametrize("seed", range(3))
def test_top_k_accuracy(seed):
    frame = random_models(seed, classes=7, digits=9)["m0"]
    found, scores = values(reportgen.compare(frame).results), frame.filter(like="proba_")
    for k in (2, 3, 5):
        assert found[f"top_{k}_accuracy"] == pytest.approx(metrics.top_k_accuracy_score(frame.y_true, scores, k=k))


def test_in_top_k_accuracy_a_tie_counts_against_the_model():
    text = "y_true,proba_0,proba_1,proba_2\n0,.6,.2,.2\n1,.6,.2,.2\n2,.1,.5,.4\n1,.1,.8,.1\n"
    assert values(compare_text(text))["top_2_accuracy"] == 0.75


@pytest.mark.parametrize(("classes", "tolerance"), [(2, 1e-3), (4, 1e-2)])  # averaged curves lie on a grid
@pytest.mark.parametrize("seed", range(4))
def test_curves_enclose_the_metrics_they_show(seed, classes, tolerance):
    frame = random_models(seed, classes, digits=2)["m0"]
    model = reportgen.compare(frame).results.models[0]
    for line, key in ((model.curves.roc, "auc"), (model.curves.precision_recall, "average_precision")):
        assert np.trapezoid(line.y, line.x) == pytest.approx(model.metrics[key].value, abs=tolerance)


def test_gain_and_lift():
    curves = compare_text("y_true,y_score\n" + "1,.9\n0,.8\n1,.7\n" + "0,.1\n" * 7).models[0].curves
    assert [curves.gain.y[percent] for percent in (10, 20, 30, 100)] == [0.5, 0.5, 1, 1]
    assert [curves.lift.y[percent - 1] for percent in (10, 20, 100)] == [5, 2.5, 1]


def test_a_cut_among_tied_scores_finds_their_positives_in_proportion():
    curves = compare_text("y_true,y_score\n" + "1,.9\n0,.9\n" * 2 + "0,.1\n" * 6).models[0].curves
    assert [curves.gain.y[percent] for percent in (10, 20, 40)] == [0.25, 0.5, 1]


def test_truths_that_were_given_no_chance_are_counted():
    results = compare_text("y_true,y_score,n\n1,0,3\n0,1,2\n1,1,7\n0,.2,9\n1,.7,9\n", count="n", metric="log_loss")
    assert "probability 0: m in 5 cases" in results.notes[-1]


def test_a_metric_of_scores_is_one_catalogue_entry(monkeypatch):
    measure = RowMean(lambda summary: summary.truth_probability())
    entry = catalogue.Metric("belief", "Belief", "the truth's mean probability", "sum / n", "{row_sum} / {n}", measure)
    monkeypatch.setattr(catalogue, "CATALOGUE", (*catalogue.CATALOGUE, entry))
    frames = random_models(0, digits=3)
    report = reportgen.compare(frames, metric="belief", require="belief>=0.5")
    a, b = (np.where(frame.y_true, frame.y_score, 1 - frame.y_score) for frame in frames.values())
    (found,) = (item for item in report.results.comparisons if item.metric == "belief")
    assert found.difference == pytest.approx(np.mean(a - b)) and found.low < found.difference < found.high
    report.save("r.md")
    assert report.passed and "Belief at least 50%" in Path("r.md").read_text(encoding="utf-8")


def test_sorting_keeps_scores_apart_that_differ_in_their_last_bits():
    rng = np.random.default_rng(0)
    scores = np.concatenate([0.5 + rng.integers(0, 50, 3000) * 2e-16, rng.standard_normal(3000), [0.0, -0.0, 5e-324]])
    order, ordered = sort_scores(scores)
    assert np.array_equal(ordered, np.sort(scores)) and np.array_equal(scores[order], ordered)


def test_tiny_probabilities_keep_their_order_when_the_other_class_is_positive():
    results = compare_text("y_true,y_score\n0,1e-30\n1,1e-20\n0,1e-25\n1,.9\n", positive=0)
    assert values(results)["auc"] == 1


def test_undefined_is_null_with_a_reason_and_never_zero():
    metrics_found = compare_text("y_true,y_pred\n1,0\n0,0\n1,0\n").models[0].metrics
    assert metrics_found["precision"].value is None and "never predicts" in metrics_found["precision"].reason
    assert metrics_found["mcc"].value == 0


def test_textbook_tables():
    covid = reportgen.compare([SAMPLES / "covid/random_forest.csv", SAMPLES / "covid/knn.csv"], count="n").results
    assert covid.models[0].matrix.counts == [[110, 22], [29, 142]]
    assert covid.worked["precision"] == "142 / 164 = 86.6%"
    assert (covid.verdict.winner, covid.paired) == ("random_forest", False)
    events = values(reportgen.compare(SAMPLES / "events/classifier.csv", count="n").results)
    assert_matches(events, {"accuracy": 0.65, "false_discovery_rate": 30 / 110, "false_omission_rate": 40 / 90})


def test_cost_is_a_metric_like_any_other():
    results = reportgen.compare(BREAST_CANCER, cost="fp=1,fn=5", metric="cost", require="cost<=0.1").results
    cost = results.models[0].metrics["cost"]
    assert cost.low < cost.value == pytest.approx((3 + 5 * 17) / 569) and cost.value < cost.high
    assert results.verdict.leader == "logistic" and len(results.against_reference("cost")) == 2
    assert [check.outcome for check in results.gate.checks] == ["failed", "passed", "failed"]


def test_top_k_applies_only_below_the_number_of_classes():
    assert "top_5_accuracy" in values(reportgen.compare(DIGITS[0]).results)
    assert [key for key in values(reportgen.compare(random_models(0, 3)).results) if "top" in key] == ["top_2_accuracy"]
