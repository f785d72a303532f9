import numpy as np
import pytest
from helpers import refusal
from label_layouts import read_set


def graded(truth, answers=None, **options):
    return read_set({"y_true": truth, "y_pred": truth if answers is None else answers}, ordinal=True, **options)


@pytest.mark.parametrize(
    ("truth", "answers", "scale"),
    [
        ([10, 2, 9, 3, 4, 5, 6, 7, 8], None, "2 3 4 5 6 7 8 9 10"),
        ([1, 2, 4, 5], [1, 3, 4, 5], "1 2 3 4 5"),
        ([1, 2, 4, 5], None, "1 2 3 4 5"),
        ([10, 20, 30], None, "10 20 30"),
        ([10, 20, 40], None, "10 20 30 40"),
        ([0.5, 1, 1.5, 2.5], None, "0.5 1 1.5 2 2.5"),
        ([-2, -1, 0, 1], None, "-2 -1 0 1"),
        ([1, 3, 5], [2, 3, 5], "1 2 3 4 5"),
        ([1, 2, 3, 4], [1, 2, 3, 5], "1 2 3 4 5"),
        ([2, 3, 3, 2], [1, 3, 4, 2], "1 2 3 4"),
    ],
)
def test_numbers_keep_their_distances(truth, answers, scale):
    test_set = graded(truth, answers)
    assert (test_set.task, test_set.classes, test_set.other_answers) == ("ordinal", scale.split(), [])
    values = np.array(test_set.classes, float)
    assert values[test_set.samples[0].actual].tolist() == truth
    assert values[test_set.runs[0].labels].tolist() == (answers or truth)


def test_a_stated_order():
    assert graded(["high", "low", "mid"], classes="low,mid,high").samples[0].actual.tolist() == [2, 0, 1]
    assert graded([2, 0, 1], class_names=["low", "mid", "high"]).classes == ["low", "mid", "high"]
    assert graded([1, 2, 5, 100], classes="1,2,5,100").samples[0].actual.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("truth", "answers", "options", "words"),
    [
        (["red", "blue", "green"], None, {}, "no order.*--classes"),
        ([1, 2, 5, 20], None, {}, "unevenly.*--classes 1,2,5,20"),
        ([0, 1, 1], None, {}, "three or more"),
        ([1, 2, 3], None, {"positive": 1}, "--positive"),
        ([1, 2, 3], [1.2, 2.4, 2.9], {}, "between the grades.*Round"),
        ([1, 1.5, 2], [1, 1.7, 2], {"missing": "wrong"}, "between the grades"),
        ([1, 2, 3, 3], [1, 2, 3, 7], {}, "outside the order.*--classes.*--missing wrong"),
        ([0, 1, 2, 2], [0, 1, 2, -1], {}, "outside the order"),
        ([1, 2, 3, 3], [1, 2, 3, "dunno"], {}, "outside the order"),
        ([1, 2, 3], [0, 1, 2], {}, "--label-map 0=1,1=2,2=3"),
    ],
)
def test_refusals(truth, answers, options, words):
    with refusal(words):
        graded(truth, answers, **options)


def test_no_answer_counts_as_the_furthest_grade():
    test_set = graded([1, 2, 3, 4, 5, 1, 5], ["1", "2", "3", "4", "5", None, "dunno"], missing="wrong")
    assert test_set.runs[0].labels.tolist() == [0, 1, 2, 3, 4, 4, 0] and not test_set.other_answers


def test_scores_for_grades_that_no_case_has():
    table = {"y_true": [1, 2, 4]} | {f"proba_{grade}": np.eye(5)[[0, 4, 3], grade - 1] for grade in range(1, 6)}
    test_set = read_set(table, ordinal=True)
    assert test_set.classes == list("12345") and test_set.runs[0].labels.tolist() == [0, 4, 3]
    with refusal("scores more grades"):
        read_set(table, ordinal=True, classes="1,2,4")
    test_set = read_set({"y_true": [1, 2, 4], "probs": np.eye(3) * 0.7 + 0.1}, ordinal=True, score_order="1,2,4")
    assert test_set.runs[0].labels.tolist() == [0, 1, 3] and not test_set.runs[0].scores[2].any()
