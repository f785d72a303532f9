"""The result is one that a model could give."""

import numpy as np
import pandas as pd
import pytest
from helpers import ANIMALS, assert_reads_as, one_model, refusal, values

import reportgen


def advised(caught):
    return str(caught.value).partition("answer_map='")[2].partition("'")[0]


@pytest.mark.parametrize(
    ("classes", "order"), [(2, [1, 0]), (3, [2, 0, 1]), (4, [0, 1, 3, 2]), (12, [0, 1, 10, 11, *range(2, 10)])]
)
def test_answers_in_another_order_of_classes(classes, order):
    frame, scores = one_model(classes=classes, rows=900)
    by_class = {f"proba_{code}": scores[:, place] for place, code in enumerate(order)}
    for table in ({"y_pred": np.take(order, frame.y_pred)}, by_class):
        table = {"y_true": frame.y_true} | table
        with refusal("--answer-map") as caught:
            reportgen.compare(table)
        results = reportgen.compare(table, answer_map=advised(caught)).results
        assert_reads_as(results, frame, None if "y_pred" in table else scores)


def test_the_advice_holds_beside_class_names_and_a_bad_model_can_be_kept():
    frame, _ = one_model(rows=300)
    shifted = frame.assign(y_pred=(frame.y_pred + 1) % 3)
    with refusal("--answer-map ant=dog") as caught:
        reportgen.compare(shifted, class_names=ANIMALS[:3])
    assert_reads_as(reportgen.compare(shifted, class_names=ANIMALS[:3], answer_map=advised(caught)).results, frame)
    assert_reads_as(reportgen.compare(shifted, answer_map="0=0").results, shifted)


@pytest.mark.parametrize("scale", [1, 40])
def test_a_lone_score_for_the_other_class(scale):
    frame, scores = one_model(classes=2, rows=300)
    table = {"y_true": frame.y_true, "y_score": scores[:, 0] * scale}
    with refusal("clearly worse than guessing.*--score-means 0"):
        reportgen.compare(table)
    assert values(reportgen.compare(table, score_means=0).results)["auc"] > 0.9
    assert values(reportgen.compare(table, score_means=1).results)["auc"] < 0.1


def test_many_classes_in_another_order_show_in_few_rows_and_guessing_does_not():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 300, 2000)
    with refusal("--answer-map.* and so on"):
        reportgen.compare({"y_true": truth, "y_pred": rng.permutation(300)[truth]}, classes=range(300))
    assert reportgen.compare({"y_true": truth, "y_pred": rng.permutation(truth)}).results.rows == 2000


@pytest.mark.parametrize("classes", [2, 3])
def test_first_and_second_choices_are_not_models(classes):
    frame, scores = one_model(classes=classes)
    ranks = np.argsort(-scores, axis=1)
    table = pd.DataFrame({"y_true": frame.y_true, "top1_pred": ranks[:, 0], "top2_pred": ranks[:, 1]})
    with refusal("never agree.*--predicted top1_pred"):
        reportgen.compare(table)
    assert_reads_as(reportgen.compare(table, predicted="top1_pred").results, frame)


@pytest.mark.parametrize(
    "names", [["p0", "p1", "p2"], ["prob_1", "prob_2", "prob_3"], ["top1_score", "top2_score", "top3_score"]]
)
@pytest.mark.parametrize("has_answers", [True, False])
def test_scores_by_rank_are_not_scores_by_class(names, has_answers):
    frame, scores = one_model()
    table = frame[["y_true", "y_pred"][: 1 + has_answers]].assign(**dict(zip(names, -np.sort(-scores).T, strict=True)))
    with refusal("listed by rank"):
        reportgen.compare(table)


def test_a_weak_model_may_rank_the_classes_alike_in_every_row():
    rng = np.random.default_rng(0)
    truth, scores = rng.choice(3, 200, p=[0.7, 0.2, 0.1]), rng.dirichlet([700, 200, 100], 200)
    assert values(reportgen.compare({"y_true": truth, "probs": scores}).results)["accuracy"] == np.mean(truth == 0)
    rare = rng.random(200) * 0.4
    table = {"y_true": rng.random(200) < rare, "y_pred": rare > 0.2, "p0": 1 - rare, "p1": rare}
    assert reportgen.compare(table).results.rows == 200


def test_a_score_that_runs_against_its_own_name():
    frame, scores = one_model(classes=2)
    with refusal("named for '1', but is highest where the answer is '0'.*--score-means 0"):
        reportgen.compare(frame.assign(prob_1=scores[:, 0]))
    assert_reads_as(reportgen.compare(frame.assign(prob_1=scores[:, 0]), score_means=0).results, frame, scores)
