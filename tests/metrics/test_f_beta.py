"""F scores of any beta, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from helpers import refusal, values
from sklearn.metrics import fbeta_score

import reportgen
from reportgen.metrics.keys import key_for

RNG = np.random.default_rng(0)
WEIGHTS = RNG.lognormal(size=80)


def noisy(truth, classes):
    return np.where(RNG.random(truth.shape) < 0.6, truth, RNG.integers(0, classes, truth.shape))


@pytest.mark.parametrize(("beta", "weight"), [(2, None), (0.3, "w")])
@pytest.mark.parametrize("task", ["binary", "multiclass", "ordinal", "multilabel"])
def test_values_agree_with_scikit_learn_and_reopen(task, beta, weight, tmp_path):
    classes = {"binary": 2, "multilabel": 2}.get(task, 4)
    truth = RNG.integers(0, classes, (80, 3) if task == "multilabel" else 80)
    predicted = noisy(truth, classes)
    table, averages = {"y_true": truth, "y_pred": predicted}, {"": "macro", "weighted_": "weighted"}
    options = {"binary": {"positive": "1"}, "ordinal": {"ordinal": True}, "multilabel": {"multi_label": True}}
    if task == "binary":
        averages = {"": "binary"}
    if task == "multilabel":
        table = {name: [[str(code) for code in np.flatnonzero(row)] for row in rows] for name, rows in table.items()}
        averages = {"": "macro", "micro_": "micro"}

    def oracle(average):
        return fbeta_score(truth, predicted, beta=beta, average=average, sample_weight=WEIGHTS if weight else None)

    wanted = {f"{prefix}f{beta}": oracle(average) for prefix, average in averages.items()}
    wanted[f"f{beta}[0]"] = oracle(None)[0]
    frame = pd.DataFrame(table).assign(w=WEIGHTS)
    report = reportgen.compare(frame, metric=f"F{beta}", show=list(wanted), weight=weight, **options.get(task, {}))
    assert {key: values(report.results)[key] for key in wanted} == pytest.approx(wanted)
    report.save(tmp_path / "r.json")
    assert reportgen.load(tmp_path / "r.json").results.models == report.results.models


def test_the_worked_formula_gives_the_value():
    table = {"y_true": [1] * 10 + [0] * 20, "y_pred": [1] * 7 + [0] * 18 + [1] * 5}
    formula, _, shown = reportgen.compare(table, show="f2").results.worked["f2"].partition(" = ")
    assert (formula, shown) == ("5 × 7 / (5 × 7 + 5 + 4 × 3)", f"{35 / 52:.1%}")


@pytest.mark.parametrize(
    ("name", "key"),
    [("F2.0", "f2"), ("f.50", "f0.5"), ("f1.0", "f1"), ("Macro F2 score", "f2"), ("F10[a.low]", "f10[a.low]")],
)
def test_spellings(name, key):
    assert key_for(name, "--show") == key


@pytest.mark.parametrize(
    ("name", "words"), [("f0", "must lie from"), ("f05", "decimal point"), ("micro_f2", "does not apply")]
)
def test_refusals(name, words):
    with refusal(words):
        reportgen.compare({"y_true": [0, 1], "y_pred": [0, 1]}, metric=name)
