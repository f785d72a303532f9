"""Metrics of one class against the rest, such as recall[cat]."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ANIMALS, random_models, refusal, write
from scipy import stats
from sklearn import metrics

import reportgen

ORACLES = {
    "recall": metrics.recall_score,
    "precision": metrics.precision_score,
    "f1": metrics.f1_score,
    "specificity": lambda truth, answers, **more: metrics.recall_score(~truth, ~answers, **more),
}


def animals(classes=4, names=ANIMALS):
    weights = np.random.default_rng(0).integers(1, 5, 300)
    return {
        name: pd.DataFrame({"y_true": names[own.y_true], "y_pred": names[own.y_pred], "w": weights})
        for name, own in random_models(1, classes, rows=300).items()
    }


@pytest.mark.parametrize("key", ORACLES)
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("weight", [None, "w"])
def test_values_are_those_of_scikit_learn(key, classes, weight):
    frames = animals(classes)
    results = reportgen.compare(frames, metric=f"{key}[cat]", weight=weight).results
    for model, own in zip(results.models, frames.values(), strict=True):
        wanted = ORACLES[key](own.y_true == "cat", own.y_pred == "cat", sample_weight=own.w if weight else None)
        found = model.metrics[f"{key}[cat]"]
        assert found.value == pytest.approx(wanted) and found.low < wanted < found.high
    leader = results.model(results.verdict.leader).metrics[f"{key}[cat]"].value
    assert results.worked[f"{key}[cat]"].endswith(f"= {leader:.1%}")


def test_recall_gets_wilsons_interval_and_mcnemars_test():
    frames = animals()
    a, b = ((own.y_pred == "dog")[own.y_true == "dog"] for own in frames.values())
    results = reportgen.compare(frames, metric="sensitivity[dog]").results
    found, limits = (
        results.models[0].metrics["recall[dog]"],
        stats.binomtest(a.sum(), len(a)).proportion_ci(method="wilson"),
    )
    assert (found.low, found.high) == pytest.approx(limits)
    (comparison,) = (item for item in results.comparisons if item.metric == "recall[dog]")
    assert comparison.p == pytest.approx(stats.binomtest((a & ~b).sum(), (a != b).sum()).pvalue)


@pytest.mark.parametrize("label", ["<=50K", "a, b=c", "<b>|@x", "{tp} $1$"])
def test_any_class_can_be_named_and_stays_text(label):
    frames = animals(3, np.array([label, "cat", "dog"]))
    rules = {"require": f"recall[{label}]>=0.99", "max_drop": f"f1[{label}]=0.5,accuracy=0.5"}
    report = reportgen.compare(frames, baseline="m0", metric=f"precision[{label}]", **rules)
    assert [check.outcome for check in report.results.gate.checks] == ["failed", "passed", "passed"]
    report.save("r.json")
    reportgen.load("r.json").save("r.html", "r.md")
    assert "<b>|" not in Path("r.html").read_text(encoding="utf-8")
    assert " “<b>" not in Path("r.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"require": "recall[cats]>0.5"}, "--require: there is no class 'cats'. Did you mean 'cat'"),
        ({"max_drop": "f1[cow]=0.1"}, "--max-drop: there is no class 'cow'.* The classes are 'ant', 'cat'"),
        ({"max_drop": "f1[cat]"}, "should look like"),
        ({"metric": "mcc[cat]"}, "only precision, recall, specificity and f1 can be asked of one class"),
    ],
)
def test_refusals(options, words):
    with refusal(words):
        reportgen.compare(animals(), baseline="m0", **options)


def test_a_saved_metric_of_an_unknown_class_is_refused():
    stored = json.dumps(reportgen.compare(animals(), metric="recall[cat]").to_dict())
    with refusal("damaged"):
        reportgen.load(write(stored.replace("recall[cat]", "recall[cow]"), "r.json"))
